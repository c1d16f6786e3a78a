"""Has pip choose and install each wheel of the last build, as it would for that Python.

Usage: demo_install.py WHEELHOUSE TARGET
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def install(wheelhouse: Path, wheel: str, python: str, target: Path) -> None:
    name, version = wheel.split("-")[:2]
    # Without --no-deps, pip would install gigabytes of torch beside each wheel.
    pip = ["pip", "install", "--no-index", "--no-deps", "--find-links", str(wheelhouse)]
    pip += ["--python-version", python, "--target", str(target), f"{name}=={version}"]
    print(f"\n$ {shlex.join(pip)}", flush=True)
    shutil.rmtree(target, ignore_errors=True)
    subprocess.run([sys.executable, "-m", *pip, "--disable-pip-version-check"], check=True)


def main() -> None:
    wheelhouse, target = map(Path, sys.argv[1:])
    for cell in json.loads((wheelhouse / "report.json").read_text())["cells"]:
        install(wheelhouse, cell["wheel"], cell["python"], target / cell["python"])


if __name__ == "__main__":
    main()
