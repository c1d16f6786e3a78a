"""Every command but `build`, typed as on Windows, in a folder with spaces and accents."""

import fcntl
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios

import pytest
from support.github import REPO, TOKEN, GitHub
from support.program import wheelmatrix
from support.specimens import link, pack, unit, windows_library
from support.tools import debian_program
from support.wheelhouse import NEW, write_wheel
from support.wine import WINDOWS_PROGRAM, windows_python

MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C"};
__declspec(dllexport) PyObject *PyInit__C(void) { return PyModule_Create(&definition); }
"""
MATRIX = f"""name: kern
source: {{git: upstream.git, commit: {NEW}}}
matrix: {{python: 3.12, cuda: 13.0, arch: '8.0;9.0'}}
"""


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Åse's wheels & 漢字 (1)"
    path.mkdir()
    # As Notepad saves it.
    (path / "matrix é.yml").write_text(MATRIX, encoding="utf-8-sig", newline="\r\n")
    return path


@pytest.fixture
def run(wine, folder):
    def run(*arguments, env=None, **options):
        env = {"WHEELMATRIX_CACHE": folder / "cache é", **(env or {})}
        return wine.run(WINDOWS_PROGRAM, *arguments, cwd=folder, env=env, **options)

    return run


@pytest.fixture
def wheel(folder):
    home = windows_python().parent
    flags = [f"-I{home / 'include'}", "-DMS_WIN64", str(home / "python312.dll")]
    revision = f"g{NEW[:10]}"
    record = {
        "format": 1,
        "name": "kern",
        "cell": {"os": "windows-x86_64", "python": "3.12", "cuda": "13.0", "arch": ["8.0", "9.0"]},
        "source": {"kind": "git", "revision": revision, "commit": NEW, "commit_time": 1},
        "compiled": {"cuda_files": 1},
    }
    return write_wheel(
        folder / "out é",
        "kern",
        f"1.0+cu130.{revision}",
        "cp312-cp312-win_amd64",
        {"kern/__init__.py": b"from . import _C", "kern/_C.pyd": windows_library(MODULE, flags)},
        info={"wheelmatrix.json": json.dumps(record)},
    )


def printed_bytes(wine, *arguments):
    with wine.popen(WINDOWS_PROGRAM, *arguments, stdout=subprocess.PIPE) as process:
        return process.stdout.read()


@pytest.mark.parametrize("words", ["--version", "help", "help build", "plan --help"])
def test_version_and_help_are_the_bytes_that_linux_prints(wine, words):
    assert printed_bytes(wine, *words.split()) == wheelmatrix(*words.split()).stdout.encode()


def test_arguments_and_messages_keep_their_letters(run):
    assert "unknown command 'Ω 🙂\"'" in run('Ω 🙂"', status=2).stderr
    assert "no 漢.yml" in run("plan", "no 漢.yml", status=2).stderr


def test_a_console_shows_accents(wine):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shown = b""
    with wine.popen(WINDOWS_PROGRAM, "éΩ", **streams), open(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        with pytest.raises(OSError):  # how a terminal says that its last user has gone
            while chunk := screen.read(4096):
                shown += chunk
    assert "'éΩ'" in re.sub(r"\x1b\[[?0-9;]*[A-Za-z]", "", shown.decode())


def test_plan_takes_this_machine_for_windows(run, wine, folder):
    (cell,) = json.loads(run("plan", ".\\matrix é.yml", "--format=json").stdout)["cells"]
    assert cell["id"] == "cp312-cu130-sm80.sm90-windows_x86_64"
    assert cell["id"] in run("plan", folder / "matrix é.yml").stdout
    assert b"\r" not in printed_bytes(wine, "plan", folder / "matrix é.yml", "--format=json")


def test_init_drafts_a_matrix_that_plans(run, folder):
    project = folder / "my kernels"
    (project / "csrc").mkdir(parents=True)
    (project / "csrc/a.cu").write_text("__global__ void a() {}")
    (project / "setup.py").write_text(
        "from torch.utils.cpp_extension import CUDAExtension\n"
        "setup(name='kern', ext_modules=[CUDAExtension('kern._C', ['csrc/a.cu'])])\n",
        newline="\r\n",
    )
    run("init", "my kernels\\")
    assert "kern._C" in (project / "matrix.yml").read_text()
    assert "\\" not in (project / ".github/workflows/wheels.yml").read_text()
    assert "windows_x86_64" in run("plan", "my kernels\\matrix.yml").stdout


def test_audit_agrees_with_linux(run, wheel):
    for one in (wheel, pack(wheel.parent, link(unit()))):
        name = f"out é\\{one.name}"
        expected = json.loads(wheelmatrix("audit", one, "--format=json").stdout)
        assert json.loads(run("audit", name, "--format=json").stdout) == expected
        assert "sm_120" in run("audit", name, "--arch=12.0", status=3).stdout


def test_audit_takes_a_folder(run, wheel):
    assert wheel.name in run("audit", "out é\\").stdout


def test_from_verify_to_the_advice_of_doctor(run, folder, wheel):
    where = ["matrix é.yml", "--out", "out é\\"]
    python = ["--python", windows_python()]
    assert "it loads, but has not run on a GPU" in run("verify", *where, *python, status=4).stdout

    github = GitHub()
    try:
        env = {"GH_TOKEN": TOKEN, "GITHUB_API_URL": github.url["api"]}
        publish = ["publish", *where, "--repo", REPO, "--tag=v1"]
        assert "--allow-unverified" in run(*publish, env=env, status=3).output
        assert not github.writes
        run(*publish, "--allow-unverified", env=env)
    finally:
        github.close()
    assert github.files[wheel.name] == wheel.read_bytes()

    run("index", "out é", "--published", "--out", "my site")
    assert github.url["files"] in (folder / "my site/cu130/kern/index.html").read_text()
    assert "pip install" in run("doctor", "my site", *python, "--gpu=H100").stdout
    assert "no code for this GPU" in run("doctor", wheel, *python, "--gpu=T4", status=3).stdout


def test_the_store_is_measured_moved_and_pruned(run, folder):
    def cache(*words):
        return json.loads(run("cache", *words, "--format=json").stdout)

    entries = {f"v1/{digit * 2}/{digit * 64}": entry(digit * 64) for digit in "abc"}
    store = folder / "cache é/store"
    for age, (name, data) in enumerate(entries.items()):
        (store / name).parent.mkdir(parents=True)
        (store / name).write_bytes(data)
        os.utime(store / name, (1_700_000_000 - age * 1000,) * 2)
    held = cache("stats")
    assert (held["entries"], held["bytes"]) == (3, sum(map(len, entries.values())))

    cache("export", "to Ω\\store.tar")
    archive = folder / "to Ω/store.tar"
    cache("import", archive, "--cache-dir", "on windows")
    wheelmatrix("cache", "import", archive, "--cache-dir", folder / "on linux")
    for copy in (folder / "on windows/store", folder / "on linux/store"):
        assert {name: (copy / name).read_bytes() for name in entries} == entries

    for age, name in enumerate(entries):
        os.utime(store / name, (1_700_000_000 - age * 1000,) * 2)
    assert cache("prune", "--store-size=15K")["entries"] == 2
    assert [name for name in entries if (store / name).exists()] == list(entries)[:1]


def entry(key):
    """Ten kilobytes, with the bytes that text mode would change."""
    fields = [key.encode(), os.urandom(5000).hex().encode(), b"\r\n\x1a" + os.urandom(5000)]
    plain = b"".join(struct.pack("<Q", len(field)) + field for field in fields)
    zstd = debian_program("zstd", "zstd")
    return subprocess.run([zstd, "--check"], input=plain, capture_output=True, check=True).stdout


def test_the_cache_is_in_local_app_data(wine, folder):
    run = [WINDOWS_PROGRAM, "doctor", "--python", windows_python()]
    local = wine.run("cmd", "/c", "echo %LOCALAPPDATA%").stdout.strip()
    cache = wine.unix_path(local) / "wheelmatrix"
    shutil.rmtree(cache, ignore_errors=True)
    wine.run(*run, cwd=folder)
    assert any(cache.iterdir())


def test_completion_prints_what_it_does_on_linux(run):
    for arguments in (["completion", "bash"], ["__complete-1", "plan", "--format", ""]):
        assert run(*arguments).stdout == wheelmatrix(*arguments).stdout != ""
