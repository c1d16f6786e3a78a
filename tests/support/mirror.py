"""Serves a folder on loopback, and repacks a real CUDA toolkit as NVIDIA's archives."""

import contextlib
import hashlib
import json
import shutil
import tarfile
from urllib.parse import quote, unquote

from support import servers
from support.program import DOWNLOADS
from support.tools import pypi_environment

# NVIDIA's own wheels of CUDA 13.0, which are split as its archives are.
WHEELS = {
    "cuda_nvcc": "nvidia-cuda-nvcc==13.0.88",
    "cuda_crt": "nvidia-cuda-crt==13.0.88",
    "libnvvm": "nvidia-nvvm==13.0.88",
    "cuda_cudart": "nvidia-cuda-runtime==13.0.96",
    "cuda_cccl": "nvidia-cuda-cccl==13.0.85",
}
LABEL = "13.0.3"


class _Folder(servers.Handler):
    def do_HEAD(self):
        """Tells uv to fetch whole files."""
        self.send(200)

    def answer(self):
        server = self.server
        path = server.folder / unquote(self.path).lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        server.fetched.append((self.path, start))
        if path.is_dir():
            links = "".join(
                f'<a href="{quote(file.name)}">{file.name}</a>' for file in path.iterdir()
            )
            self.send(200, links.encode(), {"Content-Type": "text/html"})
        elif path.is_file():
            whole = server.tamper(self.path, path.read_bytes())
            part = (
                {"Content-Range": f"bytes {start}-{len(whole) - 1}/{len(whole)}"} if start else None
            )
            cut = server.cuts.pop(self.path, None)
            self.send(206 if start else 200, whole[start:], part, cut)
        else:
            self.send(404)


@contextlib.contextmanager
def serve(folder):
    """The server's `fetched` lists each path with its first byte. `cuts` maps a path to the byte at
    which its next answer breaks off, and `tamper` may change a file's bytes; `damage` sets it to
    change one file by function(data, *arguments)."""
    with servers.serve(_Folder) as server:

        def damage(target, function, *arguments):
            server.tamper = lambda path, data: (
                function(data, *arguments) if path == target else data
            )

        server.damage = damage
        server.folder, server.fetched, server.cuts = folder, [], {}
        server.tamper = lambda path, data: data
        yield server


def _repack(site, component, folder):
    project, version = WHEELS[component].replace("-", "_").split("==")
    top = f"{component}-linux-x86_64-{version}-archive"
    path = folder / component / "linux-x86_64" / f"{top}.tar.xz"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:xz", preset=0) as archive:
        for line in (site / f"{project}-{version}.dist-info/RECORD").read_text().splitlines():
            name = line.split(",")[0]
            # nvcc itself uses neither libnvvm nor libnvptxcompiler, and they are large.
            if name.startswith("nvidia/cu13/") and "/libnv" not in name:
                archive.add(site / name, top + name.removeprefix("nvidia/cu13"))
        if component == "cuda_cudart":
            link = tarfile.TarInfo(f"{top}/lib/libcudart.so")
            link.type, link.linkname = tarfile.SYMTYPE, "libcudart.so.13"
            archive.addfile(link)
    entry = {
        "relative_path": str(path.relative_to(folder)),
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        "size": str(path.stat().st_size),
    }
    return {"name": component, "version": version, "linux-x86_64": entry}


def repacked_toolkit():
    """The folder to serve, and its manifest."""
    folder = DOWNLOADS / "test-tools/redistrib"
    manifest = folder / f"redistrib_{LABEL}.json"
    if not manifest.exists():
        shutil.rmtree(folder, ignore_errors=True)
        (site,) = pypi_environment(*WHEELS.values()).glob("lib/python*/site-packages")
        components = {component: _repack(site, component, folder) for component in WHEELS}
        manifest.write_text(json.dumps({"release_label": LABEL, **components}))
    return folder, json.loads(manifest.read_text())
