"""The action's steps as a Windows runner takes them, with Linux's bash and the zip under Wine."""

import hashlib
import json

import pytest
from support import tools
from support.actions import Job, Run
from support.program import ROOT
from support.servers import serve

# Git for Windows' bash adds the suffix by itself.
LAUNCHER = '#!/bin/bash\nexec wine "$(type -P wheelmatrix.exe)" "$@"\n'


@pytest.fixture
def job(wine, tmp_path):
    tools.debian_program("unzip")
    (tmp_path / "wheelmatrix").write_text(LAUNCHER)
    (tmp_path / "wheelmatrix").chmod(0o755)
    run = Run(tmp_path, None, None, action_repository="owner/wheelmatrix")
    job = Job(run, "build", "windows-2022")
    job.files.PATH.write_text(f"{tmp_path}\n")
    run.env = {
        **{name: value for name, value in wine.environment().items() if name.startswith("WINE")},
        "WINEPATH": "",
        "WHEELMATRIX_CACHE": "",
        "RUNNER_TEMP": str(job.temp).replace("/", "\\"),
    }
    (job.workspace / "action").symlink_to(ROOT)
    yield job
    job.clean_up()


def act(job, *later_steps, **inputs):
    context = {"github": job.run.github, "env": {}, "runner": {"os": "Windows", "arch": "X64"}}
    return job.steps([{"uses": "./action", "with": inputs}, *later_steps], context)


def test_the_program_comes_from_an_archive_and_takes_the_inputs(job, archive):
    """The matrix has no Windows cell, which needs no toolchain to find out."""
    (job.workspace / "source").mkdir()
    (job.workspace / "source/setup.py").touch()
    cells = {"os": "linux", "python": ["3.11", "3.12"], "cuda": "13.0", "arch": "8.0"}
    matrix = {"name": "mini", "source": {"path": "source"}, "matrix": cells}
    (job.workspace / "my matrix.yml").write_text(json.dumps(matrix))
    act(job, archives=str(archive.parent), matrix="my matrix.yml", only="cp312*", out="a & b")

    (cell,) = json.loads((job.workspace / "a & b/report.json").read_text())["cells"]
    assert (cell["python"], cell["message"]) == ("3.12", "this machine is windows-x86_64")
    assert (job.temp / "wm").is_dir() and (job.temp / "w").is_dir()


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        (None, "2 cells"),
        ("absent", "::error::found no release"),
        ("damaged", "does not match the release's SHA256SUMS"),
    ],
)
def test_without_an_archive_the_release_is_downloaded(job, archive, fault, says):
    data = archive.read_bytes()
    release = f"/owner/wheelmatrix/releases/download/v{archive.name.split('-')[1]}"
    files = {
        f"{release}/{archive.name}": data[:-1] if fault == "damaged" else data,
        f"{release}/SHA256SUMS": f"{hashlib.sha256(data).hexdigest()}  {archive.name}\n".encode(),
    }

    def answer(request):
        request.send(*((404,) if fault == "absent" else (200, files[request.path])))

    with serve(answer) as server:
        job.run.github["server_url"] = server.url
        well = act(job, {"run": "wheelmatrix plan action/matrices/tinyattn.yml"})
    assert (well, says in job.log) == (not fault, True), job.log
