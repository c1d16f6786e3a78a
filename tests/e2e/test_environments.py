"""Python environments, with the real uv. torch is a stand-in here; tests/long has the real one."""

import fcntl
import subprocess
import time
from pathlib import Path

import pytest
from support.mirror import serve
from support.packages import torch_index
from support.toolchain import PYTHON, Stage
from support.tools import micromamba, path_without, strace, uv


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


def own_environment(folder, *requirements):
    subprocess.run([uv(), "venv", "-q", "--python", PYTHON, folder], check=True)
    install(folder, *requirements)
    return folder / "bin/python"


def install(prefix, *requirements):
    """As copies, so that a test's edits do not reach uv's cache."""
    command = [uv(), "pip", "install", "-q", "--link-mode=copy", "--python", prefix]
    subprocess.run([*command, *requirements], check=True)


def environments(stage):
    return [path for path in stage.cache.glob("environments/*") if path.is_dir()]


def test_an_environment_is_made_once_and_then_starts_no_process(stage):
    stage.matrix(build={"requires": ["six"]}, verify={"requires": ["iniconfig"]})
    racers = [stage.start("environment") for _ in range(3)]
    said = "".join(racer.communicate()[1] for racer in racers)
    assert [racer.returncode for racer in racers] == [0, 0, 0], said
    assert said.count("installing") == 1

    trace = stage.folder / "trace"
    stage.prefix = [*strace(), "-f", "-e", "trace=execve", "-o", trace]
    names = {package.split("==")[0] for package in stage.provide("environment")["packages"]}
    assert names == {"setuptools", "wheel", "packaging", "ninja", "six", "iniconfig"}
    assert trace.read_text().count("execve(") == 1


def test_the_digest_does_not_depend_on_where_the_cache_lies(stage):
    first = stage.provide("environment")
    stage.cache = stage.cache.rename(stage.folder / "déplacé")
    moved = stage.provide("environment")
    assert "installing" in moved["said"]
    assert moved["prefix"].startswith(str(stage.cache))
    assert moved["digest"] == first["digest"]


def test_a_killed_run_leaves_nothing_that_is_reused(stage):
    with serve(torch_index(stage.folder / "index", "2.11.0+cu130", "13.0")) as server:
        stage.matrix(torch="2.11", build={"torch-index": server.url + "/cu{cuda_number}"})
        process = stage.start("environment")
        assert "installing" in process.stderr.readline()
        process.kill()
        process.communicate()
        (half_made,) = environments(stage)
        (half_made / "left-over").touch()
        assert stage.provide("environment")["torch"] == "2.11.0+cu130"
    assert not (half_made / "left-over").exists()


def test_a_variant_that_pypi_lacks_comes_from_torchs_index(stage):
    with serve(torch_index(stage.folder / "index", "2.10.0+cu130", "13.0")) as server:
        stage.settings(addresses={"torch": server.url + "/cu{cuda_number}"})
        stage.matrix(torch="2.10")
        made = stage.provide("environment")
    assert (made["torch"], made["cuda"], made["cxx11_abi"]) == ("2.10.0+cu130", "13.0", True)


@pytest.mark.parametrize(
    ("cuda", "fault"), [("12.8", "for CUDA 12.8, not 13.0"), (None, "without")]
)
def test_an_index_that_serves_another_variant_is_refused(stage, cuda, fault):
    with serve(torch_index(stage.folder / "index", "2.11.0", cuda)) as server:
        index = server.url.replace("//", "//me:hunter2@") + "/cu130"
        stage.matrix(torch="2.11", build={"torch-index": index})
        said = stage.refusal("environment")
    assert f"made from {server.url}/cu130 has torch 2.11.0 {fault}" in said
    assert "hunter2" not in said
    assert environments(stage) == []


def test_pips_index_is_used_where_uv_has_none(stage):
    with serve(stage.folder) as server:
        for name in ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE"]:
            stage.prefix += ["env", "-u", name]
        stage.env.update(PIP_INDEX_URL=server.url + "/simple", XDG_CONFIG_HOME=stage.folder)
        stage.refusal("environment")
    assert any(path.startswith("/simple/") for path, _ in server.fetched)


def test_offline_names_what_is_missing(stage):
    stage.env["UV_CACHE_DIR"] = stage.folder / "empty"
    said = stage.refusal("environment", "--offline")
    assert f"a Python {PYTHON} environment with ninja, packaging, setuptools, wheel" in said
    assert "without --offline" in said


