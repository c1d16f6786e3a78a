"""memory_efficient_attention on FlashAttention 3 for each head dimension, forward and backward."""

from __future__ import annotations

from typing import Any

from wheelmatrix_checks import check
from xformers.ops.fmha.attn_bias import LocalAttentionFromBottomRightMask
from xformers_attention_common import KERNELS, compare, compare_dense, compare_variable_length

CASES: dict[str, list[Any]] = {"dtype": ["float16", "bfloat16"], "causal": [False, True]}


@check(kernels=KERNELS, gpus="9.0", cases={**CASES, "dim": [64, 96, 128, 192, 256]})
def dense(dtype: str, causal: bool, dim: int) -> None:
    compare_dense(dtype, dim, causal)


@check(kernels=KERNELS, gpus="9.0", cases=CASES)
def variable_length(dtype: str, causal: bool) -> None:
    compare_variable_length(dtype, 128, causal)


@check(kernels=KERNELS, gpus="9.0")
def sliding_window() -> None:
    compare(LocalAttentionFromBottomRightMask(70, 9), dtype="float16", dim=64, window=(70, 9))
