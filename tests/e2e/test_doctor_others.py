"""`audit` and `doctor` on wheels in the shapes that other builders give them."""

import json
import subprocess
import sys

import pytest
from support.program import wheelmatrix
from support.specimens import CPU, audit, cuda, link, pack, unit
from support.tools import uv

TAG = f"py3-none-manylinux_2_34_{CPU}"
MODULE = 'extern "C" void PyErr_Clear(); void f() { PyErr_Clear(); }'
CALLS_TORCH = "namespace c10 { void f(); } void g() { c10::f(); }"
BY_PATH = "import ctypes\nctypes.CDLL(path)\n"
FAR = ("--python=3.12", "--glibc=2.35", "--gpu=A100", "--driver=999")


@pytest.fixture
def wheel(tmp_path):
    def make(files, label="", requires=(), tag=TAG):
        return pack(tmp_path, files, label=label, tag=tag, requires=requires)

    return make


@pytest.fixture
def doctor(tmp_path):
    """The answer, in which `said` has every cause and note, and `kinds` the problems' kinds."""

    def run(*arguments, env=None):
        cache = f"--cache-dir={tmp_path / 'cache'}"
        result = wheelmatrix("doctor", *arguments, "--format=json", cache, status=None, env=env)
        answer = json.loads(result.stdout)
        answer["kinds"] = [problem["kind"] for problem in answer["problems"]]
        answer["said"] = " ".join([p["cause"] for p in answer["problems"]] + answer["notes"])
        if "fits" in answer:
            assert result.returncode == (3 if answer["kinds"] else 0)
        return answer

    return run


@pytest.fixture
def venv(tmp_path):
    folder = tmp_path / "an env"
    subprocess.run([uv(), "venv", "-q", "--python", sys.executable, folder], check=True)
    return folder


@pytest.fixture
def here(doctor, venv):
    return lambda *arguments, env=None: doctor(*arguments, f"--python={venv}/bin/python", env=env)


def install(venv, project, files):
    site = next(venv.glob("lib/python*/site-packages"))
    info = f"{project}-1.0.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {project}\nVersion: 1.0\n"
    listing = "".join(f"{name},,\n" for name in files)
    for name, data in {**files, f"{info}/METADATA": metadata, f"{info}/RECORD": listing}.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(data.encode() if isinstance(data, str) else data)


def needing(*names, rpath=None):
    return link(unit(), needs=names, flags=(f"-Wl,-rpath,{rpath}",) if rpath else ())


def named(soname, needs=()):
    return link(flags=(f"-Wl,-soname,{soname}",), needs=needs)


@pytest.mark.parametrize("name", ["libcublas.so.99", "libabsent.so.1"])
def test_a_library_that_the_machine_lacks(here, wheel, tmp_path, name):
    path = wheel(needing(name, "libm.so.6"))
    answer = here(path)
    assert answer["kinds"] == ["library"]
    assert f"demo/_C.so needs {name}, which this machine lacks" in answer["said"]
    env = {"LD_LIBRARY_PATH": tmp_path}
    (tmp_path / name).write_bytes(named(name, needs=("libdeeper.so",)))
    assert not here(path, env=env)["fits"]
    (tmp_path / name).write_bytes(named(name))
    assert here(path, env=env)["fits"]


def test_no_library_runs_while_it_is_sought(here, wheel, tmp_path):
    mark = tmp_path / "ran"
    source = f'#include <fcntl.h>\nint made = creat("{mark}", 0600);'
    (tmp_path / "libnoisy.so").write_bytes(link(source=source))
    assert here(wheel(needing("libnoisy.so")), env={"LD_LIBRARY_PATH": tmp_path})["fits"]
    assert not mark.exists()


def test_a_stated_driver_brings_its_libraries(here, wheel):
    path = wheel(needing("libnvidia-absent.so.1"))
    assert here(path)["problems"][0]["cure"] == "install NVIDIA's driver"
    assert here(path, "--driver=999")["fits"]


