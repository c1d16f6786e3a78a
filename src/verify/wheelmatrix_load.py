"""Loads an installed wheel's modules and finds its operators.

`outside` names the libraries that the wheel needs and does not hold. No folder is added to the
search for them, since none is for the wheel's users.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.metadata
import os
import re
from pathlib import Path
from typing import Iterable

WINDOWS = os.name == "nt"


class LoadFailure(Exception):
    pass


def libraries(site: Path) -> list[Path]:
    suffixes = (".pyd", ".dll") if WINDOWS else (".so",)
    return sorted(path for path in site.rglob("*") if path.suffix in suffixes)


def native_packages(site: Path) -> list[str]:
    """The top-level packages and modules that hold compiled code."""
    tops = {path.relative_to(site).parts[0] for path in libraries(site)}
    names = {top.split(".")[0] if (site / top).is_file() else top for top in tops}
    return sorted(name for name in names if name.isidentifier())


def load_module(name: str, site: Path, outside: Iterable[str]) -> None:
    try:
        module = importlib.import_module(name)
    except Exception as error:
        cure = _missing_module(error, name, site) or _missing_dlls(error, outside)
        raise LoadFailure(f"{name} does not load: {type(error).__name__}: {error}{cure}") from error
    places = [module.__file__] if getattr(module, "__file__", None) else []
    places = places or list(getattr(module, "__path__", []))
    if not any(site in Path(str(place)).parents for place in places):
        raise LoadFailure(f"{name} is not in the wheel; it was loaded from the environment")


def find_operator(name: str, site: Path, outside: Iterable[str]) -> None:
    if not _is_implemented(name):
        raise LoadFailure(f"the operator {name} is missing{_hidden_loader_error(site, outside)}")


def _missing_module(error: Exception, name: str, site: Path) -> str:
    missing = (error.name or "").split(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if not missing or missing == name.split(".")[0] or (site / missing).exists():
        return ""
    for distribution in importlib.metadata.distributions(path=[str(site)]):
        for requirement in distribution.requires or []:
            project = re.split(r"[^\w.-]", requirement)[0]
            if re.sub(r"[.-]", "_", project).lower() == missing.lower():
                return f"; the wheel requires {project}: add it to verify.requires"
    return "; if the wheel depends on it, add it to verify.requires"


def _missing_dlls(error: Exception, outside: Iterable[str]) -> str:
    """Windows says that a DLL is missing, but not which."""
    if not WINDOWS or not isinstance(error, (ImportError, OSError)):
        return ""
    missing = [name for name in outside if not _loads(name)]
    if not missing:
        return ""
    return (
        f" Python finds no {', '.join(missing)}, and does not look on PATH: link it statically,"
        " put it into the wheel, or have the package call os.add_dll_directory"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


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


def _hidden_loader_error(site: Path, outside: Iterable[str]) -> str:
    """Some packages only warn when their library does not load."""
    for library in libraries(site):
        try:
            ctypes.CDLL(str(library))
        except OSError as error:
            return f", and a library does not load: {error}{_missing_dlls(error, outside)}"
    return ""
