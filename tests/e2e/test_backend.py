"""What a project's own build lacks is said in a line, with the cure."""

import zipfile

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


def test_only_tagging_compresses_the_wheel(tmp_path):
    """A wheel that the build makes as data is left as it asked."""
    project = Project(tmp_path).warm()
    setup = project.source / "setup.py"
    setup.write_text(
        setup.read_text()
        + """
import glob, zipfile
with zipfile.ZipFile("data.whl", "w", zipfile.ZIP_DEFLATED) as data:
    data.writestr("text", "text")
for path in ["data.whl", *glob.glob("../dist/.tmp*/*.whl")]:
    print("methods", {entry.compress_type for entry in zipfile.ZipFile(path).infolist()})
"""
    )
    log = (project.out / project.build()["cells"][0]["log"]).read_text()
    assert "methods {8}\nmethods {0}\n" in log
    with zipfile.ZipFile(project.wheel()) as wheel:
        assert {entry.compress_type for entry in wheel.infolist()} == {zipfile.ZIP_DEFLATED}
