"""Holds the JSON Schema against the program, with a validator that reads YAML as editors do."""

import json
import re
import subprocess

import pytest
from support import tools
from support.program import ROOT, wheelmatrix

SCHEMA = ROOT / "schema/matrix.schema.json"
AXES = {"python": "3.12", "cuda": "13.0", "arch": "9.0"}
COMMIT = "0123456789abcdef" * 2 + "01234567"


def file(rest="", source="{path: .}", **axes):
    pairs = "".join(f"  {key}: {value}\n" for key, value in {**AXES, **axes}.items())
    return f"name: demo\nsource: {source}\nmatrix:\n{pairs}{rest}\n"


GOOD = [
    file(python="[3.10, '3.10', 3.9, 3.14t, cp314T, py39, 312, Python 3.12, 3.12.1, ~]"),
    file(python="3.10, 3.11; 3.12", torch="[2.10, 2.11.0, v2.11, torch==2.9.*, 2.9.x, None]"),
    file(torch="2.11", cuda="[12.8, 13.0, cu128, 128, CUDA 12.8, 12.8.1, Auto, 'CUDA\u00a013.0']"),
    file(os="[linux, Linux_X86_64, linux/arm64, linux-sbsa, win_amd64, win-64, Windows x64]"),
    file(arch="[8.0, 89, sm_90a, [8.0, RTX 4090], '8.0;12.0+PTX', ~]"),
    file(include="{python: [3.11], arch: [8.0, 9.0]}", exclude="[~]"),
    file("label: a.{Own}", include="[{PYTHON: 3.12, Own: true}]", exclude="{cuda: [12.x, '<11']}"),
    file(python="Auto", torch="['>=2.9, <2.12', 2.12]", arch="[{trim: [7.0, 9.0]}, 8.0]"),
    file("patches: a.patch\nbuild:\nverify:\nlabel:\nX-any: [1]").upper(),
    file("patches: [{file: a, path: ~, when: {os: windows, torch: '>=2.6, <2.9', arch: 9.0}}]"),
    file("rebuild: 2\nupdate: '>=2, !=2.9.*'"),
    file("update: {Tags: 'fa-*', versions: <3}"),
    file("update: false"),
    file("patches: {path: 'a\\b..c', replace: 1, with: ''}"),
    file("build: {requires: numpy>=2, env: {A: 1, B: true, C: }, glibc: 2.30}"),
    file("build: {torch-index: 'file:///é/cu{cuda_number}', only-for: {'*.cu': H100}}"),
    file("build: {env: {A: [1, {value: 2, when: {cuda: 13.x}}]}, requires: [{Value: [a, b]}]}"),
    file("build: {before: [[a, b], c d, {run: e, when: {os: linux}}], config-settings: {a: [b]}}"),
    file("verify: {modules: a, operators: ['a::b'], checks: c.py, pytest: -k x, timeout: 1m 30s}"),
    file("verify: {requires: [a, b], pytest: [-n, 2], timeout: 90}"),
    file(source=f"{{git: 'git@example.org:a', commit: {'1' * 40}, submodules: false}}"),
    file(source=f"{{Git: a, COMMIT: {COMMIT}, submodules: [a/b], subdirectory: ./c, path: }}"),
    file(source=f"{{pypi: a == 1.0, sha256: {'A' * 64}}}"),
    file(source="{archive: 'C:\\a.zip'}"),
    "x-a: &a {python: 3.12, cuda: 13.0}\nname: 1\nsource: {path: .}\nmatrix: {<<: *a, arch: 90}",
]
BAD = [
    file().replace("name: demo\n", ""),
    file().replace("demo", "two words"),
    file().replace("demo", "crêpe"),
    file("biuld: {}"),
    file(pyhton="3.12"),
    *(file(python=value) for value in ["[]", "2.7", "3.x", "pypy3.10", "{a: b}"]),
    *(file(torch=value) for value in ["latest", "2.11.0+cu130", "'~=2.4'"]),
    *(file(cuda=value) for value in ["cu12", "12.x"]),
    file(os="macos"),
    *(file(f"update: {value}") for value in ["2.8", "newest", "{tags: v}", "{tag: v*}", "[<3]"]),
    *(file(f"rebuild: {value}") for value in ["-1", "1a", "true", "[1]"]),
    file(arch="{only: 9.0}"),
    file(arch="[[[8.0]]]"),
    file(include="[3.12]"),
    file(include="{python: [3.11, 3.12]}"),
    file(exclude="{trch: 2.10}"),
    file(source="."),
    file(source="{}"),
    file(source="{git: a}"),
    file(source="{git: a, tag: v1}"),
    file(source="{path: ., pypi: a==1}"),
    file(source=f"{{path: ., commit: {COMMIT}}}"),
    file(source="{pypi: flash-attn}"),
    file(source="{archive: a, sha256: abc}"),
    file(source="{path: ., subdirectory: a/../../b}"),
    file("label: a+b"),
    file("patches: [{path: a, replace: b}]"),
    file("patches: [{path: /a, replace: b, with: c}]"),
    file("patches: [{file: a, when: {torch: '~=2.1'}}]"),
    file("build: {only_for: {}}"),
    file("build: {env: [A=1]}"),
    file("build: {env: {A: {cuda}}}"),
    file("build: {requires: [--pre]}"),
    file("build: {glibc: manylinux_2_28}"),
    file("build: {before: [{command: a}]}"),
    file("build: {config-settings: {cmake: {define: a}}}"),
    file("verify: {timeout: 0}"),
    file("verify: {timeout: soon}"),
]


