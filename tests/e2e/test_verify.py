"""`verify` on small wheels with real device code, under the real torch.

Where a test names a GPU, support/pretend_gpu.py stands in for it.
"""

import json
import shutil
import subprocess
import textwrap
import zipfile

import pytest
from support.program import DOWNLOADS, ROOT, wheelmatrix
from support.tools import which

WHEEL = "probe-1.0+cu130.torch2.11-cp312-cp312-linux_x86_64.whl"
MATRIX = """
name: probe
source: {path: project}
matrix: {python: 3.12, torch: 2.11, cuda: 13.0, arch: 8.0+PTX}
"""
PRELUDE = """
import ctypes, os, time, torch
from probe.gpu import illegal_access, launch
from wheelmatrix_checks import check, close, skip

ATTEND = "void probe::attend<float>(float*)"
EXACT = torch.linspace(1, 2, 1000, dtype=torch.float64)

def compute(result=EXACT.half(), kernel=ATTEND, reference=EXACT):
    launch(kernel)
    close(result, reference, relative=2e-3)
"""
SOUND = '@check(kernels=["attend*"])\ndef sound():\n    compute()\n'


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    nvcc = which("nvcc") or which("/usr/local/cuda/bin/nvcc")
    if not nvcc:
        pytest.skip("needs nvcc")
    folder = tmp_path_factory.mktemp("libraries")
    (folder / "kernels.cu").write_text("""
        namespace probe {
        template <typename T> __global__ void attend(T *x) { *x = 1; }
        template __global__ void attend(float *);
        __global__ void helper(float *x) { *x = 2; }
        }""")
    (folder / "unresolved.c").write_text(
        "extern int from_another_torch; int *p = &from_another_torch;"
    )
    code = "-gencode=arch=compute_80,code=[sm_80,compute_80]"
    for command in (
        [nvcc, "-shared", "-Xcompiler=-fPIC", code, "kernels.cu", "-o", "kernels.so"],
        ["cc", "-shared", "-fPIC", "unresolved.c", "-o", "unresolved.so"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder


class Probe:
    def __init__(self, folder, libraries):
        self.folder, self.libraries = folder, libraries
        self.out = folder / "wheel house"
        self.out.mkdir()
        (folder / "project").mkdir()
        self.wheel()
        self.recipe()

    def wheel(self, files=None, name="probe"):
        cell = {"os": "linux-x86_64", "python": "3.12", "torch": "2.11", "cuda": "13.0"}
        record = {"format": 1, "name": name, "cell": {**cell, "arch": ["8.0+PTX"]}}
        info = "probe-1.0+cu130.torch2.11"
        members = {
            "probe/__init__.py": "from . import gpu",
            f"{info}.data/platlib/probe/gpu.py": (
                ROOT / "tests/support/pretend_gpu.py"
            ).read_text(),
            "probe/kernels.so": (self.libraries / "kernels.so").read_bytes(),
            f"{info}.dist-info/METADATA": "Name: probe\nVersion: 1.0+cu130.torch2.11\n",
            f"{info}.dist-info/wheelmatrix.json": json.dumps(record),
        }
        with zipfile.ZipFile(self.out / WHEEL, "w") as wheel:
            for member, content in {**members, **(files or {})}.items():
                wheel.writestr(member, content)

    def recipe(self, checks=SOUND, **verify):
        (self.folder / "checks.py").write_text(PRELUDE + textwrap.dedent(checks))
        settings = json.dumps({"checks": "checks.py", **verify})
        (self.folder / "matrix.yml").write_text(f"{MATRIX}verify: {settings}\n")

    def verify(self, *flags, status, gpu=None, env=None):
        machine = {"CUDA_VISIBLE_DEVICES": "", **({"CUDA_PRETEND_GPU": gpu} if gpu else {})}
        arguments = ["matrix.yml", "--out", self.out.name, "--cache-dir", DOWNLOADS, *flags]
        return wheelmatrix(
            "verify", *arguments, status=status, cwd=self.folder, env={**machine, **(env or {})}
        )

    def result(self, **how):
        return json.loads(self.verify("--format=json", **how).stdout)["wheels"][0]


@pytest.fixture
def probe(tmp_path, libraries):
    return Probe(tmp_path, libraries)


def test_without_a_gpu_the_wheel_loads_and_is_not_called_verified(probe):
    output = probe.verify(status=4).output
    assert f"audited: {WHEEL}\nit loads, but has not run on a GPU" in output
    assert "verified" not in output


def test_a_module_that_does_not_load_shows_the_loaders_error(probe, libraries):
    probe.wheel({"probe/_C.so": (libraries / "unresolved.so").read_bytes()})
    probe.recipe(modules=["probe._C"])
    output = probe.verify(status=3).output
    assert "ImportError: probe/_C.so: undefined symbol: from_another_torch" in output


def test_an_operator_that_is_only_declared_is_missing_and_a_hidden_load_error_is_shown(
    probe, libraries
):
    cut_down = """
        import torch
        library = torch.library.Library("probe", "DEF")
        library.define("built(Tensor x) -> Tensor")
        library.define("left_out(Tensor x) -> Tensor")
        library.impl("built", lambda x: x, "CUDA")
        """
    broken = (libraries / "unresolved.so").read_bytes()
    probe.wheel({"probe/__init__.py": textwrap.dedent(cut_down), "probe/_C.so": broken})
    probe.recipe(operators=["probe::built", "probe::left_out"])
    output = probe.verify(status=3).output
    assert "the operator probe::left_out is missing" in output
    assert "undefined symbol: from_another_torch" in output


def test_a_missing_dependency_is_named_as_the_wheel_spells_it(probe):
    metadata = "Name: probe\nVersion: 1.0\nRequires-Dist: Not-Here>=1\n"
    info = "probe-1.0+cu130.torch2.11.dist-info"
    probe.wheel({"probe/__init__.py": "import not_here", f"{info}/METADATA": metadata})
    assert "the wheel requires Not-Here: add it" in probe.verify(status=3).output


def test_a_module_from_the_environment_does_not_count(probe):
    probe.recipe(modules=["json"])
    assert "json is not in the wheel" in probe.verify(status=3).output


def test_a_crash_on_import_fails_the_wheel(probe):
    probe.wheel({"probe/__init__.py": "import ctypes; ctypes.string_at(0)"})
    assert "importing probe crashed (Segmentation fault)" in probe.verify(status=3).output


def test_each_fault_fails_its_own_check_with_its_own_reason(probe):
    probe.recipe(
        timeout="2s",
        checks="""
        def with_one(value):
            result = EXACT.half()
            result[500] = value
            return result

        MASKED = with_one(-torch.inf)
        FAULTS = {
            "one wrong value": lambda: compute(with_one(1.51)),
            "all a little off": lambda: compute(EXACT * 1.003),
            "zeros": lambda: compute(EXACT * 0),
            "nan": lambda: compute(with_one(torch.nan)),
            "unwritten": lambda: compute(torch.full([1000], -1).short().view(torch.half)),
            "shape": lambda: compute(EXACT[:1]),
            "torch's namesake": lambda: compute(kernel="void at::attend<float>(float*)"),
            "helper": lambda: compute(kernel="probe::helper(float*)"),
            "nothing compared": lambda: launch(ATTEND),
            "illegal access": lambda: (compute(), illegal_access()),
            "crash": lambda: ctypes.string_at(0),
            "hang": lambda: time.sleep(1000),
            "skip": lambda: skip("not today"),
            "masked": lambda: compute(MASKED, reference=MASKED.double()),
            "none": compute,
        }

        @check(kernels=["attend*"], cases={"fault": list(FAULTS)})
        def planted(fault):
            FAULTS[fault]()
        """,
    )
    result = probe.result(status=3, gpu="A100:80")
    checks = {c["name"][len("planted[fault=") : -1]: c for c in result["run"]["checks"]}
    assert {name: check.get("kind", check["state"]) for name, check in checks.items()} == {
        "one wrong value": "wrong-numbers",
        "all a little off": "wrong-numbers",
        "zeros": "wrong-numbers",
        "nan": "not-finite",
        "unwritten": "unwritten",
        "shape": "error",
        "torch's namesake": "fallback",
        "helper": "kernel-not-launched",
        "nothing compared": "no-comparison",
        "illegal access": "error",
        "crash": "crash",
        "hang": "hang",
        "skip": "skipped",
        "masked": "passed",
        "none": "passed",
    }
    assert "illegal memory access" in checks["illegal access"]["reason"]
    assert result["overall"]["state"] == "failed"


@pytest.mark.slow
def test_runs_on_several_gpus_add_up_until_the_bytes_change(probe):
    probe.recipe(SOUND.replace("])", '], gpus=">=8.0,<10.0")'))
    native = probe.verify(status=0, gpu="A100:80").output
    assert "verified on A100 (sm_80" in native and "1 of the wheel's 2 kernels ran" in native
    assert "JIT" not in native
    both = probe.result(status=0, gpu="H100:90")
    assert both["overall"]["summary"] == "verified on A100, H100 (only through PTX JIT)"

    probe.wheel({"probe/rebuilt.py": ""})
    skipped = probe.result(status=4, gpu="B200:100")
    assert skipped["overall"]["state"] == "audited"
    assert "every check was skipped" in skipped["overall"]["summary"]


def test_upstreams_tests_see_the_wheel_and_no_token(probe):
    project = probe.folder / "project"
    (project / "probe").mkdir()
    (project / "probe/__init__.py").write_text("raise SystemExit('the source tree')")
    (project / "conftest.py").write_text("")
    (project / "test_it.py").write_text(
        "import os, probe.gpu\n"
        "def test_sees_no_token(): assert 'secret' not in os.environ.values()\n"
        "def test_broken(): assert False\n"
    )
    probe.recipe(pytest=["test_it.py"], requires=["pytest"])
    tokens = {"GH_TOKEN": "secret", "NVIDIA_API_KEY": "secret"}
    output = probe.verify(status=3, gpu="A100:80", env=tokens).output
    assert "passed  sound" in output
    assert "failed  upstream's tests: 1 failed, first test_it.py::test_broken" in output


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ("def broken(:", "cannot read the checks"),
        (SOUND.replace("compute()", "compute(reference=EXACT.float())"), "compute it in float64"),
    ],
)
def test_a_mistake_in_the_checks_is_not_held_against_the_wheel(probe, checks, message):
    probe.recipe(checks)
    assert message in probe.verify(status=2, gpu="A100:80").stderr
    assert not (probe.out / "records").exists()


