"""scripts/slurm-build.sh under a real Slurm: `make test-slurm`."""

import json

import pytest
from support.program import PROGRAM, ROOT
from support.project import ran
from support.servers import nginx, wait_until
from support.shards import FILES, digest_from_one_run, sharded_project, wheel_digest
from support.slurm import slurm


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with slurm(tmp_path_factory.mktemp("slurm") / "state") as run:
        yield run


def submit(cluster, folder, program, *arguments):
    """Returns once the queue is empty, with the last job's state."""
    wrapper = folder / "wheelmatrix"
    wrapper.write_text(f"#!/bin/sh\n{program}\n")
    wrapper.chmod(0o755)
    env = {"WHEELMATRIX": str(wrapper), "SHARD_OPTIONS": "--cpus-per-task=1 --mem=2G"}
    job = cluster(ROOT / "scripts/slurm-build.sh", 3, *arguments, env=env, cwd=folder)
    wait_until(lambda: not cluster("squeue", "--noheader"), 600)
    return cluster("squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={job}")


def test_three_shards_give_the_bytes_of_one_run(tmp_path, cluster):
    project = sharded_project(tmp_path / "a project")
    matrix = project.arguments()[1]
    own_store = f'WHEELMATRIX_CACHE="{tmp_path}/cache$SLURM_JOB_ID" exec "{PROGRAM}" "$@"'
    with nginx(tmp_path / "server") as remote:
        options = ["--out", project.out, "--python", project.python, "--remote-cache", remote.url]
        assert submit(cluster, tmp_path, own_store, matrix, *options) == "COMPLETED"

    reports = tmp_path.glob("wheelmatrix-shards/*/report.json")
    compiled = [ran(json.loads(path.read_text()), "cicc") for path in reports]
    assert len(compiled) == 3 and sum(compiled) == FILES
    assert len(list(tmp_path.glob("cache[0-9]*"))) == 4
    assert ran(project.report(), "cicc") == 0
    assert wheel_digest(project) == digest_from_one_run(tmp_path / "alone")


def test_a_shard_at_its_deadline_runs_again_before_the_assembly(tmp_path, cluster):
    stand_in = """
        echo "$*" >>calls
        case $* in *2/3*) ! mkdir stopped || exit 75 ;; *3/3*) exit 1 ;; esac"""
    assert submit(cluster, tmp_path, stand_in, "matrix.yml") == "COMPLETED"
    calls = (tmp_path / "calls").read_text().splitlines()
    assert sum("--shard 2/3" in call for call in calls) == 2
    assert calls[-1] == "build --jobs 1 --memory 1843M matrix.yml"
