"""The action and the workflows: their linters, and their own shell steps in order."""

import json
import os
import shutil
import subprocess
import tarfile

import pytest
from support import driven, tools
from support.actions import WHEELS, Job, load
from support.github import REPO, TOKEN
from support.hosting import hosted
from support.program import PROGRAM, ROOT, environment, wheelmatrix
from support.project import Project, kernel, ran
from support.repository import commit
from support.servers import free_ports, serve
from support.sshd import make_key, sshd
from support.stage import write_files

FOLLOW = ROOT / "examples/workflows/follow-upstream.yml"
# The first build compiles everything and then hangs, so that it meets its deadline.
HANG_ONCE = """
import os, sys, time
if "bdist_wheel" in sys.argv and not os.path.exists(os.environ["MARK"]):
    open(os.environ["MARK"], "w").close()
    time.sleep(600)
"""


@pytest.fixture
def caller(tmp_path):
    (tmp_path / "drafted").mkdir()
    (tmp_path / "drafted/setup.py").write_text("import torch")
    wheelmatrix("init", tmp_path / "drafted")
    return tmp_path / "drafted/.github/workflows/wheels.yml"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "repository")


def commit_project(project):
    (project.folder / "matrix.yml").write_text(json.dumps(project.matrix))
    return commit(project.folder)


@pytest.fixture
def github(tmp_path, project):
    with hosted(tmp_path, project.folder) as made:
        yield made


def report_of(run):
    (built,) = [folder for name, folder in run.artifacts.items() if name.startswith("wheels-")]
    return json.loads((built / "report.json").read_text())


def test_linters_pass(caller):
    ours = list(ROOT.glob(".github/workflows/*.yml"))
    actionlint = tools.conda_program("actionlint")
    shellcheck = tools.debian_program("shellcheck")
    for command in (
        [actionlint, f"-shellcheck={shellcheck}", *ours, FOLLOW, caller],
        [tools.pypi_program("zizmor"), "--offline", ROOT / "action.yml", *ours, FOLLOW, caller],
    ):
        result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
        assert result.returncode == 0, result.stdout + result.stderr


def test_callers_grant_what_the_jobs_ask_for(caller):
    asked = [job["permissions"] for job in load(WHEELS)["jobs"].values()]
    written = {name: "write" for each in asked for name, level in each.items() if level == "write"}
    assert {name for each in asked for name in each} == set(written)
    for path in (caller, FOLLOW):
        assert load(path)["jobs"]["wheels"]["permissions"] == written


def test_from_a_tag_to_an_index_over_two_shards(project, github):
    tools.debian_program("jq")
    project.write("csrc/other.cu", kernel("other"))
    revision = commit_project(project)[:10]
    run = github.start(ref_type="tag", ref_name="v1$(false)")
    run.crowded = True
    github.api.other_workflows = {run.github["sha"]}
    results = run.workflow(WHEELS, {"shards": 2, "allow-unverified": True})

    skipped = dict.fromkeys(["mistakes", "arm", "windows", "verify", "verify-on"], "skipped")
    assert results == {**dict.fromkeys(results, "success"), **skipped}, run.log
    assert [job.path for job in run.jobs if job.path != "program"] == [
        *("plan", "preflight", "compile/first", "compile/first", "assemble/first"),
        *("attest", "publish", "index"),
    ]
    assert "1 cell, 0 dropped" in run.jobs[-8].summary
    assert len(run.jobs[-4].removed) == 3 and "44 GiB are free" in run.jobs[-4].log
    assert f"--repo {REPO} --signer-repo owner/wheelmatrix" in run.jobs[-3].summary
    (built,) = [folder for name, folder in run.artifacts.items() if name.startswith("wheels-")]
    (wheel,) = built.glob(f"*.g{revision}-*.whl")
    assert ran(json.loads((built / "report.json").read_text()), "cicc") == 0
    assert run.attested == [wheel.name]
    assert (github.api.release["tag_name"], github.api.release["draft"]) == ("v1$(false)", False)
    assert github.api.files[wheel.name] == wheel.read_bytes()
    assert wheel.name in next(github.site.glob("cu*/mini/index.html")).read_text()
    assert TOKEN not in run.log

    again = github.start()
    again.workflow(WHEELS, {"tag": "v1", "skip-published": True, "allow-unverified": True})
    assert [job.path for job in again.jobs] == ["plan"]
    assert "0 cells" in again.jobs[0].summary

    # Another tag of that commit has no cache to read, and Pages has deployed the commit before.
    later = github.start(ref_type="tag", ref_name="v2")
    results = later.workflow(WHEELS, {"allow-unverified": True})
    assert results["index"] == "success", later.log
    assert ran(report_of(later), "cicc") == 0
    page = next(github.site.glob("cu*/mini/index.html"))
    assert "/download/v2/" in page.read_text()

    shutil.rmtree(github.site)
    anew = github.start(event_name="workflow_dispatch")
    anew.workflow(WHEELS, {"rebuild-index": True})
    assert [job.path for job in anew.jobs] == ["plan", "index"]
    assert wheel.name in page.read_text(), anew.log

    shutil.rmtree(github.site)
    github.api.interfere("POST", "/pages/deployments", lambda _: (200, {}, {}))
    unserved = github.start(event_name="workflow_dispatch")
    assert unserved.workflow(WHEELS, {"rebuild-index": True})["index"] == "failure"
    assert "::error::The release is published, but Pages does not serve" in unserved.log


