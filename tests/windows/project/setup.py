"""Compiles csrc/ through ninja, as torch does, and links with the compiler that CXX names.

PADDING adds that many empty objects with long names to the link.
"""

import _winapi
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SUPPORTED = ["7.5"]

# Wine 8 lacks this function, and shutil does without it where it is absent.
del _winapi.CopyFile2


def escaped(path):
    return str(path).replace("$", "$$").replace(":", "$:").replace(" ", "$ ")


def rules():
    wanted = os.environ["TORCH_CUDA_ARCH_LIST"].split(";")
    numbers = [target.replace(".", "") for target in wanted if target in SUPPORTED]
    targets = " ".join(f"-gencode=arch=compute_{number},code=sm_{number}" for number in numbers)
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin", "nvcc")
    include = sysconfig.get_path("include")
    return [
        f'rule cu\n  command = "{nvcc}" --threads 4 {targets} -c $in -o $out',
        f'rule c\n  command = {os.environ["CC"]} "-I{include}" -c $in -o $out',
    ]


class Build(build_ext):
    def build_extension(self, extension):
        folder = Path(self.build_temp).absolute()
        folder.mkdir(parents=True)
        sources = sorted(Path("csrc").absolute().glob("*.c*"))
        objects = [folder / f"{source.stem}.o" for source in sources]
        steps = [f"build {file.stem}.o: {file.suffix[1:]} {escaped(file)}" for file in sources]
        (folder / "build.ninja").write_text("\n".join([*rules(), *steps, ""]))
        subprocess.run(["ninja", "-v", "-j", os.environ["MAX_JOBS"]], cwd=folder, check=True)
        for number in range(int(os.environ.get("PADDING", "0"))):
            objects.append(shutil.copy(folder / "empty.o", folder / f"kernel_{number:050}.o"))
        library = Path(self.get_ext_fullpath(extension.name))
        library.parent.mkdir(parents=True, exist_ok=True)
        python = Path(sys.base_prefix, "python{}{}.dll".format(*sys.version_info))
        link = [os.environ["CC"], "-shared", "-static-libgcc", "-o", library, *objects, python]
        subprocess.run(link, check=True)


setup(
    name="small",
    version="0.1.0",
    py_modules=[],
    ext_modules=[Extension("small", [])],
    cmdclass={"build_ext": Build},
)
