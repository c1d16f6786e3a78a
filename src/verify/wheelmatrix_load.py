"""Loads an installed wheel's modules and libraries as its users would, and finds its operators."""

from __future__ import annotations

import ctypes
import gc
import importlib
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import mmap
import os
import re
import site as site_module
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, Iterable, NoReturn

from wheelmatrix_surroundings import DRIVER, NOT_FOUND, NoDriver, Surroundings, loaded_libraries

WINDOWS = os.name == "nt"


class LoadFailure(Exception):
    pass


def enter_site(site: Path) -> None:
    """Puts it first on the path, and runs its .pth files. The needed wheels come next."""
    for folder in filter(Path.is_dir, [site.with_name("needed-packages"), site]):
        sys.path.insert(0, str(folder))
        site_module.addsitedir(str(folder))


def import_torch() -> None:
    """Extensions count on its libraries being loaded. It leaves no garbage worth looking for."""
    gc.disable()
    importlib.import_module("torch")
    gc.freeze()
    gc.enable()


def load_wheel(request: dict[str, Any], announce: Callable[[str], None]) -> None:
    around = Surroundings(request["surroundings"])
    for name in request["modules"] or native_packages(around):
        announce(f"importing {name}")
        load_module(name, around)
    _refuse_strays(around)
    for name in request["operators"]:
        find_operator(name, around)
    announce("loading the other libraries")
    load_others(around)
    around.watching = False


def native_packages(around: Surroundings) -> list[str]:
    """The top-level packages and modules that hold compiled code."""
    site = around.site
    tops = {name.partition("/")[0] for name in around.facts["libraries"]}
    files = {_module_name(site, top) for top in tops if (site / top).is_file() and _is_ours(top)}
    folders = {top for top in tops if (site / top).is_dir() and top.isidentifier()}
    # A package also loads libraries from a folder beside it, such as lib or NAME.libs.
    if not any(files) and not any((site / top / "__init__.py").exists() for top in folders):
        folders |= {path.parent.name for path in site.glob("*/__init__.py")} - {"test", "tests"}
    return sorted(name for name in files | folders if name and name.isidentifier())


def _import(name: str, around: Surroundings) -> ModuleType:
    """A package may load the driver by ctypes, which nothing in its files shows."""
    try:
        return importlib.import_module(name)
    except Exception as error:
        lack = _missing_library(str(error))
        if not DRIVER.fullmatch(lack):
            raise
        if not around.supply_driver(lack):
            raise _no_driver(lack) from error
    return importlib.import_module(name)


def _no_driver(name: str) -> NoDriver:
    return NoDriver(f"the wheel needs {name}, and this machine has no driver and no stub of it")


def _missing_library(error: str) -> str:
    found = NOT_FOUND.search(error)
    return os.path.basename(found[1]) if found else ""


def _library_cure(name: str) -> str:
    if not name:
        return ""
    return f"; if users' machines are to supply {name}, name it in wheel.bundle.except"


def load_module(name: str, around: Surroundings) -> None:
    site = around.site
    try:
        module = _import(name, around)
    except NoDriver:
        raise
    except Exception as error:
        cure = (
            _missing_module(error, name, site)
            or _missing_dlls(error, around.facts["outside"])
            or _library_cure(_missing_library(str(error)))
        )
        raise LoadFailure(f"{name} does not load: {type(error).__name__}: {error}{cure}") from error
    places = [module.__file__] if getattr(module, "__file__", None) else []
    places = places or list(getattr(module, "__path__", []))
    if not any(site in Path(str(place)).parents for place in places):
        raise LoadFailure(f"{name} is not in the wheel; it was loaded from the environment")


def _refuse_strays(around: Surroundings) -> None:
    for path in around.strays():
        cure = _library_cure(os.path.basename(path))
        raise LoadFailure(f"the wheel loads only because this machine has {path}{cure}")


def load_others(around: Surroundings) -> None:
    """Loads each library that importing the packages did not, as one behind try/except or one that
    ctypes loads on first use.

    That happens in other processes, since two builds of one module may not share one.
    """
    site, libraries = around.site, around.facts["libraries"]
    loaded = _loaded_paths()
    pending = [
        name
        for name, is_extension in libraries.items()
        if _is_ours(name)
        and (is_extension or not WINDOWS)
        and os.path.realpath(site / name) not in loaded
    ]
    if not pending or not _try_in_child("package", around, pending):
        return
    for name in pending:
        error = _try_in_child("package", around, [name])
        if not error or not _try_in_child("alone", around, [name]):
            continue
        lack = _missing_library(error)
        if DRIVER.fullmatch(lack):
            raise _no_driver(lack)
        # A helper may be a plug-in, which takes symbols from its host or is for other machines.
        if libraries[name] or "this machine has" in error or (lack and not around.expects(lack)):
            cure = "; if it needs a package, add that to verify.requires" * ("No module" in error)
            cure = cure or _library_cure(lack)
            raise LoadFailure(f"{_module_name(site, name) or name} does not load: {error}{cure}")