@pytest.mark.parametrize(
    ("checks", "status"),
    [
        ('@check(kernels=["attend", "typo*"])', 3),
        ('NAME = "ty" + "po*"\n@check(kernels=[NAME])', 3),
        ('torch.ones(1, device="cuda")\n@check(kernels="typo*")', 3),
        ('ctypes.string_at(0)\n@check(kernels=["attend<float>"])', 4),
        ('@check(kernels=["typo*"], gpus="9.0")', 4),
    ],
)
def test_a_check_that_names_an_absent_kernel_fails_without_a_gpu(probe, checks, status):
    may_skip = '@check(kernels=["optional"])\ndef optional(): skip("not in this build")'
    probe.recipe(f"{checks}\ndef named(): compute()\n{may_skip}")
    output = probe.verify(status=status).output
    assert ("the check named cannot pass: the wheel holds no kernel named typo*" in output) == (
        status == 3
    )


def test_a_reference_that_launches_the_wheels_kernels_is_refused(probe):
    probe.recipe("""
        import wheelmatrix_compare
        from wheelmatrix_checks import close_to_cpu
        wheelmatrix_compare.DEVICE = "cpu"

        @check(kernels=["attend"])
        def against_itself():
            close_to_cpu(lambda x: launch(ATTEND) or x * 2, EXACT.float())
        """)
    assert (
        "the reference launches the wheel's kernels" in probe.verify(status=2, gpu="A100:80").stderr
    )


def test_the_helpers_of_checks_under_the_real_torch(probe):
    shutil.copy(ROOT / "tests/support/helpers_on_cpu.py", probe.folder / "project/test_helpers.py")
    probe.recipe(pytest=["test_helpers.py"], requires=["pytest"])
    assert probe.result(status=0, gpu="A100:80")["run"]["checks"][1]["tests_passed"] > 20


def test_a_folder_without_the_recipes_wheels_is_an_error(probe):
    probe.wheel(name="another")
    assert "holds no wheel of probe" in probe.verify(status=2).stderr
