"""The loops that people run today: `pip wheel` for each Python, alone or behind a cache."""

from __future__ import annotations

import os
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from timing import Timing, timed

NVCC = Path(shutil.which("nvcc") or "nvcc")
TOOLKIT = os.environ.get("CUDA_HOME", str(NVCC.resolve().parents[1]))
CORES = len(os.sched_getaffinity(0))
# What wheelmatrix gives every Python, so that all compile the same code.
HOST_FLAGS = runpy.run_path(str(Path(__file__).parents[1] / "src/compile/backend.py"))["HOST_FLAGS"]


def header_folders(python: str) -> list[str]:
    code = "import sysconfig as s; print(s.get_path('platlib'), s.get_path('include'), sep='\\n')"
    return subprocess.check_output([python, "-c", code], text=True).splitlines()


class Peer:
    """`cache` is the path of ccache or sccache, or None for the plain loop."""

    def __init__(
        self, folder: Path, pythons: list[str], variables: dict[str, str], cache: Path | None
    ) -> None:
        self.folder, self.cache = folder, cache
        self.name = cache.name if cache else "plain"
        self.tree = folder / "tree"
        self.variables = {
            **os.environ,
            **variables,
            "CUDA_HOME": TOOLKIT,
            "FORCE_CUDA": "1",
            "CFLAGS": HOST_FLAGS,
            "CXXFLAGS": HOST_FLAGS,
            # ninja's own choice, which keeps every core busy to the end.
            "MAX_JOBS": str(CORES + 2),
            # With flash-attn's default of four, a build for four targets does not fit in 24 GiB.
            "NVCC_THREADS": str(CORES),
        }
        if cache:
            self.put_cache_in_front(cache, pythons)

    def put_cache_in_front(self, cache: Path, pythons: list[str]) -> None:
        wrapper = self.folder / cache.name / "g++"
        wrapper.parent.mkdir(parents=True)
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(str(cache))} /usr/bin/g++ "$@"\n')
        wrapper.chmod(0o755)
        bases = [str(self.tree)]
        for python in pythons:
            bases += [*header_folders(python), str(Path(python).parents[1])]
        self.variables |= {
            "CXX": str(wrapper),
            "PYTORCH_NVCC": f"{cache} {TOOLKIT}/bin/nvcc",
            "TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES": "1",
            "CCACHE_DIR": str(wrapper.parent / "store"),
            "CCACHE_BASEDIR": ":".join(bases),
            "CCACHE_NOHASHDIR": "1",
            "CCACHE_INODECACHE": "1",
            "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime,time_macros",
            "SCCACHE_DIR": str(wrapper.parent / "store"),
            "SCCACHE_BASEDIRS": ":".join(bases),
            "SCCACHE_SERVER_UDS": str(wrapper.parent / "socket"),
        }

    def build(self, source: Path, python: str, **changes: str) -> Timing:
        """Every build starts from a fresh copy of the source, at one and the same path."""
        shutil.rmtree(self.tree, ignore_errors=True)
        shutil.copytree(source, self.tree)
        path = f"{Path(python).parent}:{os.environ['PATH']}"
        command = [sys.executable, "-m", "pip", "--python", python, "wheel", str(self.tree)]
        command += ["--no-build-isolation", "--no-deps", "--no-cache-dir", "--no-index"]
        command += ["--wheel-dir", str(self.folder / "wheels")]
        return timed(command, {**self.variables, "PATH": path, **changes})

    def nvcc_arguments(self, python: str) -> list[str]:
        """Those of a CUDA file in the last build, with an output in the current folder."""
        ninja = Path(python).parent / "ninja"
        folder = next(self.tree.rglob("build.ninja")).parent
        lines = subprocess.check_output([ninja, "-C", folder, "-t", "commands"], text=True)
        words = shlex.split(next(line for line in lines.splitlines() if "bin/nvcc" in line))
        words = words[words.index(f"{TOOLKIT}/bin/nvcc") + 1 :]
        words[words.index("-o") + 1] = "hit.o"
        return words

    def finish(self) -> str:
        """The cache's own count of hits and misses."""
        if not self.cache:
            return ""
        flag = "--stop-server" if self.name == "sccache" else "--show-stats"
        text = subprocess.check_output([self.cache, flag], env=self.variables, text=True)
        lines = [" ".join(line.split()) for line in text.splitlines()]
        wanted = (
            "Hits:",
            "Misses:",
            "Direct:",
            "Cache hits (",
            "Cache misses (",
            "Non-cacheable c",
        )
        return "; ".join(dict.fromkeys(line for line in lines if line.startswith(wanted)))