def validator(*arguments):
    argv = [tools.pypi_program("check-jsonschema"), "--output-format=json", *arguments]
    return json.loads(subprocess.run(argv, capture_output=True, text=True).stdout)


def faults(folder, texts):
    """The validator's message for each text that it refuses."""
    by_path = {str(folder / f"{number}.yml"): text for number, text in enumerate(texts)}
    for number, text in enumerate(texts):
        (folder / f"{number}.yml").write_text(text)
    report = validator("--schemafile", SCHEMA, *by_path)
    assert not report.get("parse_errors")
    return {by_path[error["filename"]]: error["message"] for error in report["errors"]}


def plan(folder, text, status):
    (folder / "matrix.yml").write_text(text)
    return wheelmatrix("plan", folder / "matrix.yml", "--cache-dir", folder, status=status).stderr


def test_the_schema_is_one():
    assert validator("--check-metaschema", SCHEMA)["status"] == "ok"


def test_both_accept_each_spelling_and_refuse_each_mistake(tmp_path):
    for text in GOOD + BAD:
        plan(tmp_path, text, 0 if text in GOOD else 2)
    refused = faults(tmp_path, GOOD + BAD)
    assert {text: refused[text] for text in GOOD if text in refused} == {}
    assert [text for text in BAD if text not in refused] == []


def test_shipped_matrices_and_the_manuals_examples_are_valid(tmp_path):
    texts = [path.read_text() for path in ROOT.glob("matrices/[!_]*.yml")]
    usual = {"name": "a", "source": "{path: .}", "matrix": "{}"}
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for text in re.findall(r"^```yaml.*\n((?s:.*?))^```", page.read_text(), re.M):
            keys = set(re.findall(r"^([\w-]+):", text, re.M))
            if (
                keys & {"source", "matrix", "patches", "build", "wheel", "audit", "verify"}
                and "jobs" not in keys
            ):
                texts.append(text + "".join(f"{key}: {usual[key]}\n" for key in set(usual) - keys))
    assert len(texts) >= 10
    assert faults(tmp_path, texts) == {}


@pytest.mark.parametrize(
    ("pointer", "text"),
    [
        ("", file("zzz: 1")),
        ("properties/source", file(source="{zzz: 1}")),
        ("properties/matrix", file(zzz=1)),
        ("properties/build", file("build: {zzz: 1}")),
        ("properties/verify", file("verify: {zzz: 1}")),
        ("properties/wheel", file("wheel: {zzz: 1}")),
        ("properties/wheel/properties/requires", file("wheel: {requires: {zzz: 1}}")),
        ("definitions/patch", file("patches: {zzz: 1}")),
        ("definitions/when", file("patches: {file: a, when: {zzz: 1}}")),
        ("definitions/include", file(include="{zzz: 1}")),
        ("definitions/exclude", file(exclude="{zzz: 1}")),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_the_keys_are_the_programs(tmp_path, pointer, text):
    part = json.loads(SCHEMA.read_text())
    for step in filter(None, pointer.split("/")):
        part = part[step]
    known = re.search(r"choose from ([\w, -]+\w)", plan(tmp_path, text, 2))[1].split(", ")
    assert sorted(part["properties"]) == sorted(known)
    for key in known:
        assert part["properties"][key]["description"]
        twins = [
            v for pattern, v in part["patternProperties"].items() if re.match(pattern, key.upper())
        ]
        assert twins == [{"$ref": "/".join(filter(None, ["#", pointer, "properties", key]))}]
