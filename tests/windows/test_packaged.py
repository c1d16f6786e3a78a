"""The win_amd64 wheel of wheelmatrix itself, which `make wheel-windows` packs."""

import json
import sys

from support.installed import run
from support.program import BUILD, wheelmatrix
from support.wine import windows_python

MATRIX = "name: mini\nsource: {path: .}\nmatrix: {python: 3.12, cuda: 13.0, arch: 8.0}\n"


def test_pip_installs_a_command_that_works_as_a_copy(wine, tmp_path):
    version = wheelmatrix("--version").stdout.split()[1]
    wheel = BUILD / f"packages/wheelmatrix-{version}-py3-none-win_amd64.whl"
    download = ["download", "--platform=win_amd64", "--only-binary=:all:", "-d", tmp_path, "uv"]
    run(sys.executable, "-m", "pip", *download)
    venv = tmp_path / "my tools"
    wine.run(windows_python(), "-m", "venv", "--without-pip", venv)
    pip = [windows_python(), "-m", "pip", "--python", venv / "Scripts/python.exe"]
    wine.run(*pip, "install", "--no-index", "--find-links", tmp_path, wheel)

    # pipx and uv expose the command as a copy. The build folder's DLLs stay off PATH.
    command = (venv / "Scripts/wheelmatrix.exe").rename(tmp_path / "wheelmatrix.exe")
    matrix = tmp_path / "é 漢.yml"
    matrix.write_text(MATRIX)
    plan = wine.run(command, "plan", matrix, "--format=json", env={"WINEPATH": ""})
    assert [cell["os"] for cell in json.loads(plan.stdout)["cells"]] == ["windows-x86_64"]
    assert "'é漢'" in wine.run(command, "é漢", status=2, env={"WINEPATH": ""}).stderr
