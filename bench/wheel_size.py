"""CPU time and peak memory of tag, audit and index as wheels grow. Needs 9 GB in TMPDIR.

Each library is a real one from nvcc, followed by seeded noise and zeros.
"""

from __future__ import annotations

import random
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from support.bombs import MIB, measured
from support.program import BUILD, PROGRAM
from support.specimens import CPU, link, unit

PIECE = 4096


class Shape(NamedTuple):
    name: str
    libraries: int
    mebibytes: int  # of each
    noise: float  # the share that does not compress
    small_files: int


SHAPES = [
    Shape("usual", 1, 100, 0.25, 200),
    Shape("ten times", 1, 1000, 0.25, 2000),
    Shape("a member past 4 GiB", 1, 4100, 0.02, 200),
    Shape("an archive past 4 GiB", 41, 100, 1, 200),
]


def write_raw(folder: Path, shape: Shape) -> Path:
    """As a backend would leave it, but for RECORD, which the tag stage writes anew."""
    wheel = folder / f"demo-1.0-py3-none-linux_{CPU}.whl"
    noise = int(PIECE * shape.noise)
    rng = random.Random(0)
    block = b"".join(rng.randbytes(noise) + bytes(PIECE - noise) for _ in range(MIB // PIECE))
    method = zipfile.ZIP_STORED if shape.noise == 1 else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(wheel, "w", method, compresslevel=1) as archive:
        for index in range(shape.libraries):
            with archive.open(f"demo/lib{index}.so", "w", force_zip64=True) as library:
                library.write(link(unit()))
                for _ in range(shape.mebibytes):
                    library.write(block)
        for index in range(shape.small_files):
            archive.writestr(f"demo/module{index}.py", f"VALUE = {index}\n" * 200)
        archive.writestr("demo-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\n")
        archive.writestr("demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    return wheel


def measure(*argv: str | Path) -> str:
    result, seconds, megabytes = measured(*argv)
    if result.returncode != 0:
        raise SystemExit(result.stdout + result.stderr)
    return f"{seconds:.1f} s, {megabytes:.0f} MB"


def row(folder: Path, shape: Shape) -> list[str]:
    raw = write_raw(folder, shape)
    out = folder / "out"
    tag = measure(BUILD / "tests/drivers/wheel", "tag", raw, out, "sm80.sm90")
    raw.unlink()
    (wheel,) = out.iterdir()
    audit = measure(PROGRAM, "audit", wheel)
    index = measure(PROGRAM, "index", out, "--out", folder / "site")
    with zipfile.ZipFile(wheel) as archive:
        if archive.testzip():
            raise SystemExit(f"Python cannot read {wheel.name}")
        unpacked = sum(member.file_size for member in archive.infolist())
    sizes = [f"{size / MIB:.0f} MiB" for size in (wheel.stat().st_size, unpacked)]
    return [shape.name, *sizes, tag, audit, index]


def main() -> None:
    print("| wheel | size | unpacked | tag | audit | index |\n|---|---|---|---|---|---|")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            print("|", " | ".join(row(Path(folder), shape)), "|", flush=True)


if __name__ == "__main__":
    main()
