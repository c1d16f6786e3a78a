"""A shipped recipe as the benchmarks build it, with wheelmatrix or with a peer."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from peers import CORES, Peer
from timing import Timing, timed

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path.home() / ".cache/wheelmatrix-bench"
REUSE_PATCHES = ("philox-only.patch", "thin-binding.patch")


def show(case: str, figures: str) -> None:
    print(f"| {case} | {figures} |", flush=True)


def compiler_caches() -> list[Path]:
    folder = CACHE / "peers"
    if not (folder / "sccache/bin/sccache").exists():
        print(f"Installing into {folder}: ccache from conda-forge, sccache from PyPI")
        command = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", str(folder), "ccache"]
        subprocess.run(command, check=True)
        # Base directories came with 0.14, which conda-forge may not have.
        command = [sys.executable, "-m", "pip", "install", "-q", "sccache>=0.14"]
        subprocess.run([*command, "--target", str(folder / "sccache")], check=True)
    caches = [folder / "bin/ccache", folder / "sccache/bin/sccache"]
    versions = [subprocess.check_output([cache, "--version"], text=True) for cache in caches]
    print(f"{CORES} cores;", "; ".join(text.splitlines()[0] for text in versions))
    return caches


class Subject:
    """`without` names patches to leave out. `build.ptx-from` goes with the first reuse patch."""

    def __init__(
        self, program: str, name: str, folder: Path, without: tuple[str, ...] = REUSE_PATCHES
    ) -> None:
        self.program, self.folder = os.path.abspath(program), folder
        home = ROOT / "matrices"
        self.recipe = yaml.load((home / f"{name}.yml").read_text(), yaml.BaseLoader)
        del self.recipe["extends"]
        # The peers use the toolkit that is installed.
        axes = {"torch": "2.11", "cuda": "13.0", "arch": self.recipe["matrix"]["arch"]}
        self.recipe["matrix"] = axes
        listed = self.recipe.get("patches", [])
        plain = [home / patch for patch in listed if isinstance(patch, str)]
        self.patches = [patch for patch in plain if patch.name not in without]
        conditional = [patch for patch in listed if isinstance(patch, dict) and "file" in patch]
        self.recipe["patches"] = [
            *map(str, self.patches),
            *({**patch, "file": str(home / patch["file"])} for patch in conditional),
        ]
        del self.recipe["verify"]["checks"]
        # The other tools use this machine's compiler, so ours must too.
        self.recipe.setdefault("build", {}).pop("glibc", None)
        if REUSE_PATCHES[0] in without:
            self.recipe["build"].pop("ptx-from", None)
        if "path" in self.recipe["source"]:
            self.recipe["source"]["path"] = str(home / self.recipe["source"]["path"])
        self.source = folder / "patched"
        folder.mkdir(exist_ok=True)

    def ours(self, axes: dict[str, Any], *flags: str, status: int = 0, **keys: Any) -> Timing:
        recipe = {**self.recipe, **keys, "matrix": {**self.recipe["matrix"], **axes}}
        matrix = self.folder / "matrix.yml"
        matrix.write_text(json.dumps(recipe))
        command = [self.program, "build", str(matrix), "--cache-dir", str(CACHE), *flags]
        refused = {"NVCC_APPEND_FLAGS": "--refuse"} if status and not keys else {}
        return timed([*command, "--out", str(self.folder / "out")], os.environ | refused, status)

    def report(self) -> Any:
        return json.loads((self.folder / "out/report.json").read_text())

    def empty_store(self) -> None:
        shutil.rmtree(CACHE / "store", ignore_errors=True)
        shutil.rmtree(self.folder / "out", ignore_errors=True)

    def prepare(self, axes: dict[str, Any]) -> None:
        """A build that nvcc refuses at once fetches every environment, for the peers too."""
        self.ours(axes, status=1)
        self.cells = self.report()["cells"]
        self.interpreters = [cell["interpreter"] for cell in self.cells]
        self.lay_out()

    def lay_out(self) -> None:
        """Gives the peers the patched source."""
        source = self.recipe["source"]
        original = source.get("path") or CACHE / "sources/trees" / source["sha256"] / "tree"
        shutil.copytree(original, self.source)
        for patch in self.patches:
            subprocess.run(["patch", "-sp1", "-d", self.source, "-i", patch], check=True)

    def peer(self, cache: Path | None) -> Peer:
        arch = self.cells[0]["arch"]
        variables = self.recipe.get("build", {}).get("env", {})
        variables = {**variables, "TORCH_CUDA_ARCH_LIST": ";".join(arch)}
        return Peer(self.folder, self.interpreters, variables, cache)
