"""Folders of wheels as `build` leaves them, without the build: real device code from nvcc, in
wheels that pass the audit. Also serves folders and installs from them."""

import contextlib
import hashlib
import json
import re
import subprocess
import sys
import zipfile
from http.server import SimpleHTTPRequestHandler

import pytest

from support.program import environment
from support.servers import serve
from support.specimens import CPU, cuda, link, listing, unit
from support.tools import pypi_program, uv

# The older commit's hash sorts last, so an installer left to itself would prefer it.
OLD, NEW = "f" * 40, "a" * 40
COMMIT_TIMES = {OLD: 1_700_000_000, NEW: 1_700_000_100}
PYTHON = "{}.{}".format(*sys.version_info)


def library(arch):
    if not cuda().startswith("13.") or CPU != "x86_64":
        pytest.skip("needs CUDA 13 on x86-64, which these wheels' labels claim")
    targets = re.sub(r"(\d+)\+PTX", r"\1 ptx\1", " ".join(arch).replace(".", ""))
    return link(unit(targets))


def write_wheel(folder, project, version, tag, files, metadata=(), info=None, build=None):
    dist_info = f"{project}-{version}.dist-info"
    headers = ["Metadata-Version: 2.1", f"Name: {project}", f"Version: {version}", *metadata]
    info = {
        "METADATA": "\n".join(headers) + "\n",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: false\nTag: {tag}\n"
        + (f"Build: {build}\n" if build else ""),
        **(info or {}),
    }
    members = {**files, **{f"{dist_info}/{name}": text.encode() for name, text in info.items()}}
    members[f"{dist_info}/RECORD"] = f"{listing(members)}{dist_info}/RECORD,,\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{project}-{version}-{f'{build}-' if build else ''}{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return path


def add_wheel(
    folder,
    python=PYTHON,
    torch="2.11",
    cuda="13.0",
    arch=("8.0",),
    arch_in_label=False,
    commit=NEW,
    version="1.0",
    project="kern",
    abi=None,
    state="verified",
    run_under=None,
    padding=b"",
    with_record=True,
    build=None,
    metadata=("Requires-Python: >=3.8,<4",),
    platform="manylinux_2_34_x86_64",
):
    """Its module's LABEL tells which one was installed. A `state` of None leaves no record."""
    sms = ".".join("sm" + target.replace(".", "").replace("+PTX", "ptx") for target in arch)
    parts = ["cu" + cuda.replace(".", ""), torch and f"torch{torch}", arch_in_label and sms]
    label = ".".join([*filter(None, parts), f"g{commit[:10]}"])
    interpreter = "cp" + python.replace(".", "")
    tags = "py3-none" if abi == "none" else f"{interpreter}-{abi or interpreter}"
    cell = {"os": "linux-x86_64", "python": python, "torch": torch, "cuda": cuda, "arch": arch}
    source = {"kind": "git", "revision": f"g{commit[:10]}", "commit": commit}
    record = {
        "format": 1,
        "name": project,
        "cell": cell,
        "arch_in_label": arch_in_label,
        "source": {**source, "commit_time": COMMIT_TIMES.get(commit, 0)},
        "compiled": {"cuda_files": 1},
    }
    wheel = write_wheel(
        folder,
        project,
        f"{version}+{label}",
        f"{tags}-{platform}",
        {
            f"{project}/__init__.py": f"LABEL = {label!r}\n".encode(),
            f"{project}/libkern.so": library(arch),
            f"{project}/padding": padding,
        },
        [*metadata, *([f"Requires-Dist: torch=={torch}.*"] if torch else [])],
        {"wheelmatrix.json": json.dumps(record)} if with_record else {},
        build,
    )
    for each in (run_under or [python]) if state else []:
        add_run(
            wheel,
            state,
            python=each,
            **({"summary": "no GPU ran it"} if state == "audited" else {}),
        )
    return wheel


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def add_run(
    wheel, state, summary="wrong numbers in forward", gpu="NVIDIA A100", python=None, **more
):
    runs = wheel.parent / "records" / sha256(wheel)
    runs.mkdir(parents=True, exist_ok=True)
    run = {"format": 1, "sha256": sha256(wheel), "state": state, "summary": summary, **more}
    run |= {"python": f"{python}.0"} if python else {}
    name = f"{len(list(runs.iterdir()))}.json"
    (runs / name).write_text(json.dumps({**run, "gpu": {"name": gpu}}))


@contextlib.contextmanager
def served(folder):
    """Gives a server with the folder's `url`, and the `paths` that it was asked for."""

    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=str(folder))

        def log_request(self, *_):
            self.server.paths.append(self.path)

        def log_message(self, *_):
            pass

    with serve(Files) as server:
        server.url, server.paths = server.url + "/", []
        yield server


class Venv:
    """An environment whose installers know one default index and none of the user's settings."""

    def __init__(self, folder, default_index, python=sys.executable):
        self.python = folder / "bin/python"
        subprocess.run([uv(), "venv", "-q", "--python", python, folder], check=True)
        inherited = {k: v for k, v in environment().items() if not k.startswith(("PIP_", "UV_"))}
        self.environment = {
            **inherited,
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_INDEX_URL": default_index,
            "PIP_NO_CACHE_DIR": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_NO_CONFIG": "1",
            "UV_NO_CACHE": "1",
            "UV_INDEX_URL": default_index,
            "VIRTUAL_ENV": str(folder),
        }

    def run(self, program, *arguments):
        """Runs a line that begins with `pip` or `uv`."""
        start = [uv()] if program == "uv" else [pip(), "--python", self.python]
        result = subprocess.run(
            [*start, *arguments], env=self.environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    def value(self, module, name):
        code = f"import {module}; print({module}.{name})"
        return subprocess.check_output([self.python, "-c", code], text=True).strip()


def pip():
    return pypi_program("pip")
