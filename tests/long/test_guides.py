"""Follows each guide with the real torch, and compares what its commands print.

A made-up record stands for the run on a GPU. tests/e2e/test_manual.py says how blocks are tried.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import tools
from support.downloads import downloads_file
from support.manual import scene
from support.manual.examples import page_faults
from support.manual.pages import Page, guides, report
from support.program import ROOT
from support.shipped import emptied_cache

PASSED = {
    "state": "verified",
    "summary": "verified on NVIDIA A100",
    "gpu": {"name": "NVIDIA A100", "sm": 80},
}


class Reader(scene.Scene):
    """Starts in a checkout, reaches the package indexes, and has Python 3.12 with torch."""

    def __init__(self, prepared, folder):
        with_torch = tools.pypi_environment("torch==2.11.*", "numpy", python="3.12")
        super().__init__(prepared, folder, with_torch / "bin/python", indexes=True)
        self.run("uv pip install pip")
        self.environment |= downloads_file(folder / "downloads.ini")
        [packages] = with_torch.glob("lib/*/site-packages")
        (folder / "venv" / packages.relative_to(with_torch) / "torch.pth").write_text(str(packages))

    def follow(self, guide):
        path = ROOT / f"docs/guides/{guide}.md"
        report(path, page_faults(Page(path), self))


@pytest.fixture
def reader(tmp_path):
    tools.micromamba()
    prepared = tmp_path / "prepared"
    (prepared / "start").mkdir(parents=True)
    scene.link_checkout(prepared / "start")
    with emptied_cache() as cache:
        (prepared / "cache").symlink_to(cache)
        with Reader(prepared, tmp_path) as stage:
            yield stage


def test_no_guide_is_left_out():
    followed = re.findall(r'follow\("([\w-]+)"', Path(__file__).read_text())
    assert set(followed) == {path.stem for path in guides()}


def test_from_a_first_wheel_to_its_users(reader):
    reader.follow("first-wheel")
    reader.run("pip uninstall --yes tinyattn")
    reader.follow("verifying")
    for record in reader.here.glob("wheelhouse/records/*/*.json"):
        record.write_text(json.dumps(json.loads(record.read_text()) | PASSED))
    reader.follow("github-release")
    shutil.copytree(reader.here / "my-site", reader.folder / "site")
    reader.follow("installing")


def test_a_farm(reader):
    reader.follow("farm")


@pytest.mark.slow
def test_making_a_build_faster(reader):
    reader.follow("first-wheel")
    reader.run("wheelmatrix cache prune --store-size 0M")
    reader.follow("faster")


@pytest.mark.slow
def test_somebody_elses_project(reader):
    reader.follow("other-project")
