"""Servers on loopback: scripted ones, the real nginx and the real SeaweedFS."""

import contextlib
import http.server
import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from support import tools


class Handler(http.server.BaseHTTPRequestHandler):
    """A subclass defines `answer`. The server's `requests` lists each method, path and headers."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") == "chunked":
            chunk = self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]
            self.body += chunk
            if not chunk:
                break
        self.server.requests.append((self.command, self.path, self.headers))
        with contextlib.suppress(ConnectionError):
            self.answer()

    do_GET = do_PUT = do_POST = handle_any

    def send(self, status, body=b"", headers=None, cut_at=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut_at])
        self.close_connection = cut_at is not None

    def stay_silent(self):
        self.rfile.read(1)
        self.close_connection = True

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve(handler, host="127.0.0.1"):
    """`handler` is a subclass of Handler, or the `answer` of one."""
    if not isinstance(handler, type):
        handler = type("Scripted", (Handler,), {"answer": handler})
    with http.server.ThreadingHTTPServer((host, 0), handler) as server:
        server.requests, server.url = [], f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.05)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def daemon(argv, log, ready, env=None):
    with open(log, "w") as output:
        process = subprocess.Popen(
            list(map(str, argv)),
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env={**os.environ, **(env or {})},
        )
    try:
        wait_until(lambda: process.poll() is not None or ready())
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def nginx(folder):
    """Keeps entries in `entries`, with the settings that docs/many-machines.md gives."""
    program = tools.debian_program("nginx", "nginx-light")
    (port,) = free_ports(1)
    (folder / "cache").mkdir(parents=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen 127.0.0.1:{port};
                location /cache/ {{ root .; dav_methods PUT; client_max_body_size 2g; }}
            }}
        }}""")
    argv = [program, "-p", folder, "-c", "nginx.conf"]
    with daemon(argv, folder / "log", lambda: listens(port)):
        url = f"http://127.0.0.1:{port}/cache"
        yield SimpleNamespace(url=url, env={}, entries=folder / "cache")


@contextlib.contextmanager
def seaweedfs(folder):
    """An S3 server that checks signatures, with one bucket. Writes stall for its first 15 s."""
    program = tools.conda_program("weed", "seaweedfs")
    services = ("master", "volume", "filer", "s3")
    flags = [f"-{service}.port{kind}" for service in services for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags))))
    folder.mkdir(parents=True, exist_ok=True)
    keys = {"accessKey": "builder", "secretKey": "not/a+secret"}
    identity = {"name": "builder", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    argv = [program, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    argv += ["-s3.config=s3.json", "-master.volumeSizeLimitMB=64", "-master.telemetry=false"]
    argv += [f"{flag}={port}" for flag, port in ports.items()]
    argv += ["-s3.port.iceberg=0", "-master.peers=none", "-volume.minFreeSpace=0"]
    argv += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    env = {
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{ports['-s3.port']}",
        "AWS_ACCESS_KEY_ID": keys["accessKey"],
        "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        "AWS_SESSION_TOKEN": "",
    }
    with daemon(argv, folder / "log", lambda: listens(ports["-s3.port"])):
        master = f"-master=127.0.0.1:{ports['-master.port']}.{ports['-master.port.grpc']}"
        subprocess.run(
            [program, "shell", master],
            input=b"s3.bucket.create -name wheels\n",
            check=True,
            capture_output=True,
            timeout=60,
        )
        yield SimpleNamespace(url="s3://wheels/cache", env=env)
    for service in services:
        port = ports[f"-{service}.port.grpc"]
        Path(f"/tmp/seaweedfs-{service}-grpc-{port}.sock").unlink(missing_ok=True)
