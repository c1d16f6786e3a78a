"""Laws of planning, on seeded random matrices."""

import itertools
import json
import random

import pytest
from support.program import wheelmatrix

# Newer than the compatibility data, so that each combination exists.
VALUES = {
    "python": ["3.30", "3.31", "3.32"],
    "torch": ["3.0", "3.1", "3.10"],
    "cuda": ["20.0", "20.1"],
}
OWN = {"colour": ["red", "green"], "shape": ["round", "flat"]}
SPELLINGS = {
    "python": lambda value: [value, "cp" + value.replace(".", ""), f"Python {value}.4"],
    "torch": lambda value: [value, f"v{value}", f"torch=={value}.*"],
    "cuda": lambda value: [value, "CU" + value.replace(".", ""), f"{value}.1"],
}


def some(chance, items):
    return chance.sample(list(items), chance.randint(1, len(items)))


def random_matrix(chance):
    axes = {axis: some(chance, values) for axis, values in VALUES.items()}
    choices = {**VALUES, **OWN}

    def entries(keys, count):
        return [{k: chance.choice(choices[k]) for k in some(chance, keys)} for _ in range(count)]

    whole = {key: chance.choice(values) for key, values in choices.items()}
    include = [*entries(choices, chance.randint(0, 2)), whole]
    return {**axes, "exclude": entries(VALUES, chance.randint(0, 2)), "include": include}


def model(matrix):
    """GitHub's rules as docs/matrix.md gives them. None where the matrix is at fault."""
    product = itertools.product(*(matrix[axis] for axis in VALUES))
    cells = [dict(zip(VALUES, values)) for values in product]
    cells = [c for c in cells if not any(e.items() <= c.items() for e in matrix["exclude"])]
    only = {axis: matrix[axis][0] for axis in VALUES if len(matrix[axis]) == 1}
    added = []
    for entry in matrix["include"]:
        fitting = [c for c in cells if all(entry.get(axis, c[axis]) == c[axis] for axis in VALUES)]
        for cell in fitting:
            cell.update(entry)
        if not fitting:
            added.append({**only, **entry})
    names = [tuple(map(cell.get, VALUES)) for cell in cells + added]
    sound = len(set(names)) == len(names) and not any(None in name for name in names)
    return [{**dict.fromkeys(OWN, ""), **cell} for cell in cells + added] if sound else None


def retyped(chance, value, key=None):
    """With keys in another order and letter case, and values in other spellings."""
    if isinstance(value, list):
        return [retyped(chance, item, key) for item in value]
    if not isinstance(value, dict):
        return chance.choice(SPELLINGS[key](value)) if key in SPELLINGS else value
    keys = chance.sample(list(value), len(value))
    return {
        k if k in OWN else chance.choice([k, k.upper()]): retyped(chance, value[k], k) for k in keys
    }


def plan(folder, recipe):
    (folder / "matrix.yml").write_text(json.dumps(recipe))
    arguments = [folder / "matrix.yml", "--format=json", "--cache-dir", folder]
    result = wheelmatrix("plan", *arguments, status=None)
    assert result.returncode in (0, 2), result.output
    cells = [] if result.returncode else json.loads(result.stdout)["cells"]
    return [{**{axis: cell[axis] for axis in VALUES}, **cell["added"]} for cell in cells] or None


@pytest.mark.parametrize("seed", range(2))
def test_a_plan_follows_the_model_however_the_matrix_is_typed(tmp_path, seed):
    chance, outcomes = random.Random(seed), set()
    for _ in range(25):
        matrix = random_matrix(chance)
        recipe = {
            "name": "a",
            "source": {"path": "."},
            "matrix": {**matrix, "arch": "9.0"},
            "build": {"env": {"LOOK": "{colour} {shape}"}},
        }
        assert plan(tmp_path, recipe) == model(matrix), matrix
        assert plan(tmp_path, retyped(chance, recipe)) == model(matrix), matrix
        outcomes.add(model(matrix) is None)
    assert outcomes == {True, False}
