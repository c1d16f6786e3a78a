import os

import pytest
from support.wine import WINDOWS_BUILD, Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    with Wine(tmp_path_factory.mktemp("wine") / "prefix") as machine:
        yield machine


@pytest.fixture(scope="session")
def archive():
    """The zip of `make windows`."""
    return max(WINDOWS_BUILD.glob("wheelmatrix-*.zip"), key=os.path.getmtime)
