"""The kernels that the slim natten keeps, forward and backward."""

from __future__ import annotations

from natten_common import HOPPER, compare
from wheelmatrix_checks import check


@check(kernels=HOPPER, gpus="9.0", cases={"dilation": [1, 2, 3]})
def hopper(dilation: int) -> None:
    compare("hopper-fna", 2, "bfloat16", 64, dilation, causal=False)
