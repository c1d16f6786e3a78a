"""Serves files on loopback, and repacks a real CUDA toolkit as NVIDIA's redistributable archives."""

import contextlib
import hashlib
import json
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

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


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        self.server.requests.append((self.path, start))
        if not self.path.endswith(".tar.xz"):
            return super().do_GET()
        with open(self.translate_path(self.path), "rb") as file:
            whole = self.server.tamper(self.path, file.read())
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(whole) - start))
        self.end_headers()
        self.wfile.write(whole[start : self.server.cuts.pop(self.path, None)])


@contextlib.contextmanager
def serve(folder):
    """The server has `url`, and `requests` as (path, first byte). For archives, `cuts` maps a path
    to the byte at which its next answer breaks off, and `tamper` may change the bytes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.cuts, server.tamper = [], {}, lambda path, data: data
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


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
