"""Loads an installed wheel's modules and finds its operators."""

from __future__ import annotations

import ctypes
import importlib
from pathlib import Path


class LoadFailure(Exception):
    pass


def libraries(site: Path) -> list[Path]:
    return sorted(path for path in site.rglob("*") if path.suffix in (".so", ".pyd"))


def native_packages(site: Path) -> list[str]:
    """The top-level packages and modules that hold compiled code."""
    tops = {path.relative_to(site).parts[0] for path in libraries(site)}
    names = {top.split(".")[0] if (site / top).is_file() else top for top in tops}
    return sorted(name for name in names if name.isidentifier())


def load_module(name: str, site: Path) -> None:
    try:
        module = importlib.import_module(name)
    except Exception as error:
        raise LoadFailure(
            f"{name} does not load: {type(error).__name__}: {error}{_cure(error, name, site)}"
        ) from error
    places = [module.__file__] if getattr(module, "__file__", None) else []
    places = places or list(getattr(module, "__path__", []))
    if not any(site in Path(str(place)).parents for place in places):
        raise LoadFailure(f"{name} is not in the wheel; it was loaded from the environment")


def find_operator(name: str, site: Path) -> None:
    if not _is_implemented(name):
        raise LoadFailure(f"the operator {name} is missing{_hidden_loader_error(site)}")


def _cure(error: Exception, name: str, site: Path) -> str:
    missing = (error.name or "").split(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if not missing or missing == name.split(".")[0] or (site / missing).exists():
        return ""
    return "; if the wheel depends on it, add it to verify.requires"


def _is_implemented(name: str) -> bool:
    """A cut-down build can still declare an operator, with no code behind it."""
    import torch

    schemas = torch._C._jit_get_schemas_for_operator(name.split(".")[0])
    overloads = [f"{s.name}.{s.overload_name}" if s.overload_name else s.name for s in schemas]
    has_code = getattr(torch._C, "_dispatch_has_computed_kernel_for_dispatch_key", None)
    return any(
        has_code is None or has_code(overload, "CUDA") or has_code(overload, "CPU")
        for overload in overloads
        if "." not in name or overload == name
    )


def _hidden_loader_error(site: Path) -> str:
    """Some packages only warn when their library does not load."""
    for library in libraries(site):
        try:
            ctypes.CDLL(str(library))
        except OSError as error:
            return f", and a library does not load: {error}"
    return ""
