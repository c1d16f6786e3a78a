"""Compares vsa's block-sparse kernels with masked attention in float64.

The lists of blocks are made here, since vsa makes them with Triton, outside the wheel's kernels.
"""

from __future__ import annotations

from typing import Any

import torch
import vsa
from torch import Tensor
from wheelmatrix_checks import check, close_to_attention

BLOCK, HEADS = 64, 4
SIZES = [64, 64, 37, 64, 16, 64, 50]  # the keys of each block that are not padding


def listed(blocks: Tensor) -> tuple[Tensor, Tensor]:
    """The chosen columns of each row, and how many those are."""
    order = blocks.int().argsort(dim=-1, descending=True, stable=True)
    return order.int().contiguous(), blocks.sum(-1).int().contiguous()


class Sparse(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        context: Any, q: Tensor, k: Tensor, v: Tensor, blocks: Tensor, sizes: Tensor
    ) -> Any:
        out, lse = vsa.block_sparse_fwd(q, k, v, *listed(blocks), sizes)
        context.save_for_backward(q, k, v, out, lse, blocks, sizes)
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        *saved, blocks, sizes = context.saved_tensors
        found = vsa.block_sparse_bwd(*saved, gradient.contiguous(), *listed(blocks.mT), sizes)
        return *(x.to(gradient.dtype) for x in found), None, None


@check(
    kernels=["fwd_attend_ker", "bwd_attend_prep_ker", "bwd_attend_ker"],
    gpus="9.0",
    cases={"dim": [64, 128], "density": [0.3, 1.0]},
)
def block_sparse(dim: int, density: float) -> None:
    count, sizes = len(SIZES), torch.tensor(SIZES, dtype=torch.int32, device="cuda")
    blocks = torch.rand(1, HEADS, count, count, device="cuda") < density
    blocks |= torch.eye(count, dtype=torch.bool, device="cuda")
    seen = blocks.repeat_interleave(BLOCK, 2).repeat_interleave(BLOCK, 3)
    seen &= (torch.arange(BLOCK, device="cuda") < sizes[:, None]).flatten()
    close_to_attention(
        lambda q, k, v: Sparse.apply(q, k, v, blocks, sizes),
        dtype="bfloat16",
        dim=dim,
        batch=1,
        heads=HEADS,
        queries=count * BLOCK,
        layout="bhsd",
        bias=seen.double().log(),
    )
