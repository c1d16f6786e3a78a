"""The recipes in matrices/, as data, and the cache for building against the real torch."""

import contextlib
import fcntl
import shutil

import yaml

from support.program import DOWNLOADS, ROOT

FOLDER = ROOT / "matrices"
RECIPES = sorted(FOLDER.glob("[!_]*.yml"))


def merged(base, own):
    if not isinstance(base, dict) or not isinstance(own, dict):
        return own
    both = base | {key: merged(base.get(key), value) for key, value in own.items()}
    # A key without a value removes the inherited one.
    return {key: value for key, value in both.items() if value != "" or key not in base}


def load(path):
    """With what it inherits, so that it can be saved in another folder."""
    recipe = yaml.load(path.read_text(), yaml.BaseLoader)
    return (
        merged(load(path.parent / recipe.pop("extends")), recipe) if "extends" in recipe else recipe
    )


@contextlib.contextmanager
def emptied_cache():
    """Keeps the toolchains from one run to the next, and nothing that was compiled."""
    folder = DOWNLOADS / "shipped"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "test.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder / "store", ignore_errors=True)
        yield folder
