"""Reuse between Pythons, against the real torch. Run by `make test-reuse`."""

import os
import shutil
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import pytest
from support.downloads import downloads_file
from support.machine_code import machine_code
from support.program import DOWNLOADS
from support.project import Project, installed_cuda, ran
from support.python_uses import BOUND, FREE, PythonUses

# Each release's digest, and its CUDA files that have kernels.
PROJECTS = {
    "grouped-gemm==0.3.0": (
        "f0555da33a975610e9160f52449082c5e699525524581a0e5f990b14b02676a3",
        ["csrc/grouped_gemm.cu"],
    ),
    "diso==0.1.4": (
        "2ada1c21b84f72fdcec6abc3c4e09200824a7cc9d5de9623a28052e8b1f22c95",
        ["src/cudualmc.cu", "src/cumc.cu"],
    ),
}


def test_each_file_means_what_it_would_with_pythons_headers(tmp_path):
    project = PythonUses(tmp_path, [*FREE, *BOUND])
    project.use_downloads()
    # The store that tests share may have these files from an earlier run.
    project.matrix["build"]["env"]["LANGUAGE"] = uuid.uuid4().hex
    project.matrix["matrix"]["cuda"] = "13.0"
    variables = downloads_file(tmp_path / "downloads.ini")
    for python in ("3.11", "3.12"):
        project.matrix["matrix"]["python"] = python
        report = project.build("--explain", env=variables)
        project.check(report)

    assert {report["cells"][0]["files"][f"{name}.cpp"]["how"] for name in FREE} == {"store"}
    # The file that failed without the headers is not tried again.
    assert ran(report, "c++") <= len(BOUND)


def plain_library(source, python, variables, folder):
    tree = shutil.copytree(source, folder / "tree")
    variables = {
        **os.environ,
        **variables,
        "CUDA_HOME": str(Path(shutil.which("nvcc")).resolve().parents[1]),
        "PATH": f"{Path(python).parent}:{os.environ['PATH']}",
        "FORCE_CUDA": "1",
        "TORCH_CUDA_ARCH_LIST": "8.0",
        "MAX_JOBS": "2",
    }
    command = [sys.executable, "-m", "pip", "--python", python, "wheel", tree, "-w", folder]
    flags = ["--no-build-isolation", "--no-deps", "--no-cache-dir", "--no-index"]
    subprocess.run([*command, *flags], env=variables, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        [name] = [name for name in wheel.namelist() if name.endswith(".so")]
        return Path(wheel.extract(name, folder))


@pytest.mark.parametrize("release", PROJECTS)
def test_an_unpatched_project_compiles_its_kernels_once_for_two_pythons(tmp_path, release):
    """grouped-gemm's other CUDA file, ops.cu, is its pybind11 module."""
    digest, names = PROJECTS[release]
    project = Project(tmp_path)
    project.use_downloads()
    variables = {"GROUPED_GEMM_CUTLASS": "1", "NVCC_APPEND_FLAGS": "--no-compress"}
    project.matrix = {
        "name": release.partition("=")[0],
        "source": {"pypi": release, "sha256": digest},
        "matrix": {
            "python": ["3.11", "3.12"],
            "torch": "2.11",
            "cuda": installed_cuda(),
            "arch": "8.0",
        },
        "build": {"env": {**project.matrix["build"]["env"], **variables}},
    }

    report = project.build("--explain", env=downloads_file(tmp_path / "downloads.ini"))

    print(report["output"])
    cells = report["cells"]
    for name in names:
        files = [cell["files"][name] for cell in cells]
        print(name, files)
        assert sorted(file["how"] for file in files) == ["compiled", "store"]
    source = DOWNLOADS / "sources/trees" / digest / "tree"
    plain = plain_library(source, cells[0]["interpreter"], variables, tmp_path / "plain")
    assert machine_code(plain)
    assert [machine_code(project.library(i)) for i in (0, 1)] == [machine_code(plain)] * 2
