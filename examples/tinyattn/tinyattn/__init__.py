"""A small tiled attention kernel for PyTorch."""

from __future__ import annotations

from typing import Any

import torch

from . import _C  # type: ignore[attr-defined]  # noqa: F401 (registers the operators)

__all__ = ["attention"]


class _Attention(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        ctx: Any, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool
    ) -> torch.Tensor:
        out, log_sums = torch.ops.tinyattn.forward(q, k, v, causal)
        ctx.save_for_backward(q, k, v, out, log_sums)
        ctx.causal = causal
        return out

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        grads = torch.ops.tinyattn.backward(grad.contiguous(), *ctx.saved_tensors, ctx.causal)
        return (*grads, None)


def attention(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False
) -> torch.Tensor:
    """softmax(q k^T / sqrt(dim)) v, for tensors of shape (batch, heads, length, dim)."""
    return _Attention.apply(q.contiguous(), k.contiguous(), v.contiguous(), causal)
