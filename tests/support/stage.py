"""Runs one stage alone, through tests/drivers/stage.c."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

from support.program import BUILD, environment

DRIVER = BUILD / "tests/drivers/stage"


def stage(*arguments, status=0, env=None):
    argv = [DRIVER, *map(str, arguments)]
    result = subprocess.run(argv, env=environment(env), capture_output=True, text=True, timeout=90)
    assert result.returncode == status, f"exit {result.returncode}\n{result.stderr}"
    return result


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in found}


class Sources:
    """Prepares sources through one cache, each into a new tree."""

    def __init__(self, folder):
        self.folder, self.cache, self.count = folder, folder / "cache", 0

    def arguments(self, source, patches=(), offline=False, out="out"):
        self.count += 1
        matrix = self.folder / "matrix.yml"
        axes = {"python": "3.12", "torch": "2.11", "cuda": "13.0", "arch": [["8.0", "9.0a"]]}
        recipe = {"name": "sample", "source": source, "matrix": axes, "patches": list(patches)}
        matrix.write_text(json.dumps(recipe, default=str, ensure_ascii=False))
        self.tree = self.folder / f"tree{self.count}"
        network = "offline" if offline else "online"
        return ["prepare", matrix, self.cache, self.tree, self.folder / out, network]

    def prepare(self, source, patches=(), env=None, **options):
        result = stage(*self.arguments(source, patches, **options), env=env)
        return SimpleNamespace(
            **json.loads(result.stdout),
            tree=self.tree,
            files=read_files(self.tree),
            said=result.stderr,
        )

    def refusal(self, source, patches=(), status=1, env=None, **options):
        return stage(*self.arguments(source, patches, **options), status=status, env=env).stderr