def _is_ours(name: str) -> bool:
    """A wheel may hold a module for each of several Pythons."""
    file = name.rpartition("/")[2]
    suffix = file[file.find(".") :]
    tagged = re.match(r"\.(cpython-|cp3|pypy)", suffix)
    plain = ".so" in suffix or suffix.lower().endswith(".dll")
    return suffix in importlib.machinery.EXTENSION_SUFFIXES or (plain and not tagged)


def _dotted(name: str) -> str:
    folder, slash, file = name.rpartition("/")
    return f"{folder}{slash}{file.split('.')[0]}".replace("/", ".")


def _module_name(site: Path, name: str) -> str | None:
    """None for a library that Python cannot import, such as one of torch operators."""
    parts = _dotted(name).split(".")
    with open(site / name, "rb") as file, mmap.mmap(
        file.fileno(), 0, access=mmap.ACCESS_READ
    ) as data:
        is_module = data.find(f"PyInit_{parts[-1]}\0".encode()) >= 0
    return _dotted(name) if is_module and all(map(str.isidentifier, parts)) else None


def _loaded_paths() -> set[str]:
    ops = getattr(sys.modules.get("torch"), "ops", None)
    paths = {*loaded_libraries(), *getattr(ops, "loaded_libraries", [])}
    if WINDOWS:
        modules = [module for module in sys.modules.values() if type(module) is ModuleType]
        paths |= {vars(module).get("__file__") for module in modules}
    return {os.path.realpath(path) for path in paths if path}


def _try_in_child(how: str, around: Surroundings, names: list[str]) -> str | None:
    """Returns the error."""
    child = subprocess.run(
        [sys.executable, __file__],
        input=json.dumps([how, around.facts, names]),
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    if child.returncode == 0:
        return None
    print(child.stderr, file=sys.stderr)
    lines = [line.strip() for line in child.stderr.splitlines() if line.strip()]
    if child.returncode == 1 and lines:
        return lines[-1]
    return f"it ended the process with code {child.returncode}"


def _load_in_child(how: str, facts: dict[str, Any], names: list[str]) -> NoReturn:
    enter_site(Path(facts["site"]))
    if importlib.util.find_spec("torch"):
        import_torch()
    around = Surroundings(facts)
    try:
        for name in names:
            _load(how, around, name)
        _refuse_strays(around)
    except Exception as error:
        kind = "" if isinstance(error, LoadFailure) else f"{type(error).__name__}: "
        print(kind + " ".join(str(error).split()), file=sys.stderr)
        os._exit(1)
    os._exit(0)


def _load(how: str, around: Surroundings, name: str) -> None:
    site = around.site
    module, top = _module_name(site, name), name.partition("/")[0]
    if how == "package" and top.isidentifier():
        _import(top, around)
    try:
        if not module:
            ctypes.CDLL(str(site / name))
        elif how == "package":
            importlib.import_module(module)
        else:
            loader = importlib.machinery.ExtensionFileLoader(module, str(site / name))
            spec = importlib.machinery.ModuleSpec(module, loader, origin=loader.path)
            loader.exec_module(loader.create_module(spec))
    except SystemError as error:
        # Libraries of operators have such an entry point, only to please Windows' linker.
        if "without raising an exception" not in str(error):
            raise


def find_operator(name: str, around: Surroundings) -> None:
    if not _is_implemented(name):
        raise LoadFailure(f"the operator {name} is missing{_hidden_loader_error(around)}")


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


def _hidden_loader_error(around: Surroundings) -> str:
    """Some packages only warn when their library does not load."""
    outside = around.facts["outside"]
    for name in around.facts["libraries"]:
        try:
            ctypes.CDLL(str(around.site / name))
        except OSError as error:
            return f", and a library does not load: {error}{_missing_dlls(error, outside)}"
    return ""


if __name__ == "__main__":
    _load_in_child(*json.load(sys.stdin))
