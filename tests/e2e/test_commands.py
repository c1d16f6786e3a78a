"""The command line itself: help, mistakes, completions and what reaches the terminal."""

import json
import os
import re
import subprocess

import pytest
from support.program import PROGRAM, ROOT, environment, wheelmatrix
from support.shells import Shell
from support.tools import debian_program

MATRIX = """
name: mini
source: {path: .}
matrix: {python: [3.11, 3.12], cuda: 13.0, arch: 8.0, os: linux-x86_64}
"""


def commands():
    found = re.findall(r"^  (\w+)  ", wheelmatrix("--help").stdout, re.M)
    assert {"build", "completion"} < set(found)
    return found


def flags_in(text, start):
    return re.findall(rf"^{start}(--[a-z-]+)", text, re.M)


def test_the_page_is_up_to_date():
    page = (ROOT / "docs/commands.md").read_text()
    assert page == wheelmatrix("help", "--format", "markdown").stdout, "run `make docs`"


def test_version():
    assert re.fullmatch(r"wheelmatrix \d+\.\d+\.\d+\n", wheelmatrix("--version").stdout)


def test_every_form_of_help_lists_the_same_flags():
    for command in commands():
        text = wheelmatrix("help", command).stdout
        assert text.startswith(f"usage: wheelmatrix {command} ")
        assert text == wheelmatrix(command, "--help").stdout
        assert max(map(len, text.splitlines())) < 80
        man = wheelmatrix("help", command, "--format=man").stdout.replace("\\-", "-")
        page = wheelmatrix("help", command, "--format=markdown").stdout
        offered = wheelmatrix("__complete-1", command, "--").stdout
        assert flags_in(text, "  ") == flags_in(man, r"\.TP\n\\fB") == flags_in(page, r"\| `")
        assert ["--help", *flags_in(text, "  ")] == flags_in(offered, "")
        assert flags_in(text, "  ") or command == "completion"


