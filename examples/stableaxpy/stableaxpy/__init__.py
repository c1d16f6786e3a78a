"""One CUDA kernel on PyTorch's stable ABI."""

import torch

from . import _C  # type: ignore[attr-defined]  # noqa: F401 (registers the operator)

__all__ = ["axpy"]


def axpy(a: float, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """a * x + y, for float32 tensors of one shape on one GPU."""
    return torch.ops.stableaxpy.axpy(a, x.contiguous(), y.contiguous())
