"""Runs each case of the GLib test programs beside this file.

TEST_PLATFORM=windows or aarch64 runs a cross build's, and UNITS="os base" only those programs.
"""

import atexit
import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.program import BUILD, ROOT
from support.wine import WINDOWS_BUILD, Wine


def run_command(*argv):
    return subprocess.run(argv, capture_output=True, text=True, errors="replace", cwd=ROOT)


def native():
    return lambda name, *arguments: run_command(BUILD / "tests/unit" / name, *arguments)


def windows():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    wine = stack.enter_context(Wine(folder / "prefix"))
    programs = WINDOWS_BUILD / "tests/unit"
    return lambda name, *arguments: wine.run(
        programs / f"{name}.exe", *arguments, status=None, cwd=ROOT, timeout=300
    )


def aarch64():
    programs = BUILD / "aarch64/tests/unit"
    return lambda name, *arguments: run_command("qemu-aarch64", programs / name, *arguments)


run = {"": native, "windows": windows, "aarch64": aarch64}[os.environ.get("TEST_PLATFORM", "")]()


def cases():
    chosen = [f"test_{unit}" for unit in os.environ.get("UNITS", "").split()]
    for name in chosen or sorted(path.stem for path in Path(__file__).parent.glob("test_*.c")):
        listing = run(name, "-l")
        assert listing.returncode == 0, f"{name}: {listing.stdout}{listing.stderr}"
        for line in listing.stdout.splitlines():
            case = line.removeprefix("# ")
            if case.startswith("/"):
                yield pytest.param(name, case, id=case)


@pytest.mark.parametrize(("program", "case"), list(cases()))
def test_c(program, case, tmp_path, monkeypatch):
    if not os.environ.get("TEST_PLATFORM"):
        # Runs find each other in the temporary folder, and other tests may be building.
        monkeypatch.setenv("TMPDIR", str(tmp_path))
    result = run(program, "-p", case)
    assert result.returncode == 0, result.stdout + result.stderr
    if "# SKIP" in result.stdout:
        pytest.skip(result.stdout.split("# SKIP")[1].splitlines()[0])
    assert f"ok 1 {case}" in result.stdout, result.stdout + result.stderr
