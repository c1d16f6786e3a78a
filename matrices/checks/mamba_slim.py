"""Compares mamba-ssm's selective scan with its recurrence, step by step in float64."""

from __future__ import annotations

from typing import Any

import torch
from mamba_ssm import mamba_inner_fn, selective_scan_fn
from torch import Tensor
from torch.nn.functional import conv1d, pad, silu, softplus
from wheelmatrix_checks import check, close_to, randn

KERNELS = ["selective_scan_fwd_kernel", "selective_scan_bwd_kernel"]
# The kernels take exp and log from CUDA's fast mathematics, and errors add up along a sequence.
LIMITS = {"float32": 1e-3, "float16": 5e-3, "bfloat16": 2e-2}
BATCH, CHANNELS, STATES = 2, 24, 8


def recurrence(*given: Tensor) -> Tensor:
    u, delta, a, b, c, d, z, delta_bias = given
    if a.is_complex():
        b, c = (torch.view_as_complex(x.unflatten(-1, (-1, 2))) for x in (b, c))
    delta = softplus(delta + delta_bias[:, None])
    decays = (delta[:, :, None] * a[..., None]).exp()
    inputs = (delta * u)[:, :, None] * b[:, None]
    states = [torch.zeros_like(inputs[..., 0])]
    for decay, added in zip(decays.unbind(-1), inputs.unbind(-1)):
        states.append(decay * states[-1] + added)
    y = (torch.stack(states[1:], -1) * c[:, None]).sum(2)
    # A complex state stands for itself and its conjugate.
    return ((2 * y.real if a.is_complex() else y) + d[:, None] * u) * silu(z)


def rates() -> Tensor:
    return -0.05 - torch.rand(CHANNELS, STATES, device="cuda")


def compare(dtype: str, length: int, a: Tensor) -> None:
    """A third axis of `a` holds real and imaginary parts."""

    def calling(scan: Any, **options: Any) -> Any:
        def call(u: Tensor, delta: Tensor, a: Tensor, *rest: Tensor) -> Any:
            return scan(u, delta, torch.view_as_complex(a) if a.ndim == 3 else a, *rest, **options)

        return call

    u, delta, z = (randn(dtype, BATCH, CHANNELS, length) for _ in range(3))
    b, c = (randn(dtype, BATCH, STATES, length * (a.ndim - 1)) for _ in range(2))
    given = u, delta, a, b, c, randn("float32", CHANNELS), z, randn("float32", CHANNELS) - 2
    ours = calling(selective_scan_fn, delta_softplus=True)
    close_to(calling(recurrence), ours, *given, relative=LIMITS[dtype])


# One length for each size of block; the last takes two chunks.
@check(kernels=KERNELS, cases={"dtype": list(LIMITS), "length": [100, 256, 372, 1024, 2100]})
def real_states(dtype: str, length: int) -> None:
    compare(dtype, length, rates())


@check(kernels=KERNELS)
def fused_block_with_causal_conv1d() -> None:
    rank, width = 4, 4

    def reference(*given: Tensor) -> Tensor:
        xz, weight, bias, to_inputs, to_delta, to_output, a, d, delta_bias = given
        x, z = xz.chunk(2, 1)
        x = silu(conv1d(pad(x, (width - 1, 0)), weight, bias, groups=CHANNELS))
        delta, b, c = (to_inputs @ x).split([rank, STATES, STATES], 1)
        return (to_output @ recurrence(x, to_delta @ delta, a, b, c, d, z, delta_bias)).mT

    def ours(*given: Tensor) -> Any:
        *weights, a, d, delta_bias = given
        return mamba_inner_fn(*weights, None, a, D=d, delta_bias=delta_bias)

    shapes: list[tuple[int, ...]] = [(BATCH, 2 * CHANNELS, 372), (CHANNELS, 1, width), (CHANNELS,)]
    shapes += [(rank + 2 * STATES, CHANNELS), (CHANNELS, rank), (16, CHANNELS)]
    given = [randn("float32", *shape) / 2 for shape in shapes]
    given += [rates(), randn("float32", CHANNELS), randn("float32", CHANNELS) - 2]
    close_to(reference, ours, *given, relative=LIMITS["float32"])
