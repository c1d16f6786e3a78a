"""tag, audit, doctor, verify, index and publish, as Windows programs under Wine.

A program that prints one line stands in for nvidia-smi, support/pretend_gpu.py for the GPU, and
an empty package for torch.
"""

import json
import textwrap
import zipfile

import pytest
from support.github import REPO, TOKEN, GitHub
from support.program import ROOT, wheelmatrix
from support.specimens import cuda, driver, link, pack, record, run_tool, unit, windows_library
from support.wheelhouse import NEW, add_wheel
from support.wine import WINDOWS_BUILD, WINDOWS_PROGRAM, mingw, windows_python

MODULE = """
#include <Python.h>
void helper(void);
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C"};
__declspec(dllexport) PyObject *PyInit__C(void) { %s; return PyModule_Create(&definition); }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "wheels é 漢").mkdir()
    return tmp_path / "wheels é 漢"


def module(statement="", **imports):
    home = windows_python().parent
    flags = [f"-I{home / 'include'}", "-DMS_WIN64", str(home / "python312.dll")]
    return windows_library(MODULE % statement, flags, **imports)


def windows_wheel(folder, files):
    built = record(name="demo")
    built["cell"].update(os="windows-x86_64", torch=None)
    label = "cu" + cuda().replace(".", "")
    files = {"demo/__init__.py": "from . import _C", **files}
    return pack(folder, files, label, "cp312-cp312-win_amd64", (), {**built, "tools": {}})


def test_a_linux_wheel_is_tagged_and_audited_as_on_linux(wine, folder):
    library = link(unit(), flags=("-Wl,-rpath,/opt/lib:$ORIGIN",), needs=("libsox.so.3",))
    raw = pack(folder, {"demo/_C.so": library, "demo/é.py": "a\r\nb\n"}, label="")
    here = driver("tag", raw, folder / "linux", "cu130")
    wine.run(WINDOWS_BUILD / "tests/drivers/wheel.exe", "tag", raw, folder / "windows", "cu130")
    (there,) = (folder / "windows").iterdir()
    with zipfile.ZipFile(here) as ours, zipfile.ZipFile(there) as theirs:
        ours, theirs = (
            [(m.filename, m.external_attr, m.date_time, z.read(m)) for m in z.infolist()]
            for z in (ours, theirs)
        )
    assert ours == theirs
    found = wine.run(WINDOWS_PROGRAM, "audit", there.parent, "--format=json").stdout
    assert found == wheelmatrix("audit", here, "--format=json").stdout


def test_doctor(wine, folder):
    source = '#include <stdio.h>\nint main() { puts("NVIDIA GeForce RTX 4090, 8.9, 581.15"); }'
    program = run_tool([mingw(), "a.c", "-static", "-oout.exe"], {"a.c": source}, "out.exe")
    (folder / "nvidia-smi.exe").write_bytes(program)
    (folder / "python3.exe").write_bytes(program)  # as the Store's is, it is no Python

    def doctor(*arguments, status=0):
        argv = [WINDOWS_PROGRAM, "doctor", *arguments, "--cache-dir", folder / "cache"]
        return wine.run(*argv, path=[folder, windows_python().parent], status=status).stdout

    said = doctor()
    assert "Look for a wheel for windows-x86_64, Python 3.12, sm_89" in said
    assert "581.15" in said and "glibc" not in said
    assert doctor(windows_wheel(folder, {"demo/_C.pyd": module()})).endswith(" fits.\n")
    assert "this machine is windows-x86_64" in doctor(pack(folder, link(unit())), status=3)


def verify(wine, folder, status, env=None, **settings):
    (folder / "matrix.yml").write_text(
        f"name: demo\nsource: {{path: .}}\nverify: {json.dumps(settings)}\n"
        f"matrix: {{os: windows-x86_64, python: 3.12, cuda: {cuda()}, arch: '8.0;9.0'}}\n"
    )
    flags = ["--out", folder, "--cache-dir", folder / "cache", "--python", windows_python()]
    argv = [WINDOWS_PROGRAM, "verify", folder / "matrix.yml", *flags]
    return wine.run(*argv, status=status, env=env).stdout


def test_a_module_loads_with_the_dll_beside_it(wine, folder):
    helper = windows_library("__declspec(dllexport) void helper(void) {}")
    files = {"demo/_C.pyd": module("helper()", helper="helper"), "demo/helper.dll": helper}
    windows_wheel(folder, files)
    assert "it loads, but has not run on a GPU" in verify(wine, folder, status=4)
    assert not list((folder / "cache/work").iterdir())


def test_a_missing_dll_is_named(wine, folder):
    windows_wheel(folder, {"demo/_C.pyd": module("helper()", cudart64_13="helper")})
    assert "Python finds no cudart64_13.dll, and" in verify(wine, folder, status=3)


def test_a_crash_on_import(wine, folder):
    windows_wheel(folder, {"demo/_C.pyd": module("*(volatile int *)0 = 1")})
    assert "importing demo crashed (exception 0xC0000005)" in verify(wine, folder, status=3)


def test_the_harness_goes_on_after_a_crash_and_a_hang(wine, folder):
    (folder / "checks.py").write_text(
        textwrap.dedent("""
        import faulthandler, os, time
        from demo.gpu import launch
        from wheelmatrix_checks import COMPARISONS, check

        @check(kernels="attend", cases={"fault": ["crash", "hang", "none"]})
        def planted(fault):
            if fault == "crash":
                faulthandler._read_null()
            time.sleep(1000 * (fault == "hang"))
            assert "GH_TOKEN" not in os.environ
            launch("_Z6attendPf")
            COMPARISONS.append({"name": "output", "error": 0.0, "limit": 0.1})
        """)
    )
    files = {
        "demo/__init__.py": "from . import _C, gpu",
        "demo/_C.pyd": module(),
        "demo/gpu.py": (ROOT / "tests/support/pretend_gpu.py").read_text(),
        "torch/__init__.py": "class _C:\n    _demangle = str",
    }
    windows_wheel(folder, files)
    env = {"CUDA_PRETEND_GPU": "A100:80", "GH_TOKEN": TOKEN}
    said = verify(wine, folder, 3, env, checks="checks.py", timeout="3s")
    assert "planted[fault=crash]: crashed (exception 0xC0000005)" in said
    assert "planted[fault=hang]: hung" in said
    assert "passed  planted[fault=none]" in said


def tree(site):
    return {path.relative_to(site): path.read_bytes() for path in site.rglob("*") if path.is_file()}


def test_index_writes_the_site_that_linux_writes(wine, folder):
    add_wheel(folder, "3.12")
    add_wheel(folder, "3.13", torch="2.9")
    wheelmatrix("index", folder, "--out", folder / "linux")
    wine.run(WINDOWS_PROGRAM, "index", ".", "--out", "site\\a", cwd=folder)
    assert tree(folder / "site/a") == tree(folder / "linux")

    (folder / "none").mkdir()
    again = [WINDOWS_PROGRAM, "index", folder / "none", "--out", folder / "b"]
    wine.run(*again, "--previous", folder / "site/a")
    assert tree(folder / "b") == tree(folder / "linux")
    wine.run(*again, "--drop=*torch2.9*")
    assert not (folder / "b/cu130/torch2.9").exists()

    machine = ["--os=linux-x86_64", "--python=3.12", "--torch=2.11"]
    advice = wine.run(WINDOWS_PROGRAM, "doctor", folder / "b", *machine).stdout
    assert "--extra-index-url file:///Z:/" in advice
    assert "/wheels%20%C3%A9%20%E6%BC%A2/b/cu130/torch2.11/ kern==" in advice


def test_publish(wine, folder):
    wheel = add_wheel(folder, "3.12")
    (folder / "matrix.yml").write_text(
        f"name: kern\nsource: {{git: upstream.git, commit: {NEW}}}\n"
        "matrix: {os: linux-x86_64, python: 3.12, torch: 2.11, cuda: 13.0, arch: 8.0}\n"
    )
    github = GitHub()
    try:
        flags = ["--out", folder, "--repo", REPO, "--tag=v1", "--api-url", github.url["api"]]
        wine.run(WINDOWS_PROGRAM, "publish", folder / "matrix.yml", *flags, env={"GH_TOKEN": TOKEN})
    finally:
        github.close()
    assert github.files[wheel.name] == wheel.read_bytes()
    assert github.files[f"{wheel.name}.metadata"].startswith(b"Metadata-Version: 2.1\nName")
    wine.run(WINDOWS_PROGRAM, "index", folder, "--published", "--out", folder / "site")
