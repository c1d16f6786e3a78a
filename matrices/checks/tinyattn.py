"""Holds tinyattn's kernels against attention in float64."""

from __future__ import annotations

import tinyattn
import torch
from wheelmatrix_checks import check, close

TOLERANCE = {"float16": 2e-3, "bfloat16": 1.5e-2}
CASES: dict[str, list[object]] = {"dtype": [*TOLERANCE], "causal": [False, True], "dim": [40, 128]}


def inputs(count: int, dtype: str, dim: int) -> list[torch.Tensor]:
    # 203 rows end in the middle of a tile.
    shape = (2, 3, 203, dim)
    return [torch.randn(shape, device="cuda", dtype=getattr(torch, dtype)) for _ in range(count)]


def reference(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
    scores = q @ k.transpose(-1, -2) / q.shape[-1] ** 0.5
    if causal:
        scores = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).triu(1), -torch.inf)
    return scores.softmax(-1) @ v


@check(kernels=["attention_forward*"], cases=CASES)
def forward(dtype: str, causal: bool, dim: int) -> None:
    q, k, v = inputs(3, dtype, dim)
    out = tinyattn.attention(q, k, v, causal)
    close(out, reference(q.double(), k.double(), v.double(), causal), relative=TOLERANCE[dtype])


@check(kernels=["attention_backward_queries", "attention_backward_keys"], cases=CASES)
def backward(dtype: str, causal: bool, dim: int) -> None:
    grad, *given = inputs(4, dtype, dim)
    q, k, v = (x.requires_grad_() for x in given)
    found = torch.autograd.grad(tinyattn.attention(q, k, v, causal), (q, k, v), grad)
    q, k, v = (x.detach().double().requires_grad_() for x in given)
    expected = torch.autograd.grad(reference(q, k, v, causal), (q, k, v), grad.double())
    for name, ours, exact in zip(("dq", "dk", "dv"), found, expected):
        close(ours, exact, relative=TOLERANCE[dtype], name=name)
