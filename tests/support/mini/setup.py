"""Compiles csrc/ side by side, as ninja would, with the compilers that the environment names.

MINI_NVCC_FLAGS and MINI_LINK_FLAGS add flags, MINI_ARCH replaces the targets, MINI_ABI3 asks for an
abi3 wheel, and MINI_NVCC_LINK has nvcc do the link.
"""

import os
import shlex
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

HERE = Path(__file__).resolve().parent
ABI3 = "MINI_ABI3" in os.environ


def flags(name):
    return shlex.split(os.environ.get(name, ""))


def nvcc_flags():
    """The headers of C++14 take a third less time than those of C++17."""
    given = flags("MINI_NVCC_FLAGS")
    return given if any(flag.startswith("-std") for flag in given) else ["-std=c++14", *given]


def target_flags():
    for target in os.environ.get("MINI_ARCH", os.environ["TORCH_CUDA_ARCH_LIST"]).split(";"):
        number = target.replace("+PTX", "").replace(".", "")
        yield f"-gencode=arch=compute_{number},code=sm_{number}"
        if target.endswith("+PTX"):
            yield f"-gencode=arch=compute_{number},code=compute_{number}"


class Build(build_ext):
    def compile(self, source):
        output = Path(self.build_temp, source.relative_to(HERE)).with_suffix(".o")
        output.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".cu":
            command = [self.nvcc, "-Xcompiler", "-fPIC", *target_flags(), *nvcc_flags()]
        else:
            command = [os.environ.get("CXX", "c++"), "-std=c++14", "-fPIC"]
            command += ["-DPy_LIMITED_API=0x03080000"] if ABI3 else []
        command += [f"-I{HERE}/first", f"-I{HERE}/include", f"-I{sysconfig.get_path('include')}"]
        command += ["-MD", "-MF", f"{output}.d", "-c", source, "-o", output]
        subprocess.run(command, check=True)
        return output

    def build_extension(self, extension):
        home = Path(os.environ["CUDA_HOME"])
        self.nvcc = home / "bin/nvcc"
        sources = sorted(path for path in HERE.glob("csrc/**/*") if path.suffix in (".cu", ".cpp"))
        with ThreadPoolExecutor(int(os.environ["MAX_JOBS"])) as pool:
            objects = list(pool.map(self.compile, sources))
        library = Path(self.get_ext_fullpath(extension.name))
        library.parent.mkdir(parents=True, exist_ok=True)
        if "MINI_NVCC_LINK" in os.environ:
            command = [self.nvcc, "-Xcompiler", "-fPIC", *target_flags(), *objects]
        else:
            command = [os.environ.get("CXX", "c++"), *objects, f"-L{home}/lib64", f"-L{home}/lib"]
            command += ["-lcudart_static", "-ldl", "-lrt", "-pthread"]
        subprocess.run([*command, "-shared", "-o", library, *flags("MINI_LINK_FLAGS")], check=True)


setup(
    name="mini",
    version="0.1.0",
    py_modules=[],
    ext_modules=[Extension("mini", [], py_limited_api=ABI3)],
    cmdclass={"build_ext": Build},
    options={"bdist_wheel": {"py_limited_api": "cp38"}} if ABI3 else {},
)
