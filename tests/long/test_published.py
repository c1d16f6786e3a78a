"""The audit against cuobjdump and auditwheel, on others' wheels."""

import re
import subprocess
import zipfile
from collections import Counter

import pytest
from support.published import ARM, LINUX, WINDOWS, published_wheel
from support.specimens import audit
from support.tools import conda_program, pypi_environment, pypi_program

WHEELS = [
    ("xformers==0.0.32.post2", LINUX),
    ("xformers==0.0.32.post2", WINDOWS),
    ("xformers==0.0.35", LINUX),
    ("torchvision==0.26.0", LINUX),
    ("torchvision==0.26.0", ARM),
    ("torchaudio==2.8.0", LINUX),
    ("torch==2.11.0", LINUX),
    ("bitsandbytes==0.45.5", LINUX),
    ("bitsandbytes==0.48.2", LINUX),
    ("bitsandbytes==0.48.2", WINDOWS),
]
# These need glibc 2.34 and 2.32 under a manylinux_2_24 tag, as auditwheel also finds.
TRUE_FAULTS = {
    "bitsandbytes-0.45.5-py3-none-manylinux_2_24_x86_64.whl": ["floor"],
    "bitsandbytes-0.48.2-py3-none-manylinux_2_24_x86_64.whl": ["floor"],
}
# auditwheel leaves out what a library needs of the dynamic loader.
LOADER_FLOORS = {"xformers-0.0.35-py39-none-manylinux_2_28_x86_64.whl": {"glibc": "2.3"}}


def cuobjdumps():
    """The newest refuses cubins from CUDA 12.0, so an older one stands behind it."""
    yield from pypi_environment("nvidia-cuda-cuobjdump").glob("lib/**/bin/cuobjdump")
    yield conda_program("cuobjdump", "cuda-cuobjdump=12.8")


def readable_parts(library):
    """On Linux, cuobjdump reads no PE file, but it does read the sections taken out of one."""
    if library.suffix not in (".dll", ".pyd"):
        yield library
        return
    part = library.with_name("section.fatbin")
    for section in [".nv_fatb", "__nv_rel"]:
        subprocess.run(["objcopy", "-Obinary", "-j", section, library, part], check=True)
        if part.stat().st_size > 0:
            yield part


def cuobjdump_listing(library):
    for program in cuobjdumps():
        argv = [program, "-lelf", "-lptx", "-all", library]
        result = subprocess.run(argv, capture_output=True, text=True)
        if "fatal" not in result.stderr:
            return result.stdout
    pytest.fail(result.stderr)


def cuobjdump_targets(library):
    """How many images there are of each kind and target, as ("sass", "90a")."""
    listing = "".join(map(cuobjdump_listing, readable_parts(library)))
    found = re.findall(r"\.sm_(\d+[af]?)\.(cubin|ptx)$", listing, re.MULTILINE)
    return Counter(("sass" if kind == "cubin" else "ptx", target) for target, kind in found)


def our_targets(library):
    found = Counter()
    for fatbins in library["fatbins"]:
        for kind in ["sass", "ptx"]:
            found.update({(kind, t.replace(".", "")): fatbins["count"] for t in fatbins[kind]})
    return found


def auditwheel_floors(wheel):
    said = subprocess.check_output([pypi_program("auditwheel"), "show", wheel], text=True)
    said = " ".join(said.split())
    floors = {}
    for family in ["GLIBC", "GLIBCXX", "CXXABI"]:
        versions = re.findall(rf"'{family}_([\d.]+)'", said)
        floors[family.lower()] = max(versions, key=lambda v: [*map(int, v.split("."))])
    policy = re.findall(r'platform tag(?::| to) "manylinux_(\d+_\d+)_', said)[-1]
    return {**floors, "manylinux": policy.replace("_", ".")}


@pytest.mark.parametrize(
    ("requirement", "platforms"), WHEELS, ids=[f"{r}-{p[0]}" for r, p in WHEELS]
)
def test_agrees_with_cuobjdump_and_auditwheel(tmp_path, requirement, platforms):
    wheel = published_wheel(requirement, platforms)
    found = audit(wheel)
    assert list(found["fault"]) == TRUE_FAULTS.get(wheel.name, []), found["faults"]

    ours = {library["path"]: our_targets(library) for library in found["libraries"]}
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if re.search(r"\.(so[.\d]*|pyd|dll)$", name):
                path = tmp_path / archive.extract(name, tmp_path)
                assert ours[name] == cuobjdump_targets(path), name
                path.unlink()
    images = sum(sum(targets.values()) for targets in ours.values())
    assert images > 0
    if platforms != WINDOWS:
        assert found["floors"] == {**auditwheel_floors(wheel), **LOADER_FLOORS.get(wheel.name, {})}
    print(f"{wheel.name}: {len(ours)} libraries, {images} images, floors {found['floors']}")
