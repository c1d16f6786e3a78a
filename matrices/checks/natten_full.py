"""natten's kernels for Hopper and those for every GPU, in each rank, forward and backward."""

from __future__ import annotations

from typing import Any

from natten_common import HOPPER, compare
from wheelmatrix_checks import check

CASES: dict[str, list[Any]] = {
    "rank": [1, 2, 3],
    "dtype": ["float16", "bfloat16"],
    "causal": [False, True],
}


@check(kernels=HOPPER, gpus="9.0", cases={**CASES, "dim": [32, 64, 128]})
def hopper(rank: int, dtype: str, causal: bool, dim: int) -> None:
    compare("hopper-fna", rank, dtype, dim, dilation=1, causal=causal)


@check(kernels=HOPPER, gpus="9.0", cases={"rank": [1, 2, 3]})
def hopper_dilated(rank: int) -> None:
    compare("hopper-fna", rank, "bfloat16", 64, dilation=2, causal=False)


@check(
    kernels=["fna?d_??x*", "fna?d_backward_*"], gpus=">=8.0", cases={**CASES, "dilation": [1, 2]}
)
def any_gpu(rank: int, dtype: str, causal: bool, dilation: int) -> None:
    compare("cutlass-fna", rank, dtype, 64, dilation, causal)
