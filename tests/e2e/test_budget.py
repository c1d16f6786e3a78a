"""The machine survives: memory, killed steps, crashes and the end of a run."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.compilers import heavy_kernel, wrap_host_compiler
from support.processes import await_program, peak_memory, processes, start_build, tree, until
from support.project import Project, kernel

BUDGET = 800 << 20
DEPTH = 14


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def write_four(project, depth):
    for name in "abcd":
        project.write(f"csrc/{name}.cu", heavy_kernel(name, depth))


def build_within_budget(project):
    build = start_build(project, "--memory", "800M", "--jobs", 4)
    peak = peak_memory(build)
    assert build.returncode == 0, (project.folder / "output").read_text()
    assert BUDGET / 3 < peak <= BUDGET
    return project.report()["cells"][0]["steps"]["cicc"]


def test_memory_stays_inside_a_budget_that_an_ungated_build_exceeds(project):
    write_four(project, DEPTH)
    plain = shutil.copytree(project.source, project.folder / "plain")
    home = Path(shutil.which("nvcc")).resolve().parents[1]
    variables = {"CUDA_HOME": str(home), **os.environ, "TORCH_CUDA_ARCH_LIST": "8.0"}
    command = [project.python, "setup.py", "-q", "build_ext"]
    ungated = subprocess.Popen(command, cwd=plain, env={**variables, "MAX_JOBS": "8"})
    assert peak_memory(ungated) > BUDGET
    assert ungated.returncode == 0

    assert build_within_budget(project)["ran"] == 5


@pytest.mark.slow
def test_steps_that_outgrow_their_record_are_stopped_and_run_later(project):
    write_four(project, 1)
    project.build()
    write_four(project, DEPTH)
    steps = build_within_budget(project)
    assert steps["ran"] == 4
    assert steps["stopped"] > 0


def test_a_step_too_large_even_alone_fails_with_its_file_and_need(project):
    project.write("csrc/huge.cu", heavy_kernel("huge", DEPTH + 2))
    [cell] = project.build("--memory", "500M", status=1)["cells"]
    assert cell["cause"] == "out of memory"
    assert "cicc for sm_80 of csrc/huge.cu: it needs more than" in cell["message"]
    assert project.report()["memory"]["peak"] <= 500 << 20


def test_a_step_killed_from_outside_is_retried(project):
    project.write("csrc/answer.cu", heavy_kernel("answer", DEPTH))
    build = start_build(project)
    os.kill(await_program(build, "cicc"), signal.SIGKILL)
    assert build.wait() == 0
    assert "it runs again, alone" in (project.folder / "output").read_text()
    assert project.report()["cells"][0]["steps"]["cicc"]["stopped"] == 1
    assert project.call("answer") == 42


def test_a_compiler_that_crashes_once_is_retried(project):
    wrap_host_compiler(project, 'mkdir "$here/once" 2>/dev/null && kill -SEGV $$')
    assert "crashed; it runs again" in project.build()["output"]


@pytest.mark.parametrize(
    ("script", "cause", "attempts"),
    [
        ("kill -SEGV $$", "compiler crash", 2),
        ("kill -KILL $$", "out of memory", 2),
        ("echo 'fatal error: writing: No space left on device' >&2; exit 1", "full disk", 1),
        ("sleep 600", "time limit", 1),
    ],
)
def test_causes_are_told_apart(project, script, cause, attempts):
    (project.source / "csrc/answer.cu").unlink()
    wrapper = wrap_host_compiler(project, f'echo >> "$here/attempts"; {script}')
    limit = ["--step-timeout", "3s"] if cause == "time limit" else []
    [cell] = project.build(*limit, status=1)["cells"]
    assert cell["cause"] == cause
    assert len((wrapper / "attempts").read_text()) == attempts
    assert not list(project.out.rglob("*.whl"))


def test_a_source_error_is_shown_and_ends_the_cell_at_once(project):
    wrap_host_compiler(project, "sleep 6000")
    project.write("csrc/answer.cu", kernel("answer", body='undeclared("out of memory");'))
    report = project.build("--jobs", 3, status=1)
    assert report["cells"][0]["cause"] == "source error"
    assert 'csrc/answer.cu(2): error: identifier "undeclared" is undefined' in report["output"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_the_next_does_the_rest(project, number):
    wrapper = wrap_host_compiler(project, '[ -e "$here/go" ] || sleep 6000')
    build = start_build(project, "--jobs", 2)
    await_program(build, "sleep")
    until(lambda: list(project.cache.glob("work/*/*/inputs/*")))
    children = set(tree(build.pid))
    build.send_signal(number)
    assert build.wait() == (130 if number == signal.SIGINT else -number)
    until(lambda: not children & set(processes()), 20)
    assert not list(project.out.rglob("*.whl"))

    (wrapper / "go").touch()
    files = project.build()["cells"][0]["files"]
    assert files["csrc/answer.cu"]["how"] == "store"
    assert files["csrc/module.cpp"]["how"] == "compiled"
    assert not list(project.cache.glob("work/*")) + list(project.out.glob(".*"))


def test_a_deadline_stops_with_75_and_a_rerun_elsewhere_does_the_rest(project, tmp_path):
    wrapper = wrap_host_compiler(project, '[ -e "$here/go" ] || sleep 6000')
    report = project.build("--deadline", "10s", "--jobs", 2, status=75)
    assert report["cells"][0]["state"] == "stopped"
    assert "would do no better" in project.build("--deadline", "3s", status=1)["output"]

    (wrapper / "go").touch()
    fresh = Project(tmp_path / "fresh")
    fresh.matrix = project.matrix
    shutil.copytree(project.cache / "store", fresh.cache / "store")
    assert set(fresh.build()["cells"][0]["steps"]) == {"preprocess", "c++", "link"}


def test_compiling_starts_before_every_file_is_preprocessed(tmp_path):
    project = Project(tmp_path)
    for number in range(7):
        project.write(f"csrc/more{number}.cu", kernel(f"more{number}"))
    project.build("--jobs=1", "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    steps = sorted((event for event in events if "cat" in event), key=lambda event: event["ts"])
    before = steps[: [step["cat"] for step in steps].index("cicc")]
    assert 2 <= sum(step["cat"] == "preprocess" and ".cu" in step["name"] for step in before) < 8
