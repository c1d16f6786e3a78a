"""Times one compiler call again and again.

As a build backend it does so inside a wheelmatrix build, where the compiler is the shim.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import time
from pathlib import Path

REPEATS = 21


def median_seconds(command: list[str], environment: dict[str, str] | None = None) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def build_wheel(folder: str) -> None:
    request = json.loads(Path("hits.json").read_text())
    command = ["nvcc"]
    for word in request["arguments"]:
        word = word.replace(request["tree"], os.getcwd())
        command.append(word.replace(request["toolkit"], os.environ["CUDA_HOME"]))
    # File digests are remembered only once a file has lain still for two seconds.
    time.sleep(2)
    Path(request["answer"]).write_text(str(median_seconds(command)))
    raise SystemExit("measured")
