"""A run over many recipes audits each wheel once, and not once for each recipe."""

import re
import shutil
from pathlib import Path

from support import program
from support.farm import Farm
from support.github import REPO, TOKEN, GitHub
from support.program import BUILD, wheelmatrix


def audited(result):
    return sorted(Path(path).name for path in re.findall(r"auditing (.*\.whl)\n", result.stderr))


def test_each_command_audits_each_wheel_once(tmp_path, monkeypatch):
    shutil.copy(BUILD / "wheelmatrix-shim", tmp_path)
    counting = shutil.copy(BUILD / "tests/drivers/counted_audits", tmp_path / "wheelmatrix")
    monkeypatch.setattr(program, "PROGRAM", counting)
    farm, github = Farm(tmp_path), GitHub()
    farm.add("base")
    farm.add("app", needs="base")
    release = ["--cache-dir", farm.cache, "--repo", REPO, "--tag=v1", "--require=audited"]
    variables = {"GH_TOKEN": TOKEN, "GITHUB_API_URL": github.url["api"]}

    try:
        built = farm.run("build")
        published = wheelmatrix("publish", farm.recipes, "--out", farm.out, *release, env=variables)
    finally:
        github.close()

    wheels = sorted(path.name for path in farm.out.glob("*.whl"))
    assert len(wheels) == 2
    assert audited(built) == audited(published) == wheels
    assert audited(wheelmatrix("index", farm.out, "--out", tmp_path / "copies")) == wheels
    assert audited(wheelmatrix("index", farm.out, "--published", "--out", tmp_path / "links")) == []
