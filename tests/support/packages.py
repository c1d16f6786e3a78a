"""Small stand-ins for what the toolchain downloads, laid out to be served by mirror.serve."""

import hashlib
import io
import json
import tarfile
import zipfile

from support.mirror import LABEL

NVCC = b"#!/bin/sh\necho \"release 13.0, V13.0.88 'sm_80'\"\n"
BUILD_TOOLS = ["setuptools", "wheel", "packaging", "ninja"]


def add_wheel(index, name, version="1.0", files=None):
    info = f"{name}-{version}.dist-info"
    files = {
        **(files or {f"{name}/__init__.py": ""}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    (index / name).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, data in files.items():
            wheel.writestr(path, data)


def torch_index(folder, version, cuda, more=None):
    """An index at <folder>/cu130 with a torch that only says what it is."""
    files = {
        "torch/__init__.py": f"from . import _C, version\n__version__ = {version!r}\nprint('hi')",
        "torch/version.py": f"cuda = {cuda!r}",
        "torch/_C.py": "_GLIBCXX_USE_CXX11_ABI = True",
    }
    add_wheel(folder / "cu130", "torch", version, {**files, **(more or {})})
    return folder


def _pack(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return
    with tarfile.open(path, "w:xz", preset=0) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))


def redistributables(folder, components, platform="linux-x86_64"):
    """Packs {component: {name: bytes}} as NVIDIA does, and returns the manifest's path. It gives
    no sizes, so that the check of free space lets every disk pass."""
    manifest = {}
    for component, files in components.items():
        top = f"{component}-{platform}-archive"
        suffix = ".zip" if platform.startswith("windows") else ".tar.xz"
        path = folder / component / platform / (top + suffix)
        _pack(path, {f"{top}/{name}": data for name, data in files.items()})
        entry = {
            "relative_path": str(path.relative_to(folder)),
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        }
        manifest[component] = {platform: entry}
    (folder / f"redistrib_{LABEL}.json").write_text(json.dumps(manifest))
    return folder / f"redistrib_{LABEL}.json"
