"""Finding and providing CUDA toolkits and host compilers."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from support.mirror import repacked_toolkit, serve
from support.program import DOWNLOADS
from support.toolchain import Stage, without_nvcc
from support.tools import debian_release_package, micromamba, path_without, strace

KERNEL = "#include <cuda/std/utility>\n__global__ void fill(float *out) { *out = 1; }\n"


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    """CUDA 12.8 from conda-forge, since NVIDIA's archives cannot be reached."""
    micromamba()
    stage = Stage(tmp_path_factory.mktemp("toolkit"))
    stage.cache = DOWNLOADS
    stage.env.update(without_nvcc(stage.folder))
    stage.matrix(cuda="12.8")
    return stage.provide("compilers")


@pytest.fixture
def installed(stage, toolkit):
    """A stage for which that toolkit is an installed one."""
    stage.env.update(without_nvcc(stage.folder), CUDA_HOME=toolkit["home"])
    stage.matrix(cuda="12.8")
    return stage


def link_a_kernel(compilers, folder):
    (folder / "fill.cu").write_text(KERNEL)
    command = [compilers["nvcc"], "-ccbin", compilers["cxx"], "-arch=sm_80", "-Xcompiler=-fPIC"]
    command += ["-shared", "fill.cu", "-o", "fill.so"]
    subprocess.run(command, cwd=folder, env={"PATH": "/usr/bin:/bin"}, check=True)
    assert b".nv_fatbin" in (folder / "fill.so").read_bytes()


def pretend_gcc(folder, suffix, major, flags=""):
    """The real gcc, which gives another version when it is asked for its macros."""
    folder.mkdir(exist_ok=True)
    for name in ["gcc", "g++"]:
        script = folder / f"{name}{suffix}"
        lie = f'case "$*" in *-dM*) set -- -D__GNUC__={major} "$@"; esac'
        script.write_text(f'#!/bin/sh\n{lie}\nexec /usr/bin/{name} -w {flags} "$@"\n')
        script.chmod(0o755)
    return script


def archive_path(manifest, component):
    return "/" + manifest[component]["linux-x86_64"]["relative_path"]


@pytest.mark.slow
def test_the_archives_survive_a_wrong_checksum_and_a_cut_connection(stage):
    folder, manifest = repacked_toolkit()
    nvcc, crt, nvvm = (
        archive_path(manifest, name) for name in ["cuda_nvcc", "cuda_crt", "libnvvm"]
    )
    with serve(folder) as server:
        stage.env.update(without_nvcc(stage.folder, addresses={"cuda": server.url + "/"}))
        server.tamper = lambda path, data: data[:-1] + b"?" if path == crt else data
        said = stage.refusal("compilers")
        assert "SHA-256" in said
        assert manifest["cuda_crt"]["linux-x86_64"]["sha256"] in said
        assert "conda-forge" not in said
        assert not list(stage.cache.glob("toolkits/*/bin"))

        server.tamper = lambda path, data: data
        server.cuts[nvvm] = 5_000_000
        compilers = stage.provide("compilers")
    assert [start for path, start in server.fetched if path == nvcc] == [0]
    assert [start for path, start in server.fetched if path == nvvm] == [0, 5_000_000]
    assert compilers["version"] == "13.0.88"
    assert [path for path in stage.cache.glob("toolkits/*") if path.is_dir()] == [
        Path(compilers["home"])
    ]
    link_a_kernel(compilers, stage.folder)
    assert stage.provide("compilers", "--offline")["nvcc"] == compilers["nvcc"]


def test_the_manifests_sizes_are_held_against_the_disk(stage):
    folder, _ = repacked_toolkit()
    (manifest,) = folder.glob("*.json")
    (stage.folder / manifest.name).write_text(
        manifest.read_text().replace('"size": "', '"size": "9000000')
    )
    with serve(stage.folder) as server:
        stage.env.update(without_nvcc(stage.folder, addresses={"cuda": server.url}))
        assert "the CUDA toolkit needs about" in stage.refusal("compilers")
    assert server.fetched == [("/" + manifest.name, 0)]


