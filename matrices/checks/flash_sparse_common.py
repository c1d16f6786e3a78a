"""What the checks of both flash-sparse-attn recipes do."""

from __future__ import annotations

from typing import Any

import torch
from flash_sparse_attn import flash_sparse_attn_func
from torch import Tensor
from wheelmatrix_checks import attention, close_to, randn

BACKWARD = "flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel"
KERNELS = ["flash_fwd_kernel", BACKWARD]
SPLIT_KERNELS = ["flash_fwd_splitkv_kernel", "flash_fwd_splitkv_combine_kernel", BACKWARD]
KEY_HEADS, GROUP = 4, 4


def compare(
    dtype: str = "float16",
    dim: int = 64,
    causal: bool = True,
    batch: int = 4,  # enough to fill a large GPU; with less, the split kernel runs
    queries: int = 512,
    keys: int = 512,
    reach: int | None = None,
) -> None:
    """With a random mask and a bias. No query sees a key that is more than `reach` away."""
    ahead = (
        torch.arange(keys, device="cuda")
        - torch.arange(keys - queries, keys, device="cuda")[:, None]
    )
    mask = (torch.rand(batch, KEY_HEADS, queries, keys, device="cuda") < 0.6) | (ahead == 0)
    mask &= ahead.abs() <= (reach or keys)

    def reference(q: Tensor, k: Tensor, v: Tensor, bias: Tensor) -> Any:
        bias = bias.masked_fill(~mask, -torch.inf).repeat_interleave(GROUP, 1)
        return attention(q, k, v, bias=bias, causal=causal)

    def ours(q: Tensor, k: Tensor, v: Tensor, bias: Tensor) -> Any:
        return flash_sparse_attn_func(q, k, v, mask, bias, is_causal=causal)

    q = randn(dtype, batch, queries, KEY_HEADS * GROUP, dim)
    k, v = (randn(dtype, batch, keys, KEY_HEADS, dim) for _ in range(2))
    close_to(reference, ours, q, k, v, randn(dtype, *mask.shape))
