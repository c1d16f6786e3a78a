"""One wheel on the stable ABI, under two real torch versions. Run by `make test-reuse`.

They are 2.11 and 2.12, the first two whose wheels on PyPI are for CUDA 13.0.
"""

import json
import shutil
import subprocess
import uuid

import pytest
from support.downloads import downloads_file
from support.program import DOWNLOADS, ROOT, wheelmatrix
from support.project import ran
from support.published import LINUX, published_wheel
from support.specimens import audit
from support.wheelhouse import Venv, served

ATEN = """
#include <ATen/Parallel.h>
int threads() { return at::get_num_threads(); }
"""


@pytest.fixture
def example(tmp_path):
    source = shutil.copytree(ROOT / "examples/stableaxpy", tmp_path / "source")
    # The store that tests share may have the kernel from an earlier run.
    with open(source / "csrc/axpy.cu", "a") as file:
        print(f"int run_{uuid.uuid4().hex};", file=file)
    return source


def build(source, status=0):
    out = source.parent / "wheelhouse"
    variables = downloads_file(source.parent / "downloads.ini")
    flags = ["--out", out, "--cache-dir", DOWNLOADS]
    wheelmatrix("build", source / "matrix.yml", *flags, env=variables, status=status)
    return json.loads((out / "report.json").read_text())


def test_it_is_compiled_once_and_loads_and_installs_under_both(example, tmp_path):
    report = build(example)
    oldest, later = cells = report["cells"]
    [wheel] = (tmp_path / "wheelhouse").glob("*.whl")
    assert [cell["wheel"] for cell in cells] == [wheel.name] * 2
    assert ran(report, "cicc") == len(oldest["arch"]) and not later["steps"]
    runs = [json.loads(path.read_text()) for path in wheel.parent.glob("records/*/*.json")]
    assert sorted(run["torch"][:4] for run in runs) == ["2.11", "2.12"]
    assert "torch-abi" not in audit(wheel)["note"]

    wheelmatrix("index", wheel.parent, "--out", tmp_path / "site")
    with served(tmp_path / "site") as site:
        for cell, installer in zip(cells, [["uv", "pip"], ["pip"]]):
            # The cell's own packages, so that no third torch is installed.
            venv = Venv(tmp_path / cell["torch"], site.url + "nothing/", cell["interpreter"])
            where = "import sysconfig; print(sysconfig.get_path('platlib'))"
            theirs = subprocess.check_output([cell["interpreter"], "-c", where], text=True)
            [own] = (tmp_path / cell["torch"]).glob("lib/*/site-packages")
            (own / "torch.pth").write_text(theirs)
            channel = f"{site.url}cu130/torch{cell['torch']}/"
            # uv does not follow a .pth file to see that torch is there.
            alone = ["--no-deps"] * (installer[0] == "uv")
            venv.run(*installer, "install", *alone, "--extra-index-url", channel, "stableaxpy")
            loaded = venv.value(
                "stableaxpy", "torch.__version__, stableaxpy.torch.ops.stableaxpy.axpy"
            )
            assert loaded.startswith(cell["torch"]) and loaded.endswith("stableaxpy.axpy")


def test_a_project_that_uses_aten_is_refused(example):
    with open(example / "csrc/operators.cpp", "a") as file:
        file.write(ATEN)
    oldest, later = build(example, status=3)["cells"]
    assert "outside torch's stable ABI" in oldest["message"]
    assert "at::get_num_threads()" in oldest["message"]
    assert later["state"] == "failed"


@pytest.mark.parametrize("version, stable", [("0.0.35", True), ("0.0.32.post2", False)])
def test_the_audit_tells_which_xformers_is_on_the_stable_abi(tmp_path, version, stable):
    """Under a label that claims so. The new name earns faults of other kinds."""
    wheel = published_wheel(f"xformers=={version}", LINUX)
    claimed = tmp_path / wheel.name.replace(version, f"{version}+torch2.10.andhigher")
    claimed.symlink_to(wheel)
    assert ("torch-abi" not in audit(claimed)["fault"]) == stable