def test_conda_forges_toolkit_has_the_classic_layout(toolkit, tmp_path):
    assert toolkit["version"].startswith("12.8.")
    for name in ["bin/nvcc", "include/cublas_v2.h", "lib64/libcudart.so", "lib64/stubs/libcuda.so"]:
        assert Path(toolkit["home"], name).exists()
    assert not Path(toolkit["home"], "lib/libstdc++.so").exists()
    link_a_kernel(toolkit, tmp_path)


def test_an_installed_toolkit_is_used_and_then_starts_no_process(installed, toolkit):
    assert installed.provide("compilers", "--offline")["home"] == toolkit["home"]
    trace = installed.folder / "trace"
    installed.prefix = [*strace(), "-f", "-e", "trace=execve", "-o", trace]
    installed.provide("compilers")
    assert trace.read_text().count("execve(") == 1


def test_a_toolkit_of_another_version_is_passed_over(installed):
    installed.matrix(cuda="12.6")
    said = installed.refusal("compilers", "--offline")
    assert "the toolkit for CUDA 12.6 is neither installed nor in" in said


def test_the_real_nvcc_has_the_last_word_on_targets(installed):
    data = installed.folder / "compatibility.yml"
    data.write_text("cuda:\n  12.8: {targets: [120f], gcc: 14, sass-driver: 1, ptx-driver: 1}\n")
    installed.env["WHEELMATRIX_COMPATIBILITY"] = data
    installed.matrix(cuda="12.8", arch="12.0f")
    said = installed.refusal("compilers")
    assert "cannot target sm_120f; it offers" in said
    assert " 120a" in said


def test_the_host_compiler_is_one_that_the_toolkit_accepts(installed):
    folder = installed.folder / "bin"
    too_new = pretend_gcc(folder, "", 15)
    fitting = pretend_gcc(folder, "-14", 14)
    installed.env["PATH"] = f"{folder}:{installed.env['PATH']}"
    chosen = installed.provide("compilers")
    assert (chosen["cxx"], chosen["cc"]) == (str(fitting), str(folder / "gcc-14"))

    installed.env["CXX"] = too_new
    assert "and the toolkit accepts up to 14" in installed.provide("compilers")["said"]
    installed.matrix(cuda="12.8", build={"env": {"CXX": str(too_new)}})
    assert installed.provide("compilers")["host_version"].startswith("gcc 15.")
    installed.matrix(cuda="12.8")
    pretend_gcc(folder, "", 13)
    assert installed.provide("compilers")["cxx"] == str(too_new)

    installed.env.update(CXX="", PATH=str(installed.folder))
    assert "gcc 12 for glibc 2.28 is neither" in installed.refusal("compilers", "--offline")


def test_a_compiler_whose_c_library_clashes_with_the_toolkit_is_passed_over(installed):
    headers = debian_release_package("trixie", "libc6-dev") / "usr/include"
    [multiarch] = headers.glob("*-linux-gnu")
    folder = installed.folder / "bin"
    cxx = pretend_gcc(folder, "", 12, f"-isystem {headers} -isystem {multiarch}")
    installed.env["PATH"] = f"{folder}:{path_without('nvcc', *(f'g++-{n}' for n in range(20)))}"
    said = installed.refusal("compilers", "--offline")
    assert "cannot compile an empty kernel" in said and "exception specification" in said
    assert "gcc 12 for glibc 2.28 is neither" in said

    trace = installed.folder / "trace"
    installed.prefix = [*strace(), "-f", "-e", "trace=execve", "-o", trace]
    assert installed.refusal("compilers", "--offline") == said
    assert trace.read_text().count("execve(") == 1

    installed.prefix, installed.cache = [], DOWNLOADS
    provided = installed.provide("compilers")
    assert provided["host_home"] and provided["cxx"] != str(cxx)
    link_a_kernel(provided, installed.folder)


