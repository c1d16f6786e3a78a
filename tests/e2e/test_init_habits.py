"""What init must notice in projects that are built like natten and vsa."""

import pytest
import yaml
from support.program import wheelmatrix
from support.stage import write_files


@pytest.mark.parametrize(
    "line", ['set(CXX_STD "17" CACHE STRING "")', 'set(CMAKE_CXX_FLAGS "${FLAGS} -std=c++17")']
)
def test_cmake_that_fixes_cxx17_gets_a_torch_that_compiles(tmp_path, line):
    files = {"setup.py": "import torch\nrun(['cmake', 'csrc'])", "csrc/CMakeLists.txt": line}
    wheelmatrix("init", write_files(tmp_path, files))
    matrix = yaml.load((tmp_path / "matrix.yml").read_text(), yaml.BaseLoader)["matrix"]
    assert matrix["torch"] == ["2.11"]


def test_an_arch_flag_counts_as_a_list_of_targets(tmp_path):
    files = {"setup.py": "import torch\nflags.append('-arch=sm_90a')"}
    assert "flags of its own" in wheelmatrix("init", write_files(tmp_path, files)).stdout
