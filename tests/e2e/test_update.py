"""`update`, against real git repositories and a package index on loopback."""

import hashlib
import io
import json
import os
import re
import subprocess
import tarfile

import pytest
import yaml
from support import tools
from support.program import PROGRAM, ROOT, environment, wheelmatrix
from support.repository import GIT_ENVIRONMENT, commit, git, serve_git
from support.stage import write_files
from support.wheelhouse import served

MATRIX = "matrix: {python: 3.12, torch: [2.10, 2.11], cuda: 13.0, arch: 9.0}\n"
NIGHTLY = ROOT / "examples/workflows/update.yml"


def sdist(folder, version, text="old"):
    path = folder / f"my_kern-{version}.tar.gz"
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        member = tarfile.TarInfo(f"my_kern-{version}/setup.py")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text.encode()))
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """2.10 is the newest that counts, and only its link has no digest."""
    folder = tmp_path_factory.mktemp("index")
    versions = ["1.0", "2.10", "2.9", "2.9.post1", "3.0rc1", "3.1"]
    digests = {version: sdist(folder / "my-kern", version) for version in versions}
    links = [
        f'<a href="my_kern-{version}.tar.gz{f"#sha256={digest}" * (version != "2.10")}" '
        f'data-requires-python=">=3"{" data-yanked" * (version == "3.1")}>x</a>'
        for version, digest in digests.items()
    ]
    links.append('<a href="my_kern-4.0-py3-none-any.whl">x</a>')
    (folder / "my-kern/index.html").write_text("\n".join(links))
    with served(folder) as server:
        server.digests = digests
        yield server