@pytest.mark.slow
def test_a_private_repository_keeps_its_store_and_a_pull_request_only_reads_it(project, github):
    tools.debian_program("jq")
    commit_project(project)
    github.hosting.private = True
    for event, compiled in (("push", 1), ("pull_request_target", 0)):
        run = github.start(event_name=event)
        run.readers = {"wheelmatrix": "one", "submodules": "two"}
        run.secrets = {f"{name}-token": token for name, token in run.readers.items()}
        assert run.workflow(WHEELS)["assemble"] == "success", run.log
        assert ran(report_of(run), "cicc") == compiled
        assert len(github.hosting.caches) == 1
        assert not [name for name in run.artifacts if name.startswith("kept")]


@pytest.mark.parametrize(
    ("obstacle", "says"),
    [
        ("environment", "::error::The environment github-pages does not let this tag deploy"),
        ("plan", "::error::A private repository needs Enterprise Cloud"),
        ("token", "`contents: write`"),
    ],
)
def test_what_would_stop_publishing_stops_the_run_before_it_compiles(
    project, github, obstacle, says
):
    tools.debian_program("jq")
    commit_project(project)
    if obstacle == "environment":
        github.hosting.may_deploy = [("branch", "*"), ("tag", "release-*")]
    github.hosting.private, github.api.read_only = obstacle == "plan", obstacle == "token"
    run = github.start(ref_type="tag", ref_name="v1")
    results = run.workflow(WHEELS, {"shards": 2, "allow-unverified": True})
    assert (run.jobs[-1].path, results["preflight"]) == ("preflight", "failure"), run.log
    assert says in run.jobs[-1].log
    assert github.api.releases == []


def run_alone(run, step, **variables):
    """One step, in a job that finds the program on its PATH. Returns the job and its outputs."""
    job = Job(run, "alone", "ubuntu-24.04")
    job.files.PATH.write_text(f"{PROGRAM.parent}\n")
    context = {"github": run.github, "env": variables, "runner": {"os": "Linux", "arch": "X64"}}
    job.well = job.steps([{"id": "it", **step}], context)
    return job, context["steps"]["it"]["outputs"]


def test_only_a_tags_own_run_hands_its_store_to_later_ones(github, tmp_path):
    tools.debian_program("jq")
    (tmp_path / "plan").write_text(json.dumps({"include": [{"store": "new"}, {"store": "old"}]}))

    def keeping(size="4G", remote="", **facts):
        given = {"CACHE_SIZE": size, "REMOTE_CACHE": remote, "VISIBILITY": "public"}
        given.update(GH_TOKEN=TOKEN, MATRIX="matrix.yml", PLAN=str(tmp_path / "plan"))
        step = {"run": str(ROOT / "scripts/github/keeping.sh")}
        job, outputs = run_alone(github.start(**facts), step, **given)
        return json.loads(outputs.get("keeping", "{}")) if job.well else job.log

    key = keeping()["key"]
    runs = [
        github.start(ref_type="tag", ref_name="v1"),
        github.start(ref_name="v1", event_name="pull_request"),
        github.start(ref_name="v1", fork=2),
        github.start(ref_name="v1", sha="2" * 40),
        github.start(ref_name="topic"),
    ]
    for run in runs:
        run.artifacts[f"{key}-old"] = None
    reading = {"key": key, "run": str(runs[0].github["run_id"]), "artifact": False}
    assert keeping() == {**reading, "size": f"{2 << 20}K"}
    assert keeping("1M", ref_type="tag", ref_name="v2") == {
        **reading,
        "size": "512K",
        "artifact": True,
    }
    for event in ("pull_request", "pull_request_target", "workflow_run", "issue_comment"):
        assert keeping(event_name=event) == reading
    assert keeping("0") == keeping(remote="s3://bucket") == {}
    assert "::error::cache-size is a size" in keeping("lots")


