"""What every test of the real program shares."""

import os

import pytest
from support.downloads import downloads_file


@pytest.fixture(scope="session", autouse=True)
def _downloads_stay_on_loopback(tmp_path_factory):
    os.environ.update(downloads_file(tmp_path_factory.mktemp("settings") / "downloads.ini"))
