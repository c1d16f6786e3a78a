"""A job of the workflow that builds for several torch versions. torch is a stand-in here."""

import json
import os
import re
import subprocess

import pytest
from support.actions import WHEELS, expand, load, read_pairs, text
from support.farm import Farm
from support.mirror import serve
from support.packages import torch_index
from support.program import PROGRAM, ROOT, environment, wheelmatrix
from support.project import PYTHON, installed_cuda, ran
from support.specimens import link
from support.tools import debian_program

TORCHES = ["2.10", "2.11"]


def test_a_job_compiles_once_and_holds_one_torch_at_a_time(tmp_path):
    farm = Farm(tmp_path)
    for torch in TORCHES:
        torch_index(tmp_path / "index", f"{torch}.0+cu130", "13.0", {"torch/lib/libc10.so": link()})
    count = (
        f"import glob; print('environments:', len(glob.glob('{farm.cache}/environments/*/bin')))"
    )
    with serve(tmp_path / "index") as server:
        matrix = {"python": PYTHON, "torch": TORCHES, "cuda": installed_cuda(), "arch": "8.0"}
        keys = {"matrix": matrix, "build": {"torch-index": f"{server.url}/cu130"}}
        farm.add("base", setup=count, **keys)
        farm.add("app", setup=count, needs="base", **keys)
        [job] = json.loads(wheelmatrix("plan", farm.recipes, "--format=github").stdout)["include"]
        flags = ["--out", farm.out, "--cache-dir", farm.cache, "--drop-environments"]
        flags += [f"--only={cell}" for cell in job["cells"]]
        # Dropping an environment takes torch out of uv's cache.
        wheelmatrix("build", farm.recipes, *flags, env={"UV_CACHE_DIR": tmp_path / "uv"})

    cells = json.loads((farm.out / "report.json").read_text())["cells"]
    first, further = ({"cells": [c for c in cells if f"torch{t}" in c["id"]]} for t in TORCHES)
    assert [cell["state"] for cell in cells] == ["audited"] * 4
    assert ran(first, "cicc") > 0
    assert ran(further, "cicc") == ran(further, "ptxas") == 0
    logs = "".join(log.read_text() for log in farm.out.rglob("*.log"))
    assert set(re.findall(r"environments: (\d+)", logs)) == {"1"}


@pytest.mark.parametrize(("given", "jobs"), [({}, 1), ({"split-torch": True}, 2)])
def test_the_workflow_splits_them_on_request(tmp_path, given, jobs):
    debian_program("jq")
    matrix = {"python": "3.12", "torch": TORCHES, "cuda": "13.0", "arch": "8.0"}
    recipe = {"name": "demo", "source": {"path": "."}, "matrix": matrix}
    (tmp_path / "matrix.yml").write_text(json.dumps(recipe))
    workflow = load(WHEELS)
    declared = workflow["true"]["workflow_call"]["inputs"]
    inputs = {name: about["default"] for name, about in declared.items()} | given
    context = {"inputs": inputs, "env": {}, "secrets": {}, "steps": {}, "github": {}}
    [step] = [step for step in workflow["jobs"]["plan"]["steps"] if step.get("id") == "plan"]
    env = {
        name: text(value) for name, value in expand(workflow["env"] | step["env"], context).items()
    }
    env.update(RUNNER_TEMP=tmp_path, GITHUB_OUTPUT="output", GITHUB_STEP_SUMMARY="summary")
    env["PATH"] = f"{PROGRAM.parent}:{os.environ['PATH']}"
    subprocess.run(
        [ROOT / "scripts/github/plan.sh"], env=environment(env), cwd=tmp_path, check=True
    )
    assert len(json.loads(read_pairs(tmp_path / "output")["jobs"])) == jobs
