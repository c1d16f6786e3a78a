"""Wheels that need libraries: what `build` bundles and requires, and what its load check sees."""

import email
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.program import BUILD, ROOT, wheelmatrix
from support.project import Project, installed_cuda
from support.specimens import audit, link, pack, windows_library
from support.tools import path_without, uv

USES_HELPER = 'extern "C" int help();\nextern "C" int helped() { return help(); }\n'
USES_CUDART = (
    'extern "C" int cudaRuntimeGetVersion(int *);\n'
    'extern "C" int runtime() { int v = 0; cudaRuntimeGetVersion(&v); return v; }\n'
)


def helper(folder, name="libhelp.so.1", value="7", needs=()):
    """Returns the flag that links it."""
    folder.mkdir(parents=True, exist_ok=True)
    source = f'extern "C" int deep();\nextern "C" int help() {{ return {value}; }}'
    (folder / name).write_bytes(link(source=source, flags=(f"-Wl,-soname,{name}",), needs=needs))
    return f"-L{folder} -l:{name}"


def with_helper(tmp_path, warm=True, **how):
    project = Project(tmp_path).warm() if warm else Project(tmp_path)
    project.write("csrc/helped.cpp", USES_HELPER)
    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = helper(tmp_path / "opt", **how)
    return project


def set_up(project, arguments):
    setup = project.source / "setup.py"
    setup.write_text(setup.read_text().replace("py_modules=[]", arguments))


def package(project, init="", **files):
    set_up(project, 'packages=["pkg"], package_data={"pkg": ["**"]}')
    project.write("pkg/__init__.py", init)
    for name, data in files.items():
        (project.source / "pkg" / name).write_bytes(data)


def members(project):
    return zipfile.ZipFile(project.wheel()).namelist()


def requirements(project):
    [name] = (name for name in members(project) if name.endswith("/METADATA"))
    metadata = email.message_from_bytes(zipfile.ZipFile(project.wheel()).read(name))
    return metadata.get_all("Requires-Dist", [])


def call_installed(project, function):
    """What the function returns for a user, and the files that the process then has mapped."""
    site = project.folder / "site"
    shutil.rmtree(site, ignore_errors=True)
    install = [uv(), "pip", "install", "-q", "--python", sys.executable, "--target", site]
    subprocess.run([*install, project.wheel()], check=True)
    code = f"import ctypes, mini; print(ctypes.CDLL(mini.__file__).{function}())"
    code += "; print(open('/proc/self/maps').read())"
    value, maps = subprocess.check_output([sys.executable, "-c", code], cwd=site).split(b"\n", 1)
    return int(value), maps.decode()


def test_a_library_and_what_it_needs_are_bundled_reproducibly(tmp_path):
    def build(name, deep):
        folder = tmp_path / name
        project = with_helper(folder, warm=False, value="deep() + 1", needs=("libdeep.so",))
        return project, rebuild(project, deep)

    def rebuild(project, deep):
        source = f'extern "C" int deep() {{ return {deep}; }}'
        (project.folder / "opt/libdeep.so").write_bytes(link(source=source))
        return project.build()["cells"][0]["origin"]

    project, _ = build("one", 4)
    assert "manylinux" in project.wheel().name
    found = audit(project.wheel())
    assert found["record"]["libraries"] == {"bundled": ["libdeep.so", "libhelp.so.1"]}
    assert build("another", 4)[0].wheel().read_bytes() == project.wheel().read_bytes()
    assert rebuild(project, 4) == "store"
    assert rebuild(project, 8) == "built"
    shutil.rmtree(project.folder / "opt")
    assert call_installed(project, "helped")[0] == 9


def test_a_library_that_is_not_found_does_not_keep_the_others_out(tmp_path):
    project = with_helper(tmp_path)
    package(project, **{"libplug.so": link(needs=("libabsent.so",))})
    assert "libabsent.so is not bundled" in project.build()["output"]
    assert "-linux_" in project.wheel().name and call_installed(project, "helped")[0] == 7


def test_offline_and_without_the_tools_the_wheel_is_made_as_it_is_and_not_stored(tmp_path):
    project = with_helper(tmp_path)
    env = {"LD_LIBRARY_PATH": tmp_path / "opt", "UV_CACHE_DIR": tmp_path / "empty"}
    said = project.build("--offline", env=env)["output"]
    assert "warning: the wheel neither bundles nor requires libhelp.so.1" in said
    assert "-linux_" in project.wheel().name
    without_uv = project.build(env={**env, "PATH": path_without("uv")})
    assert without_uv["cells"][0]["origin"] == "built"
    project.build(env={"LD_LIBRARY_PATH": tmp_path / "opt"})
    assert "manylinux" in project.wheel().name


