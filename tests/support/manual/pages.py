"""Reads a Markdown page into its code blocks, prose, links and anchors."""

import re
import textwrap
from dataclasses import dataclass

import pytest

from support.program import ROOT

FENCE = re.compile(
    r"^(?: *<!-- *(?P<mark>[a-z ]+): *(?P<value>[^\n]*?) *-->\n\n?)?"
    r"(?P<indent> *)```(?P<language>[^\n]*)\n(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
CODE_SPAN = re.compile(r"(`+)(.+?)\1", re.DOTALL)


@dataclass
class Block:
    line: int
    language: str
    text: str
    mark: str  # from the comment above it, as in <!-- mark: value -->
    value: str


class Page:
    def __init__(self, path):
        self.path, text = path, path.read_text()
        self.blocks = [
            Block(
                text.count("\n", 0, fence.start("indent")) + 1,
                fence["language"].strip(),
                textwrap.dedent(fence["text"]),
                fence["mark"],
                fence["value"],
            )
            for fence in FENCE.finditer(text)
        ]
        # With the blocks blanked, so that lines keep their numbers.
        self.prose = FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), text)

    def found(self, pattern, text=None):
        """Each match in the prose, with its line."""
        text = self.prose if text is None else text
        matches = re.finditer(pattern, text)
        return [(text.count("\n", 0, match.start()) + 1, match) for match in matches]

    def code_spans(self):
        return [(line, " ".join(span[2].split())) for line, span in self.found(CODE_SPAN)]

    def links(self):
        bare = CODE_SPAN.sub(lambda span: "\n" * span[0].count("\n"), self.prose)
        pattern = r"(?m)\]\(([^)\s]+)\)|^\[[^\]]+\]: +(\S+)"
        return [(line, link[1] or link[2]) for line, link in self.found(pattern, bare)]

    def anchors(self):
        """As GitHub makes them of the headings."""
        anchors = []
        for _, heading in self.found(r"(?m)^#+ +(.*)"):
            title = re.sub(r"\]\(.*?\)", "", heading[1]).lower()
            plain = anchor = re.sub(r"[^\w\- ]", "", title).replace(" ", "-")
            repeats = 0
            while anchor in anchors:
                repeats += 1
                anchor = f"{plain}-{repeats}"
            anchors.append(anchor)
        return anchors

    def stray_blocks(self):
        """The lines where code begins that `blocks` does not hold."""
        pattern = r"(?m)(?<=\n\n)(?: {4}|\t)[ \t]*\S|^[ >]*(?:```|~~~)|<pre"
        return [line for line, _ in self.found(pattern)]


def manual():
    return sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])


def guides():
    return sorted(ROOT.glob("docs/guides/*.md"))


def report(path, faults):
    lines = [f"{path.relative_to(ROOT)}:{line}: {fault}" for line, fault in faults]
    if lines:
        pytest.fail("\n".join(lines), pytrace=False)