def test_more_wheels_than_one_attestation_takes_are_all_attested(github, tmp_path):
    names = {f"{number}.whl" for number in range(1100)}
    run = github.start()
    run.artifacts["wheels-many"] = write_files(tmp_path / "many", dict.fromkeys(names, ""))
    done = {"result": "success", "outputs": {"publishing": "true", "batches": "[0, 1]"}}
    context = {"needs": {"plan": done}, "github": run.github, "env": {}, "secrets": {}}
    context["job"] = {"workflow_repository": "owner/wheelmatrix"}
    assert run.matrix(load(WHEELS)["jobs"]["attest"], context, "attest")["result"] == "success"
    assert sorted(run.attested) == sorted(names)


@pytest.mark.slow
def test_a_shard_exports_what_its_remote_did_not_take(project, github, tmp_path):
    commit_project(project)
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/kept.store").write_text("damaged")
    step = load(ROOT / "action.yml")["runs"]["steps"][-1]
    given = {**dict.fromkeys(step["env"], ""), "MATRIX": "matrix.yml", "SHARD": "1/1"}
    given.update(EXPORT_STORE=str(tmp_path / "1.store"), KEPT_STORES=str(tmp_path / "kept"))
    step = {"run": str(ROOT / "scripts/github/build.sh"), "working-directory": str(project.folder)}
    with serve(lambda request: request.send(200 if request.command == "PUT" else 404)) as server:
        job, outputs = run_alone(github.start(), step, **{**given, "REMOTE_CACHE": server.url})
    assert job.well and outputs == {}, job.log
    assert "::warning::An earlier run's store cannot be read" in job.log

    with serve(lambda request: request.send(403 if request.command == "PUT" else 404)) as server:
        job, outputs = run_alone(github.start(), step, **{**given, "REMOTE_CACHE": server.url})
    assert job.well and outputs == {"exported": "true"}, job.log
    with tarfile.open(tmp_path / "1.store") as archive:
        assert len(archive.getnames()) > 1


@pytest.mark.slow
def test_a_stopped_job_goes_on_and_an_unverified_wheel_stays_out(project, github, tmp_path):
    tools.debian_program("jq")
    trial = Project(tmp_path / "trial", python=None)
    deadline = f"{2 * trial.build()['seconds'] + 2:.0f}s"
    project.write("setup.py", (project.source / "setup.py").read_text() + HANG_ONCE)
    project.matrix["build"]["env"]["MARK"] = str(tmp_path / "mark")
    commit_project(project)
    run = github.start(ref_type="tag", ref_name="v1", env={"CUDA_VISIBLE_DEVICES": ""})
    results = run.workflow(
        WHEELS, {"deadline": deadline, "gpu-runners": '[["self-hosted", "gpu"]]'}
    )

    jobs = {job.path: job for job in run.jobs}
    assert results["assemble"] == "success", run.log
    assert "assemble/second" in jobs
    assert ran(report_of(run), "cicc") == 0
    assert jobs["verify"].runner == ["self-hosted", "gpu"]
    assert "audited: mini-" in jobs["verify"].summary
    assert [results[job] for job in ("verify", "publish", "index")] == ["failure"] * 2 + ["skipped"]
    assert "--allow-unverified" in jobs["publish"].log
    assert github.api.releases == []


@pytest.mark.slow
def test_githubs_own_runners_publish_what_a_host_with_a_pinned_key_has_tested(
    project, github, tmp_path
):
    tools.debian_program("jq")
    project.write("../try.py", driven.SCRIPT)
    project.matrix["verify"]["script"] = "try.py"
    commit_project(project)
    with sshd(tmp_path / "host", driven.machine(driven.make_driver(tmp_path))) as host:
        run = github.start(ref_type="tag", ref_name="v1", env={"CUDA_VISIBLE_DEVICES": ""})
        run.secrets = {"ssh-key": host.key.read_text().strip().replace("\n", "\r\n")}
        inputs = {
            "gpu-hosts": f"{host.user}@127.0.0.1:{host.port}\n",
            "gpu-host-keys": host.known_host(),
            "gpu-python": str(project.python),
            "require": "tested",
        }
        results = run.workflow(WHEELS, inputs)

        assert [results[job] for job in ("verify-on", "publish", "index")] == ["success"] * 3, (
            run.log
        )
        assert "| tested on A100 |" in github.api.release["body"]
        assert '"state":"tested"' in (github.site / "wheelmatrix-index.json").read_text()

        other_key = make_key(tmp_path / "other")
        variables = {**dict.fromkeys(["ONLY", "SOURCE", "GPU_PYTHON"], ""), "MATRIX": "matrix.yml"}
        variables.update(RUNNER_TEMP=tmp_path, PATH=f"{PROGRAM.parent}:{os.environ['PATH']}")
        variables.update(GPU_HOSTS=inputs["gpu-hosts"], SSH_KEY=run.secrets["ssh-key"])
        variables["GPU_HOST_KEYS"] = host.known_host().replace(host.host_key, other_key)
        script = ROOT / "scripts/github/verify-on.sh"
        result = subprocess.run(
            [script], env=environment(variables), cwd=project.folder, capture_output=True, text=True
        )
        assert result.returncode == 1 and "Host key verification failed" in result.stdout
        assert not list(tmp_path.glob("ssh.*"))

        wrong_user = {
            "GPU_HOST_KEYS": host.known_host(),
            "SSH_KEY": (tmp_path / "other").read_text(),
        }
        for changed, status, says in [
            ({}, 2, "::error::gpu-host-keys lacks the key"),
            (wrong_user, 2, "does not take the secret ssh-key"),
            ({"GPU_HOSTS": f"127.0.0.1:{free_ports(1)[0]}"}, 0, "cannot be reached now"),
        ]:
            env = environment({**variables, **changed})
            result = subprocess.run(
                [script, "--preflight"], env=env, capture_output=True, text=True
            )
            assert (result.returncode, says in result.stdout) == (status, True), result.stdout