@pytest.mark.parametrize("bundle", [False, {"except": "libhelp*"}])
def test_a_recipe_can_leave_a_library_to_its_users(tmp_path, bundle):
    project = with_helper(tmp_path)
    project.matrix["wheel"] = {"bundle": bundle}
    assert "warning" not in project.build(env={"LD_LIBRARY_PATH": tmp_path / "opt"})["output"]
    assert "-linux_" in project.wheel().name and not any("help" in n for n in members(project))


def test_without_torch_cudas_libraries_come_from_nvidias_wheels(tmp_path):
    project = Project(tmp_path).warm()
    major = int(installed_cuda().split(".")[0])
    project.write("csrc/runtime.cpp", USES_CUDART)
    setup = project.source / "setup.py"
    setup.write_text(setup.read_text().replace("-lcudart_static", f"-l:libcudart.so.{major}"))
    project.build()
    name = "nvidia-cuda-runtime" + (f"-cu{major}" if major < 13 else "")
    assert requirements(project) == [f"{name}>={installed_cuda()},<{major + 1}"]
    assert "manylinux" in project.wheel().name and not any("cudart" in n for n in members(project))
    version, maps = call_installed(project, "runtime")
    assert version // 1000 == major and f"{project.folder}/site/nvidia/" in maps

    # The toolkit may well be on the loader's path here, but it is not for users.
    project.matrix["wheel"] = {"requires": {"remove": name}}
    assert f"libcudart.so.{major}" in project.build(status=3)["output"]


def test_the_wheels_own_library_is_reached_by_rpath_and_not_by_the_builders_path(tmp_path):
    project = with_helper(tmp_path)
    # Under another name, as is left of a chain of links.
    package(project, **{"libhelp.so": (tmp_path / "opt/libhelp.so.1").read_bytes()})
    env = {"LD_LIBRARY_PATH": tmp_path / "opt"}
    project.build(env=env)
    assert sum("help" in name for name in members(project)) == 1
    assert call_installed(project, "helped")[0] == 7
    project.matrix["wheel"] = {"bundle": False}
    said = project.build(status=3, env=env)["output"]
    assert "libhelp.so.1: cannot open shared object file" in said


def test_a_library_of_a_required_package_is_not_copied(tmp_path):
    project = with_helper(tmp_path)
    project.python = tmp_path / "env/bin/python"
    subprocess.run([uv(), "venv", "-q", "--python", sys.executable, tmp_path / "env"], check=True)
    install = [uv(), "pip", "install", "-q", "--python", project.python, "setuptools", "packaging"]
    subprocess.run(install, check=True)
    [site] = tmp_path.glob("env/lib/*/site-packages")
    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = helper(site / "aide/lib")
    (site / "aide-1.dist-info").mkdir()
    (site / "aide-1.dist-info/METADATA").write_text("Name: aide\nVersion: 1\n")
    (site / "aide-1.dist-info/RECORD").write_text("aide/lib/libhelp.so.1,,\n")
    project.matrix["wheel"] = {"requires": {"add": "aide"}}
    project.build()
    [library] = audit(project.wheel())["libraries"]
    assert library["rpaths"] == ["$ORIGIN/aide/lib"] and "manylinux" in project.wheel().name


def test_the_stub_stands_in_for_the_driver(tmp_path):
    home = shutil.which("nvcc").removesuffix("/bin/nvcc")
    stubs = subprocess.getoutput(f"ls {home}/lib*/stubs/libcuda.so 2>/dev/null").split()
    if not stubs:
        pytest.skip("the toolkit has no stub of the driver")
    project = Project(tmp_path).warm()
    source = 'extern "C" int cuInit(int);\nextern "C" int start() { return cuInit(0); }'
    project.write("csrc/driver.cpp", source)
    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = stubs[0]
    assert "it loads" in project.build()["cells"][0]["message"]
    assert len(audit(project.wheel())["libraries"]) == 1 and not requirements(project)


def test_what_a_package_loads_by_ctypes_is_checked(tmp_path):
    project = Project(tmp_path).warm()
    project.matrix["verify"]["modules"] = ["pkg"]
    project.matrix["wheel"] = {"bundle": False}
    lazy = link(needs=("libown.so",))
    plug_in = link(source="extern int of_its_host; int *p = &of_its_host;")
    package(project, **{"liblazy.so": lazy, "plug_in.so": plug_in})
    project.write("pkg/deep/libown.so", "").write_bytes(link())
    said = project.build(status=3)["output"]
    assert "pkg/liblazy.so does not load" in said and "libown.so" in said

    del project.matrix["wheel"]
    project.build()

    runtime = subprocess.getoutput("ls $(dirname $(which nvcc))/../lib*/libcudart.so.??").split()[0]
    project.write("pkg/__init__.py", f"import ctypes; ctypes.CDLL({runtime!r})")
    assert "name it in wheel.bundle.except" in project.build(status=3)["output"]
    project.matrix["wheel"] = {"bundle": {"except": "libcudart.so*"}}
    project.build()


