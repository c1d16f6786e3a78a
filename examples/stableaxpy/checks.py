"""Compares the kernel with the same sum in float64."""

import stableaxpy
import torch
from wheelmatrix_checks import check, close


# 100,003 values end in the middle of a block.
@check(kernels=["axpy_kernel"], cases={"count": [1, 100_003]})
def axpy(count: int) -> None:
    x, y = torch.rand(2, count, device="cuda")
    close(stableaxpy.axpy(2.5, x, y), 2.5 * x.double() + y.double(), relative=1e-6)