@pytest.mark.parametrize("padding", [1, (256 << 10) - 8])
def test_a_part_of_the_driver_that_is_opened_by_name(here, wheel, tmp_path, padding):
    name = "libnvidia-fbc.so.1"
    text = f'extern const struct {{ char a[{padding}], b[32]; }} text = {{"", "{name}"}};'
    opener = link(source=f"{text.replace('struct', 'struct Text')}\n{MODULE}")
    some = here(wheel({"demo/_C.so": link(source=MODULE), "demo/_capture.so": opener}))
    assert some["fits"]
    assert f"An optional part will not load: demo/_capture.so needs {name}" in some["said"]
    path = wheel(opener)
    assert "NVIDIA_DRIVER_CAPABILITIES" in here(path)["problems"][0]["cure"]
    assert here(path, "--driver=999")["fits"]
    (tmp_path / name).write_bytes(named(name))
    assert here(path, env={"LD_LIBRARY_PATH": tmp_path})["fits"]


def test_an_installed_library_must_be_within_reach(here, wheel, venv):
    install(venv, "nvidia_npp", {"nvidia/cu13/lib/libnppx.so.99": named("libnppx.so.99")})
    bare = needing("libnppx.so.99")
    assert "the loader does not find in nvidia-npp" in here(wheel(bare))["said"]
    assert here(wheel(needing("libnppx.so.99", rpath="$ORIGIN/../nvidia/cu13/lib")))["fits"]
    assert here(wheel({"demo/_C.so": bare, "demo/__init__.py": BY_PATH}))["fits"]


def test_what_torch_loads_is_found(here, wheel, venv):
    version = f"class version: cuda = '{cuda()}'\nclass _C: _GLIBCXX_USE_CXX11_ABI = True\n"
    deps = link(needs=("libbrought.so",), flags=("-Wl,-rpath,$ORIGIN/../../other",))
    files = {
        "torch/__init__.py": f"__version__ = '2.11.0'\n{version}",
        "torch/lib/libtorch_global_deps.so": deps,
        "other/libbrought.so": named("libbrought.so"),
    }
    install(venv, "torch", files)
    assert here(wheel(needing("libbrought.so"), requires=["torch"]))["fits"]
    assert here(wheel(needing("libbrought.so")))["kinds"] == ["library"]


@pytest.mark.parametrize(
    ("name", "requirement", "fits"),
    [
        ("librmm.so", "librmm-cu13==26.*", True),
        ("libtvm_ffi.so", "apache-tvm-ffi", True),
        ("libcue_ops.so", "cuequivariance-ops-cu13", True),
        ("libnvcomp.so.6", "nvidia-libnvcomp-cu13", True),
        ("librmm.so", "numpy", False),
        ("librmm.so", "librmm-cu13; extra == 'gpu'", False),
        ("libcudart.so.11.0", "nvidia-cuda-runtime-cu11", True),
        ("libcudart.so.11.0", "cuda-toolkit[cudart]==11.*", True),
        ("libcudart.so.11.0", "cuda-toolkit[cudart]<12,>=11", True),
        ("libcudart.so.11.0", "cuda-toolkit[nvrtc]==11.*", False),
        ("libcudart.so.11.0", "nvidia-cuda-runtime-cu12", False),
    ],
)
def test_a_requirement_may_bring_a_library(here, wheel, name, requirement, fits):
    files = {"demo/_C.so": needing(name), "demo/__init__.py": BY_PATH}
    answer = here(wheel(files, requires=[requirement]))
    assert answer["fits"] == fits
    assert ("should come with its requirement" in answer["said"]) == fits


def test_a_requirement_that_is_installed_without_it_brings_nothing(here, wheel, venv):
    install(venv, "librmm", {})
    assert here(wheel(needing("librmm.so"), requires=["librmm"]))["kinds"] == ["library"]


def test_a_library_in_the_wheel_that_nothing_leads_to(here, wheel):
    files = {"demo/_C.so": needing("libhelp.so"), "demo/lib/libhelp.so": named("libhelp.so")}
    assert "does not find in demo/lib/libhelp.so" in here(wheel(files))["problems"][0]["cause"]
    assert here(wheel({**files, "demo/__init__.py": BY_PATH}))["fits"]
    assert here(wheel({**files, "demo/_C.so": needing("libhelp.so", rpath="$ORIGIN/lib")}))["fits"]


