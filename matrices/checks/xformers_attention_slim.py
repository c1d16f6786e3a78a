"""memory_efficient_attention on the kernels that the slim build keeps, forward and backward."""

from __future__ import annotations

from wheelmatrix_checks import check
from xformers_attention_common import KERNELS, compare_dense, compare_variable_length


# An even number of blocks of queries takes a kernel that runs in clusters.
@check(
    kernels=KERNELS,
    gpus="9.0",
    cases={"dim": [96, 128], "causal": [False, True], "queries": [333, 512]},
)
def dense(dim: int, causal: bool, queries: int) -> None:
    compare_dense("bfloat16", dim, causal, queries)


@check(kernels=KERNELS, gpus="9.0", cases={"causal": [False, True]})
def variable_length(causal: bool) -> None:
    compare_variable_length("bfloat16", 128, causal)
