"""Wheels from PyPI, downloaded on first use."""

import subprocess
import sys

from support.program import DOWNLOADS
from support.tools import pypi_program

LINUX = [f"manylinux_2_{minor}_x86_64" for minor in (28, 24, 17)] + ["manylinux2014_x86_64"]
ARM = ["manylinux_2_28_aarch64"]
WINDOWS = ["win_amd64"]


def published_wheel(requirement, platforms):
    folder = DOWNLOADS / "published" / f"{requirement}-{platforms[0]}"
    if not any(folder.glob("*.whl")):
        print(f"Downloading from PyPI into {folder}: {requirement}", file=sys.stderr)
        pip = [pypi_program("pip"), "download", "-q", "--no-deps", "--only-binary=:all:"]
        flags = [f"--platform={platform}" for platform in platforms]
        subprocess.run(
            [*pip, "--python-version=3.11", *flags, "-d", folder, requirement], check=True
        )
    return next(folder.glob("*.whl"))
