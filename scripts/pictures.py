"""Draws the README's pictures: a real build of the example, and a chart of docs/performance.md.

Each picture has its own background, so that it reads the same on light and dark pages.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import tempfile
from html import escape
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BACKGROUND, BORDER, TEXT, FAINT = "#161b22", "#59636e", "#f0f6fc", "#9198a1"
GREEN, BLUE = "#56d364", "#79c0ff"
MARGIN = 18
# A picture cannot scroll, so it shows a terminal of this width.
COLUMNS = 116
HIGHLIGHTS = {
    r"^\$ .*": BLUE,
    r"\b(?:audited|verified)(?=  |$)": GREEN,
    r"^\d+% of.*?reused": GREEN,
}


def card(width: float, height: float, font: str, title: str, parts: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}"',
            f' viewBox="0 0 {width:.0f} {height:.0f}" role="img"',
            f' font-family="{font}" fill="{TEXT}">',
            f"<title>{escape(title)}</title>",
            f'<rect x=".5" y=".5" width="{width - 1:.0f}" height="{height - 1:.0f}" rx="8"'
            f' fill="{BACKGROUND}" stroke="{BORDER}"/>',
            *parts,
            "</svg>\n",
        ]
    )


def text(x: float, y: float, markup: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{markup}</text>'


def highlighted(line: str) -> str:
    line = escape(line)
    for pattern, colour in HIGHLIGHTS.items():
        line = re.sub(pattern, rf'<tspan fill="{colour}">\g<0></tspan>', line)
    return line


def terminal(output: str) -> str:
    lines = [
        line if len(line) <= COLUMNS else line[: COLUMNS - 1] + "\N{HORIZONTAL ELLIPSIS}"
        for line in output.splitlines()
    ]
    style = 'font-size="12" xml:space="preserve"'
    parts = [
        text(MARGIN, 30 + 18 * row, highlighted(line), style) for row, line in enumerate(lines)
    ]
    font = "ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace"
    return card(COLUMNS * 7.25 + 2 * MARGIN, 18 * len(lines) + 32, font, lines[0], parts)


def real_build(program: Path) -> str:
    """From an empty store. A first run fetches the toolchains, so that the second only builds."""
    arguments = ["build", "matrices/tinyattn.yml", "--glibc", "2.28"]
    cache = Path.home() / ".cache/wheelmatrix-pictures"
    with tempfile.TemporaryDirectory() as folder:
        for name in ("matrices", "patches", "examples"):
            Path(folder, name).symlink_to(ROOT / name)
        for _ in range(2):
            shutil.rmtree(cache / "store", ignore_errors=True)
            shutil.rmtree(Path(folder, "wheelhouse"), ignore_errors=True)
            command = [str(program.resolve()), *arguments, "--cache-dir", str(cache)]
            output = subprocess.check_output(command, cwd=folder, text=True)
    return f"$ wheelmatrix {' '.join(arguments)}\n{output.replace(folder + '/', '')}"


def chart(page: str) -> str:
    table = page[page.index("| nine cells | wall time |") :].split("\n\n")[0]
    bars = [(name, int(time)) for name, time in re.findall(r"(?m)^\| (.*?) \| (\d+) s \|", table)]
    title = "Nine wheels of a cut-down flash-attn, for four GPUs, on two cores"
    left, span, longest = 210, 430, max(seconds for _, seconds in bars)
    parts = [text(MARGIN, 32, title, 'font-size="16" font-weight="600"')]
    for row, (name, seconds) in enumerate(bars):
        top, length = 52 + 32 * row, span * seconds / longest
        parts += [
            text(left - 12, top + 16, escape(name), 'font-size="14" text-anchor="end"'),
            f'<rect x="{left}" y="{top}" width="{length:.0f}" height="22" rx="3"'
            f' fill="{GREEN if name == "wheelmatrix" else FAINT}"/>',
            text(left + length + 8, top + 16, f"{seconds} s", 'font-size="14"'),
        ]
    return card(left + span + 70, 62 + 32 * len(bars), "system-ui, sans-serif", title, parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--program", type=Path, help="also draw a build by this wheelmatrix")
    options = parser.parse_args()
    pictures = {"benchmark.svg": chart((ROOT / "docs/performance.md").read_text())}
    if options.program:
        pictures["build.svg"] = terminal(real_build(options.program))
    for name, picture in pictures.items():
        (options.folder / name).write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
