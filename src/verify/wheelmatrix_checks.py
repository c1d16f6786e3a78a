"""What a checks file imports. It only measures: witness.c decides what passes."""

from __future__ import annotations

import itertools
import operator
import re
import sys
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Mapping, NoReturn, Sequence, TypeVar

__all__ = ["check", "close", "skip"]

Function = TypeVar("Function", bound=Callable[..., None])

CASE_LIMIT = 10_000
RELATIONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "": operator.eq,
}


class Misuse(BaseException):
    """The checks file is at fault, not the wheel."""


class Skipped(BaseException):
    pass


@dataclass
class Case:
    name: str
    function: Callable[..., None]
    arguments: dict[str, Any]
    kernels: list[str]
    gpus: str


CASES: list[Case] = []
COMPARISONS: list[dict[str, Any]] = []


def check(
    *,
    kernels: str | Sequence[str],
    gpus: str = "",
    cases: Mapping[str, Iterable[Any]] | None = None,
) -> Callable[[Function], Function]:
    """Runs the function for each combination of `cases`, on GPUs such as ">=8.0,<10.0".

    Each glob in `kernels` must match a kernel of the wheel that the function launches.
    """
    patterns = [kernels] if isinstance(kernels, str) else list(kernels)
    if not patterns or not all(isinstance(p, str) and p.strip("*?") for p in patterns):
        raise Misuse('kernels must name what the check launches, as in ["attention_forward*"]')
    gpu_meets(0, gpus)
    axes = {name: _values(name, values) for name, values in (cases or {}).items()}

    def register(function: Function) -> Function:
        for values in itertools.product(*axes.values()):
            if len(CASES) >= CASE_LIMIT:
                raise Misuse(f"a checks file may have at most {CASE_LIMIT} cases")
            arguments = dict(zip(axes, values))
            shown = ", ".join(f"{name}={value}" for name, value in arguments.items())
            name = f"{function.__name__}[{shown}]" if shown else function.__name__
            CASES.append(Case(name, function, arguments, patterns, gpus))
        return function

    return register


def close(
    actual: Any, reference: Any, *, relative: float, absolute: float = 0.0, name: str = "output"
) -> None:
    """Compares a result with its float64 reference. A miss fails the check once it has ended.

    Differences of up to `absolute` count as none. Of the rest, the largest is held against the
    reference's largest value and their norm against its norm; `relative` bounds both.
    """
    import torch

    actual, reference = torch.as_tensor(actual).detach(), torch.as_tensor(reference).detach()
    if reference.dtype != torch.float64:
        raise Misuse(f"the reference for {name} is {reference.dtype}; compute it in float64")
    if reference.numel() == 0 or reference.isnan().any():
        raise Misuse(f"the reference for {name} is empty or holds NaN")
    if not (0 <= relative < 1 and absolute >= 0):
        raise Misuse("relative must be at least 0 and below 1, and absolute at least 0")
    if actual.shape != reference.shape:
        raise AssertionError(
            f"{name} has the shape {tuple(actual.shape)}, not {tuple(reference.shape)}"
        )
    found = actual.to(reference.device).double()
    invalid = ~found.isfinite() & (found != reference)
    COMPARISONS.append(
        {
            "name": name,
            "values": found.numel(),
            "not_finite": int(invalid.sum()),
            "unwritten": _count_unwritten(actual),
            "all_zero": not found.any(),
            "error": _relative_error(found.masked_fill(invalid, 0), reference, absolute),
            "limit": float(relative),
        }
    )


def skip(reason: str) -> NoReturn:
    """Ends the check, which is shown as skipped."""
    raise Skipped(reason)


def gpu_meets(sm: int, condition: str) -> bool:
    if not isinstance(condition, str):
        raise Misuse('gpus must be text, such as ">=8.0"')
    met = True
    for clause in condition.split(",") if condition else []:
        match = re.fullmatch(r"\s*([<>]=?|[=!]=|)\s*(\d+)\.(\d)\s*", clause)
        if not match:
            raise Misuse(f'cannot read gpus="{condition}"; write it like ">=8.0,<10.0"')
        met = met and RELATIONS[match[1]](sm, int(match[2] + match[3]))
    return met


def _values(name: str, values: Iterable[Any]) -> list[Any]:
    # A set's order would differ in the process that continues after a crash.
    if isinstance(values, (set, frozenset)):
        values = sorted(values, key=repr)
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else None
    if not listed:
        raise Misuse(f"cases['{name}'] must be a list with at least one value")
    return listed


def _count_unwritten(actual: Any) -> int:
    """Free memory starts each check with all bits set, a NaN that arithmetic does not make."""
    import torch

    if not actual.is_floating_point():
        return 0
    bits = getattr(torch, f"int{8 * actual.element_size()}")
    return int((actual.contiguous().view(bits) == -1).sum())


def _relative_error(found: Any, reference: Any, absolute: float) -> float:
    excess = ((found - reference).abs() - absolute).clamp(min=0).masked_fill(found == reference, 0)
    if not excess.any():
        return 0.0
    scale = reference.masked_fill(reference.isinf(), 0).abs()
    error = max(float(excess.max() / scale.max()), float(excess.norm() / scale.norm()))
    return error if error < sys.float_info.max else 1e300  # JSON has no infinity