def test_a_full_disk_is_refused_unless_uv_has_it_all(stage):
    stage.provide("drop")
    stage.settings(disk={"environment": "9000T"})
    stage.provide("drop")
    stage.env["UV_CACHE_DIR"] = stage.folder / "empty"
    assert "needs about 9216000.0 GiB of disk" in stage.refusal("environment")


def test_dropping_spares_an_environment_in_use_and_empties_uvs_cache(stage):
    stage.env["UV_CACHE_DIR"] = stage.folder / "uv"
    with serve(torch_index(stage.folder / "index", "2.11.0+cu130", "13.0")) as server:
        stage.matrix(torch="2.11", build={"torch-index": server.url + "/cu130"})
        prefix = Path(stage.provide("environment")["prefix"])
    with open(f"{prefix}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        stage.provide("drop")
    assert prefix.exists()
    assert list(stage.folder.glob("uv/archive-*/*/torch"))
    stage.provide("drop")
    assert not prefix.exists()
    assert not list(stage.folder.glob("uv/archive-*/*/torch"))


def test_a_given_environment_is_not_written_to_and_its_lacks_are_named(stage):
    python = own_environment(stage.folder / "env", "packaging", "six==1.16.0")
    before = {path: path.lstat().st_mtime_ns for path in python.parents[1].rglob("*")}

    stage.matrix(build={"requires": ["six>=1.17", "psutil", "colorama; os_name == 'nt'"]})
    said = stage.refusal("environment", "--python", python)
    assert "lacks six>=1.17 (it has 1.16.0), psutil;" in said
    stage.matrix(build={"requires": ["Six"]}, verify={"requires": ["einops"]})
    assert "lacks einops, which" in stage.provide("drop", "--python", python.parents[1])["said"]
    stage.matrix(torch="2.11")
    assert "has no torch" in stage.refusal("environment", "--python", python)
    assert {path: path.lstat().st_mtime_ns for path in python.parents[1].rglob("*")} == before


@pytest.mark.parametrize(
    ("python", "fault"), [("/no/python", "no Python interpreter"), ("true", "does not answer")]
)
def test_a_given_python_that_is_none(stage, python, fault):
    assert fault in stage.refusal("environment", "--python", python, status=2)


def test_the_digest_follows_the_packages(stage):
    python = own_environment(stage.folder / "env", "packaging")
    first = stage.provide("environment", "--python", python)
    site = Path(first["site"])
    digests = [first["digest"]]

    def changed():
        digests.append(stage.provide("environment", "--python", python)["digest"])
        return digests[-1] not in digests[:-1]

    subprocess.run([python, "-c", "import packaging.version"], check=True)
    assert not changed()
    install(python, "six==1.16.0")
    assert changed()
    install(python, "six==1.17.0")
    assert changed()
    edited = site / "packaging/version.py"
    time.sleep(0.02)  # File times are only as fine as the kernel's tick.
    edited.write_bytes(edited.read_bytes().replace(b"Version", b"Wersion", 1))
    assert changed()
    (site / "sitecustomize.py").write_text("pass")
    assert changed()


@pytest.mark.slow
def test_a_python_comes_from_conda_forge_when_uv_cannot_fetch_one(stage):
    """Also shows that a Python without headers is passed over."""
    (stage.folder / "bin").mkdir()
    (stage.folder / "bin/uv").symlink_to(uv())
    (stage.folder / "bin/micromamba").symlink_to(micromamba())
    stage.env.update(
        PATH=f"{stage.folder}/bin:{path_without('python3.14t')}",
        PYENV_ROOT=stage.folder,
        UV_PYTHON_INSTALL_DIR=stage.folder / "none",
        UV_HTTP_RETRIES=0,
    )
    stage.matrix(python="3.14t")
    assert "Python 3.14t with its headers is neither" in stage.refusal("environment", "--offline")
    made = stage.provide("environment")
    assert "taking it from conda-forge" in made["said"]
    ask = "import sys; print(sys._is_gil_enabled())"
    assert subprocess.check_output([made["python"], "-c", ask], text=True) == "False\n"

    base = Path(made["base_prefix"])
    (base / "include/python3.14t/Python.h").unlink()
    assert "has no Python.h" in stage.refusal("environment", "--python", made["python"])
    stage.cache = stage.folder / "another cache"
    stage.env["PATH"] = f"{base}/bin:{stage.env['PATH']}"
    assert "with its headers is neither" in stage.refusal("environment", "--offline")
