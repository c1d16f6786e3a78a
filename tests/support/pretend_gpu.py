"""Stands in for src/verify/wheelmatrix_gpu.py where there is no GPU.

A test's wheel carries this file, and importing it takes the real module's place. The rest of the
harness then runs for real, on CPU tensors. tests/long/test_gpu.py covers the real module.
"""

import contextlib
import os

import wheelmatrix_gpu

LAUNCHED = set()
spoilt = False


def launch(*kernels):
    LAUNCHED.update(kernels)


def illegal_access():
    global spoilt
    spoilt = True


def settle():
    if spoilt:
        raise RuntimeError("CUDA error: an illegal memory access was encountered")


@contextlib.contextmanager
def witness():
    LAUNCHED.clear()
    yield LAUNCHED


if "CUDA_PRETEND_GPU" in os.environ:
    name, sm = os.environ["CUDA_PRETEND_GPU"].split(":")
    wheelmatrix_gpu.devices = lambda: [{"name": name, "sm": int(sm)}]
    wheelmatrix_gpu.use = lambda index: None
    wheelmatrix_gpu.reset = lambda: None
    wheelmatrix_gpu.settle = settle
    wheelmatrix_gpu.witness = witness
