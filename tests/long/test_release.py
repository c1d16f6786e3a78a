"""The whole way with nothing made by hand: build, publish, index, doctor, install, import."""

import json
import shlex
import subprocess

import pytest
from support.github import REPO, TOKEN, GitHub
from support.program import DOWNLOADS, ROOT, wheelmatrix
from support.tools import uv
from support.wheelhouse import PYTHON, Venv, served

MATRIX = ROOT / "matrices/tinyattn.yml"
ONLY = ["--only", f"cp{PYTHON.replace('.', '')}-*"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    out, github = folder / "wheelhouse", GitHub()
    release = ["--repo", REPO, "--tag", "v1", "--api-url", github.url["api"], "--allow-unverified"]
    wheelmatrix("build", MATRIX, *ONLY, "--out", out, "--cache-dir", DOWNLOADS)
    wheelmatrix("publish", MATRIX, *ONLY, "--out", out, *release, env={"GH_TOKEN": TOKEN})
    wheelmatrix("index", out, "--published", "--out", folder / "site")
    with served(folder / "site") as server:
        yield server
    github.close()


def test_the_cell_is_no_longer_missing(site):
    flags = ["--list-missing", "--previous", site.url, "--cache-dir", DOWNLOADS]
    assert wheelmatrix("publish", MATRIX, *ONLY, *flags).stdout == ""


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installs_beside_the_real_torch(tmp_path, site, installer):
    venv = Venv(tmp_path / "venv", site.url + "nothing/")
    subprocess.run([uv(), "pip", "install", "--python", venv.python, "torch==2.11.*"], check=True)
    before = set(venv.run("uv", "pip", "freeze").splitlines())

    machine = ["--python", venv.python, "--gpu", "H100", "--cache-dir", DOWNLOADS]
    advice = json.loads(wheelmatrix("doctor", site.url, *machine, "--format", "json").stdout)
    line = shlex.split(advice["projects"][0][installer])
    venv.run(*line)

    assert set(venv.run("uv", "pip", "freeze").splitlines()) ^ before == {line[-1]}
    assert venv.value("tinyattn", "_C.__file__").startswith(str(tmp_path))
