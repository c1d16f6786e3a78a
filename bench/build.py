"""Measures `wheelmatrix build` beside its peers, in one run. See docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from hits import median_timing
from peers import CORES, TOOLKIT, Peer
from subject import ROOT, Subject, compiler_caches, show
from timing import Timing, median

PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
TWENTY_CELLS = ["8.0", "9.0", "8.0;9.0", "8.0;9.0+PTX"]


class Bench(Subject):
    """One recipe, with its Pythons replaced."""

    def __init__(self, program: str, name: str, pythons: list[str], folder: Path) -> None:
        super().__init__(program, name, folder)
        self.pythons = pythons

    def one_cell(self) -> None:
        self.empty_store()
        ours = self.ours({"python": self.pythons[0]}, "--memory", "10G")
        peak = self.report()["memory"]["peak"] / 2**30
        self.first_plain = plain = self.peer(None).build(self.source, self.interpreters[0])
        show(
            "one cell, CPU time",
            f"{ours.cpu:.1f} s against {plain.cpu:.1f} s: {ours.cpu / plain.cpu:.3f} times",
        )
        if "pypi" in self.recipe["source"]:
            # flash-attn's formula: half the cores, and 9 GB a job.
            jobs = str(max(1, min(CORES // 2, 10 // 9)))
            theirs = self.peer(None).build(self.source, self.interpreters[0], MAX_JOBS=jobs)
            show(
                "one cell in 10 GB, wall time",
                f"{ours.wall:.0f} s, peak {peak:.1f} GiB, against {theirs.wall:.0f} s with "
                f"MAX_JOBS={jobs}: {theirs.wall / ours.wall:.2f} times faster",
            )

    def all_pythons(self) -> float:
        self.empty_store()
        ours = self.ours({"python": self.pythons})
        costs: dict[bool, dict[str, list[float]]] = {False: {}, True: {}}
        for cell in self.report()["cells"]:
            for name, file in cell["files"].items():
                costs[file["python_headers"]].setdefault(name, []).append(file["cpu_seconds"])
        first = sum(max(times) for times in costs[False].values())
        further = (sum(map(sum, costs[False].values())) - first) / (len(self.pythons) - 1)
        binding = sum(map(sum, costs[True].values())) / len(self.pythons)
        show(
            "each further Python, files with no Python header",
            f"{further:.2f} s against {first:.0f} s: {further / first:.2%}",
        )
        show(
            "files with Python.h, each Python",
            f"{binding:.1f} s: {binding / (binding + first):.0%} of a cold cell's compiling",
        )
        show(f"{len(self.pythons)} Pythons, wheelmatrix", f"{ours.wall:.0f} s")
        return ours.wall

    def one_more_target(self) -> None:
        self.ours({"python": self.pythons[0], "arch": [["8.6", *self.cells[0]["arch"]]]})
        steps = self.report()["cells"][0]["steps"]
        counts = [
            f"{t} ran {steps[t]['ran']}, reused {steps[t]['reused']}" for t in ("cicc", "ptxas")
        ]
        show("one more target", "; ".join(counts))

    def twenty_cells(self) -> None:
        axes = {"python": self.pythons, "arch": TWENTY_CELLS}
        self.ours(axes)
        time = median([self.ours(axes) for _ in range(5)])
        show(
            f"{len(self.report()['cells'])} unchanged cells",
            f"{time.wall:.2f} s; CPU time {time.cpu:.2f} s",
        )

    def hit(self, ccache: Peer) -> None:
        arguments = ccache.nvcc_arguments(self.interpreters[-1])
        with contextlib.chdir(next(ccache.tree.rglob("build.ninja")).parent):
            command = [str(ccache.cache), f"{TOOLKIT}/bin/nvcc", *arguments]
            theirs = median_timing(command, ccache.variables)
        tree = shutil.copytree(self.source, self.folder / "hits")
        answer = self.folder / "answer"
        for module in ("hits.py", "timing.py"):
            shutil.copy(ROOT / "bench" / module, tree)
        request = {"tree": str(ccache.tree), "toolkit": TOOLKIT, "answer": str(answer)}
        (tree / "hits.json").write_text(json.dumps({**request, "arguments": arguments}))
        (tree / "pyproject.toml").write_text(
            '[build-system]\nbuild-backend = "hits"\nbackend-path = ["."]\n'
        )
        self.ours({"python": self.pythons[-1]}, status=1, source={"path": str(tree)}, patches=[])
        ours = Timing(*json.loads(answer.read_text()))
        show(
            "a hit on an unchanged file",
            f"{ours.wall * 1000:.1f} ms against ccache's {theirs.wall * 1000:.1f} ms: "
            f"{ours.wall / theirs.wall:.2f} times; CPU time {ours.cpu * 1000:.1f} against "
            f"{theirs.cpu * 1000:.1f} ms: {ours.cpu / theirs.cpu:.2f} times",
        )

    def peer_loop(self, cache: Path | None, ours: float) -> None:
        peer = self.peer(cache)
        walls = [] if cache else [self.first_plain.wall]
        walls += [
            peer.build(self.source, python).wall for python in self.interpreters[len(walls) :]
        ]
        counts = peer.finish()
        show(
            f"{len(walls)} Pythons, {peer.name}",
            f"{sum(walls):.0f} s ({', '.join(f'{wall:.0f}' for wall in walls)}): "
            f"{sum(walls) / ours:.2f} times ours. {counts}",
        )
        if peer.name == "ccache":
            self.hit(peer)

    def quick_rows(self, cases: list[str], ccache: Path) -> None:
        if "cold" in cases:
            self.one_cell()
        if "unchanged" in cases:
            self.twenty_cells()
        if "hit" in cases:
            peer = self.peer(ccache)
            peer.build(self.source, self.interpreters[-1])
            self.hit(peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--recipes", nargs="+", default=["flash-attn-slim", "tinyattn"])
    parser.add_argument("--pythons", nargs="+", default=PYTHONS)
    parser.add_argument("--rows", nargs="+", choices=["cold", "unchanged", "hit"])
    options = parser.parse_args()
    caches = compiler_caches()
    for name in options.recipes:
        print(f"\n| {name} | measured |\n|---|---|", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(options.program, name, options.pythons, Path(folder))
            bench.prepare({"python": options.pythons})
            if options.rows:
                bench.quick_rows(options.rows, caches[0])
                continue
            bench.one_cell()
            ours = bench.all_pythons()
            bench.one_more_target()
            if name == "tinyattn":
                bench.twenty_cells()
            for cache in [*reversed(caches), None]:
                bench.peer_loop(cache, ours)


if __name__ == "__main__":
    main()
