from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    packages=["stableaxpy"],
    ext_modules=[
        CUDAExtension(
            "stableaxpy._C",
            sources=["csrc/operators.cpp", "csrc/axpy.cu"],
            define_macros=[("USE_CUDA", None)],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildExtension},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
