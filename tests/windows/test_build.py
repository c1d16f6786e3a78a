"""`build` under Wine, with a Windows Python, ninja and MinGW.

nvcc needs MSVC, so tests/drivers/hungry_nvcc.c stands in for it. The device code in the wheel is
real: Linux's nvcc makes it.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
from support.processes import processes, until
from support.project import installed_cuda
from support.repository import commit
from support.studio import Studio
from support.wine import (
    WINDOWS_BUILD,
    WINDOWS_PROGRAM,
    provided,
    windows_path,
    windows_python,
)

MIB = 1 << 20
TOOLKIT_FILES = [
    "nvvm/bin/cicc.exe",
    "lib/x64/cudart.lib",
    "include/cuda_runtime.h",
    "include/crt/host_config.h",
]
ALLOWLIST = """\
--- a/setup.py
+++ b/setup.py
@@ -15,3 +15,3 @@

-SUPPORTED = ["7.5"]
+SUPPORTED = ["7.5", "8.0", "9.0"]

"""


def device_code(folder, targets):
    """A header that puts a fatbin where MSVC's linker would."""
    (folder / "kernel.cu").write_text("__global__ void attend(float *x) { *x = 1; }")
    code = [f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets.split("_")]
    subprocess.run(["nvcc", "-fatbin", *code, "kernel.cu"], cwd=folder, check=True)
    numbers = ",".join(map(str, (folder / "kernel.fatbin").read_bytes()))
    place = '__attribute__((section(".nv_fatb"), used, aligned(8)))'
    return f"static const unsigned char code[] {place} = {{{numbers}}};\n"


@pytest.fixture(scope="module")
def toolkit(wine, tmp_path_factory):
    home = wine.drive_c / "Program Files/Hungry CUDA"
    for name in [*TOOLKIT_FILES, "bin/nvcc.exe"]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    shutil.copy(WINDOWS_BUILD / "tests/drivers/hungry_nvcc.exe", home / "bin/nvcc.exe")
    for library in WINDOWS_BUILD.glob("*.dll"):
        shutil.copy(library, home / "bin")
    for question in ("--version", "--help"):
        (home / question).write_bytes(subprocess.check_output(["nvcc", question]))
    for targets in ("80", "80_90"):
        (home / f"sm_{targets}.h").write_text(device_code(tmp_path_factory.mktemp("sm"), targets))
    return home


class Small:
    """The project of this folder in a git repository, and a matrix that patches it."""

    def __init__(self, wine, toolkit, folder):
        self.wine, self.toolkit = wine, toolkit
        self.folder = folder
        self.source = shutil.copytree(Path(__file__).parent / "project", self.folder / "source")
        self.out = self.folder / "wheel house"
        self.mingw = provided("windows-mingw") / "mingw/Library/mingw-w64/bin"
        self.path = self.mingw
        self.env = {"CC": "gcc", "CXX": "g++"}
        self.arch = ["8.0"]
        self.files = {}
        (self.folder / "allowlist.patch").write_text(ALLOWLIST)
        self.patches = ["allowlist.patch"]
        self.pinned = None

    def on_c(self, path):
        return "C:\\" + str(path.relative_to(self.wine.drive_c)).replace("/", "\\")

    def add_hungry(self, *sizes):
        for number, size in enumerate(sizes):
            self.files[f"csrc/hungry{number}.cu"] = f"// takes {size} MiB\n"

    def command(self, *more):
        if self.files or not self.pinned:
            self.pinned, self.files = commit(self.source, self.files), {}
        matrix = {
            "name": "small",
            "source": {"git": self.on_c(self.source), "commit": self.pinned},
            "patches": self.patches,
            "matrix": {"python": "3.12", "cuda": installed_cuda(), "arch": [self.arch]},
            "build": {"env": self.env},
            "verify": {"modules": ["small"]},
        }
        (self.folder / "matrix.yml").write_text(json.dumps(matrix, ensure_ascii=False))
        shutil.rmtree(self.toolkit / "calls", ignore_errors=True)
        places = ["--out", self.on_c(self.out), "--cache-dir", self.on_c(self.folder / "cache")]
        matrix_file = self.on_c(self.folder / "matrix.yml")
        return [WINDOWS_PROGRAM, "build", matrix_file, *places, "--python", windows_python(), *more]

    def variables(self):
        """Our DLLs are not on PATH, as they are not for a user."""
        return {
            "WINEPATH": windows_path(self.path),
            "CUDA_PATH": self.on_c(self.toolkit),
            "CUDA_HOME": "",
        }

    def build(self, *more, status=0):
        """The cell's entry in report.json, with what the program printed under "output"."""
        result = self.wine.run(*self.command(*more), status=None, env=self.variables())
        logs = "".join(log.read_text(errors="replace") for log in self.out.glob("logs/*.log"))
        assert result.returncode == status, result.output + logs
        [cell] = json.loads((self.out / "report.json").read_text())["cells"]
        return {**cell, "output": result.output}

    def calls(self):
        return [json.loads(path.read_text()) for path in self.toolkit.glob("calls/*.json")]

    def most_at_once(self):
        calls = [call for call in self.calls() if "hungry" in " ".join(call["arguments"])]
        return max(sum(a["began"] <= b["began"] < a["ended"] for a in calls) for b in calls)


@pytest.fixture
def small(wine, toolkit):
    return Small(wine, toolkit, Path(tempfile.mkdtemp(prefix="déjà vu ", dir=wine.drive_c)))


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
    small.patches = []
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
raise SystemExit("this cl writes no objects")
"""


def test_setuptools_and_nvcc_reach_visual_studios_compiler_under_a_lease(small):
    studio = Studio(small.folder)
    toolset = studio.install("14.44.35207")
    small.env, small.patches, small.path = {}, [], studio.installer
    small.files["setup.py"] = MSVC_SETUP
    cell = small.build(status=1)
    assert "this cl writes no objects" in cell["message"]
    assert set(cell["files"]) == {"csrc/empty.c", "csrc/answer.cu"}
    assert (cell["steps"]["c++"]["ran"], cell["steps"]["nvcc"]["ran"]) == (1, 1)
    [call] = small.calls()
    assert call["arguments"].count("-ccbin") == 1
    assert call["arguments"][1] == windows_path(toolset.cl)


def running(wine, *names):
    """The resident bytes of each such process in this Wine, by its Linux id."""
    found = {}
    for number, (name, _, size) in processes().items():
        with contextlib.suppress(OSError):
            if name.removesuffix(".exe") in names and (
                os.fsencode(wine.prefix) in Path(f"/proc/{number}/environ").read_bytes()
            ):
                found[number] = size
    return found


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

    small.add_hungry(1)
    assert small.build()["state"] == "audited"
