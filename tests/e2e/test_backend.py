"""What a project's own build lacks is said in a line, with the cure."""

import pytest
from support.project import Project
from support.tools import pypi_environment


@pytest.mark.parametrize(
    "module, cure", [("absent", "it to build.requires"), ("torch", "a version to matrix.torch")]
)
def test_a_module_that_setup_py_lacks(tmp_path, module, cure):
    project = Project(tmp_path)
    project.write("setup.py", f"import os\nimport {module}\n")
    [cell] = project.build(status=1)["cells"]
    assert f"setup.py, line 2: No module named '{module}'; add {cure}" in cell["message"]
    assert "Traceback" not in cell["message"]


@pytest.mark.parametrize("pyproject", [False, True])
def test_a_given_environment_without_setuptools(tmp_path, pyproject):
    project = Project(tmp_path, python=pypi_environment("packaging") / "bin/python")
    if pyproject:
        project.write("pyproject.toml", "[tool.other]\n")
    [cell] = project.build(status=1)["cells"]
    assert "lacks setuptools" in cell["message"]


def test_a_given_environment_without_packaging(tmp_path):
    project = Project(tmp_path, python=pypi_environment("setuptools") / "bin/python")
    project.write("pyproject.toml", "[tool.other]\n")
    [cell] = project.build(status=1)["cells"]
    assert "lacks packaging" in cell["message"]
