"""The folder in which a page's commands run, and the stand-ins that its addresses lead to."""

import contextlib
import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import tools
from support.downloads import UNREACHABLE
from support.github import REPO, TOKEN, GitHub
from support.program import BUILD, DOWNLOADS, ROOT, environment, wheelmatrix
from support.project import PYTHON, Project, installed_cuda
from support.published import LINUX, WINDOWS, published_wheel
from support.servers import serve
from support.wheelhouse import add_run, served

# These change the machine, or reach beyond it without asking the proxy.
UNCONFINED = ["sbatch", "srun", "ssh", "scp", "sudo", "apt-get", "docker"]


@functools.lru_cache(maxsize=None)
def prepare(base):
    """Builds the project once, for all pages. A made-up record stands for its run on a GPU."""
    folder = base / "manual"
    start = folder / "start"
    shutil.copytree(Project(folder, python=None).source, start / "mini")
    shutil.copytree(start / "mini", start / "my-project")
    (start / "matrix.yml").write_text(
        "name: mini\nsource: {path: mini}\n"
        f"matrix: {{python: {PYTHON}, cuda: {installed_cuda()}, arch: 8.0}}\n"
        "verify: {modules: [mini]}\n"
    )
    build = ["build", "matrix.yml", "--cache-dir", folder / "cache"]
    # Examples have no network, and init's draft needs the compiler of its floor.
    tools.micromamba()
    conda = {"MAMBA_ROOT_PREFIX": DOWNLOADS / "conda"}
    wheelmatrix(*build, "--glibc=2.28", "--out", folder / "floored", cwd=start, env=conda)
    wheelmatrix(*build, cwd=start)
    add_run(*start.glob("wheelhouse/*.whl"), "verified", "its checks passed")
    link_checkout(start)
    return folder


def link_checkout(folder):
    for name in ("matrices", "patches", "examples", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(BUILD)


def object_store():
    entries = {}

    def answer(request):
        if request.command == "PUT":
            entries[request.path] = request.body
            request.send(200)
        else:
            request.send(*((200, entries[request.path]) if request.path in entries else (404,)))

    return serve(answer)


def script_programs(folder, python):
    """Gives the variables under which `python`, `pip` and `uv` mean a new environment."""
    subprocess.run([tools.uv(), "venv", "-q", "--python", python, folder], check=True)
    pip = folder / "bin/pip"
    pip.write_text(f'#!/bin/sh\nexec "{tools.pypi_program("pip")}" --python "{folder}" "$@"\n')
    pip.chmod(0o755)
    for name in UNCONFINED:
        refusal = folder / "bin" / name
        refusal.write_text(f"#!/bin/sh\necho '{name} does not run in examples'; exit 1\n")
        refusal.chmod(0o755)
    return {"PATH": f"{folder}/bin:{BUILD}:{environment()['PATH']}", "VIRTUAL_ENV": folder}


class Scene(contextlib.ExitStack):
    """`prepared` has the folder to `start` from and the `cache`. With `indexes`, the machine's
    package indexes can be reached. A `cd` lasts to the next script."""

    def __init__(self, prepared, folder, python=sys.executable, indexes=False):
        super().__init__()
        self.here = self.folder = folder / "work"
        shutil.copytree(prepared / "start", self.folder, symlinks=True)
        github = self.enter_context(contextlib.closing(GitHub()))
        store = self.enter_context(object_store())
        site = self.enter_context(served(self.folder / "site"))
        self.stand_ins = {
            "https://OWNER.github.io/NAME/": site.url,
            "https://cache.example.org": store.url,
            "OWNER/NAME": REPO,
            "GH_TOKEN=...": f"GH_TOKEN={TOKEN}",
        }
        hidden = "AWS_|GH_|WHEELMATRIX_(?!DOWNLOADS)" + "|PIP_|UV_|(?i:.*_proxy$)" * (not indexes)
        inherited = {
            name: value for name, value in environment().items() if not re.match(hidden, name)
        }
        ours = {
            **script_programs(folder / "venv", python),
            "WHEELMATRIX_CACHE": prepared / "cache",
            "CUDA_VISIBLE_DEVICES": "",
            "GITHUB_API_URL": github.url["api"],
            "GH_TOKEN": TOKEN,
            "AWS_ENDPOINT_URL": store.url,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }
        offline = {
            **dict.fromkeys(["http_proxy", "https_proxy", "all_proxy"], UNREACHABLE),
            "no_proxy": "127.0.0.1",
            "HOME": folder,
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_INDEX_URL": f"{store.url}/empty",
            "UV_NO_CONFIG": "1",
            "UV_INDEX_URL": f"{store.url}/empty",
        }
        ours |= {} if indexes else offline
        self.environment = {**inherited, **{name: str(value) for name, value in ours.items()}}

    def run(self, script, *options):
        """Gives the exit status, and the output with the manual's addresses put back."""
        self._fetch_wheels(script)
        for shown, real in self.stand_ins.items():
            script = script.replace(shown, real)
        last = self.folder.with_name("last-folder")
        result = subprocess.run(
            ["bash", *options, "-c", f"trap 'pwd >\"{last}\"' EXIT\n{script}"],
            cwd=self.here,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        self.here = Path(last.read_text().removesuffix("\n"))
        output = result.stdout
        for shown, real in self.stand_ins.items():
            output = output.replace(real, shown)
        return result.returncode, output

    def _fetch_wheels(self, script):
        for name in re.finditer(r"(?<![\w/])(\w+)-([\w.]+)-[\w.-]+\.whl", script):
            if not (self.here / name[0]).exists():
                platforms = WINDOWS if "win_amd64" in name[0] else LINUX
                wheel = published_wheel(f"{name[1]}=={name[2]}", platforms)
                (self.here / name[0]).symlink_to(wheel)
