"""The wall time and CPU time of a command."""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Callable, Sequence


@dataclass
class Timing:
    wall: float
    cpu: float


def timed(command: list[str], variables: dict[str, str], status: int = 0) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        sys.exit(f"{shlex.join(command)}\n{output[-8000:]}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def together(*runs: Callable[[], Timing]) -> list[Timing]:
    """A virtual machine's speed drifts by a fifth. Runs at the same time share that drift."""
    with ThreadPoolExecutor(len(runs)) as pool:
        return list(pool.map(lambda run: run(), runs))


def median(timings: Sequence[Timing]) -> Timing:
    walls, cpus = [timing.wall for timing in timings], [timing.cpu for timing in timings]
    return Timing(statistics.median(walls), statistics.median(cpus))
