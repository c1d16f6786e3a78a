"""The harness's use of the GPU, all through torch."""

from __future__ import annotations

import contextlib
import warnings
from typing import Any, Iterator, Sequence

import torch

MIB = 1 << 20


class Unusable(Exception):
    """This machine cannot run checks, whatever the wheel."""


def devices() -> list[dict[str, Any]]:
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        available = torch.cuda.is_available()
    if not available and complaints:
        raise Unusable(str(complaints[0].message))
    found = []
    for index in range(torch.cuda.device_count() if available else 0):
        major, minor = torch.cuda.get_device_capability(index)
        found.append({"name": torch.cuda.get_device_name(index), "sm": major * 10 + minor})
    return found


def use(index: int) -> None:
    """Also proves that the profiler works here, so that its silence means something later."""
    warnings.filterwarnings("ignore", message=".*Profiler clears events")
    try:
        torch.cuda.set_device(index)
        with witness() as launched:
            settle()
    except RuntimeError as error:
        raise Unusable(f"torch itself cannot run on this GPU: {error}") from error
    if not launched:
        raise Unusable("torch's profiler sees no kernels here; is CUPTI missing or in use?")


def reset() -> None:
    """Sets every bit of the memory that torch hands out next, in both of its pools.

    A kernel that writes nothing could otherwise pass with an earlier check's answer.
    """
    torch.cuda.empty_cache()
    sizes = [MIB] * 64 + [min(512 * MIB, torch.cuda.mem_get_info()[0] // 4)]
    blocks = [torch.full([size], 0xFF, dtype=torch.uint8, device="cuda") for size in sizes]
    del blocks
    torch.manual_seed(0)


def settle() -> None:
    """Raises any error that earlier launches left behind."""
    torch.ones(1, device="cuda").add_(1)
    torch.cuda.synchronize()


def is_usable() -> bool:
    """An illegal access, for one, spoils the GPU for the rest of the process."""
    try:
        settle()
    except RuntimeError:
        return False
    return True


@contextlib.contextmanager
def witness() -> Iterator[set[str]]:
    """Afterwards the set holds the name of each kernel launched in the block."""
    launched: set[str] = set()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        yield launched
    on_gpu = torch.autograd.DeviceType.CUDA
    launched.update(event.name for event in profile.events() if event.device_type == on_gpu)


def symbols_by_name(symbols: Sequence[str]) -> dict[str, str]:
    """Demanglers differ in their spelling, so this uses the one that the profiler does."""
    return {name: symbol for symbol in symbols for name in (symbol, torch._C._demangle(symbol))}
