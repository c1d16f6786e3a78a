"""Writes the rows of docs/catalogue.md from builds' reports and verification records.

Each argument is an output folder, or a copy of an earlier run's report.json. A cell's cost is the
sum over all reports, so a build that was resumed counts whole if each run's report is given.
"""

from __future__ import annotations

import argparse
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

COLUMNS = [
    "recipe",
    "targets",
    "state",
    "GPU",
    "checks passed",
    "largest error",
    "kernels that ran",
    "build, CPU minutes",
    "a further Python",
    "a further torch",
    "newest torch built",
]
UNKNOWN = "-"
SERVES_ALL = {"python": "-(abi3|none)-", "torch": "andhigher"}
Json = dict[str, Any]


@dataclass
class Cell:
    """One cell, in each run that had it."""

    runs: list[Json] = field(default_factory=list)

    @property
    def best(self) -> Json:
        return max(self.runs, key=lambda run: bool(run.get("sha256")))

    @property
    def finished(self) -> bool:
        return bool(self.best.get("sha256"))

    @property
    def seconds(self) -> float:
        steps = (step for run in self.runs for step in run.get("steps", {}).values())
        return float(sum(step["cpu_seconds"] for step in steps))

    @property
    def whole(self) -> bool:
        """Whether these runs compiled all of it, and found none of it in the store."""
        files = [item for run in self.runs for item in run.get("files", {}).items()]
        reused = {name for name, file in files if file["how"] in ("store", "steps")}
        worked_on = {name for name, file in files if file["how"] not in ("store", "steps")}
        return self.finished and bool(files) and reused <= worked_on


def read_cells(paths: list[Path]) -> dict[str, list[Cell]]:
    cells: dict[str, dict[str, Cell]] = defaultdict(lambda: defaultdict(Cell))
    for path in paths:
        reports = sorted(path.glob("logs/*/report.json")) if path.is_dir() else [path]
        if not reports:
            raise SystemExit(f"{path} holds no report of a build")
        for report in (json.loads(file.read_text()) for file in reports):
            for run in report["cells"]:
                runs = cells[run.get("recipe") or report["name"]][run["id"]].runs
                if run not in runs:
                    runs.append(run)
    return {recipe: list(by_id.values()) for recipe, by_id in cells.items()}


def newest_gpu_record(paths: list[Path], cells: list[Cell]) -> Json | None:
    digests = {run["sha256"] for cell in cells for run in cell.runs if run.get("sha256")}
    files = [file for path in paths for each in digests for file in path.glob(f"records/{each}/*")]
    records = (json.loads(file.read_text()) for file in files if file.suffix == ".json")
    return max((each for each in records if each["gpu"]), key=lambda r: r["time"], default=None)


def further(first: Cell, cells: list[Cell], axis: str) -> str:
    """The cost of a cell that differs only in this axis, as a share of the first's. If none was
    built, it is computed from the files that read that axis' headers."""
    if not first.whole or first.best[axis] is None:
        return UNKNOWN
    if re.search(SERVES_ALL[axis], first.best["wheel"]):
        return "same wheel"
    for cell in cells:
        axes = ("os", "python", "torch", "cuda", "arch")
        differing = [name for name in axes if cell.best[name] != first.best[name]]
        if differing == [axis] and cell.finished:
            return f"{cell.seconds / first.seconds:.0%}"
    files = [file for run in first.runs for file in run["files"].values()]
    bound = sum(file["cpu_seconds"] for file in files if file[f"{axis}_headers"])
    return f"{bound / sum(file['cpu_seconds'] for file in files):.0%}*"


def newest_torch(cells: list[Cell]) -> str:
    built = [cell.best["torch"] for cell in cells if cell.finished and cell.best["torch"]]
    return str(max(built, key=lambda torch: [*map(int, torch.split("."))], default=UNKNOWN))


def row(recipe: str, cells: list[Cell], paths: list[Path]) -> list[str]:
    ran = [cell for cell in cells if newest_gpu_record(paths, [cell])]
    first = max(ran or cells, key=lambda cell: (cell.whole, cell.finished, cell.seconds))
    record = newest_gpu_record(paths, [first]) or {}
    states = [check["state"] for check in record.get("checks", [])]
    errors = [check["error"] for check in record.get("checks", []) if "error" in check]
    kernels = record.get("kernels")
    return [
        recipe,
        ", ".join(first.best["arch"]),
        (record or first.best)["state"],
        record["gpu"]["name"].removeprefix("NVIDIA ") if record else UNKNOWN,
        f"{states.count('passed')} of {len(states)}" if states else UNKNOWN,
        f"{max(errors):.2g}" if errors else UNKNOWN,
        f"{kernels['ran']:,} of {kernels['total']:,}" if kernels else UNKNOWN,
        f"{'' if first.whole else 'over '}{first.seconds / 60:.1f}" if first.seconds else UNKNOWN,
        further(first, cells, "python"),
        further(first, cells, "torch"),
        newest_torch(cells),
    ]


def line(values: list[str]) -> str:
    return f"| {' | '.join(values)} |\n"


def with_rows(page: str, rows: list[list[str]]) -> str:
    """The other recipes keep their rows."""
    head = line(COLUMNS) + "|---" * len(COLUMNS) + "|\n"
    table = re.search(re.escape(head) + r"((?:\|.*\n)*)", page)
    if not table:
        raise SystemExit(f"the page has no table that starts with\n{head}")
    lines = {old.split()[1]: old for old in table[1].splitlines(keepends=True)}
    lines.update((values[0], line(values)) for values in rows)
    body = "".join(lines[recipe] for recipe in sorted(lines))
    return page[: table.start(1)] + body + page[table.end(1) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="FOLDER_OR_REPORT")
    parser.add_argument("--page", type=Path, help="also put the rows into this page's table")
    arguments = parser.parse_args()
    recipes = read_cells(arguments.paths)
    rows = [row(name, recipes[name], arguments.paths) for name in sorted(recipes)]
    print("".join(map(line, rows)), end="")
    if arguments.page:
        arguments.page.write_text(with_rows(arguments.page.read_text(), rows))


if __name__ == "__main__":
    main()
