"""Runs the manual's examples, and holds its links, commands and flags against the product.

Each code block is fenced, and its language says how it is tried:

    sh        runs, and exits 0
    console   runs, and prints what is shown; "..." stands for anything, and times,
              sizes and digests may differ
    yaml      a matrix, a part of one or a compatibility file goes through `plan`,
              and a workflow or a list of steps through actionlint
    text      a synopsis is held against --help, and messages against the source
    python    runs under the real torch, on the CPU
    json, ini, nginx   are read by their programs

A page's blocks run in order, in the folder that support/manual/scene.py sets up. Those of the
guides compile against the real torch, so tests/long/test_guides.py runs them. A comment on the line
above a block changes that:

    <!-- not run: REASON -->   only its commands, flags and make targets are checked
    <!-- file: NAME -->        it is saved in the folder, for the commands below it
    <!-- from: PATH -->        it quotes that file of the repository
"""

import re
import subprocess
import sys

import pytest
from support.manual import scene, vocabulary
from support.manual.examples import page_faults, unrun_faults
from support.manual.pages import Page, guides, manual, report
from support.program import ROOT

each_page = pytest.mark.parametrize("path", manual(), ids=lambda path: str(path.relative_to(ROOT)))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return scene.prepare(tmp_path_factory.getbasetemp())


def example_faults(page, prepared, folder):
    for line in page.stray_blocks():
        yield line, "this block is not between ``` fences, so nothing runs it"
    if page.path in guides():
        for block in page.blocks:
            yield from ((block.line, fault) for fault in unrun_faults(block))
    elif page.blocks:
        with scene.Scene(prepared, folder) as stage:
            yield from page_faults(page, stage)


def prose_faults(page):
    for line, link in page.links():
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        if "://" in link:
            continue
        if not target.exists():
            yield line, f"{name} does not exist"
        elif anchor and target.suffix == ".md" and anchor not in Page(target).anchors():
            yield line, f"{target.name} has no heading for #{anchor}"
    for line, code in page.code_spans():
        command = code.split()[0] if code else ""
        if re.fullmatch("[a-z]+", command) and "--" in code and command != "wheelmatrix":
            code = f"wheelmatrix {code}" if vocabulary.flags_of(command) else code
        yield from ((line, fault) for fault in vocabulary.command_faults(code))
    for line, cell in page.found(r"(?m)^\| *`--.*?(?<!\\)\|"):
        for flag in sorted(set(vocabulary.FLAG.findall(cell[0])) - vocabulary.all_flags()):
            yield line, f"no command has the flag {flag}"


@each_page
def test_examples(path, prepared, tmp_path):
    report(path, example_faults(Page(path), prepared, tmp_path))


@each_page
def test_links_commands_and_targets(path):
    report(path, prose_faults(Page(path)))


def test_the_readme_lists_every_page():
    linked = {(ROOT / link.partition("#")[0]) for _, link in Page(ROOT / "README.md").links()}
    assert not set(ROOT.glob("docs/**/*.md")) - linked


def test_one_reference_page_has_the_limits():
    pages = ROOT.glob("docs/**/*.md")
    stating = [path.name for path in pages if re.search(r"(?m)^#+ Limits$", path.read_text())]
    assert stating == ["limits.md"]


def test_the_readme_and_the_guides_are_short():
    assert sum(len(path.read_text().split()) for path in [ROOT / "README.md", *guides()]) < 6000


def test_the_chart_shows_the_current_figures(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/pictures.py", tmp_path], check=True)
    drawn = (tmp_path / "benchmark.svg").read_text()
    assert drawn == (ROOT / "docs/pictures/benchmark.svg").read_text(), "run `make pictures`"
    assert drawn.count(" s</text>") == 3


WRONG = {
    "Text\n\n    wheelmatrix plan matrix.yml\n": "not between",
    "```\nanything\n```": "no test runs",
    "```sh\nwheelmatrix plan absent.yml\ntrue\n```": "exit 2",
    "```console\n$ wheelmatrix plan matrix.yml\n...\n2 cells, 0 dropped\n```": "output differs",
    "```yaml\nbuild: {glbic: 2.28}\n```": "unknown key 'glbic'",
    "```yaml\nmatrix:\n  arch: 7.0\n```": "cannot target sm_70",
    "```yaml\nformat: 1\ngpu: {}\n```": "unknown key 'gpu'",
    "```yaml\n- uses: OWNER/wheelmatrix@COMMIT\n  with: {matirx: m.yml}\n```": '"matirx"',
    "```text\nwheelmatrix plan MATRIX [--jobs N]\n```": "no flag --jobs",
    "```text\nmatrix.yml:1:1: unknown key 'a'; perhaps it is 'b'\n```": "never says: perhaps",
    "```json\n{1}\n```": "Expecting",
    "```ini\n[addresses]\ncdua = x\n```": "cdua",
    "```nginx\nlocaiton / {}\n```": "locaiton",
    "<!-- not run: needs a GPU -->\n```sh\nwheelmatrix verify m.yml --gpu\n```": "no flag --gpu",
    "<!-- not run: -->\n```sh\nfalse\n```": "says nothing",
    "<!-- from: LICENSE -->\n```text\nPublic domain\n```": "does not hold",
    "[a](absent.md)": "does not exist",
    "# Title\n[a](#titel)": "no heading",
    "`make tset`": "no target tset",
    "`wheelmatrix biuld`": "no command biuld",
    "`build --arch 9.0`": "no flag --arch",
    "| `--fast` | is fast |": "the flag --fast",
}


def test_a_wrong_page_is_noticed(prepared, tmp_path):
    for number, (text, expected) in enumerate(WRONG.items()):
        path = tmp_path / str(number) / "page.md"
        path.parent.mkdir()
        path.write_text(text + "\n")
        faults = [*example_faults(Page(path), prepared, path.parent), *prose_faults(Page(path))]
        assert len(faults) == 1 and expected in faults[0][1], (text, faults)
