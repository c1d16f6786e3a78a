"""What `build` does around the compile, and what a person sees of it."""

import json
import os
import pty
import subprocess

import pytest
from support.program import PROGRAM, environment, wheelmatrix
from support.project import Project, kernel, ran


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path).warm()


@pytest.fixture
def cold(tmp_path):
    return Project(tmp_path)


def break_sm80(project):
    project.matrix["matrix"]["arch"] = ["8.0", "9.0"]
    head = "#if __CUDA_ARCH__ == 800\n#error ::set-output name=a::<b>|50%\n#endif"
    project.write("csrc/answer.cu", kernel("answer", head=head))


def test_one_failed_cell_does_not_stop_the_others(project):
    break_sm80(project)
    project.matrix["matrix"]["os"] = ["linux-x86_64", "linux-aarch64"]
    report = project.build(status=1)
    states = sorted(cell["state"] for cell in report["cells"])
    assert states == ["audited", "failed", "skipped", "skipped"]
    [wheel] = project.out.glob("*.whl")
    assert ".sm90.s" in wheel.name
    assert "\033" not in report["output"]


def test_fail_fast_does(cold):
    break_sm80(cold)
    report = cold.build("--fail-fast", "--drop-environments", status=1)
    assert [cell["state"] for cell in report["cells"]] == ["failed", "stopped"]


def test_github_gets_folds_annotations_and_a_summary_and_no_command_from_the_log(project):
    break_sm80(project)
    summary = project.folder / "summary.md"
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    commands, token = [], None
    for line in project.build("--only", "*sm80*", status=1, env=variables)["output"].splitlines():
        if token:
            token = None if line == f"::{token}::" else token
        elif line.startswith("::stop-commands::"):
            token = line.split("::")[2]
        elif line.lstrip().startswith("::"):
            commands.append(line)
    assert [line.split("::")[1].split()[0] for line in commands] == ["group", "endgroup", "error"]
    assert "50%25" in commands[2]
    row = summary.read_text().splitlines()[-1]
    assert "failed" in row and "<" not in row and row.count("|") == 5


def test_a_terminal_gets_live_progress(project):
    ours, theirs = pty.openpty()
    command = [PROGRAM, *project.arguments("--memory", "2G")]
    build = subprocess.Popen(command, stdout=theirs, env=environment({"TERM": "xterm"}))
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    assert build.wait() == 0
    assert b"0/1 cells" in shown and b"of 2.0 GiB" in shown and b"\033[J" in shown


def test_the_build_sees_the_recipes_variables_and_no_secret(project):
    project.matrix["build"]["env"]["WANTED"] = "{arch_numbers} $(x)"
    setup = project.source / "setup.py"
    setup.write_text(setup.read_text() + "\nprint(dict(os.environ))\n")
    report = project.build(env={"GH_TOKEN": "hush", "AWS_SECRET_ACCESS_KEY": "hush"})
    log = (project.out / report["cells"][0]["log"]).read_text()
    assert "'WANTED': '80 $(x)'" in log and "'FORCE_CUDA': '1'" in log
    assert "hush" not in log


def test_a_wheel_that_upstream_fetched_is_refused(project):
    project.build()
    canned = project.wheel().rename(project.folder / "mini-0.1.0-py3-none-linux_x86_64.whl")
    project.write("pyproject.toml", '[build-system]\nbuild-backend="fetch"\nbackend-path=["."]\n')
    project.write(
        "fetch.py",
        f"import shutil\ndef build_wheel(folder): shutil.copy({str(canned)!r}, folder)\n",
    )
    assert "compile" in project.build(status=3)["cells"][0]["message"]


def test_build_requirements_of_the_project_are_installed(project):
    project.use_downloads()
    project.write("pyproject.toml", '[build-system]\nrequires = ["setuptools", "six"]\n')
    setup = project.source / "setup.py"
    setup.write_text("import six\n" + setup.read_text())
    project.build()
    assert project.build("--offline")["cells"][0]["origin"] == "store"


def test_a_module_that_does_not_load_fails_with_the_loaders_words(project):
    project.write("csrc/broken.cpp", "int absent();\nint value = absent();\n")
    assert "undefined symbol: _Z6absentv" in project.build(status=3)["output"]
    assert not list(project.out.glob("*.whl"))


def test_the_record_the_trace_and_a_gpu_that_was_required(cold):
    trace = cold.folder / "trace.json"
    cold.build("--trace", trace, "--require-gpu", status=4)
    record = cold.record()
    assert record["cell"]["arch"] == ["8.0"] and record["compiled"] == {"cuda_files": 1}
    assert record["tools"]["nvcc"].startswith(record["cell"]["cuda"])
    slices = [event for event in json.loads(trace.read_text())["traceEvents"] if "dur" in event]
    assert "cicc csrc/answer.cu" in [event["name"] for event in slices]


def test_two_runs_share_a_cache_and_an_output_folder(cold):
    command = [PROGRAM, *cold.arguments()]
    builds = [subprocess.Popen(command, env=environment()) for _ in range(2)]
    assert [build.wait() for build in builds] == [0, 0]
    assert len(list(cold.out.glob("*.whl"))) == 1
    assert cold.call("answer") == 42


def test_cells_that_need_the_same_step_run_it_once(cold):
    cold.matrix["matrix"]["arch"] = ["8.0", "8.0;9.0"]
    assert ran(cold.build("--jobs", 4), "cicc") == 2


@pytest.mark.parametrize(
    "flag", ["--memory=8", "--memory=0G", "--jobs=0", "--deadline=soon", "--shard=4/3", "--what"]
)
def test_bad_flags_are_bad_usage(project, flag):
    assert wheelmatrix(*project.arguments(flag), status=2).stderr


def test_a_recipes_c_compiler_is_never_silently_ignored(project):
    project.matrix["build"]["env"]["CC"] = "gcc"
    assert "name its CXX too" in project.build(status=1)["output"]
