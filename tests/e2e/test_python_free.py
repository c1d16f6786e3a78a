"""Which files are compiled without Python's headers.

Python's headers and the compiler are real. torch's are a few lines of the same shape, since the
real ones take a minute for each file; tests/long/test_real_reuse.py runs the same files on those.
"""

import pytest
from support.project import ran
from support.python_uses import BOUND, FREE, PythonUses, chooses
from support.torch_headers import torch_of_headers

API = "torch/csrc/api/include/torch"
HEADERS = {
    "torch/extension.h": "#include <torch/all.h>\n#include <torch/python.h>\n",
    f"{API}/all.h": "#include <cstdlib>\n",
    f"{API}/python.h": "#include <Python.h>\n#include <version>\nnamespace py { struct object; }\n",
}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return torch_of_headers(tmp_path_factory.mktemp("environment"), "2.11", HEADERS)[0]


def project_of(folder, python, names):
    project = PythonUses(folder, names)
    project.python = python
    return project


def test_each_file_means_what_it_would_with_pythons_headers(tmp_path, python):
    project = project_of(tmp_path, python, [*FREE, *BOUND])
    report = project.build("--explain")
    project.check(report)
    assert ran(report, "macros") == 2
    files = report["cells"][0]["files"]
    assert not files["plain.cpp"]["python_headers"] and files["typedef.cpp"]["python_headers"]

    first = project.listed()
    project.write("README", "another source, with the same files to compile")
    assert "preprocess" not in project.build()["cells"][0]["steps"]
    assert project.listed() == first


def test_an_edit_and_the_recipe_can_each_bring_the_headers_back(tmp_path, python):
    project = project_of(tmp_path, python, ["plain"])
    project.check(project.build())

    project.matrix["build"]["python-free"] = False
    assert project.build()["cells"][0]["files"]["plain.cpp"]["python_headers"]
    assert not project.listed()

    del project.matrix["build"]["python-free"]
    test = '#ifdef HAVE_FORK\nauto mark = "MARK_fork";\n#endif\n'
    project.write("plain.cpp", "#include <torch/extension.h>\n" + test)
    project.build()
    assert (project.marks(), project.listed()) == (["MARK_fork"], [])


def test_a_real_error_is_the_compilers_own(tmp_path, python):
    project = project_of(tmp_path, python, ["plain"])
    project.write("plain.cpp", "#include <torch/extension.h>\nint value = undeclared;\n")
    for _ in range(2):
        message = project.build(status=1)["cells"][0]["message"]
        assert "undeclared" in message and "python-free" not in message


@pytest.mark.parametrize(
    "text, scans, listed",
    [
        ('#include "inner/a.h"', 1, ["plain.cpp"]),
        # Only the preprocessor finds this include, so the file is first read as written.
        ("#define HEADER <torch/extension.h>\n#include HEADER", 2, ["plain.cpp"]),
        ("#if 0\n#include <torch/extension.h>\n#endif\n#ifdef HAVE_FORK\n#error\n#endif", 1, []),
    ],
)
def test_a_guess_from_the_text_spares_a_scan_and_decides_nothing(
    tmp_path, python, text, scans, listed
):
    project = project_of(tmp_path, python, ["plain"])
    project.write(
        "inner/a.h", '#pragma once\n#include "../inner/a.h"\n#include <torch/extension.h>\n'
    )
    project.write("plain.cpp", f'{text}\nauto mark = "MARK_plain";\n')
    report = project.build("--explain")
    assert (project.marks(), project.listed()) == (["MARK_plain"], listed)
    assert ran(report, "preprocess") == scans
    assert not report["cells"][0]["files"]["plain.cpp"]["python_headers"]
    assert "keeps Python's headers" not in report["output"]


def test_the_stand_in_is_known_by_any_spelling(tmp_path, python):
    project = project_of(tmp_path, python, ["plain"])
    project.put("outside/odd.h", "#include <torch/./python.h>")
    includes = "#if 0\n#include <torch/extension.h>\n#endif\n#include <odd.h>\n"
    project.write("plain.cpp", includes + chooses("defined HAVE_FORK", "fork"))
    project.build()
    assert (project.marks(), project.listed()) == (["MARK_fork"], [])

    project.write("plain.cpp", includes + 'auto mark = "MARK_plain";\n')
    project.build()
    assert (project.marks(), project.listed()) == (["MARK_plain"], ["plain.cpp"])