def test_an_optional_part_may_lack_a_library(here, wheel):
    plug_in = link(source=MODULE, needs=("libabsent.so.1",))
    files = {"demo/_C.so": link(unit()), "demo/_io.so": link(source=MODULE), "demo/_av.so": plug_in}
    answer = here(wheel(files))
    assert answer["fits"]
    assert "An optional part will not load: demo/_av.so needs libabsent.so.1" in answer["said"]
    assert not here(wheel(plug_in))["fits"]


def test_a_bundled_plug_in_with_kernels_is_optional(here, wheel):
    files = {"demo/_C.so": link(source=MODULE), "demo.libs/libplug.so": needing("libabsent.so.1")}
    assert here(wheel(files))["fits"]
    flags = ("-Wl,-rpath,$ORIGIN/../demo.libs",)
    files["demo/_C.so"] = link(source=MODULE, needs=("libplug.so",), flags=flags)
    assert here(wheel(files))["kinds"] == ["library"]


def test_from_afar_a_library_that_no_system_has_does_not_fit(doctor, wheel):
    assert doctor(wheel(needing("librmm.so")), *FAR)["kinds"] == ["library"]
    supplied = wheel(needing("librmm.so"), requires=["librmm-cu13"])
    assert audit(supplied)["passed"]
    assert doctor(supplied, *FAR)["fits"]


def test_a_module_for_another_python_does_not_fit(doctor, wheel):
    name = f"demo/_C.cpython-310-{CPU}-linux-gnu.so"
    path = wheel({name: link(unit())}, tag=f"cp310-abi3-manylinux_2_34_{CPU}")
    assert doctor(path, *FAR)["kinds"] == ["python"]
    assert doctor(path, *FAR[1:], "--python=3.10")["fits"]
    each = {name: link(unit()), name.replace("310", "312"): link(unit())}
    each[name.replace("310", "314t")] = link(unit())
    answer = doctor(wheel(each), *FAR)
    assert answer["fits"]
    assert "fails its audit" not in answer["said"]
    assert doctor(wheel(each), *FAR[1:], "--python=3.11")["kinds"] == ["python"]


def test_the_name_of_a_library_that_is_loaded_by_path_does_not_matter(doctor, wheel):
    name = f"demo/_C.cpython-310-{CPU}-linux-gnu.so"
    path = wheel({name: link(unit()), "demo/__init__.py": BY_PATH})
    assert audit(path)["passed"]
    assert doctor(path, *FAR)["fits"]
    path = wheel({name: link(unit(), source=MODULE), "demo/__init__.py": BY_PATH})
    assert doctor(path, *FAR)["kinds"] == ["python"]


def test_a_newer_cxxabi_than_the_machines(here, wheel):
    throws = link(unit(), source="void f() { throw 1; }")
    assert here(wheel(throws))["fits"]
    answer = here(wheel(throws.replace(b"CXXABI_1.3\0", b"CXXABI_9.3\0")))
    assert answer["kinds"] == ["glibcxx"]
    assert "needs CXXABI_9.3" in answer["said"]


@pytest.mark.parametrize("torch", ["2.11.0+cpu", "2.11.0+rocm7.1", "2.11.0+xpu", "2.11.0+hpu.1.21"])
def test_a_torch_without_cuda_fits_no_cuda_wheel(doctor, wheel, torch):
    answer = doctor(wheel(link(unit(), source=CALLS_TORCH)), *FAR, f"--torch={torch}")
    assert answer["kinds"] == ["cuda"]
    assert torch[7:10] in answer["said"].lower()
    assert doctor(wheel(link(unit())), *FAR, f"--torch={torch}")["fits"]


@pytest.mark.parametrize(
    ("torch", "meant"),
    [
        ("2.9.0a0+50eac811a6.nv25.09", None),
        ("2.9.0a0+145a3a7bda.nv25.10", None),
        ("2.7.0a0+git6374332", None),
        ("2.5.1.post303", None),
        ("2.10.0.dev20251012+cu130", "13.0"),
        ("2.1.0+cu121.with.pypi.cudnn", "12.1"),
        ("2.6.0+cpu.cxx11.abi", "cpu"),
    ],
)
def test_torchs_cuda_is_read_and_never_guessed(doctor, torch, meant):
    assert doctor(*FAR, f"--torch={torch}")["machine"]["cuda"] == meant


