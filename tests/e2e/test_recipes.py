"""The recipes that we ship. docs/catalogue.md says where each has been built and run."""

import json
import shutil

from support.program import wheelmatrix
from support.shipped import FOLDER, RECIPES


def test_every_cell_of_every_recipe_can_exist():
    plan = json.loads(wheelmatrix("plan", FOLDER, "--format=json").stdout)
    assert {cell["recipe"] for cell in plan["cells"]} == {path.stem for path in RECIPES}
    assert not plan["dropped"] and not plan["warnings"]


def test_a_new_torch_is_one_edit(tmp_path):
    defaults = shutil.copytree(FOLDER, tmp_path / "matrices") / "_defaults.yml"
    defaults.write_text(defaults.read_text().replace("torch: [", "torch: [2.13, "))
    torches = {}
    for cell in json.loads(wheelmatrix("plan", defaults.parent, "--format=json").stdout)["cells"]:
        torches.setdefault(cell["recipe"], set()).add(cell["torch"])
    assert len(torches) == len(RECIPES) >= 15
    assert all("2.13" in found or found == {None} for found in torches.values())
