"""Builds among awkward paths, without rights, and beside other runs."""

import json
import os
import shutil
import subprocess

import pytest
from support.compilers import wrap_host_compiler
from support.processes import start_build, until
from support.program import PROGRAM, environment, wheelmatrix
from support.project import Project
from support.repository import commit
from support.trial import clean_build, sha256

NOBODY = 65534


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def clean(tmp_path_factory):
    return clean_build(tmp_path_factory.getbasetemp())


def as_plain_user(home):
    """What comes before a command. The user may read root's Python, and write only its own."""
    if os.geteuid() != 0:
        return []
    launcher = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    launcher += ["--securebits=+no_setuid_fixup"]
    launcher += [f"--{kind}-caps=-all,+dac_read_search" for kind in ("inh", "ambient")]
    if subprocess.run([*launcher, "true"]).returncode != 0:
        pytest.skip("root may not become another user here")
    os.chown(home, NOBODY, NOBODY)
    return launcher


def test_a_plain_user_builds_a_read_only_source_among_spaces_and_accents(tmp_path, clean):
    project = Project(tmp_path / "mon projet (été)")
    head = commit(project.source)
    home = tmp_path / "Zoë O'Brien 家"
    home.mkdir()
    project.out = home / "roues à part"
    arguments = project.arguments()
    del arguments[arguments.index("--cache-dir") : arguments.index("--cache-dir") + 2]
    variables = {"HOME": home, "TMPDIR": home, "XDG_CACHE_HOME": "", "WHEELMATRIX_CACHE": ""}
    variables["LC_ALL"] = "C"
    subprocess.run(["chmod", "-R", "a-w", project.folder], check=True)
    try:
        command = [*as_plain_user(home), PROGRAM, *arguments]
        subprocess.run(command, env=environment(variables), check=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.folder], check=True)
    [cell] = project.report()["cells"]
    assert cell["files"]["csrc/answer.cu"]["how"] == "compiled"
    assert f".g{head[:10]}-" in cell["wheel"]
    assert sha256(project.library()) == sha256(clean.library)
    assert project.wheel().stat().st_uid != 0
    assert not list((home / ".cache/wheelmatrix/work").iterdir())


def test_runs_with_other_caches_divide_the_memory_and_take_it_back(tmp_path):
    """Each compile is known to need a third of the budget, and never ends."""
    env = {"TMPDIR": tmp_path}
    nothing = Project(tmp_path / "nothing")
    nothing.matrix["matrix"]["os"] = "windows-x86_64"
    third = nothing.build(env=env)["memory"]["budget"] // 3

    def start(name):
        project = Project(tmp_path / name)
        shutil.rmtree(project.source / "csrc")
        costs = {f"csrc/{number}.cpp": {"": [1, third]} for number in range(3)}
        for file in costs:
            project.write(file, f"// {file}\n")
        (project.cache / "store").mkdir(parents=True)
        history = {"format": 1, "projects": {"mini": {"c++": costs}}}
        (project.cache / "store/history.json").write_text(json.dumps(history))
        begun = wrap_host_compiler(project, 'touch "$here/begun.$$"; sleep 6000')
        return start_build(project, "--jobs", 4, env=env), lambda: len(list(begun.glob("begun.*")))

    first, first_steps = start("first")
    second = None
    try:
        until(lambda: first_steps() == 2)
        second, second_steps = start("second")
        until(second_steps)
        with pytest.raises(AssertionError):
            until(lambda: second_steps() > 1, 2)
        first.kill()
        until(lambda: second_steps() == 2)
    finally:
        for build in filter(None, (first, second)):
            build.kill()
            build.wait()


def test_a_run_that_cannot_start_leaves_no_report_of_an_earlier_one(project):
    project.matrix["matrix"]["os"] = "windows-x86_64"
    assert project.build()["status"] == 0
    project.matrix["source"] = {"archive": "http://127.0.0.1:1/a.tar.gz", "sha256": "0" * 64}
    wheelmatrix(*project.arguments("--offline"), status=1)
    assert not project.report()


def test_the_work_folder_is_chosen_and_the_callers_path_costs_no_build(project, clean):
    shutil.copytree(clean.warm_store, project.cache / "store")
    assert "outside" in project.build("--work-dir", project.source / "w", status=2)["output"]
    work = project.folder / "w"
    setup = project.source / "setup.py"
    setup.write_text(setup.read_text() + "\nprint('built in', HERE)\n")
    [cell] = project.build(env={"WHEELMATRIX_WORK": work})["cells"]
    assert f"built in {work}/" in (project.out / cell["log"]).read_text()
    assert not list(work.iterdir())

    longer = {"PATH": f"{os.environ['PATH']}:{work}"}
    report = project.build("--trace", project.out, env=longer, status=1)
    assert (report["status"], report["cells"][0]["origin"]) == (1, "store")
