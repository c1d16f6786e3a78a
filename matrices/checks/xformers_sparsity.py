"""Holds the 2:4 sparsity kernels of xformers against selections and products in float64."""

from __future__ import annotations

import torch
import xformers  # noqa: F401 (registers the operators)
from wheelmatrix_checks import check, close

ops = torch.ops.xformers
DTYPES = {"dtype": ["float16", "bfloat16"]}


def distinct(dtype: str, rows: int = 256, columns: int = 128) -> torch.Tensor:
    """No two values of a row tie, even in magnitude, and each is exact in bfloat16."""
    magnitudes = torch.rand(rows, columns, device="cuda").argsort(-1) + 1
    signs = torch.randint(2, magnitudes.shape, device="cuda") * 2 - 1
    return (magnitudes * signs / 64).to(getattr(torch, dtype))


def two_largest(x: torch.Tensor, group: int = 4) -> torch.Tensor:
    """A mask in float64."""
    groups = x.double().reshape(-1, group)
    return torch.zeros_like(groups).scatter(1, groups.topk(2).indices, 1).view(x.shape)


@check(kernels=["sparseNM_dense_kernel"], cases={"group": [4, 8], "by": ["largest", "largest_abs"]})
def keeps_two_of_each_group(group: int, by: str) -> None:
    x = distinct("bfloat16")
    mask = two_largest(x.abs() if by == "largest_abs" else x, group)
    close(ops.sparseNM_dense(x, sort_preproc=by, N=2, M=group), x.double() * mask, relative=0)


def patterned(dtype: str) -> tuple[torch.Tensor, torch.Tensor]:
    """A matrix whose large values form a 2:4 pattern along both axes, and the mask of those."""
    rows, columns = (torch.rand(n, 4, device="cuda").argsort(-1).flatten() for n in (64, 32))
    mask = ((rows[:, None] + columns) % 4 < 2).double()
    return (torch.rand_like(mask) + 2 * mask).to(getattr(torch, dtype)), mask


@check(kernels=["sparse24_largest_mask_2d_cu"], cases=DTYPES)
def mask_both_ways(dtype: str) -> None:
    x, mask = patterned(dtype)
    close(ops.sparse24_largest_mask_2d(x), mask, relative=0)


@check(
    kernels=[
        "sparse24_sparsify_both_ways_kernel",
        "sparse24_apply_kernel",
        "sparse24_apply_dense_output_k",
    ],
    gpus=">=8.0",
    cases=DTYPES,
)
def pack_and_apply(dtype: str) -> None:
    x, mask = patterned(dtype)
    other = distinct(dtype)
    packed, _, packed_transpose, _, choices = ops.sparse24_sparsify_both_ways(x)
    close(packed, x.double()[mask == 1].view(256, 64), relative=0, name="packed")
    close(packed_transpose, x.double().T[mask.T == 1].view(128, 128), relative=0, name="transposed")
    applied = ops.sparse24_apply(other, choices)[0]
    close(applied, other.double()[mask == 1].view(256, 64), relative=0, name="applied")
    close(ops.sparse24_apply_dense_output(other, choices), other.double() * mask, relative=0)


@check(kernels=["Kernel<*SparseGemm*"], gpus=">=8.0,<9.0", cases=DTYPES)
def product_on_ampere(dtype: str) -> None:
    a, mask = patterned(dtype)
    b = distinct(dtype, 128, 128)
    packed, pattern, *_ = ops.sparse24_sparsify_both_ways(a)
    close(ops._sparse24_gemm(packed, b, pattern), a.double() * mask @ b.double(), relative=1e-2)


@check(kernels=["device_kernel<*SparseCompressor*", "device_kernel<*GemmUniversal*"], gpus="9.0")
def float8_product_on_hopper() -> None:
    dense = distinct("float32", 512, 256)
    a = (dense * two_largest(dense)).float().to(torch.float8_e4m3fn)
    b = distinct("float32", 384, 256).to(torch.float8_e4m3fn).T
    out = ops._sparse24_fp8_sm90_cutlass_gemm(*ops._sparse24_sm90_cutlass_compress(a), b)
    close(out, a.float().double() @ b.float().double(), relative=1e-2)
