"""The shim's objects are nvcc's, and hold the targets of the cell."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.machine_code import machine_code
from support.program import DOWNLOADS
from support.project import Project, installed_cuda, kernel, ran
from support.tools import micromamba

REAL_WORK = """#include <cuda_fp16.h>
namespace {
__device__ float scale = 2;
template <int N> __global__ void reduce(const __half *in, float *out)
{
    __shared__ float part[N];
    part[threadIdx.x] = expf(__half2float(in[threadIdx.x])) * scale;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < N; i++) sum += part[i] / sinf(i);
    atomicAdd(out, sum);
}
}
extern "C" void launch(const __half *in, float *out)
{
    reduce<32><<<1, 32>>>(in, out);
    reduce<64><<<1, 64>>>(in, out);
}
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("cuda", ["installed", "12.8"])
def test_machine_code_equals_plain_nvccs(project, cuda):
    flags = ["-std=c++17", "-O3", "--use_fast_math", "-lineinfo", "--no-compress", "--threads", "4"]
    if cuda != "installed":
        micromamba()
    project.use_downloads()
    project.matrix["matrix"]["arch"] = "8.0;9.0a"
    project.matrix["matrix"]["cuda"] = installed_cuda() if cuda == "installed" else cuda
    project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = " ".join(flags)
    source = project.write("csrc/answer.cu", REAL_WORK)
    assert ran(project.build(), "cicc") == 2

    provided = [] if cuda == "installed" else list(DOWNLOADS.glob(f"toolkits/*{cuda}*/bin/nvcc"))
    nvcc = (provided or [shutil.which("nvcc")])[0]
    version = subprocess.check_output([nvcc, "--version"], text=True)
    assert f"release {project.matrix['matrix']['cuda']}," in version
    plain = project.folder / "plain.o"
    flags += [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in ("80", "90a")]
    subprocess.run(
        [nvcc, *flags, "-ccbin", shutil.which("g++"), "-c", source, "-o", plain], check=True
    )
    assert len(machine_code(plain)) == 4
    assert machine_code(project.library()) == machine_code(plain)


def test_files_of_one_name_keep_their_anonymous_kernels_apart(project):
    for folder, value in (("left", 1), ("right", 2)):
        head = f"namespace {{ __global__ void twin(float *p) {{ *p = {value}; }} }}"
        launch = f'extern "C" void {folder}_twin(float *p) {{ twin<<<1, 1>>>(p); }}'
        project.write(f"csrc/{folder}/same.cu", kernel(folder, value, f"{head}\n{launch}"))
    project.build()
    names = set(re.findall(rb"_ZN\d+_GLOBAL__N__\w+4twinEPf", project.library().read_bytes()))
    assert len(names) == 2
    assert (project.call("left"), project.call("right")) == (1, 2)


@pytest.mark.slow
def test_relocatable_code_with_line_information_is_the_same_in_any_folder(tmp_path):
    digests = set()
    for name in ("one", "a deeper/földer"):
        project = Project(tmp_path / name)
        project.matrix["matrix"]["arch"] = "8.0+PTX"
        project.matrix["build"]["env"] |= {
            "MINI_NVCC_FLAGS": "-rdc=true -lineinfo -g",
            "MINI_NVCC_LINK": "1",
        }
        project.write("csrc/callee.cu", "__device__ float callee(float x) { return x * 3; }\n")
        head = "#include <cassert>\n__device__ float callee(float);"
        project.write("csrc/answer.cu", kernel("answer", 42, head, "assert(p); *p = callee(*p);"))
        report = project.build(env={"TZ": "Asia/Tokyo" if digests else "UTC"})
        assert ran(report, "cicc") == 2
        assert project.call("answer") == 42
        digests.add(report["cells"][0]["sha256"])
    assert len(digests) == 1


def test_a_target_that_is_ptx_alone(project):
    project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = (
        "-gencode arch=compute_90,code=compute_90 --no-compress"
    )
    assert ran(project.build(), "ptxas") == 2
    assert b".target sm_90" in project.library().read_bytes()


def test_the_depfile_names_the_real_files_on_a_miss_and_on_a_hit(project):
    project.write("include/my header.h", "")
    project.write("csrc/answer.cu", kernel("answer", head='#include "my header.h"'))
    check = """
rule = next(Path("build").rglob("answer.o.d")).read_text()
assert rule.split(" :")[0].endswith("answer.o") and f"{HERE}/include/my\\\\ header.h" in rule, rule
"""
    for expected in ("compiled", "store"):
        setup = project.source / "setup.py"
        setup.write_text(setup.read_text() + check)
        assert project.build()["cells"][0]["files"]["csrc/answer.cu"]["how"] == expected


def test_a_dropped_target_stops_the_cell_before_anything_compiles(project):
    project.matrix["matrix"]["arch"] = "8.0;9.0a"
    project.matrix["build"]["env"]["MINI_ARCH"] = "8.0;9.0"
    report = project.build(status=1)
    assert "drops the target 9.0a: it compiles csrc/answer.cu for 8.0, 9.0" in report["output"]
    assert ran(report, "cicc") == 0


def test_an_added_target_stops_it_too_as_the_audit_would(project):
    project.matrix["build"]["env"]["MINI_ARCH"] = "8.0;9.0"
    report = project.build(status=3)
    assert "adds the target 9.0: it compiles csrc/answer.cu for 8.0, 9.0" in report["output"]
    assert ran(report, "cicc") == 0


def test_a_file_can_be_limited_to_some_targets(project):
    project.matrix["matrix"]["arch"] = "8.0;9.0a"
    hopper = 'asm volatile("wgmma.fence.sync.aligned;");'
    project.write("csrc/fence_sm90.cu", kernel("fence", body=hopper))
    assert "wgmma.fence" in project.build(status=1)["cells"][0]["message"]
    project.matrix["build"]["only-for"] = {"csrc/*_sm90.cu": ["9.0a"]}
    assert project.build()["cells"][0]["state"] == "audited"


def test_the_build_machines_folders_stay_out_of_the_run_path(project):
    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = (
        "-Wl,-rpath,/build/one -Wl,-O1,-rpath=/build/two -Wl,-rpath,$ORIGIN/lib"
    )
    project.build()
    dynamic = subprocess.check_output(["readelf", "-d", project.library()], text=True)
    assert re.findall(r"path: \[(.*)\]", dynamic) == ["$ORIGIN/lib"]
    assert str(Path.home()).encode() + b"/" not in project.library().read_bytes()


TORCH_SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

extension = CUDAExtension("mini", ["csrc/answer.cu", "csrc/module.cpp"])
setup(name="mini", version="0.1.0", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
"""


def test_torchs_own_build_works_in_a_folder_that_needs_quotes(project):
    """torch and setuptools write the compilers' paths into commands without quotes."""
    project.use_downloads()
    project.matrix["matrix"].update(python="3.12", torch="2.11")
    project.write("setup.py", TORCH_SETUP)
    work = project.folder / "l'été dernier"
    [cell] = project.build("--work-dir", work)["cells"]
    assert {file["how"] for file in cell["files"].values()} <= {"compiled", "steps", "store"}
    assert cell["state"] == "audited"
