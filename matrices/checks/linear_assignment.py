"""Holds torch-linear-assignment's solver against SciPy's, which runs on the CPU in float64."""

from __future__ import annotations

import torch
from scipy.optimize import linear_sum_assignment
from torch_linear_assignment import _backend, batch_linear_assignment
from wheelmatrix_checks import check, close

# Each thread solves one problem, so 300 of them end in the middle of a block.
BATCH = 300


def compare(cost: torch.Tensor, tasks: torch.Tensor, relative: float) -> None:
    """Two matchings may cost the same, so this compares their costs and not their pairs."""
    found, best = [], []
    for problem, chosen in zip(cost.cpu().double(), tasks.cpu().long()):
        workers = (chosen >= 0).nonzero().flatten()
        taken = chosen[workers]
        assert len(taken) == len(taken.unique()) == min(problem.shape), "it is not a matching"
        found.append(problem[workers, taken].sum())
        best.append(problem[linear_sum_assignment(problem.numpy())].sum())
    close(torch.stack(found), torch.stack(best), relative=relative, name="the total cost")


@check(kernels=["solve_cuda_kernel_batch<float>"], cases={"workers": [1, 37], "tasks": [20, 37]})
def single_precision(workers: int, tasks: int) -> None:
    cost = torch.randn(BATCH, workers, tasks, device="cuda")
    compare(cost, batch_linear_assignment(cost), relative=1e-5)


@check(kernels=["solve_cuda_kernel_batch<double>"])
def double_precision() -> None:
    # The public function turns every CUDA tensor into float32.
    cost = torch.randn(BATCH, 20, 37, device="cuda", dtype=torch.float64)
    compare(cost, _backend.batch_linear_assignment(cost)[0], relative=1e-12)
