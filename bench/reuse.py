"""Measures a matrix of Pythons, torch versions and targets beside the peers, in one run.

docs/performance.md has the method. It takes over an hour on two fast cores.
"""

from __future__ import annotations

import argparse
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

from peers import Peer
from subject import REUSE_PATCHES, Subject, compiler_caches, show
from timing import Timing, median, together

CUDA_TOOLS = ("cudafe++", "cicc", "ptxas", "compile")


def ratio(ours: float, theirs: float, digits: int = 2) -> str:
    return f"{ours:.1f} s against {theirs:.1f} s: {ours / theirs:.{digits}f} times"


def costs_by_step(subject: Subject) -> str:
    steps = subject.report()["cells"][0]["steps"]
    return "; ".join(f"{tool} {step['cpu_seconds']:.1f} s" for tool, step in steps.items())


def by_hand(targets: list[str], ptx_from: str) -> str:
    """The -gencode flag that does what build.ptx-from does."""
    codes = ",".join("sm_" + target.replace(".", "") for target in targets)
    return f"-gencode=arch=compute_{ptx_from.replace('.', '')},code=[{codes}]"


class Matrix:
    """Slim flash-attn with this project's patches for reuse, and as its users build it."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.tuned = Subject(options.program, "flash-attn-slim", folder / "tuned", without=())
        self.stock = Subject(options.program, "flash-attn-slim", folder / "stock")
        self.axes = {"python": options.pythons, "torch": options.torches, "arch": [options.targets]}
        self.first = {**self.axes, "python": options.pythons[0], "torch": options.torches[0]}
        self.tuned.prepare(self.axes)
        self.stock.lay_out()
        self.stock.cells, self.stock.interpreters = self.tuned.cells, self.tuned.interpreters

    def source_for(self, subject: Subject, cell: Any) -> Path:
        """From torch 2.12 on, each file that reads its large headers needs C++20."""
        if tuple(map(int, cell["torch"].split("."))) < (2, 12):
            return subject.source
        tree = subject.folder / "patched-for-c++20"
        if not tree.exists():
            setup = shutil.copytree(subject.source, tree) / "setup.py"
            old = '["-O3", "-std=c++17"]' if subject is self.tuned else "-std=c++17"
            setup.write_text(setup.read_text().replace(old, old.replace("17", "20")))
        return tree

    def peer_loop(self, subject: Subject, peer: Peer, name: str, limit: float) -> float:
        """A peer that has passed the limit is not the best, and need not finish."""
        times: list[float] = []
        for cell in subject.cells:
            if sum(times) <= limit:
                times.append(peer.build(self.source_for(subject, cell), cell["interpreter"]).wall)
        each = ", ".join(f"{seconds:.0f}" for seconds in times)
        show(name, f"{sum(times):.0f} s for {len(times)} cells ({each}). {peer.finish()}")
        return sum(times)

    def all_cells(self) -> float:
        self.tuned.empty_store()
        wall = self.tuned.ours(self.axes).wall
        show(f"{len(self.tuned.cells)} cells, wheelmatrix", f"{wall:.0f} s")
        return wall

    def stock_peers(self, caches: list[Path], ours: float) -> None:
        best = math.inf
        for cache in caches:
            best = min(best, self.peer_loop(self.stock, self.stock.peer(cache), cache.name, best))
        show("against the best peer", f"{best / ours:.2f} times faster")

    def helped_peers(self, caches: list[Path], ours: float) -> None:
        """sccache 0.16 loses a cubin where several come from one PTX, so it gets no -gencode."""
        # torch adds no targets of its own beside a flag that names some.
        flag = by_hand(self.options.targets, self.tuned.recipe["build"]["ptx-from"])
        best = math.inf
        for cache in caches:
            name = f"{cache.name}, with our patches"
            if cache.name != "sccache":
                name += " and -gencode"
                for setup in self.tuned.folder.glob("patched*/setup.py"):
                    old = "append_nvcc_threads(nvcc_flags)"
                    setup.write_text(setup.read_text().replace(old, f"{old} + [{flag!r}]"))
            best = min(best, self.peer_loop(self.tuned, self.tuned.peer(cache), name, best))
        show("against the best of those", f"{best / ours:.2f} times faster")

    def one_cell(self) -> None:
        self.tuned.empty_store()
        ours = self.tuned.ours(self.first)
        plain = self.stock.peer(None).build(self.stock.source, self.stock.interpreters[0])
        show("one cell, the plain build's CPU time", ratio(plain.cpu, ours.cpu))
        show("our steps in it", costs_by_step(self.tuned))

    def further_torch(self) -> None:
        self.tuned.ours(self.first)
        for torch in self.options.torches[1:]:
            time = self.tuned.ours({**self.first, "torch": torch})
            steps = self.tuned.report()["cells"][0]["steps"]
            counts = [f"{tool} {steps.get(tool, {}).get('ran', 0)}" for tool in CUDA_TOOLS]
            show(f"then torch {torch}", f"{time.cpu:.1f} CPU s; steps run: {', '.join(counts)}")
            show("our steps in it", costs_by_step(self.tuned))

    def further_python(self) -> None:
        """Without the thin binding, the CUDA files are shared as they were, and nothing else is."""
        thick = Subject(
            self.options.program, "flash-attn-slim", self.folder / "thick", REUSE_PATCHES[1:]
        )
        times: list[Timing] = []
        for subject in (self.tuned, thick):
            subject.ours(self.first)
            times.append(subject.ours({**self.first, "python": self.options.pythons[1]}))
        show("a further Python, with the thin binding", ratio(times[0].cpu, times[1].cpu))
        show("our steps in it", costs_by_step(self.tuned))


def beside_plain(subject: Subject, axes: dict[str, Any]) -> list[Timing]:
    subject.empty_store()
    return together(
        lambda: subject.ours(axes),
        lambda: subject.peer(None).build(subject.source, subject.interpreters[0]),
    )


def unpatched(options: argparse.Namespace, folder: Path) -> None:
    """grouped-gemm's kernel file includes torch/extension.h. tinyattn is as small as they come."""
    axes = {"python": options.pythons[0], "torch": options.torches[0], "arch": options.targets[0]}
    small = Subject(options.program, "tinyattn", folder / "tinyattn")
    small.prepare(axes)
    ours, plain = zip(*(beside_plain(small, axes) for _ in range(3)))
    show("one cell of tinyattn, CPU time", ratio(median(ours).cpu, median(plain).cpu, 3))

    subject = Subject(options.program, "grouped-gemm", folder / "grouped-gemm")
    subject.prepare({**axes, "python": options.pythons[:2]})
    times = beside_plain(subject, axes)
    show("one cell of grouped-gemm, CPU time", ratio(times[0].cpu, times[1].cpu, 3))
    show("our steps in it", costs_by_step(subject))
    first = subject.report()
    subject.ours({**axes, "python": options.pythons[1]})
    costs = [
        report["cells"][0]["files"]["csrc/grouped_gemm.cu"]["cpu_seconds"]
        for report in (subject.report(), first)
    ]
    show("grouped_gemm.cu under a further Python", ratio(costs[0], costs[1], 4))