@pytest.fixture
def update(tmp_path, index):
    def update(*arguments, status=0, command="update"):
        names = ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"]
        env = {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": 1} | dict.fromkeys(names, index.url)
        flags = ["--cache-dir", tmp_path / "cache"]
        return wheelmatrix(command, *arguments, *flags, status=status, cwd=tmp_path, env=env).stdout

    return update


@pytest.fixture
def upstream(tmp_path):
    commits = {}
    for tag in ["v1.0", "v1.9", "v1.10", "v2.0rc1", "nightly", "other-7.0"]:
        text = "alpha beta gamma" if tag == "v1.0" else "beta"
        commits[tag] = commit(tmp_path / "upstream", {"setup.py": text})
        git(tmp_path / "upstream", "tag", *["-am", "A release"] * (tag == "v1.10"), tag)
    return commits


def from_git(pin, more="", address="upstream", name="kern"):
    return f"name: {name}\nsource: {{git: '{address}', commit: {pin}}}  # pinned\n{MATRIX}{more}"


@pytest.mark.parametrize(
    ("source", "encoding", "newline"),
    [
        ("\n  # my-kern==1.0\n  pypi: My.Kern == {0}  # é\n  sha256: '{1}'", "utf-8", "\n"),
        (' {{x-é: 1, sha256: &sum {1}, pypi: "my-kern=={0}"}}', "utf-8-sig", "\r\n"),
        ("\n  pypi: >-\n    my-kern=={0}\n  sha256: {1}", "utf-16", "\r\n"),
        (" {{pypi: my-kern=={0}}}", "utf-8", "\r"),
    ],
)
def test_only_the_pin_changes(update, index, tmp_path, source, encoding, newline):
    def saved(version):
        text = f"source:{source.format(version, index.digests[version])}\nname: kern\n{MATRIX}# end"
        return text.replace("\n", newline).encode(encoding)

    real = tmp_path / "real.yml"
    real.write_bytes(saved("1.0"))
    real.chmod(0o640)
    (tmp_path / "m.yml").symlink_to(real)
    assert "would move from 1.0 to 2.10" in update("m.yml", "--dry-run")
    assert real.read_bytes() == saved("1.0")
    assert update("m.yml") == f"kern: moved from 1.0 to 2.10 ({index.digests['2.10']})\n"
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (saved("2.10"), 0o640)
    assert update("m.yml") == "kern: stays at 2.10\n"


def test_init_pins_a_release_that_update_then_moves(update, index, tmp_path):
    update("new", "--pypi", "my-kern == 2.9", command="init")
    draft = tmp_path / "new/matrix.yml"
    pin = f"source:\n  pypi: my-kern==2.9\n  sha256: {index.digests['2.9']}\nmatrix:"
    assert pin in draft.read_text()
    update(draft)
    assert index.digests["2.10"] in draft.read_text()

    for release, status in {"my-kern": 2, "my-kern==1.0\nx: y": 2, "my-kern==7": 1}.items():
        update("other", "--pypi", release, command="init", status=status)
    assert not (tmp_path / "other").exists()


def test_recipes_that_share_a_pin_keep_to_every_bound(update, index, tmp_path):
    source = f"source: {{pypi: my-kern==1.0, sha256: {index.digests['1.0']}}}\n"
    files = {
        "farm/_source.yml": source + MATRIX,
        "farm/a.yml": "extends: _source.yml\nname: a",
        "farm/b.yml": "extends: ../farm/_source.yml\nname: b\nupdate: <2.10",
        "farm/c.yml": f"name: c\nupdate: false\n{source}{MATRIX}",
        "farm/d.yml": f"name: d\nsource: {{path: .}}\n{MATRIX}",
        "farm/e.yml": f"name: e\nsource: {{pypi: absent==1}}\n{MATRIX}",
        "farm/f.yml": "name: f",
        "farm/g.yml": f'name: g\nsource: {{pypi: "my-kern==1.\\x30"}}\n{MATRIX}',
    }
    write_files(tmp_path, files)
    found = {
        one["recipe"]: one
        for one in json.loads(update("farm", "--format=json", status=1))["recipes"]
    }
    assert [one["to"] for one in found.values()] == ["2.9.post1"] * 2 + [None] * 5
    assert [found[name]["note"] for name in "ac"] == ["'update' rules out 2.10"] * 2
    assert "HTTP 404" in found["e"]["error"] and "'source' is missing" in found["f"]["error"]
    assert "make it my-kern==2.10 by hand" in found["g"]["error"]
    changed = [name for name, text in files.items() if (tmp_path / name).read_text() != text]
    assert changed == ["farm/_source.yml"]
    assert index.digests["2.9.post1"] in (tmp_path / changed[0]).read_text()


def test_a_git_source_moves_to_the_commit_of_the_newest_tag(update, upstream, tmp_path):
    with serve_git(tmp_path) as server:
        for address in ("upstream", f"{server.url}/upstream"):
            write_files(tmp_path, {"m.yml": from_git(upstream["v1.0"], address=address)})
            assert "moved from 1.0 to 1.10" in update("m.yml")
            assert (tmp_path / "m.yml").read_text() == from_git(upstream["v1.10"], address=address)
    write_files(tmp_path, {"m.yml": from_git(upstream["v1.0"], "update: {tags: other-*}")})
    assert "its commit is no older than other-7.0" in update("m.yml")


def test_a_commit_between_releases_moves_only_forward(update, upstream, tmp_path, monkeypatch):
    write_files(tmp_path, {"m.yml": from_git(upstream["nightly"])})
    assert "its commit is no older than v1.10" in update("m.yml")
    monkeypatch.setitem(GIT_ENVIRONMENT, "GIT_COMMITTER_DATE", "1800000000 +0000")
    newest = commit(tmp_path / "upstream")
    git(tmp_path / "upstream", "tag", "2.0")
    assert f"moved from {upstream['nightly']} to 2.0 ({newest})" in update("m.yml")


def test_each_patch_that_no_longer_applies_is_named(update, upstream, tmp_path):
    patches = """patches:
      - {path: setup.py, replace: alpha, with: a}
      - {path: setup.py, replace: beta, with: b, when: {torch: 2.10}}
      - {path: setup.py, replace: beta, with: B, when: {torch: 2.11}}
      - {path: setup.py, replace: gamma, with: c, when: {torch: 2.12}}"""
    write_files(tmp_path, {"m.yml": from_git(upstream["v1.0"], patches)})
    said = update("m.yml", status=1)
    assert re.findall(r"a patch no longer applies: \S*m.yml:(\d+)", said) == ["5", "8"], said
    assert upstream["v1.10"] in (tmp_path / "m.yml").read_text()


def test_the_nightly_example_opens_one_pull_request(upstream, tmp_path):
    broken = "patches: {path: setup.py, replace: alpha, with: a}"
    recipe = from_git(upstream["v1.0"], broken, address=tmp_path / "upstream")
    commit(tmp_path / "origin", {"matrices/kern.yml": recipe})
    gh = f"""#!/bin/sh
    cd {tmp_path}
    case "$2" in
    list) [ ! -e request ] || echo 7 ;;
    create) cat "$8" >>request ;;
    esac"""
    write_files(tmp_path, {"bin/gh": gh})
    (tmp_path / "bin/gh").chmod(0o755)
    job = yaml.safe_load(NIGHTLY.read_text())["jobs"]["update"]
    path = f"{tmp_path}/bin:{PROGRAM.parent}:{os.environ['PATH']}"
    env = {"PATH": path, "RUNNER_TEMP": tmp_path, "WHEELMATRIX_CACHE": tmp_path / "cache"}

    for night in ("first", "second"):
        git(tmp_path, "clone", "-q", "origin", night)
        how = {"cwd": tmp_path / night, "env": environment(env | job["env"])}
        scripts = [step["run"] for step in job["steps"] if "run" in step]
        ends = [subprocess.run(["bash", "-eo", "pipefail", "-c", run], **how) for run in scripts]
        assert [end.returncode for end in ends] == [1, 0]
    pushed = git(tmp_path / "origin", "show", "wheelmatrix-update:matrices/kern.yml")
    assert pushed == recipe.replace(upstream["v1.0"], upstream["v1.10"])
    request = (tmp_path / "request").read_text()
    assert request.count("    kern: moved from 1.0 to 1.10") == 1 and "no longer applies" in request


def test_the_nightly_example_passes_the_linters():
    shellcheck = tools.debian_program("shellcheck")
    subprocess.run(
        [tools.conda_program("actionlint"), f"-shellcheck={shellcheck}", NIGHTLY], check=True
    )
    subprocess.run([tools.pypi_program("zizmor"), "--offline", NIGHTLY], check=True)
