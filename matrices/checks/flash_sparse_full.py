"""The slim recipe's checks, and then each head dimension and type."""

from __future__ import annotations

from typing import Any

import flash_sparse_slim  # noqa: F401 (registers its checks)
from flash_sparse_attn import flash_sparse_attn_func
from flash_sparse_common import KERNELS, compare
from wheelmatrix_checks import check, close_to_attention

CASES: dict[str, list[Any]] = {
    "dtype": ["float16", "bfloat16"],
    "dim": [32, 64, 96, 128, 192, 256],
    "causal": [False, True],
}


@check(kernels=KERNELS, gpus=">=8.0", cases=CASES)
def sparse(dtype: str, dim: int, causal: bool) -> None:
    compare(dtype, dim, causal, reach=100)


@check(kernels=KERNELS, gpus=">=8.0", cases=CASES)
def dense(dtype: str, dim: int, causal: bool) -> None:
    def ours(q: Any, k: Any, v: Any) -> Any:
        return flash_sparse_attn_func(q, k, v, is_causal=causal)

    close_to_attention(ours, dtype=dtype, dim=dim, batch=4, heads=16, causal=causal)
