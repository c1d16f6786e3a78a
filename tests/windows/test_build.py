"""`build` under Wine. support/small.py says what is real."""

import json
import ntpath
import os
import signal
import subprocess
import zipfile

from support.processes import until
from support.project import installed_cuda
from support.small import MIB, running
from support.studio import Studio
from support.wine import (
    WINDOWS_PROGRAM,
    windows_path,
    windows_python,
)


def test_from_checkout_to_import(wine, small):
    small.arch = ["8.0", "9.0"]
    small.patches.append({"path": "csrc/answer.cu", "replace": "42", "with": "{cuda_number}"})
    cell = small.build()
    number = installed_cuda().replace(".", "")
    label = f"cu{number}.g{small.pinned[:10]}"
    assert cell["wheel"] == f"small-0.1.0+{label}-cp312-cp312-win_amd64.whl"
    assert (cell["state"], cell["origin"]) == ("audited", "built")
    assert {file["how"] for file in cell["files"].values()} == {"whole"}
    assert set(cell["files"]) == {"csrc/answer.cu", "csrc/empty.c", "csrc/module.c"}

    assert not list(wine.drive_c.glob("users/*/.wm/*/*/cuda/bin/*.dll"))

    [call] = small.calls()
    assert call["arguments"][:2] == ["-ccbin", windows_path(small.mingw / "g++.exe")]
    assert "--threads" not in call["arguments"]
    assert "\\cuda\\bin" not in call["path"]

    wheel = small.out / cell["wheel"]
    assert "8.0" in wine.run(WINDOWS_PROGRAM, "audit", wheel).stdout
    site = small.folder / "site"
    wine.run(windows_python(), "-m", "pip", "install", "--no-index", "--target", site, wheel)
    code = "import small; print(small.answer())"
    assert wine.run(windows_python(), "-c", code, cwd=site).stdout.strip() == number

    before = wheel.read_bytes()
    wheel.unlink()
    assert small.build()["origin"] == "store"
    assert (wheel.read_bytes(), small.calls()) == (before, [])


def test_an_unpatched_allowlist_stops_the_cell(small):
    small.patches, small.arch = [], ["7.5", "8.0"]
    assert "drops the target 8.0" in small.build(status=1)["message"]
    assert not list(small.out.glob("*.whl"))


def test_a_source_error_is_quoted(small):
    small.files["csrc/wrong.cu"] = "int wrong = undeclared;\n"
    message = small.build(status=1)["message"]
    assert "source error in nvcc of csrc/wrong.cu" in message
    assert "'undeclared' was not declared" in message


def test_calls_wait_for_memory_and_not_for_more(small):
    small.add_hungry(300, 300, 300, 300)
    small.build("--memory", "40G", "--jobs", 4)
    assert small.most_at_once() > 2

    small.files["csrc/answer.cu"] = 'extern "C" int answer() { return 1; }\n'
    cell = small.build("--memory", "1100M", "--jobs", 4)
    assert small.most_at_once() <= 2
    assert 300 * MIB < cell["steps"]["nvcc"]["peak_memory"] < 450 * MIB
    assert (
        300 * MIB
        < json.loads((small.out / "report.json").read_text())["memory"]["peak"]
        < 1100 * MIB
    )


def test_calls_that_outgrow_their_record_are_stopped_and_run_later(small):
    small.add_hungry(1, 1, 1)
    small.build()
    small.add_hungry(500, 500, 500)
    steps = small.build("--memory", "1100M", "--jobs", 4)["steps"]["nvcc"]
    assert steps["stopped"] > 0
    assert steps["ran"] == 4


def test_a_call_too_large_even_alone_fails_with_its_file(small):
    small.add_hungry(900)
    message = small.build("--memory", "700M", status=1)["message"]
    assert "out of memory in nvcc of csrc/hungry0.cu: it needs more than" in message


def test_a_link_that_is_too_long_for_windows_goes_through_a_file(small):
    small.env["PADDING"] = "400"
    with zipfile.ZipFile(small.out / small.build()["wheel"]) as wheel:
        assert "small.cp312-win_amd64.pyd" in wheel.namelist()


def test_headers_from_outside_keep_the_wheel_out_of_the_store(small):
    small.env["NVCC_APPEND_FLAGS"] = "-IC:/elsewhere"
    assert [small.build()["origin"] for _ in range(2)] == ["built", "built"]


MSVC_SETUP = """
import subprocess, setuptools, distutils.ccompiler
distutils.ccompiler.new_compiler().compile(["csrc/empty.c"])
subprocess.run("nvcc -ccbin cl -gencode=arch=compute_80,code=sm_80 -c csrc/answer.cu")
raise SystemExit("nothing links these objects")
"""


def test_setuptools_and_nvcc_reach_visual_studios_compiler_under_a_lease(small):
    studio = Studio(small.folder)
    toolset = studio.install("14.44.35207")
    small.env, small.patches, small.path = {}, [], studio.installer
    small.files["setup.py"] = MSVC_SETUP
    cell = small.build(status=1)
    assert "nothing links these objects" in cell["message"]
    assert set(cell["files"]) == {"csrc/empty.c", "csrc/answer.cu"}
    assert (cell["steps"]["c++"]["ran"], cell["steps"]["nvcc"]["ran"]) == (1, 1)
    [call] = small.calls()
    assert call["arguments"].count("-ccbin") == 1
    on_path = windows_path(toolset.cl).replace("Hostx64", "HostX64")
    assert call["arguments"][1] == on_path
    assert ntpath.dirname(on_path) in map(ntpath.normpath, call["path"].split(";"))


def test_a_killed_run_takes_its_whole_tree_along(wine, small):
    def compiles():
        assert build.poll() is None, "the build ended before nvcc was seen"
        return any(size > 200 * MIB for size in running(wine, "nvcc").values())

    small.add_hungry(3000)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    build = wine.popen(*small.command(), env=small.variables(), **quiet)
    until(compiles, 600)
    assert running(wine, "ninja") and running(wine, "python")
    [program] = running(wine, "wheelmatrix")
    os.kill(program, signal.SIGKILL)
    build.wait()
    until(lambda: not running(wine, "nvcc", "gcc", "ninja", "python"))
    assert not any("hungry0.cu" in " ".join(call["arguments"]) for call in small.calls())
