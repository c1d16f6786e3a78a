"""A project on torch's stable ABI, beside stand-ins for three torch versions.

Each stand-in has a real library, with the symbols in EXPORTS. pretend_torch.py plays the GPU.
"""

from pathlib import Path

from support.checked import Checked
from support.packages import add_wheel
from support.project import COMMON
from support.script_project import ScriptProject
from support.specimens import link

TORCHES = ["2.10", "2.11", "2.12"]
SHIM = 'extern "C" int {}()'
EXPORTS = {
    "2.10": ["aoti_torch_abi_version", "torch_list_size"],
    "2.11": ["aoti_torch_abi_version", "torch_list_size", "torch_from_blob"],
    # No real torch takes a function away.
    "2.12": ["aoti_torch_abi_version", "torch_from_blob"],
}
ATEN = "namespace at { int get_num_threads() { return 1; } }"
START = """
import ctypes
from . import _C, version
__version__ = "{}.0+cu130"
ctypes.CDLL(__path__[0] + "/lib/libtorch_cpu.so", ctypes.RTLD_GLOBAL)
"""
CHECKS = """
import os, torch, wheelmatrix_checks

@wheelmatrix_checks.check(kernels=["fill"])
def answer():
    wrong = torch.__version__[:4] in os.environ["CUDA_PRETEND_WRONG"].split()
    wheelmatrix_checks.COMPARISONS.append(
        {"name": "output", "values": 1, "error": float(wrong), "limit": 0.01}
    )
"""


def add_torches(index):
    pretence = Path(__file__).with_name("pretend_torch.py").read_text()
    for torch, names in EXPORTS.items():
        source = ATEN + "".join(SHIM.format(name) + "{ return 0; }" for name in names)
        files = {
            "torch/__init__.py": pretence.replace("answer_kernel(float*)", "fill(int*)")
            + START.format(torch),
            "torch/version.py": "cuda = '13.0'",
            "torch/_C.py": "_GLIBCXX_USE_CXX11_ABI = True",
            "torch/lib/libtorch_cpu.so": link(source=source),
        }
        add_wheel(index, "torch", f"{torch}.0+cu130", files)
    return index


class Stable(ScriptProject):
    """`index` is the address of what add_torches wrote."""

    machine, command, states = Checked.machine, Checked.command, Checked.states
    verify, publish, index = Checked.verify, Checked.publish, Checked.index

    def __init__(self, folder, index):
        super().__init__(folder)
        self.python, self.cache = None, COMMON / "stable-abi"
        self.journal = self.folder / "journal"
        self.matrix["matrix"] |= {"torch": list(TORCHES), "cuda": "13.0"}
        self.matrix["build"] |= {"torch-abi": "stable", "torch-index": index}
        self.matrix["verify"]["checks"] = "checks.py"
        self.put("checks.py", CHECKS)
        self.write("unique", str(self.folder))
        self.script("$CXX -fPIC -c a.cpp", "$LINK a.o", f"echo >>'{self.journal}'")
        self.calls(SHIM.format("aoti_torch_abi_version"), "aoti_torch_abi_version")

    def calls(self, declaration, function):
        self.write("a.cpp", f"{declaration};\nint use() {{ return {function}(); }}\n")

    def builds(self):
        return len(self.journal.read_text())
