"""Provokes the messages of docs/errors.md, and holds the others against the program's source."""

import re

import pytest
from support.manual import scene, vocabulary
from support.program import ROOT

PAGE = (ROOT / "docs/errors.md").read_text()
STATUS = {text: int(code) for text, code in re.findall(r"(?m)^\| `([^`]+)` \| (\d+) \|", PAGE)}

BUILD = "wheelmatrix build matrix.yml"
PUBLISH = "wheelmatrix publish matrix.yml --repo OWNER/NAME --tag v1"
DOCTOR = "wheelmatrix doctor wheelhouse/*.whl"
EDITED = 'echo "int run_$RANDOM$RANDOM;" >>mini/csrc/answer.cu'


def adding(line):
    return f"echo '{line}' >>matrix.yml; {BUILD}"


def changing(old, new):
    return f"sed -i 's|{old}|{new}|' matrix.yml; {BUILD}"


SCRIPTS = {
    "unknown key '...'": adding("biuld: {}"),
    "no cell is left": changing("arch: 8.0", "arch: 3.0"),
    "is ambiguous": changing("arch: 8.0", "arch: Blackwell"),
    "matches no cell": f"{BUILD} --only cp312",
    "is not a recipe of this run": adding("needs: other"),
    "does not pin a commit": "git init -q mini; " + changing("path:", "commit: main, git:"),
    "has the SHA-256 ..., but ... is expected": "tar cf mini.tar mini; "
    + changing("path: mini", f"archive: mini.tar, sha256: {'a' * 64}"),
    "hunk ... of ... (at line ...) matches nothing": adding(
        "patches: [patches/tinyattn/arch-allowlist.patch]"
    ),
    "the source has no pyproject.toml and no setup.py": f"rm mini/setup.py; {BUILD}",
    "is neither installed nor in": changing("cuda: [0-9.]*", "cuda: 12.1") + " --offline",
    "No module named '...'": f"echo 'import absent' >mini/setup.py; {BUILD}",
    "the project's build drops the target": adding("build: {env: {MINI_ARCH: 9.0}}"),
    "the project's build adds the target": adding("build: {env: {MINI_ARCH: 8.0;9.0}}"),
    "source error in": f"echo '#error' >mini/csrc/answer.cu; {BUILD}",
    "see --step-timeout": f"{EDITED}; {BUILD} --step-timeout 0.01s",
    "no library in it holds a CUDA kernel": f"rm mini/csrc/answer.cu; {BUILD}",
    "undefined symbol": f"echo 'extern int a; int *p = &a;' >mini/csrc/more.cpp; {BUILD}",
    "not a whole zip file": "truncate -s 999 wheelhouse/*.whl; wheelmatrix audit wheelhouse/*.whl",
    "the recipe has no checks": "wheelmatrix verify matrix.yml",
    "set GH_TOKEN or GITHUB_TOKEN": f"GH_TOKEN= {PUBLISH}",
    "or pass --allow-unverified": f"rm -r wheelhouse/records; {PUBLISH}",
    "the wheel has no code for this GPU": f"{DOCTOR} --gpu T4",
    "the wheel needs glibc ... and this machine has": f"{DOCTOR} --glibc 2.17",
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return scene.prepare(tmp_path_factory.getbasetemp())


@pytest.mark.parametrize("message", SCRIPTS)
def test_a_message_comes_with_its_exit_code(message, prepared, tmp_path):
    with scene.Scene(prepared, tmp_path) as stage:
        status, output = stage.run(SCRIPTS[message])
    assert re.search(".+".join(map(re.escape, message.split("..."))), output), output
    assert status == STATUS[message], output


def test_the_other_messages_are_in_the_source():
    said = "\n".join(vocabulary.CONVERSION.sub("...", text) for text in vocabulary.strings())
    said += "".join(path.read_text() for path in ROOT.glob("src/**/*.py"))
    assert not [message for message in STATUS if message not in SCRIPTS and message not in said]


def test_the_exit_codes_are_the_programs():
    codes = re.findall(r"STATUS_\w+ = (\d+)", (ROOT / "src/base/error.h").read_text())
    assert re.findall(r"(?m)^\| (\d+) \|", PAGE) == codes
