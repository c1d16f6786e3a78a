"""Copies the licences of conda environments' packages to FOLDER/PACKAGE/.

Usage: conda_licenses.py FOLDER ENVIRONMENT...
"""

import json
import shutil
import sys
from pathlib import Path


def copy_licenses(environment: Path, folder: Path) -> None:
    for path in environment.glob("conda-meta/*.json"):
        package = json.loads(path.read_text())
        target = folder / package["name"]
        target.mkdir(exist_ok=True)
        texts = Path(package["link"]["source"]) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, target, dirs_exist_ok=True)
        (target / "PACKAGE").write_text(
            "{name} {version} {build}, from conda-forge: {license}\n".format(**package)
        )


if __name__ == "__main__":
    for name in sys.argv[2:]:
        copy_licenses(Path(name), Path(sys.argv[1]))
