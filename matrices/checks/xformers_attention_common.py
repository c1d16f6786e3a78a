"""What the checks of both xformers-attention recipes do.

xformers chooses the operator itself, and falls back to torch's kernels, which do not count.
"""

from __future__ import annotations

from typing import Any

from wheelmatrix_checks import close_to_attention
from xformers.ops import memory_efficient_attention
from xformers.ops.fmha import attn_bias

KERNELS = ["device_kernel<*FlashAttnFwdSm90*", "device_kernel<*FlashAttnBwdSm90*"]


def compare(mask: Any, **options: Any) -> None:
    close_to_attention(lambda q, k, v: memory_efficient_attention(q, k, v, mask), **options)


def compare_dense(dtype: str, dim: int, causal: bool, queries: int = 333) -> None:
    mask = attn_bias.LowerTriangularFromBottomRightMask() if causal else None
    compare(mask, dtype=dtype, dim=dim, queries=queries, keys=601, causal=causal)


def compare_variable_length(dtype: str, dim: int, causal: bool) -> None:
    lengths = [3, 128, 259, 70]
    mask = attn_bias.BlockDiagonalMask.from_seqlens(lengths)
    mask = mask.make_causal() if causal else mask

    def ours(q: Any, k: Any, v: Any, _starts: Any) -> Any:
        return memory_efficient_attention(q[None], k[None], v[None], mask)[0]

    close_to_attention(ours, dtype=dtype, dim=dim, lengths=lengths, causal=causal)
