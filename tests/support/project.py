"""A small CUDA project without torch, which builds in seconds.

    project = Project(tmp_path)
    project.write("csrc/extra.cu", kernel("extra"))
    report = project.build("--memory", "2G")
    assert project.call("answer") == 42

Each function `extern "C" int NAME()` in csrc/ can be called from the built wheel without a GPU.
"""

import atexit
import json
import shutil
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path

from support.program import DOWNLOADS, wheelmatrix
from support.tools import pypi_environment

PYTHON = "{}.{}".format(*sys.version_info)
# What one test of this process leaves to the next.
COMMON = Path(tempfile.mkdtemp(prefix="projects-"))
atexit.register(shutil.rmtree, COMMON)


def copy_notes(cache, to):
    """What a cache knows of this machine's tools, which is a third of a small build's cost."""
    notes = [cache / "probes", cache / "file-digests-1"]
    if all(path.exists() for path in notes) and not (to / "probes").exists():
        to.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-r", "--sparse=always", *notes, to], check=True)


def installed_cuda():
    text = subprocess.check_output(["nvcc", "--version"], text=True)
    return text.split("release ")[1].split(",")[0]


def kernel(name, value="42", head="", body="*p += 1;"):
    """A CUDA file with a kernel, and a host function NAME that returns `value`."""
    return f"""{head}
__global__ void {name}_kernel(float *p) {{ {body} }}
extern "C" void {name}_launch(float *p) {{ {name}_kernel<<<1, 1>>>(p); }}
extern "C" int {name}() {{ return {value}; }}
"""


def ran(report, tool):
    """How often a tool ran, over all cells."""
    return sum(cell["steps"].get(tool, {}).get("ran", 0) for cell in report["cells"])


class Project:
    """`matrix` is the matrix file as data; `python`, unless None, is passed as --python."""

    def __init__(self, folder, python="default"):
        self.folder = Path(folder)
        self.source = self.folder / "source"
        self.cache = self.folder / "cache"
        self.out = self.folder / "wheelhouse"
        if python == "default":
            python = pypi_environment("setuptools", "wheel", "packaging") / "bin/python"
        self.python = python
        self.matrix = {
            "name": "mini",
            "source": {"path": "source"},
            "matrix": {"python": PYTHON, "cuda": installed_cuda(), "arch": "8.0"},
            "build": {"env": {}},
            "verify": {"modules": ["mini"]},
        }
        shutil.copytree(Path(__file__).parent / "mini", self.source)
        self.write("csrc/answer.cu", kernel("answer"))

    def use_downloads(self):
        """Has wheelmatrix provide the toolchains, in the cache that all tests share. A header of
        its own keeps this project from finding anything of its CUDA files in that store."""
        self.python, self.cache = None, DOWNLOADS
        (header := self.folder / f"{uuid.uuid4().hex}.h").touch()
        self.matrix["build"]["env"]["NVCC_PREPEND_FLAGS"] = f'-include "{header}"'

    def warm(self):
        """For a test that is not about compiling: files come from a store that such tests share.
        The wheel never does, since no two have the same source."""
        self.write("unique", uuid.uuid4().hex)
        (COMMON / "store").mkdir(exist_ok=True)
        self.cache.mkdir(parents=True, exist_ok=True)
        (self.cache / "store").symlink_to(COMMON / "store")
        return self

    def write(self, name, text):
        path = self.source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def arguments(self, *more):
        """Writes the matrix file, and returns the arguments of `wheelmatrix build`."""
        path = self.folder / "matrix.yml"
        path.write_text(json.dumps(self.matrix, indent=1, ensure_ascii=False))
        if self.python and self.cache.is_relative_to(self.folder) and not self.cache.is_mount():
            copy_notes(COMMON, self.cache)
        python = ["--python", self.python] if self.python else []
        words = ["build", path, "--out", self.out, "--cache-dir", self.cache, *python, *more]
        return [str(word) for word in words]

    def build(self, *more, status=0, env=None):
        """Returns report.json, with what the program printed under "output"."""
        (self.out / "report.json").unlink(missing_ok=True)
        output = wheelmatrix(*self.arguments(*more), status=status, env=env).output
        if status == 0 and self.python and not env:
            copy_notes(self.cache, COMMON)
        return {**self.report(), "output": output}

    def report(self):
        path = self.out / "report.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def wheel(self, cell=0):
        return self.out / self.report()["cells"][cell]["wheel"]

    def record(self, cell=0):
        """The build record in the wheel."""
        with zipfile.ZipFile(self.wheel(cell)) as wheel:
            [name] = [name for name in wheel.namelist() if name.endswith("/wheelmatrix.json")]
            return json.loads(wheel.read(name))

    def library(self, cell=0):
        """The path of the wheel's library, unpacked."""
        with zipfile.ZipFile(self.wheel(cell)) as wheel:
            [name] = [name for name in wheel.namelist() if name.endswith(".so")]
            return Path(wheel.extract(name, self.folder / "unpacked"))

    def call(self, function):
        code = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1])[sys.argv[2]]())"
        return int(subprocess.check_output([sys.executable, "-c", code, self.library(), function]))
