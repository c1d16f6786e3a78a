"""Calls a project's PEP 517 backend, from the project's folder.

needs                  prints, as JSON, the build requirements that this environment does not meet
build FOLDER TARGETS   builds the wheel into FOLDER; TARGETS is like "8.0;12.0f+PTX"
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import traceback
from types import ModuleType
from typing import Any, Sequence

LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
# setuptools would pass on whatever flags this Python happened to be compiled with, and then no two
# Pythons could share a host object. These are CPython's own defaults, less debug information.
HOST_FLAGS = "-fno-strict-overflow -Wsign-compare -DNDEBUG -O3 -Wall"
# Windows starts no command of more than 32,767 characters, and the shim adds a few.
LONGEST_COMMAND = 30000


def build_system() -> dict[str, Any]:
    if not os.path.exists("pyproject.toml"):
        return {}
    if sys.version_info >= (3, 11):
        parser = importlib.import_module("tomllib")
    else:
        importlib.import_module("setuptools")
        parser = importlib.import_module("setuptools._vendor.tomli")
    with open("pyproject.toml", encoding="utf-8-sig") as file:
        return dict(parser.loads(file.read()).get("build-system", {}))


def load_backend(system: dict[str, Any]) -> Any:
    sys.path[:0] = [os.path.abspath(folder) for folder in system.get("backend-path", [])]
    module, _, attributes = system.get("build-backend", LEGACY_BACKEND).partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def is_met(text: str) -> bool:
    from packaging.requirements import Requirement

    requirement = Requirement(text)
    # The cell decides which torch there is.
    if requirement.name == "torch" or (requirement.marker and not requirement.marker.evaluate()):
        return True
    try:
        installed = importlib.metadata.version(requirement.name)
    except importlib.metadata.PackageNotFoundError:
        return False
    return bool(requirement.specifier.contains(installed, prereleases=True))


def needs() -> list[str]:
    if not importlib.util.find_spec("packaging"):
        return ["packaging"]
    system = build_system()
    unmet = [text for text in system.get("requires", ["setuptools"]) if not is_met(text)]
    # setuptools would run setup.py to answer, which imports torch and may already compile.
    if unmet or system.get("build-backend", LEGACY_BACKEND).startswith("setuptools."):
        return unmet
    with contextlib.redirect_stdout(sys.stderr):
        ask = getattr(load_backend(system), "get_requires_for_build_wheel", list)
        return [text for text in ask() if not is_met(text)]


def widen_arch_list(extension: Any, targets: str) -> None:
    """Replaces torch's allowlist, which refuses or mangles targets that the cell's nvcc has."""
    original = extension._get_cuda_arch_flags

    def arch_flags(*arguments: Any) -> Any:
        if os.environ.get("TORCH_CUDA_ARCH_LIST") != targets:
            return original(*arguments)
        # torch adds nothing where the project gives targets of its own. Let it say so.
        os.environ["TORCH_CUDA_ARCH_LIST"] = "8.0"
        try:
            if not original(*arguments):
                return []
        finally:
            os.environ["TORCH_CUDA_ARCH_LIST"] = targets
        flags = []
        for target in targets.split(";"):
            number = target.replace("+PTX", "").replace(".", "")
            kinds = ["sm", "compute"] if target.endswith("+PTX") else ["sm"]
            flags += [f"-gencode=arch=compute_{number},code={kind}_{number}" for kind in kinds]
        return flags

    extension._get_cuda_arch_flags = arch_flags


class WidenOnImport(importlib.abc.MetaPathFinder):
    """Changes torch in this process's memory alone, and only if the project imports it."""

    def __init__(self, targets: str) -> None:
        self.targets = targets

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != "torch.utils.cpp_extension":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_widen(module: ModuleType) -> None:
                execute(module)
                widen_arch_list(module, self.targets)

            loader.exec_module = execute_and_widen
        return spec


def through_file(command: Any) -> Any:
    """Moves the arguments of a compiler or linker into a response file, if they are too many."""
    if not isinstance(command, (list, tuple)):
        return command
    program, *arguments = map(os.fsdecode, command)
    name = os.path.splitext(os.path.basename(program))[0].lower()
    microsoft = name in ("link", "lib", "cl", "lld-link")
    if len(subprocess.list2cmdline(arguments)) < LONGEST_COMMAND or not (
        microsoft or name in ("nvcc", "gcc", "g++", "cc", "c++", "ar")
    ):
        return command
    if microsoft or name == "nvcc":
        lines = [subprocess.list2cmdline([argument]) for argument in arguments]
    else:
        lines = ['"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"' for word in arguments]
    handle, path = tempfile.mkstemp(".rsp")
    with open(handle, "w", encoding="utf-16" if microsoft else "utf-8") as file:
        file.write("\n".join(lines))
    return [program, "--options-file", path] if name == "nvcc" else [program, "@" + path]


def shorten_commands() -> None:
    """setuptools names every object on the linker's command line."""
    start: Any = subprocess.Popen.__init__

    def start_shortened(self: Any, args: Any, *more: Any, **options: Any) -> None:
        start(self, through_file(args), *more, **options)

    subprocess.Popen.__init__ = start_shortened  # type: ignore[method-assign]


def main() -> None:
    command, arguments = sys.argv[1], sys.argv[2:]
    del sys.path[0]
    if command == "needs":
        print(json.dumps(needs()))
        return
    sysconfig.get_config_vars()["CFLAGS"] = HOST_FLAGS
    sys.meta_path.insert(0, WidenOnImport(arguments[1]))
    if os.name == "nt":
        shorten_commands()
    try:
        load_backend(build_system()).build_wheel(arguments[0])
    except ModuleNotFoundError as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        file = "setup.py" if place.filename == "<string>" else place.filename
        cure = "a version to matrix.torch" if error.name == "torch" else "it to build.requires"
        sys.exit(f"{file}, line {place.lineno}: {error}; add {cure}")


if __name__ == "__main__":
    main()
