"""The kernels that the slim flash-sparse-attn keeps, forward and backward."""

from __future__ import annotations

from flash_sparse_common import KERNELS, SPLIT_KERNELS, compare
from wheelmatrix_checks import check


@check(kernels=KERNELS, gpus=">=8.0")
def mask_and_bias() -> None:
    compare()


@check(kernels=SPLIT_KERNELS, gpus=">=8.0")
def split_keys() -> None:
    compare(batch=1, queries=128, keys=1024)


# These two are the cases that block-loads.patch is for.
@check(kernels=KERNELS, gpus=">=8.0")
def short_last_block() -> None:
    compare(queries=333, keys=411)


@check(kernels=KERNELS, gpus=">=8.0")
def empty_blocks() -> None:
    compare(reach=100)
