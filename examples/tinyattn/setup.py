import os
import re
import sys

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

SUPPORTED_ARCHS = ["7.5", "8.0", "8.6"]


def supported(targets: str) -> str:
    """Those of the targets, such as "8.0;8.6+PTX", whose architecture is on the list."""
    found = re.finditer(r"(\d+\.\d)[af]?(\+PTX)?", targets)
    return ";".join(target[0] for target in found if target[1] in SUPPORTED_ARCHS)


os.environ["TORCH_CUDA_ARCH_LIST"] = supported(os.getenv("TORCH_CUDA_ARCH_LIST", "")) or "8.0"

setup(
    packages=["tinyattn"],
    ext_modules=[
        CUDAExtension(
            "tinyattn._C",
            sources=[
                "csrc/module.cpp",
                "csrc/operators.cpp",
                "csrc/forward.cu",
                "csrc/backward_queries.cu",
                "csrc/backward_keys.cu",
            ],
            extra_compile_args={
                # The host code only checks arguments, and Python's own flags ask for -g.
                "cxx": [] if sys.platform == "win32" else ["-O1", "-g0"],
                "nvcc": ["-O3"],
            },
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
