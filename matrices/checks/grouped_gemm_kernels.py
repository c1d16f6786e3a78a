"""Compares grouped-gemm's CUTLASS kernels with one product in float64 for each expert."""

from __future__ import annotations

import torch
from grouped_gemm.ops import gmm
from wheelmatrix_checks import check, close_to, randn

TOKENS = [130, 0, 1, 517, 64]  # an expert without tokens takes a path of its own
INPUTS, OUTPUTS = 136, 200
CASES = {"transposed": [False, True]}


def compare(sizes: torch.Tensor, transposed: bool) -> None:
    def reference(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        pairs = zip(x.split(TOKENS), weights.mT if transposed else weights)
        return torch.cat([rows @ weight for rows, weight in pairs])

    shape = (OUTPUTS, INPUTS) if transposed else (INPUTS, OUTPUTS)
    given = randn("bfloat16", sum(TOKENS), INPUTS), randn("bfloat16", len(TOKENS), *shape)
    close_to(reference, lambda x, weights: gmm(x, weights, sizes, transposed), *given)


@check(kernels=["Kernel<*GemmGrouped*"], gpus=">=8.0", cases=CASES)
def sizes_on_the_host(transposed: bool) -> None:
    compare(torch.tensor(TOKENS), transposed)


@check(
    kernels=["Kernel<*GemmGrouped*", "FillArguments", "ZeroOutK0Outputs", "IgnoreK0Problems"],
    gpus=">=8.0",
    cases=CASES,
)
def sizes_on_the_gpu(transposed: bool) -> None:
    compare(torch.tensor(TOKENS, device="cuda"), transposed)
