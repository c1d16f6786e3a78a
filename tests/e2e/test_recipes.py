"""The recipes that we ship. docs/recipes.md says where each has been built and run."""

import json

import pytest
from support.program import ROOT, wheelmatrix


@pytest.mark.parametrize("recipe", sorted(ROOT.glob("matrices/*.yml")), ids=lambda path: path.stem)
def test_every_cell_of_a_recipe_can_exist(recipe):
    plan = json.loads(wheelmatrix("plan", recipe, "--format=json").stdout)
    assert plan["cells"] and not plan["dropped"] and not plan["warnings"]
