"""The slim recipe's checks, which the import registers, and those of complex states."""

from __future__ import annotations

import torch
from mamba_slim import CHANNELS, KERNELS, LIMITS, STATES, compare, rates
from wheelmatrix_checks import check, randn


@check(kernels=KERNELS, cases={"dtype": list(LIMITS)})
def complex_states(dtype: str) -> None:
    compare(dtype, 372, torch.stack([rates(), randn("float32", CHANNELS, STATES)], -1))
