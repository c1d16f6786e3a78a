"""An environment whose torch is only a few headers, since the real ones take a minute a file."""

import subprocess
import sys

from support.project import installed_cuda
from support.stage import write_files
from support.tools import pypi_environment


def torch_of_headers(folder, version, headers):
    """Returns the environment's Python, and the folder that holds the headers."""
    tools = pypi_environment("packaging", "ninja", "setuptools", "wheel")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (folder / "bin/ninja").symlink_to(tools / "bin/ninja")
    files = {
        "tools.pth": str(next(tools.glob("lib/*/site-packages"))),
        f"torch-{version}.0.dist-info/METADATA": f"Name: torch\nVersion: {version}.0\n",
        "torch/__init__.py": f"from . import _C, version\n__version__ = '{version}.0'",
        "torch/version.py": f"cuda = {installed_cuda()!r}",
        "torch/_C.py": "_GLIBCXX_USE_CXX11_ABI = True",
        "torch/lib/empty.c": "int nothing;",
    }
    site = next(folder.glob("lib/*/site-packages"))
    write_files(site, files)
    write_files(site / "torch/include", headers)
    link = ["gcc", "-shared", "empty.c", "-o", "libtorch_cpu.so"]
    subprocess.run(link, cwd=site / "torch/lib", check=True)
    return folder / "bin/python", site / "torch/include"
