"""Packs wheelmatrix itself as a wheel or an sdist. It runs in the source's top folder.

usage: wheelmatrix_archives.py linux BUILD OUT | windows ZIP OUT | sdist OUT
"""

from __future__ import annotations

import base64
import csv
import gzip
import hashlib
import io
import re
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
SOURCE_FILES = ["LICENSE", "Makefile", "README.md", "action.yml", "pyproject.toml"]
SOURCE_FILES += ["CONTRIBUTING.md", ".clang-format", ".clang-tidy"]
SOURCE_FOLDERS = [".ci", ".github", "bench", "docs", "examples", "matrices", "mk", "patches"]
SOURCE_FOLDERS += ["schema", "scripts", "src", "tests"]
# 2020-01-01, for every member, so that equal files give an equal archive.
MOMENT = 1577836800


def version() -> str:
    [found] = re.findall(r'VERSION "(.*)"', Path("src/base/version.h").read_text())
    return str(found)


def stem() -> str:
    return f"wheelmatrix-{version()}"


def metadata() -> bytes:
    head = (HERE / "METADATA.in").read_text().replace("@VERSION@", version())
    return f"{head}\n".encode() + Path("README.md").read_bytes()


def mode_of(path: Path) -> int:
    return 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644


def files_below(folder: Path, prefix: str) -> dict[str, Path]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {f"{prefix}/{path.relative_to(folder).as_posix()}": path for path in paths}


def write_wheel(out: Path, platform: str, files: dict[str, Path], entry_points: str = "") -> Path:
    tag, info = f"py3-none-{platform}", f"{stem()}.dist-info"
    path = out / f"{stem()}-{tag}.whl"
    described = f"Wheel-Version: 1.0\nGenerator: wheelmatrix\nRoot-Is-Purelib: false\nTag: {tag}\n"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")

    def add(name: str, data: bytes, mode: int = 0o644) -> None:
        member = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
        member.external_attr = (stat.S_IFREG | mode) << 16
        wheel.writestr(member, data, zipfile.ZIP_DEFLATED)
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.writerow([name, f"sha256={digest}", len(data)])

    out.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w") as wheel:
        for name, file in {**files, f"{info}/licenses/LICENSE": Path("LICENSE")}.items():
            add(name, file.read_bytes(), mode_of(file))
        if entry_points:
            add(f"{info}/entry_points.txt", entry_points.encode())
        add(f"{info}/METADATA", metadata())
        add(f"{info}/WHEEL", described.encode())
        add(f"{info}/RECORD", f"{record.getvalue()}{info}/RECORD,,\n".encode())
    return partial.replace(path)


def pack_linux(programs: Path, out: Path) -> Path:
    """The files land in the environment as under a prefix, and so the program beside its uv."""
    with tempfile.TemporaryDirectory(dir=programs) as top:
        subprocess.run(["scripts/install.sh", "", top, programs], check=True)
        glibc = subprocess.check_output(["scripts/bundle.sh", top], text=True).strip()
        cpu = subprocess.check_output(["uname", "-m"], text=True).strip()
        files = files_below(Path(top), f"{stem()}.data/data")
        return write_wheel(out, f"manylinux_{glibc.replace('.', '_')}_{cpu}", files)


def pack_windows(archive: Path, out: Path) -> Path:
    """From the zip of `make windows`, less its uv."""
    entry_points = "[console_scripts]\nwheelmatrix = wheelmatrix.__main__:main\n"
    schema = Path("schema/matrix.schema.json")

    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        shutil.unpack_archive(archive, scratch)
        [top] = Path(scratch).iterdir()
        (top / "uv.exe").unlink()
        files = files_below(top, "wheelmatrix")
        files["wheelmatrix/__main__.py"] = HERE / "wheelmatrix_launcher.py"
        files[f"{stem()}.data/data/share/wheelmatrix/{schema.name}"] = schema
        return write_wheel(out, "win_amd64", files, entry_points)


def source_files() -> list[Path]:
    found = [path for folder in SOURCE_FOLDERS for path in Path(folder).rglob("*")]
    made = re.compile(r"/(__pycache__|\.\w+_cache|[^/]+\.egg-info)/|^examples/[^/]+/build/")
    kept = [path for path in found if path.is_file() and not made.search(path.as_posix())]
    return sorted([*map(Path, SOURCE_FILES), *kept])


def pack_sdist(out: Path) -> Path:
    path = out / f"{stem()}.tar.gz"
    members = [(file.as_posix(), file.read_bytes(), mode_of(file)) for file in source_files()]
    packed = io.BytesIO()

    with tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, data, mode in [("PKG-INFO", metadata(), 0o644), *members]:
            member = tarfile.TarInfo(f"{stem()}/{name}")
            member.size, member.mode, member.mtime = len(data), mode, MOMENT
            archive.addfile(member, io.BytesIO(data))
    out.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(packed.getvalue(), mtime=MOMENT))
    return path


def main(kind: str, *folders: str) -> None:
    paths = [Path(folder) for folder in folders]
    if kind == "sdist":
        print("Wrote", pack_sdist(*paths))
    else:
        print("Wrote", {"linux": pack_linux, "windows": pack_windows}[kind](*paths))


if __name__ == "__main__":
    main(*sys.argv[1:])
