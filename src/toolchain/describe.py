"""Answers questions about the Python that runs it, as one line of JSON.

interpreter                   the interpreter alone
environment                   also its packages and its torch
own-environment               the same, and keeps the bytecode of what each build imports
missing REQUIREMENT...        those requirements that its packages do not meet
"""

from __future__ import annotations

import base64
import contextlib
import csv
import hashlib
import importlib
import importlib.util
import json
import os
import platform
import re
import sys
import sysconfig
from importlib import metadata
from typing import Any, Iterator

# A larger file is read only when it looks edited; otherwise RECORD's hash stands for it.
ALWAYS_HASHED_BYTES = 1 << 20
# Each watched file costs a system call in every run, so large packages are watched in part.
WHOLLY_WATCHED_FILES = 500
UNWATCHED_IN_LARGE = re.compile(r"\.pyi?$|/tests/|^torch/include/ATen/ops/")
# torch needs these to run; no build reads them.
UNWATCHED = ("nvidia/", "cuda/", "triton/")
WATCHED_IN_TORCH = ("version.py", "utils/cpp_extension.py")


def interpreter() -> dict[str, Any]:
    include = sysconfig.get_path("include")
    series = "{}.{}".format(*sys.version_info)
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        series += "t"
    library = os.path.join(sys.base_prefix, "libs", f"python{series.replace('.', '')}.lib")
    if sys.implementation.name != "cpython":
        series = sys.implementation.name + series
    return {
        "base_executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "python": sys.executable,
        "prefix": sys.prefix,
        "base_prefix": sys.base_prefix,
        "scripts": sysconfig.get_path("scripts"),
        "site": sysconfig.get_path("platlib"),
        "include": include,
        "import_library": library if os.name == "nt" else None,
        "version": platform.python_version(),
        "series": series,
    }


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def distributions() -> dict[str, metadata.Distribution]:
    """By name. The first on the path wins, as it does for an import."""
    found: dict[str, metadata.Distribution] = {}
    for distribution in metadata.distributions():
        name = distribution.metadata["Name"]
        if name:
            found.setdefault(canonical(name), distribution)
    return dict(sorted(found.items()))


def file_hash(path: str) -> str:
    """In RECORD's notation."""
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                digest.update(block)
    except OSError:
        return "absent"
    return "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")


def current_hash(path: str, recorded: str, size: str, installed: float) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "absent"
    untouched = str(status.st_size) == size and status.st_mtime <= installed
    if untouched and recorded and status.st_size > ALWAYS_HASHED_BYTES:
        return recorded
    return file_hash(path)


def package_files(distribution: metadata.Distribution, watched: list[str]) -> Iterator[str]:
    """Yields each file's name and hash. Leaves out scripts and the installer's own notes, which
    hold the environment's path."""
    root = str(distribution.locate_file(""))
    rows = sorted(csv.reader((distribution.read_text("RECORD") or "").splitlines()))
    rows = [row for row in rows if len(row) == 3 and not re.search(r"^\.\.[/\\]|\.pyc$", row[0])]
    records = [os.path.join(root, row[0]) for row in rows if row[0].endswith("-info/RECORD")]
    installed = min((os.path.getmtime(path) for path in records if os.path.exists(path)), default=0)
    watched.extend(records)
    for name, recorded, size in rows:
        if ".dist-info/" not in name:
            path = os.path.join(root, name)
            spared = len(rows) > WHOLLY_WATCHED_FILES and UNWATCHED_IN_LARGE.search(name)
            if not spared and not name.startswith(UNWATCHED):
                watched.append(path)
            yield f"{name} {current_hash(path, recorded, size, installed)}"


def loose_modules(folder: str) -> list[str]:
    names = sorted(name for name in os.listdir(folder) if name.endswith((".py", ".pth")))
    return [os.path.join(folder, name) for name in names]


def torch_facts() -> dict[str, Any]:
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        return {}
    try:
        torch = importlib.import_module("torch")
    except Exception as error:
        sys.exit(f"torch does not load: {type(error).__name__}: {error}")
    return {
        "torch_version": str(torch.__version__),
        "torch_cuda": torch.version.cuda,
        "torch_folder": os.path.dirname(spec.origin),
        "torch_cxx11_abi": bool(torch._C._GLIBCXX_USE_CXX11_ABI),
    }


def environment() -> dict[str, Any]:
    facts = interpreter()
    folders = [folder for folder in sys.path if folder.endswith("-packages")]
    watched = [facts["base_executable"], os.path.join(sys.prefix, "pyvenv.cfg")]
    watched.append(os.path.join(facts["include"], "Python.h"))
    found = distributions()
    packages = sorted(f"{name}=={distribution.version}" for name, distribution in found.items())
    lines = [sys.version, str(sysconfig.get_config_var("EXT_SUFFIX")), *packages]
    for distribution in found.values():
        lines.extend(package_files(distribution, watched))
    facts.update(torch_facts())
    # These can change a build without belonging to any package, or to a wholly watched one.
    loose = [path for folder in folders for path in loose_modules(folder)]
    if "torch_folder" in facts:
        loose.extend(os.path.join(facts["torch_folder"], name) for name in WATCHED_IN_TORCH)
    watched.extend(loose)
    lines.extend(f"{os.path.basename(path)} {file_hash(path)}" for path in loose)
    digest = hashlib.sha256(os.fsencode("\n".join(lines))).hexdigest()
    # Short text, not lists: it is parsed in every run.
    site = facts["site"] + os.sep
    files = (path[len(site) :] if path.startswith(site) else path for path in watched)
    watch = {"folders": "\n".join(folders or [site]), "files": "\n".join(files)}
    return {**facts, "packages": packages, "digest": digest, "watch": watch}


def requirement_parser() -> Any:
    """pip comes last: after an attempt to import it, setuptools may refuse to load."""
    for package in ("packaging", "setuptools._vendor.packaging", "pip._vendor.packaging"):
        try:
            return importlib.import_module(package + ".requirements").Requirement
        except ImportError:
            continue
    sys.exit("checking requirements needs the package 'packaging'; install it there")


def missing(texts: list[str]) -> Iterator[str]:
    # First, since importing setuptools puts its private copies of packages on the path.
    found = distributions()
    parse = requirement_parser()
    for text in texts:
        try:
            requirement = parse(text)
        except ValueError:
            sys.exit(f"'{text}' is not a requirement")
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        distribution = found.get(canonical(requirement.name))
        if not distribution:
            yield text
        elif not requirement.specifier.contains(distribution.version, prereleases=True):
            yield f"{text} (it has {distribution.version})"


def import_build_tools() -> None:
    """A build writes no bytecode, so each would otherwise compile these anew."""
    commands = ("bdist_wheel", "build", "build_ext", "build_py", "egg_info", "install_lib")
    names = [f"setuptools.command.{command}" for command in commands]
    for name in ["setuptools.build_meta", *names, "torch.utils.cpp_extension"]:
        with contextlib.suppress(Exception):
            importlib.import_module(name)


def answer(question: str, *arguments: str) -> Any:
    if question == "missing":
        return list(missing(list(arguments)))
    sys.dont_write_bytecode = question != "own-environment"
    facts = interpreter() if question == "interpreter" else environment()
    if question == "own-environment":
        import_build_tools()
    return facts


if __name__ == "__main__":
    print("\n" + json.dumps({"answer": answer(*sys.argv[1:])}))
