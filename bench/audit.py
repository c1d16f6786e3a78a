"""Times `wheelmatrix audit` and `auditwheel show` in turn on one wheel of over 100 MB."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from pathlib import Path

from support.program import PROGRAM
from support.published import LINUX, published_wheel
from support.tools import pypi_program

ROUNDS = 5


def measure(argv: list[str | Path]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak resident MB."""
    start = time.perf_counter()
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{argv[0]} failed")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    wheel = published_wheel("xformers==0.0.32.post2", LINUX)
    auditwheel = pypi_program("auditwheel")
    peer = subprocess.check_output([auditwheel, "--version"], text=True).split()[1]
    commands = {
        "wheelmatrix audit": [PROGRAM, "audit", wheel],
        f"auditwheel {peer} show": [auditwheel, "show", wheel],
    }
    rounds = [[measure(argv) for argv in commands.values()] for _ in range(ROUNDS)]
    print(f"{wheel.name}, {wheel.stat().st_size / 1e6:.0f} MB, median of {ROUNDS}")
    walls = []
    for name, runs in zip(commands, zip(*rounds)):
        wall, cpu, memory = zip(*runs)
        walls.append(statistics.median(wall))
        print(f"{name:24}{walls[-1]:6.2f} s wall{statistics.median(cpu):6.2f} s CPU", end="")
        print(f"{max(memory):5.0f} MB at most")
    print(f"{walls[1] / walls[0]:.1f} times faster; the target is 3 times, in under 150 MB")


if __name__ == "__main__":
    main()