def test_a_vendors_torch_leaves_the_symbols_in_doubt(doctor, wheel):
    path = wheel(link(unit(), source=CALLS_TORCH), label="pt29")
    said = doctor(path, *FAR, "--torch=2.9.0a0+50eac811a6.nv25.09")["said"]
    assert "This torch is not a release" in said
    assert "not checked: --cuda" in said
    assert doctor(path, *FAR, "--torch=2.11")["kinds"] == ["torch"]


def test_a_label_may_take_later_torches(doctor, wheel):
    path = wheel(link(unit()), label="torch2.9.0andhigher", requires=["torch"])
    assert doctor(path, *FAR, "--torch=2.11")["fits"]
    assert not doctor(path, *FAR, "--torch=2.8")["fits"]


@pytest.mark.parametrize("label", ["", "cu126"])
def test_a_sound_wheel_without_kernels_gets_a_note(doctor, wheel, tmp_path, label):
    path = wheel(link(source=MODULE, needs=("libnvrtc.so.12",)), label=label)
    assert "holds no compiled kernel" in audit(path)["note"]["no-device-code"]
    answer = doctor(path, *FAR)
    assert answer["fits"]
    assert "holds no compiled kernel" in answer["said"]
    assert wheelmatrix("index", tmp_path, "--out", tmp_path / "site", status=None).returncode >= 0


def test_a_runtime_needs_its_driver_without_any_kernel(doctor, wheel):
    path = wheel(link(needs=("libcudart.so.13",)))
    assert doctor(path, *FAR[:3], "--driver=535")["kinds"] == ["driver"]


@pytest.fixture
def alternatives():
    newer = 'extern "C" void *dlopen(const char *, int); void f() { dlopen(0, 0); }'
    return {
        "demo/libq_cuda118.so": link(unit("80"), needs=("libcudart.so.11.0",)),
        "demo/libq_cuda124.so": link(unit("80"), needs=("libcudart.so.12",)),
        "demo/libq_cuda128.so": link(unit(), needs=("libcudart.so.12",)),
        "demo/libq_xpu.so": link(source=newer, needs=("libsycl.so.8",)),
    }


@pytest.mark.parametrize(
    ("torch", "gpu", "driver", "kinds"),
    [
        ("cu128", "H100", "570", []),
        ("cu129", "H100", "570", []),
        ("cu126", "H100", "570", ["gpu"]),
        ("cu121", "A100", "570", []),
        ("cu124", "A100", "470", ["driver"]),
        ("cu118", "A100", "470", []),
        ("cu130", "A100", "580", ["cuda"]),
        ("rocm6.4", "A100", "580", ["cuda"]),
    ],
)
def test_the_library_for_torchs_cuda_is_judged(
    doctor, wheel, alternatives, torch, gpu, driver, kinds
):
    path = wheel(alternatives, requires=["torch"], tag=f"py3-none-manylinux_2_28_{CPU}")
    flags = [f"--torch=2.6.0+{torch}", f"--gpu={gpu}", f"--driver={driver}", "--glibc=2.28"]
    assert doctor(path, "--python=3.12", *flags)["kinds"] == kinds


def test_without_torch_the_library_that_suits_is_judged(doctor, wheel, alternatives):
    path = wheel(alternatives)
    assert "those for 11.8 were judged" in doctor(path, *FAR[:3], "--driver=470")["said"]
    assert not doctor(path, *FAR[:2], "--gpu=H100", "--driver=470")["fits"]


@pytest.mark.parametrize("name", ["demo/torch-2.{}/libq.so", "demo/_C_torch2{}.so"])
def test_the_library_for_this_torch_is_judged(doctor, wheel, name):
    path = wheel({name.format(9): link(unit()), name.format(11): link(unit("80"))})
    on_h100 = (*FAR[:2], "--gpu=H100")
    assert doctor(path, *on_h100, "--torch=2.9.1+cu130")["kinds"] == []
    assert doctor(path, *on_h100, "--torch=2.11.0+cu130")["kinds"] == ["gpu"]