def test_the_man_page_passes_mandocs_lint_and_keeps_its_dashes():
    mandoc = debian_program("mandoc")
    page = wheelmatrix("help", "--format", "man").stdout
    lint = subprocess.run([mandoc, "-Tlint"], input=page, capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
    shown = re.sub(".\b", "", subprocess.check_output([mandoc, "-Tutf8"], input=page, text=True))
    assert "--cache-dir DIR" in shown and "~/.cache/wheelmatrix" in shown
    assert not re.search(r"@[A-Z_]+@|`|\\f", shown)


@pytest.mark.parametrize(
    "words, message",
    [
        ("biuld", "unknown command 'biuld'; did you mean 'build'?"),
        ("help verfy", "did you mean 'verify'?"),
        ("zzz", "choose from init, plan, build"),
        ("--verison", "did you mean '--version'?"),
        ("--out x build", "the command must come before '--out'"),
        ("build m.yml --memroy=8G", "unknown flag '--memroy'; did you mean '--memory'?"),
        ("build m.yml -out x", "did you mean '--out'?"),
        ("build m.yml --dead 1h", "did you mean '--deadline'?"),
        ("build m.yml --zzzz", "unknown flag '--zzzz'; see wheelmatrix build --help"),
        ("build m.yml --out", "--out"),
        ("build m.yml --out=", "--out is empty; it takes DIR"),
        ("build m.yml --memory 8", "--memory: '8' is not a size"),
        ("build m.yml --memory 0G", "--memory must be more than zero"),
        ("build m.yml --jobs many", "--jobs is a number from 1 to 4096, not 'many'"),
        ("build m.yml --shard 3/2", "--shard is I/N"),
        ("plan", "plan needs a matrix file"),
        ("completion bash b.yml", "unexpected 'b.yml'"),
        ("plan m.yml --format jsno", "unknown format 'jsno'; did you mean 'json'?"),
        ("cache prnue", "did you mean 'prune'?"),
        ("completion tcsh", "choose from bash, zsh, fish"),
        ("index . --out site --title \udcff", "--title is not UTF-8"),
    ],
)
def test_mistakes(tmp_path, words, message):
    result = wheelmatrix(*words.split(), status=2, cwd=tmp_path)
    assert message in result.stderr and result.stdout == ""


def test_what_follows_two_dashes_is_an_operand(tmp_path):
    result = wheelmatrix("audit", "--format=json", "a.whl", "--", "-b.whl", status=2, cwd=tmp_path)
    assert [audit["wheel"] for audit in json.loads(result.stdout)["wheels"]] == ["a.whl", "-b.whl"]


def test_a_files_name_stays_text(tmp_path):
    name = "a\033]0;b\a\x9b\u202e\n::error::c\r \u00a0::error::d ##[error]é.whl"
    result = wheelmatrix("audit", name, "--format", "json", status=2, cwd=tmp_path)
    assert json.loads(result.stdout)["wheels"][0]["wheel"] == name
    assert "##[" not in result.stdout and result.stdout.isascii()
    result = wheelmatrix("plan", name, status=2, cwd=tmp_path)
    assert "a\\x1b]0;b\\x07\\x9b\\u202e\n\\::error::c\n" in result.stderr
    assert "##\\[error]é.whl" in result.stderr
    assert not re.search(r"^\s*::|##\[|[\0-\b\v-\x1f\x7f-\x9f\u202e]", result.output, re.M)


@pytest.mark.parametrize("words", ["--version", "plan m.yml", "plan m.yml --format github"])
def test_lost_output_fails_the_run(tmp_path, words):
    (tmp_path / "m.yml").write_text(MATRIX)
    reader, pipe = os.pipe()
    os.close(reader)
    for stream in [pipe, os.open("/dev/full", os.O_WRONLY)]:
        result = subprocess.run(
            [PROGRAM, *words.split()],
            stdout=stream,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            env=environment(),
        )
        os.close(stream)
        assert result.returncode == 1 and b"cannot write to standard output" in result.stderr


COMPLETIONS = {
    "bu": "build",
    "--ver": "--version",
    "help doc": "doctor",
    "completion z": "zsh",
    "build --dead": "--deadline",
    "publish --allow": "--allow-unverified",
    "plan --format g": "github",
    "plan --format=g": "--format=github",
    "audit --format g": "g",
    "doctor --os win": "windows-x86_64",
    "plan mat": "matrix.yml",
    "plan --format json mat": "matrix.yml",
    "build --offline mat": "matrix.yml",
    "build --remote-cache http://localhost:1/a --source a@b mat": "matrix.yml",
    "build --memory mat": "mat",
    "plan my": "my recipes",
    "plan my\\ recipes/": "my recipes/é one.yaml",
    "build matrix.yml --only cp312": "cp312-cu130-sm80-linux_x86_64",
    "build my\\ recipes/é\\ one.yaml --only cp311": "cp311-cu130-sm80-linux_x86_64",
    "build --out whe": "wheelhouse",
    "build --out=whe": "--out=wheelhouse",
    "build --trace matrix.t": "matrix.txt",
    "audit a.whl wheelhouse/": "wheelhouse/mini-1+cu130.whl",
    "cache ex": "export",
    "cache import wheels.": "wheels.txt",
}


LOAD = {
    "bash": 'eval "$(wheelmatrix completion bash)"',
    "zsh": 'autoload compinit; compinit -uD; eval "$(wheelmatrix completion zsh)"',
    "fish": "wheelmatrix completion fish | source",
}


@pytest.mark.parametrize("name", LOAD)
def test_completions(tmp_path, name):
    files = ["matrix.yml", "matrix.txt", "wheels.txt", "my recipes/é one.yaml", "my recipes/notes"]
    for file in [*files, "wheelhouse/mini-1+cu130.whl", "wheelhouse/report.json"]:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(MATRIX)
    with Shell(name, tmp_path, PROGRAM.parent, LOAD[name]) as shell:
        found = {typed: shell.complete(f"wheelmatrix {typed}").rstrip("/") for typed in COMPLETIONS}
    assert found == COMPLETIONS