def test_a_recipe_edits_files_and_requirements_and_waives_a_finding(tmp_path):
    project = Project(tmp_path).warm()
    package(project, **{"libtool.so": link(needs=("libgtest.so",)), "data.bin": b"1"})
    project.write("pkg/tests/deep/a.py", "")
    setup = project.source / "setup.py"
    setup.write_text(
        setup.read_text().replace("packages=", 'install_requires=["Ninja>=1"], packages=')
    )
    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = "-Wl,-z,execstack"
    project.matrix["verify"]["modules"] = ["pkg"]
    add = ["cupy-cuda{cuda_major}x", {"value": "pywin32", "when": {"os": "windows"}}]
    project.matrix["wheel"] = {
        "exclude": ["pkg/tests", "**/libtool.so", "docs/**"],
        "requires": {"add": add, "remove": ["ninja"]},
    }
    assert "asks for an executable stack" in project.build(status=3)["output"]

    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = ""
    project.matrix["build"]["env"]["MINI_ARCH"] = "8.0;8.6"
    project.matrix["audit"] = {"allow": "extra-target"}
    said = project.build()["output"]
    assert "no file of the wheel matches docs/**" in said and "libgtest" not in said
    assert [n for n in members(project) if "pkg/" in n] == ["pkg/__init__.py", "pkg/data.bin"]
    assert requirements(project) == [f"cupy-cuda{installed_cuda().split('.')[0]}x"]
    found = audit(project.wheel())
    assert found["passed"] and found["waived"] == found["record"]["waived"]
    assert [finding["kind"] for finding in found["waived"]] == ["extra-target"]

    site = tmp_path / "site"
    wheelmatrix("index", project.out, "--out", site)
    [listed] = json.loads((site / "wheelmatrix-index.json").read_text())["wheels"]
    assert listed["waived"] == ["extra-target"]
    assert "extra-target" in (site / "index.html").read_text()


@pytest.mark.slow
def test_a_windows_wheel_bundles_dlls_and_is_led_to_nvidias(tmp_path):
    def repair(name):
        folder = tmp_path / name
        (folder / "bin").mkdir(parents=True)
        for dll in ["helper", "cublas64_13", "nvcuda"]:
            (folder / f"bin/{dll}.dll").write_bytes(aide)
        raw = pack(folder, files, "", "cp312-cp312-win_amd64", ())
        driver = [BUILD / "tests/drivers/repair", ROOT / "matrices/tinyattn.yml", raw]
        argv = [*driver, sys.executable, folder / "out", folder / "bin"]
        done = subprocess.run(argv, capture_output=True, text=True, check=True)
        assert "absent.dll is not bundled" in done.stderr
        return zipfile.ZipFile(done.stdout.strip())

    aide = windows_library("__declspec(dllexport) void a(void) {}")
    source = "void a(), b(), c(), d(); void go(void) { a(), b(), c(), d(); }"
    module = windows_library(source, helper="a", cublas64_13="b", nvcuda="c", absent="d")
    files = {"demo/__init__.py": "", "demo/_C.pyd": module}
    wheel = repair("one")
    [copy] = (name for name in wheel.namelist() if name.endswith(".dll"))
    assert copy.startswith("demo.libs/helper-") and audit(wheel.filename)["passed"]
    assert b"add_dll_directory" in wheel.read("demo/__init__.py")
    assert b"nvidia-cublas>=13.0,<14" in wheel.read("demo-1.0+cu130.dist-info/METADATA")
    assert Path(repair("another").filename).read_bytes() == Path(wheel.filename).read_bytes()

    site = tmp_path / "site"
    wheel.extractall(site)
    (site / "nvidia/cu13/bin/x86_64").mkdir(parents=True)
    code = f"import os, site; os.add_dll_directory = print; site.addsitedir({str(site)!r})"
    added = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert added == f"{site}/nvidia/cu13/bin/x86_64\n"


def test_a_wheel_that_needs_a_newer_system_than_its_torch_draws_a_warning(tmp_path):
    project = Project(tmp_path)
    project.use_downloads()
    project.matrix["matrix"].update(python="3.12", torch="2.11", cuda="13.0")
    assert "and its torch only 2.28; to serve older" in project.build()["output"]
    assert "warning" not in project.build("--glibc", "host")["output"]