def main() -> None:
    rows = ["matrix", "helped", "cell", "torch", "python", "unpatched"]
    peers = ["sccache", "ccache"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--pythons", nargs="+", default=["3.11", "3.12", "3.13"])
    parser.add_argument("--torches", nargs="+", default=["2.11", "2.12", "2.13"])
    parser.add_argument("--targets", nargs="+", default=["8.0", "9.0", "10.0", "12.0"])
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    options = parser.parse_args()
    caches = [cache for cache in reversed(compiler_caches()) if cache.name in options.peers]
    print("\n| case | measured |\n|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        if set(options.rows) != {"unpatched"}:
            matrix = Matrix(options, Path(folder))
            ours = matrix.all_cells() if {"matrix", "helped"} & set(options.rows) else None
            if ours and "matrix" in options.rows:
                matrix.stock_peers(caches, ours)
            if ours and "helped" in options.rows:
                matrix.helped_peers(caches, ours)
            # Each of these leaves the next one the first cell in the store, and no other.
            if "cell" in options.rows:
                matrix.one_cell()
            elif ours:
                matrix.tuned.empty_store()
            if "torch" in options.rows:
                matrix.further_torch()
            if "python" in options.rows:
                matrix.further_python()
        if "unpatched" in options.rows:
            unpatched(options, Path(folder))


if __name__ == "__main__":
    main()
