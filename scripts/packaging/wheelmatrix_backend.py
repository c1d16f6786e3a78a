"""The PEP 517 backend through which pip, pipx and uv build wheelmatrix from its source."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

import wheelmatrix_archives as archives

# Apart from what `make` builds, whose flags may be a developer's.
BUILD = Path("build/package")


def make(*arguments: str) -> None:
    variables = {"CFLAGS": "-O2", **os.environ, "MAKEFLAGS": ""}
    if subprocess.call(["make", "--no-print-directory", *arguments], env=variables) != 0:
        sys.exit("wheelmatrix was not built; see above")


def check_machine() -> None:
    """Nobody expects an installer of Python packages to run apt, so this only says what lacks."""
    if not sys.platform.startswith("linux"):
        sys.exit("wheelmatrix builds from source on Linux alone; install a release's wheel")
    if not shutil.which("make"):
        sys.exit("wheelmatrix is built with make; install it (apt-get install make), and try again")
    make("check-libraries")


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    check_machine()
    return [] if shutil.which("patchelf") else ["patchelf"]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    info = Path(metadata_directory, f"{archives.stem()}.dist-info")
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_bytes(archives.metadata())
    return info.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    check_machine()
    make(f"-j{len(os.sched_getaffinity(0))}", f"BUILD={BUILD}", "MISSING_LIBRARIES=", "programs")
    return archives.pack_linux(BUILD, Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return archives.pack_sdist(Path(sdist_directory)).name
