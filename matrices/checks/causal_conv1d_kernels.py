"""Holds each of causal-conv1d's five kernels against a convolution in float64."""

from __future__ import annotations

from typing import Any

import torch
from causal_conv1d import causal_conv1d_fn, causal_conv1d_update
from wheelmatrix_checks import check, close

TOLERANCE = {"float32": 2e-5, "float16": 2e-3, "bfloat16": 1.5e-2}
CASES: dict[str, list[Any]] = {"dtype": list(TOLERANCE), "width": [2, 3, 4]}
BATCH, CHANNELS = 3, 136


def random(dtype: str, *shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=getattr(torch, dtype))


def parameters(width: int) -> list[torch.Tensor]:
    return [random("float32", CHANNELS, width), random("float32", CHANNELS)]


def reference(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    width = weight.shape[1]
    windows = torch.nn.functional.pad(x, (width - 1, 0)).unfold(-1, width, 1)
    return torch.nn.functional.silu((windows * weight[:, None]).sum(-1) + bias[:, None])


def compare(x: torch.Tensor, dtype: str, width: int) -> None:
    given = [tensor.requires_grad_() for tensor in (x, *parameters(width))]
    doubles = [tensor.detach().double().requires_grad_() for tensor in given]
    out, expected = causal_conv1d_fn(*given, activation="silu"), reference(*doubles)
    close(out, expected, relative=TOLERANCE[dtype])
    grad = torch.randn_like(out)
    found = torch.autograd.grad(out, given, grad)
    wanted = torch.autograd.grad(expected, doubles, grad.double())
    for name, actual, truth in zip(("dx", "dweight", "dbias"), found, wanted):
        close(actual, truth, relative=TOLERANCE[dtype], name=name)


@check(kernels=["causal_conv1d_fwd_kernel", "causal_conv1d_bwd_kernel"], cases=CASES)
def channels_first(dtype: str, width: int) -> None:
    compare(random(dtype, BATCH, CHANNELS, 1134), dtype, width)


@check(
    kernels=["causal_conv1d_channellast_fwd_kernel", "causal_conv1d_channellast_bwd_kernel"],
    cases=CASES,
)
def channels_last(dtype: str, width: int) -> None:
    compare(random(dtype, BATCH, 372, CHANNELS).transpose(1, 2), dtype, width)


@check(kernels=["causal_conv1d_update_kernel"], cases=CASES)
def update(dtype: str, width: int) -> None:
    state, x = random(dtype, BATCH, CHANNELS, width - 1), random(dtype, BATCH, CHANNELS, 4)
    weight, bias = parameters(width)
    whole = torch.cat([state, x], dim=-1).double()
    out = causal_conv1d_update(x, state, weight, bias, activation="silu")
    expected = reference(whole, weight.double(), bias.double())[..., width - 1 :]
    close(out, expected, relative=TOLERANCE[dtype])
    close(state, whole[..., 1 - width :], relative=0, name="the state")
