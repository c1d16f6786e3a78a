"""Calls a project's PEP 517 backend, from the project's folder.

needs ORDER   prints, as JSON, the build requirements that this environment does not meet
build ORDER   runs the commands that come before the build, and builds the wheel

ORDER is a JSON file: "before", "config_settings", the folder "dist" for the wheel, and the file
"failure", which gets what compile/causes.h describes when an exception ends the work.
"""

from __future__ import annotations

import collections
import contextlib
import gc
import importlib
import importlib.metadata
import importlib.util
import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import traceback
import zipfile
from typing import Any, Iterator, Mapping

Settings = Mapping[str, Any]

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


def needs(settings: list[Settings]) -> list[str]:
    if not importlib.util.find_spec("packaging"):
        return ["packaging"]
    system = build_system()
    unmet = [text for text in system.get("requires", ["setuptools"]) if not is_met(text)]
    # setuptools would run setup.py to answer, which imports torch and may already compile.
    if unmet or system.get("build-backend", LEGACY_BACKEND).startswith("setuptools."):
        return unmet
    with contextlib.redirect_stdout(sys.stderr):
        ask = getattr(load_backend(system), "get_requires_for_build_wheel", None)
        return [text for text in ask(*settings) if not is_met(text)] if ask else []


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


def number_temporary_folders() -> None:
    """Backends build in a folder with a random name, which would reach the compilers' keys."""
    counts: dict[str, Iterator[int]] = collections.defaultdict(itertools.count)

    def make_numbered(suffix: Any = None, prefix: Any = None, dir: Any = None) -> Any:
        if any(isinstance(part, bytes) for part in (suffix, prefix, dir)):
            return make_random(suffix, prefix, dir)
        name = "tmp" if prefix is None else prefix
        start = os.path.join(os.path.abspath(dir or tempfile.gettempdir()), name)
        while True:
            path = f"{start}{next(counts[start]):08}{suffix or ''}"
            with contextlib.suppress(FileExistsError):
                os.mkdir(path, 0o700)
                return path

    make_random: Any = tempfile.mkdtemp
    tempfile.mkdtemp = make_numbered


def leave_wheel_uncompressed(folder: str) -> None:
    """Tagging compresses it anew, and for a large library that takes half a minute each time."""
    open_zip: Any = zipfile.ZipFile.__init__

    def open_stored(self: Any, *arguments: Any, **options: Any) -> None:
        open_zip(self, *arguments, **options)
        name = self.filename if isinstance(self.filename, str) else ""
        if name.endswith(".whl") and os.path.abspath(name).startswith(inside):
            self.compression = zipfile.ZIP_STORED

    inside = os.path.join(os.path.abspath(folder), "")
    zipfile.ZipFile.__init__ = open_stored  # type: ignore[method-assign]


def run_before(command: list[str]) -> None:
    print("build.before:", shlex.join(command))
    # Windows would look beside this Python, and not on PATH.
    subprocess.run([shutil.which(command[0]) or command[0], *command[1:]], check=True)


def build(folder: str, settings: list[Settings]) -> None:
    sysconfig.get_config_vars()["CFLAGS"] = HOST_FLAGS
    number_temporary_folders()
    leave_wheel_uncompressed(folder)
    if os.name == "nt":
        shorten_commands()
    # Importing torch makes many objects that stay, and that the collector would visit
    # over and over, and once more at exit.
    gc.set_threshold(200_000)
    load_backend(build_system()).build_wheel(folder, *settings)
    gc.freeze()


def place_of(error: BaseException, project: str) -> str:
    """The last line of the project's own code that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        # setuptools runs the text of setup.py, and names it in several ways.
        file = "setup.py" if frame.filename == "<string>" else frame.filename
        path = os.path.join(project, file)
        if path.startswith(project + os.sep) and os.path.isfile(path):
            return f"{os.path.relpath(path, project)}, line {frame.lineno}: "
    return ""


def failed_command(error: BaseException | None) -> subprocess.CalledProcessError | None:
    if error is None or isinstance(error, subprocess.CalledProcessError):
        return error
    return failed_command(error.__cause__ or error.__context__)


def words_of(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        cure = "a version to matrix.torch" if error.name == "torch" else "it to build.requires"
        return f"{error}; add {cure}"
    if isinstance(error, subprocess.CalledProcessError):
        words = error.cmd if isinstance(error.cmd, (list, tuple)) else [error.cmd]
        line = " ".join(map(os.fsdecode, words))
        # A message is cut short, and must still say how the command ended.
        line = line if len(line) <= 240 else f"{line[:160]} ... {line[-75:]}"
        if error.returncode < 0:
            return f"`{line}` was killed by signal {-error.returncode}"
        return f"`{line}` failed with exit code {error.returncode}"
    if isinstance(error, SystemExit):
        return (
            f"the backend ended with exit code {error}"
            if isinstance(error.code, int)
            else str(error)
        )
    return f"{type(error).__name__}: {error}"


def report(error: BaseException, place: str, path: str) -> None:
    command = failed_command(error)
    for captured in (command.stdout, command.stderr) if command else ():
        text = captured.decode(errors="replace") if isinstance(captured, bytes) else captured
        print(text or "", end="", file=sys.stderr)
    failure = {
        "words": place + words_of(error),
        # setuptools, scikit-build-core and meson-python leave like this after a tool has failed.
        "after_tool": bool(command)
        or (
            isinstance(error, SystemExit)
            and (isinstance(error.code, int) or "failed" in str(error))
        ),
        "traceback": "".join(traceback.format_exception(type(error), error, error.__traceback__)),
    }
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        json.dump(failure, file, ensure_ascii=False)


def main() -> None:
    with open(sys.argv[2], encoding="utf-8") as file:
        order = json.load(file)
    # An in-tree backend may take no second argument.
    settings = [order["config_settings"]] if order["config_settings"] else []
    project, stage = os.getcwd(), "build.before: "
    del sys.path[0]
    try:
        for command in order["before"] if sys.argv[1] == "build" else []:
            run_before(command)
        stage = ""
        if sys.argv[1] == "build":
            build(order["dist"], settings)
        else:
            print(json.dumps(needs(settings)))
    except (Exception, SystemExit) as error:
        if not isinstance(error, SystemExit) or error.code:
            report(error, stage or place_of(error, project), order["failure"])
            sys.exit(1)


if __name__ == "__main__":
    main()