def test_libraries_for_other_torches_alone_do_not_fit(doctor, wheel):
    def answer(package):
        files = {f"{package}/_C_torch2{minor}.so": link(unit("80")) for minor in (12, 9)}
        path = wheel({**files, "demo/_core.so": link(source=MODULE)})
        return doctor(path, *FAR, "--torch=2.11.0+cu130")

    lacks = "has libraries for torch 2.9, 2.12 and none for 2.11"
    own = answer("demo")
    assert own["kinds"] == ["torch"] and f"the wheel {lacks}" in own["said"]
    second = answer("demo_extra")
    assert second["fits"] and f"will not load: demo_extra {lacks}" in second["said"]


def test_alternatives_do_not_fail_the_audit(wheel, alternatives):
    found = audit(wheel(alternatives, tag=f"py3-none-manylinux_2_28_{CPU}"))
    assert (found["faults"], found["needs"]["glibc"]) == ([], "2.28")
    assert "partial-target" not in found["note"]


def test_a_wheel_for_another_vendor_does_not_fit(doctor, wheel):
    answer = doctor(wheel(link(source=MODULE, needs=("libamdhip64.so.6",))), *FAR)
    assert "the wheel is for AMD's GPUs" in answer["problems"][0]["cause"]


@pytest.mark.parametrize("name", ["demo.libs/libother-0a1b2c3d.so", "demo/libnvjpeg.1a2b.so.13"])
def test_a_bundled_librarys_targets_are_not_the_wheels(doctor, wheel, name):
    path = wheel({"demo/_C.so": link(unit("80")), name: link(unit())}, label="sm80")
    found = audit(path)
    assert (found["faults"], found["needs"]["sass"]) == ([], ["8.0"])
    assert "partial-target" not in found["note"]
    assert doctor(path, *FAR[:2], "--gpu=H100")["kinds"] == ["gpu"]


def test_a_projects_own_kernels_may_lie_among_the_bundled(wheel):
    for name, sass in [("libcore-0a1b2c3d.so", ["8.0", "9.0"]), ("libcublas-0a1b2c3d.so.13", [])]:
        found = audit(wheel({"demo/_C.so": link(source=MODULE), f"demo.libs/{name}": link(unit())}))
        assert found["needs"]["sass"] == sass


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("NVIDIA H20-3e", "9.0"),
        ("NVIDIA GH200 144G HBM3e", "9.0"),
        ("NVIDIA H100 80GB HBM3 MIG 1g.10gb", "9.0"),
        ("NVIDIA H100L-94C", "9.0"),
        ("NVIDIA B300 SXM6 AC", "10.3"),
        ("Orin (nvgpu)", "8.7"),
        ("GRID A100D-40C", "8.0"),
        ("NVIDIA A10-24Q", "8.6"),
        ("NVIDIA A10G", "8.6"),
        ("Tesla V100-SXM2-32GB-LS", "7.0"),
        ("NVIDIA TITAN X (Pascal)", "6.1"),
        ("NVIDIA T1000 8GB", "7.5"),
        ("NVIDIA GeForce RTX 2080 Super with Max-Q Design", "7.5"),
        ("NVIDIA GeForce RTX 2050", "8.6"),
        ("NVIDIA RTX A1000 Laptop GPU", "8.6"),
        ("NVIDIA RTX 4000 SFF Ada Generation", "8.9"),
        ("NVIDIA GeForce RTX 5090 D v2", "12.0"),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "12.0"),
    ],
)
def test_takes_gpu_names_as_nvidia_smi_prints_them(doctor, name, arch):
    assert doctor("--os=windows", f"--gpu={name}")["machine"]["gpus"][0]["arch"] == arch


@pytest.mark.parametrize(
    ("name", "suggested"),
    [
        ("RTX 2040", None),
        ("B40", None),
        ("Titan Z", None),
        ("Rubin Ultra", None),
        ("Ampre", None),
        ("RXT 4090", "RTX 4090"),
        ("Turnig", "Turing"),
    ],
)
def test_a_suggestion_never_leads_to_another_target(name, suggested):
    said = wheelmatrix("doctor", "--os=windows", f"--gpu={name}", status=2).output
    assert f"did you mean '{suggested}'" in said if suggested else "did you mean" not in said
