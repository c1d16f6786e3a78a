"""Small wheels with real libraries in them, sound or with one fault planted."""

import base64
import csv
import functools
import hashlib
import io
import json
import platform
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from support.program import BUILD, environment, wheelmatrix
from support.tools import debian_program, which

CPU = platform.machine()
KERNEL = "__global__ void {0}(float *p) {{ p[0] = 1; }} void run_{0}() {{ {0}<<<1, 1>>>(0); }}"


@functools.cache
def nvcc():
    return which("nvcc") or which("/usr/local/cuda/bin/nvcc") or pytest.skip("needs nvcc")


@functools.cache
def cuda():
    """The installed toolkit's version, such as 13.0."""
    said = subprocess.check_output([nvcc(), "--version"], text=True)
    return said.split("release ")[1].split(",")[0]


def run_tool(argv, files, output="out"):
    """Runs a compiler among the files, and returns its output file's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data.encode() if isinstance(data, str) else data)
        subprocess.run(argv, cwd=folder, check=True)
        return Path(folder, output).read_bytes()


def gencode(targets):
    """From "80 90a ptx90"."""
    codes = [code.replace("ptx", "compute_") for code in targets.split()]
    codes = [code if "_" in code else f"sm_{code}" for code in codes]
    return [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]


@functools.cache
def unit(targets="80 90", name="attend", flags=(), source=None):
    argv = [nvcc(), "-c", "-Xcompiler=-fPIC", *gencode(targets), *flags, f"{name}.cu", "-o", "out"]
    return run_tool(argv, {f"{name}.cu": source or KERNEL.format(name)})


def _objects(units):
    return {f"{index}.o": data for index, data in enumerate(units)}


@functools.cache
def link(*units, source="", flags=(), needs=()):
    """By the host compiler, without the CUDA runtime. `needs` holds the sonames to depend on."""
    stubs = {name: link(flags=(f"-Wl,-soname,{name}",)) for name in needs}
    files = {"host.cpp": source, **_objects(units)}
    argv = ["g++", "-shared", "-fPIC", *files, *flags, "-Wl,--push-state,--no-as-needed", *stubs]
    return run_tool([*argv, "-Wl,--pop-state", "-o", "out"], {**files, **stubs})


@functools.cache
def device_link(*units, targets=""):
    """By nvcc, which adds a device link and the static runtime."""
    files = _objects(units)
    return run_tool([nvcc(), "-shared", *gencode(targets), *files, "-o", "out"], files)


def record(arch=("8.0", "9.0"), python="3.12", **fields):
    cell = {"os": f"linux-{CPU}", "python": python, "torch": "2.11", "cuda": cuda(), "arch": arch}
    tools = {"torch": "2.11.0"}
    return {"format": 1, "cell": cell, "tools": tools, "compiled": {"cuda_files": 1}, **fields}


def listing(files):
    text = io.StringIO()
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        csv.writer(text).writerow([name, f"sha256={digest}", len(data)])
    return text.getvalue()


def pack(folder, files, label=None, tag=None, requires=("torch==2.11.*",), built=None, after=None):
    """`files` may be just the library. `after` edits the members once RECORD is written."""
    label = f"cu{cuda().replace('.', '')}.torch2.11" if label is None else label
    version = f"1.0+{label}" if label else "1.0"
    tag = tag or f"cp312-cp312-manylinux_2_39_{CPU}"
    info = f"demo-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: demo\nVersion: {version}\n"
    members = {
        **(files if isinstance(files, dict) else {"demo/_C.so": files}),
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        **({f"{info}/wheelmatrix.json": json.dumps(built)} if built else {}),
    }
    members = {n: d.encode() if isinstance(d, str) else d for n, d in members.items()}
    members[f"{info}/RECORD"] = (listing(members) + f"{info}/RECORD,,\n").encode()
    if after:
        after(members, info)
    path = Path(folder, f"demo-{version}-{tag}.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def audit(wheel, *flags):
    """The wheel's result, where `fault` and `note` map each kind to its messages."""
    result = wheelmatrix("audit", wheel, "--format=json", *flags, status=None)
    (found,) = json.loads(result.stdout)["wheels"]
    assert result.returncode == (3 if found["faults"] else 0), result.output
    for severity in ["fault", "note"]:
        found[severity] = {}
        for item in found[f"{severity}s"]:
            found[severity][item["kind"]] = found[severity].get(item["kind"], "") + item["message"]
    return found


def driver(*arguments, status=0, env=None, umask=-1, input=None):
    """Runs tests/drivers/wheel.c."""
    result = subprocess.run(
        [BUILD / "tests/drivers/wheel", *arguments],
        env=environment(env),
        umask=umask,
        input=input,
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stderr
    return (result.stderr if status else result.stdout).strip()


@functools.cache
def fatbin():
    """The one that unit() holds."""
    start = unit().index(bytes.fromhex("50ed55ba"))
    return unit()[start : start + 16 + int.from_bytes(unit()[start + 8 : start + 16], "little")]


def windows_library(source, flags=(), **imports):
    """A DLL with fatbin() in it. `imports` maps a DLL's name to the symbol taken from it."""
    gcc = debian_program("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32")
    files = {"a.c": source, "b.s": '.section .nv_fatb,"dr"\n.incbin "fatbin"\n'}
    for name, symbol in imports.items():
        stub = {"a.c": f"void {symbol}(void) {{}}", "a.def": f"LIBRARY {name}\nEXPORTS\n{symbol}"}
        argv = [gcc, "-shared", "-nostdlib", "-Wl,-e,0", "-oout.dll", *stub]
        files[f"{name}.dll"] = run_tool(argv, stub, "out.dll")
    argv = [gcc, "-shared", "-oout.dll", *files, *flags]
    return run_tool(argv, {**files, "fatbin": fatbin()}, "out.dll")
