"""The recipes in matrices/ against the real thing: their sources from PyPI, and torch's headers."""

import json
import re
from pathlib import Path

import pytest
from support.downloads import downloads_file
from support.program import DOWNLOADS, ROOT, wheelmatrix
from support.shipped import RECIPES, emptied_cache, load
from support.stage import stage, write_files
from support.tools import micromamba


def patches_of(path):
    """Its files and replacements, whichever cells they are for."""
    patches = []
    for entry in load(path).get("patches", []):
        name = entry if isinstance(entry, str) else entry.get("file")
        if name:
            patches.append({"file": str((path.parent / name).resolve())})
        else:
            patches.append({key: value for key, value in entry.items() if key != "when"})
    return patches


def distinct_recipes():
    """Leaves out each one whose patches another applies to the same source."""
    chosen = []
    for path in sorted(RECIPES, key=lambda path: -len(patches_of(path))):
        same = [other for other in chosen if load(other)["source"] == load(path)["source"]]
        applied = [patch for other in same for patch in patches_of(other)]
        if any(patch not in applied for patch in patches_of(path)):
            chosen.append(path)
    return chosen


PATCHED = distinct_recipes()


def test_every_patch_belongs_to_a_recipe():
    used = {patch["file"] for path in PATCHED for patch in patches_of(path) if "file" in patch}
    assert used == set(map(str, ROOT.glob("patches/**/*.patch")))


@pytest.mark.parametrize("path", PATCHED, ids=lambda path: path.stem)
def test_patches_apply_to_the_real_source(path, tmp_path):
    patches = patches_of(path)
    recipe = {key: load(path)[key] for key in ("name", "source", "matrix")} | {"patches": patches}
    if "path" in recipe["source"]:
        recipe["source"]["path"] = str(path.parent / recipe["source"]["path"])
    matrix, tree = tmp_path / "matrix.yml", tmp_path / "tree"
    matrix.write_text(json.dumps(recipe))

    result = stage("prepare", matrix, DOWNLOADS, tree, tmp_path / "out", "online")

    assert len(json.loads(result.stdout)["patches"]) == len(patches)
    last = patches[-1]
    if "file" not in last:
        assert last["replace"] not in (tree / last["path"]).read_text()
        return
    for part in re.split(r"(?m)^\+\+\+ b/", Path(last["file"]).read_text())[1:]:
        name, *lines = part.splitlines()
        added = {line[1:] for line in lines if line.startswith("+")}
        assert added <= set((tree / name).read_text().splitlines())


@pytest.fixture
def cache():
    with emptied_cache() as folder:
        yield folder


def test_tinyattn_builds_against_the_real_torch(cache, tmp_path):
    micromamba()
    out = tmp_path / "wheelhouse"
    flags = ["--only", "cp311-*", "--out", out, "--cache-dir", cache]
    variables = downloads_file(tmp_path / "downloads.ini")

    wheelmatrix("build", ROOT / "matrices/tinyattn.yml", *flags, env=variables)

    [cell] = json.loads((out / "report.json").read_text())["cells"]
    assert cell["state"] in ("audited", "verified")
    assert cell["files"]["csrc/operators.cpp"]["how"] == "compiled"
    # Three CUDA files for two targets, of which sm_90 takes the recipe's patch.
    assert cell["steps"]["ptxas"]["ran"] == 6
    wheelmatrix("audit", out / cell["wheel"])


ASKING = """
import json, subprocess, sys, torch
from torch.utils.cpp_extension import _get_cuda_arch_flags
cuda = torch.cuda
child = "import torch; print(torch.cuda.get_device_capability('cuda:1'))"
sys.exit(json.dumps([
    cuda.is_available(),
    [cuda.get_device_capability(index) for index in range(cuda.device_count())],
    cuda.get_device_capability(),
    cuda.get_device_properties(torch.device("cuda", 1)).major,
    cuda.get_arch_list(),
    _get_cuda_arch_flags()[-1],
    subprocess.check_output([sys.executable, "-c", child], text=True).strip(),
]))
"""


def test_the_real_torch_tells_a_build_of_the_cells_targets(cache, tmp_path):
    axes = {"python": "3.11", "torch": "2.11", "cuda": "13.0", "arch": "8.6;12.0f+PTX"}
    matrix = {"name": "asking", "source": {"path": "source"}, "matrix": axes}
    write_files(tmp_path, {"matrix.yml": json.dumps(matrix), "source/setup.py": ASKING})
    variables = downloads_file(tmp_path / "downloads.ini")

    wheelmatrix("build", "matrix.yml", "--cache-dir", cache, cwd=tmp_path, env=variables, status=1)

    [cell] = json.loads((tmp_path / "wheelhouse/report.json").read_text())["cells"]
    assert json.loads(cell["message"][cell["message"].index("[") :]) == [
        True,
        [[8, 6], [12, 0]],
        [8, 6],
        12,
        ["sm_86", "sm_120f", "compute_120f"],
        "-gencode=arch=compute_120f,code=compute_120f",
        "(12, 0)",
    ]
