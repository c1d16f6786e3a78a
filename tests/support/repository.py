"""Makes repositories with the real git, and serves them with its own HTTP backend."""

import base64
import os
import subprocess

from support.servers import Handler, serve
from support.stage import write_files

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.org" for role in ("AUTHOR", "COMMITTER")},
    "GIT_COMMITTER_DATE": "1700000000 +0000",
}


def git(folder, *arguments, text=True, input=None):
    argv = ["git", "-C", folder, "-c", "protocol.file.allow=always", *arguments]
    env = {**os.environ, **GIT_ENVIRONMENT}
    output = subprocess.run(argv, env=env, check=True, input=input, stdout=subprocess.PIPE).stdout
    return output.decode().strip() if text else output


def commit(folder, files=None, submodules=None):
    """Commits all that the folder holds. `submodules` maps a path to its address and commit."""
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q", "-b", "main")
    write_files(folder, files or {})
    for path, (address, _) in (submodules or {}).items():
        (folder / path).mkdir(parents=True, exist_ok=True)
        git(folder, "config", "-f", ".gitmodules", f"submodule.{path}.path", path)
        git(folder, "config", "-f", ".gitmodules", f"submodule.{path}.url", str(address))
    git(folder, "add", "-A")
    for path, (_, pinned) in (submodules or {}).items():
        git(folder, "update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
    git(folder, "commit", "-q", "--allow-empty", "-m", "A change")
    return git(folder, "rev-parse", "HEAD")


def store(folder, kind, data):
    """Writes an object that git itself might refuse to make."""
    return git(folder, "hash-object", "-w", "--literally", "-t", kind, "--stdin", input=data)


def store_tree(folder, *entries):
    """An entry is a mode, a name and an id."""
    parts = (f"{mode} {name}\0".encode() + bytes.fromhex(id) for mode, name, id in entries)
    return store(folder, "tree", b"".join(parts))


def serve_git(root, token=None):
    class Backend(Handler):
        def answer(self):
            given = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode()
            if token and given.partition(":")[2] != token:
                return self.send(401, headers={"WWW-Authenticate": 'Basic realm="git"'})
            path, _, query = self.path.partition("?")
            env = {
                **os.environ,
                **GIT_ENVIRONMENT,
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            run = subprocess.run(
                ["git", "http-backend"], env=env, input=self.body, capture_output=True
            )
            head, _, body = run.stdout.partition(b"\r\n\r\n")
            headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
            self.send(int(headers.pop("Status", "200")[:3]), body, headers)

    return serve(Backend)