def test_each_runner_gets_its_platforms_program_and_shards(project, github):
    tools.debian_program("jq")
    project.matrix["matrix"]["os"] = ["linux-x86_64", "linux-aarch64", "windows-x86_64"]
    commit_project(project)
    run = github.start()
    run.idle = lambda path: path not in ("program", "plan")
    run.workflow(WHEELS, {"shards": 2, "gpu-runners": '["h100", "arm-gh200", "windows-l4"]'})

    x64, arm = ("ubuntu-24.04", "wheelmatrix"), ("ubuntu-24.04-arm", "wheelmatrix-aarch64")
    windows = ("windows-2022", "wheelmatrix-windows")
    assert [(job.path, job.runner, *job.fetched[:1]) for job in run.jobs[-14:]] == [
        ("arm", "ubuntu-24.04-arm"),
        ("windows", "ubuntu-24.04"),
        *[("compile/first", *machine) for machine in (x64, x64, arm, arm, windows, windows)],
        ("assemble/first", *x64),
        ("assemble/first", *arm),
        ("assemble/first", *windows),
        ("verify", "h100", "wheelmatrix"),
        ("verify", "arm-gh200", "wheelmatrix-aarch64"),
        ("verify", "windows-l4", "wheelmatrix-windows"),
    ], run.log


@pytest.mark.parametrize(
    ("variables", "says"),
    [
        ({"SHARDS": "a[$(touch made)]"}, "::error::shards is a whole number"),
        ({"GPU_RUNNERS": "h100"}, "::error::gpu-runners is a JSON list"),
        ({"PUBLISHING": "true"}, "::error::no GPU would run the wheels"),
        ({"REQUIRE": "yes"}, "::error::require is verified, tested or audited"),
        ({"GPU_HOSTS": "a100"}, "::error::gpu-hosts needs gpu-host-keys"),
        ({"GPU_HOSTS": "a100", "GPU_HOST_KEYS": "key"}, "::error::gpu-hosts needs the secret"),
        ({"SKIP_PUBLISHED": "true"}, "::error::skip-published needs the index"),
        ({"ONLY": "$(touch${IFS}made) m*"}, "--only '$(touch${IFS}made)' matches no cell"),
        ({"MATRIX": "--version"}, "cannot read --version"),
    ],
)
def test_the_plan_step_refuses_bad_inputs(project, variables, says):
    tools.debian_program("jq")
    commit_project(project)
    (step,) = [s for s in load(WHEELS)["jobs"]["plan"]["steps"] if s.get("id") == "plan"]
    env = {**os.environ, **dict.fromkeys([*step["env"], "ONLY", "SOURCE"], "")}
    env.update({"SHARDS": "1", "GPU_RUNNERS": "[]", "MATRIX": "matrix.yml", **variables})
    env["RUNNER_TEMP"] = str(project.folder)
    env["PATH"] = f"{PROGRAM.parent}{os.pathsep}{env['PATH']}"
    script = ROOT / "scripts/github/plan.sh"
    result = subprocess.run([script], env=env, cwd=project.folder, capture_output=True, text=True)
    assert result.returncode == 2
    assert says in result.stdout
    assert not (project.folder / "made").exists()


def test_the_example_finds_upstreams_newest_commit(tmp_path):
    commit(tmp_path / "upstream")
    newest = commit(tmp_path / "upstream", {"a": "b"})
    (step,) = load(FOLLOW)["jobs"]["upstream"]["steps"]
    env = {**os.environ, **step["env"], "UPSTREAM": "upstream", "GITHUB_OUTPUT": "output"}
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]], env=env, cwd=tmp_path, check=True
    )
    outputs = (tmp_path / "output").read_text().splitlines()
    assert outputs == [f"source=upstream@{newest}", f"tag=upstream-{newest[:10]}"]
    declared = load(WHEELS)["true"]["workflow_call"]["inputs"]
    assert set(load(FOLLOW)["jobs"]["wheels"]["with"]) <= set(declared)
