"""The recipes in matrices/, as data."""

from pathlib import Path

import yaml

FOLDER = Path(__file__).resolve().parents[2] / "matrices"
RECIPES = sorted(FOLDER.glob("[!_]*.yml"))


def merged(base, own):
    if not isinstance(base, dict) or not isinstance(own, dict):
        return own
    return base | {key: merged(base.get(key), value) for key, value in own.items()}


def load(path):
    """With what it inherits, so that it can be saved in another folder."""
    recipe = yaml.load(path.read_text(), yaml.BaseLoader)
    return (
        merged(load(path.parent / recipe.pop("extends")), recipe) if "extends" in recipe else recipe
    )
