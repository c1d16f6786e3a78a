"""Neighbourhood attention as masked attention in float64, for the checks of both natten recipes."""

from __future__ import annotations

import functools
from typing import Any

import natten
import torch
from torch import Tensor
from wheelmatrix_checks import attention, close_to, randn

HOPPER = ["device_kernel_sm90<*FnaMainloop*", "device_kernel_sm90<*FnaBwdMainloop*"]
# No side is a multiple of a tile.
SHAPES = {1: (333,), 2: (21, 30), 3: (7, 10, 11)}
WINDOWS = {1: (31,), 2: (7, 9), 3: (3, 5, 5)}


def neighbours(length: int, window: int, dilation: int, causal: bool) -> Tensor:
    """Along one axis. At an edge, a window that is not causal moves inwards and keeps its size."""
    seen = torch.zeros(length, length, dtype=torch.float64)
    for query in range(length):
        group, place = range(query % dilation, length, dilation), query // dilation
        start = min(max(place - window // 2, 0), len(group) - window)
        span = (
            slice(max(place + 1 - window, 0), place + 1) if causal else slice(start, start + window)
        )
        seen[query, list(group[span])] = 1
    return seen


def compare(backend: str, rank: int, dtype: str, dim: int, dilation: int, causal: bool) -> None:
    shape, window = SHAPES[rank], WINDOWS[rank]
    axes = [neighbours(*axis, dilation, causal) for axis in zip(shape, window)]
    bias = functools.reduce(torch.kron, axes).log()

    def reference(*given: Tensor) -> Any:
        return attention(*(x.flatten(1, rank) for x in given), bias=bias).unflatten(1, shape)

    def ours(*given: Tensor) -> Any:
        attend = getattr(natten, f"na{rank}d")
        return attend(*given, window, dilation=dilation, is_causal=causal, backend=backend)

    close_to(reference, ours, *(randn(dtype, 2, *shape, 4, dim) for _ in range(3)))
