"""Runs each case of the GLib test programs beside this file."""

import subprocess
from pathlib import Path

import pytest
from support.program import BUILD, ROOT


def cases():
    for source in sorted(Path(__file__).parent.glob("test_*.c")):
        program = BUILD / "tests/unit" / source.stem
        listing = subprocess.check_output([program, "-l"], text=True, cwd=ROOT)
        for line in listing.splitlines():
            case = line.removeprefix("# ")
            if case.startswith("/"):
                yield pytest.param(program, case, id=case)


@pytest.mark.parametrize(("program", "case"), list(cases()))
def test_c(program, case):
    result = subprocess.run([program, "-p", case], capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr
    if "# SKIP" in result.stdout:
        pytest.skip(result.stdout.split("# SKIP")[1].splitlines()[0])