@pytest.mark.parametrize(("release", "fits"), [("trixie", True), ("sid", False)])
def test_cuda_13_0_takes_the_headers_of_glibc_2_41_and_not_of_2_43(stage, release, fits):
    nvcc = shutil.which("nvcc")
    if not nvcc or "release 13.0" not in subprocess.check_output([nvcc, "-V"], text=True):
        pytest.skip("needs CUDA 13.0")
    headers = debian_release_package(release, "libc6-dev") / "usr/include"
    [multiarch] = headers.glob("*-linux-gnu")
    folder = stage.folder / "bin"
    cxx = pretend_gcc(folder, "", 12, f"-isystem {headers} -isystem {multiarch}")
    stage.env["PATH"] = f"{folder}:{path_without(*(f'g++-{n}' for n in range(20)))}"
    stage.matrix(cuda="13.0")
    if fits:
        assert stage.provide("compilers", "--offline")["cxx"] == str(cxx)
    else:
        said = stage.refusal("compilers", "--offline")
        assert "cannot compile an empty kernel" in said and "rsqrt" in said
        assert "gcc 12 for glibc 2.28 is neither" in said


@pytest.mark.parametrize(("torch", "major"), [("2.2", 11), ("2.3", 12)])
def test_an_old_torch_gets_an_old_gcc(installed, torch, major):
    data = installed.folder / "compatibility.yml"
    data.write_text(f"torch:\n  {torch}: {{python: [3.11], cuda: {{linux-x86_64: [12.8]}}}}\n")
    installed.env["WHEELMATRIX_COMPATIBILITY"] = data
    installed.matrix(python="3.11", cuda="12.8", torch=torch, build={"glibc": "2.28"})
    assert f"gcc {major} for glibc 2.28" in installed.refusal("compilers", "--offline")


def test_a_floor_that_no_compiler_meets_is_refused(installed):
    installed.matrix(cuda="12.8", build={"glibc": "2.17"})
    assert "the lowest floor is 2.27" in installed.refusal("compilers", status=2)


def test_micromamba_is_fetched_and_checked(installed):
    program = Path(shutil.copy(micromamba(), installed.folder / "micromamba-linux-64"))
    checksum = installed.folder / "micromamba-linux-64.sha256"
    installed.matrix(cuda="12.8", build={"glibc": "2.28"})
    installed.env["PATH"] = path_without("micromamba", "nvcc")
    with serve(installed.folder) as server:
        installed.settings(addresses={"micromamba": server.url})
        checksum.write_text("0" * 64)
        assert "SHA-256" in installed.refusal("compilers")
        checksum.write_text(hashlib.sha256(program.read_bytes()).hexdigest() + "\n")
        compilers = installed.provide("compilers")
    assert compilers["host_version"].startswith("gcc 12.")
    assert compilers["host_home"].startswith(str(installed.cache))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (b"\xef\xbb\xbf[disk]\r\ncuda = 9000T \r\n[cuda]\r\ninstalled=\r\n", "needs about 9216000"),
        (b"[addresses]\nnvidia = http://a\n", "unknown key 'nvidia' in [addresses]"),
        (b"[disk]\ncuda = lots\n", "'lots' is not a size"),
        (b"[gcc]\nprovided = new\n", "provided must be a version"),
        ("[disk]\n".encode("utf-16"), "not UTF-8"),
        (b"addresses:\n", "downloads.ini: "),
    ],
)
def test_the_users_settings_file(stage, text, fault):
    (stage.folder / "wheelmatrix").mkdir()
    (stage.folder / "wheelmatrix/downloads.ini").write_bytes(text)
    stage.env.update(without_nvcc(stage.folder), XDG_CONFIG_HOME=stage.folder)
    assert fault in stage.refusal("compilers", status=1 if "needs" in fault else 2)
