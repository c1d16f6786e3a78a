"""An abi3 wheel on torch's stable ABI, beside stand-ins for torch. Run by `make test-reuse`."""

import random

import pytest
from e2e.test_verdict_model import SEEDS, Model, walk
from support.checked import Checked
from support.downloads import downloads_file
from support.mirror import serve
from support.stable import add_torches


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv(*downloads_file(tmp_path / "downloads.ini").popitem())
    project = Checked(tmp_path)
    # The environments are named after the server's port, so they stay out of the shared cache.
    project.cache = tmp_path / "cache"
    with serve(add_torches(tmp_path / "torches")) as server:
        project.matrix["matrix"] |= {"torch": ["2.10", "2.11"], "cuda": "13.0"}
        project.matrix["build"] |= {"torch-abi": "stable", "torch-index": server.url}
        yield project


class TorchModel(Model):
    axis, values, globs = "torch", ["2.10", "2.11"], ["*torch2.10*", "*torch2.11*"]


@pytest.mark.parametrize("seed", SEEDS[:1])
def test_no_failed_or_unchecked_torch_is_published_as_verified(project, seed):
    project.matrix["matrix"]["python"] = "3.11"
    installed = '__import__("importlib.metadata").metadata.version("torch")[:4]'
    project.edit("checks/answer.py", '"{}.{}".format(*sys.version_info)', installed)
    walk(TorchModel(project, random.Random(seed)))


def test_it_also_serves_a_python_that_only_a_later_torch_has(project):
    project.matrix["matrix"]["exclude"] = [{"python": "3.12", "torch": "2.10"}]
    assert project.states("A100") == ["verified"] * 3
    [wheel] = project.out.glob("*.whl")
    assert "torch2.10.andhigher" in wheel.name
    assert wheel.name in project.publish().output
