"""The tag stage, with the real pip and uv as judges."""

import email
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.program import BUILD
from support.specimens import (
    CPU,
    audit,
    driver,
    link,
    pack,
    record,
    run_tool,
    unit,
    windows_library,
)
from support.tools import pypi_environment, uv

LABEL = "torch2.11.g0123456789"
PLAIN = f"py3-none-linux_{CPU}"


def raw(folder, files=None, **fields):
    return pack(folder, files or link(unit()), **{"label": "", "tag": PLAIN, **fields})


def tag(wheel, folder, torch="2.11.0+cu130", label=LABEL, **how):
    built = json.dumps(record(tools={"torch": torch}))
    return Path(driver("tag", wheel, folder, label, torch, built, **how))


def member(wheel, ending):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(ending))
        return archive.read(name)


def test_every_name_changes_together(tmp_path):
    files = {"demo/_C.so": link(unit()), "demo-1.0+old.data/scripts/demo": "#!python\n"}
    wheel = tag(raw(tmp_path, files, label="old"), tmp_path / "out")
    stem = f"demo-1.0+{LABEL}"
    assert wheel.name.startswith(f"{stem}-py3-none-manylinux_2_")
    assert zipfile.ZipFile(wheel).namelist() == [
        f"{stem}.data/scripts/demo",
        "demo/_C.so",
        *(f"{stem}.dist-info/{n}" for n in ["METADATA", "WHEEL", "wheelmatrix.json", "RECORD"]),
    ]
    found = audit(wheel)
    assert (found["faults"], found["record"]["tools"]) == ([], {"torch": "2.11.0+cu130"})
    assert list(wheel.parent.iterdir()) == [wheel]


def test_only_torchs_own_requirement_is_replaced(tmp_path):
    others = ["torchvision>=0.2", 'torch>=2; extra == "dev"']
    wheel = raw(tmp_path, requires=["Torch[opt-einsum] (>=2.4)", *others])
    metadata = email.message_from_bytes(member(tag(wheel, tmp_path), "METADATA"))
    assert metadata.get_all("Requires-Dist") == [*others, "torch[opt-einsum]==2.11.*"]


def test_equal_contents_give_equal_bytes(tmp_path):
    files = {"demo/_C.so": link(unit()), "demo/é.py": "a", "demo/b.py": "b"}
    first = raw(tmp_path / "a", files)
    second = tmp_path / "b c" / first.name
    second.parent.mkdir()
    with zipfile.ZipFile(first) as source, zipfile.ZipFile(second, "w") as archive:
        archive.writestr("demo/", "")
        for name in reversed(source.namelist()):
            entry = zipfile.ZipInfo(name, (2001, 2, 3, 4, 5, 6))
            entry.external_attr = 0o100664 << 16
            archive.writestr(entry, source.read(name))
    east = tag(first, tmp_path / "east", env={"TZ": "AAA-13"}, umask=0o077)
    west = tag(second, tmp_path / "w é", env={"TZ": "BBB+11"}, umask=0o002)
    assert east.read_bytes() == west.read_bytes()
    assert tag(east, tmp_path / "again").read_bytes() == east.read_bytes()


def test_a_foreign_library_forfeits_the_manylinux_tag(tmp_path):
    for needed, platform in [("libc10.so", "-manylinux_2_"), ("libsox.so.3", "-linux_")]:
        wheel = tag(raw(tmp_path, link(unit(), needs=(needed,))), tmp_path / "out")
        assert platform in wheel.name
        assert audit(wheel)["passed"]


@pytest.mark.parametrize(
    ("rpath", "kept"),
    [
        ("/home/me/lib", None),
        ("/home/me/lib:$ORIGIN/lib", "[$ORIGIN/lib]"),
        ("$ORIGIN:/home/me/x:$ORIGIN/..:/home/me/lib", "[$ORIGIN:$ORIGIN/..]"),
    ],
)
def test_the_builders_folders_leave_the_rpath(tmp_path, rpath, kept):
    # The linker stores this symbol's name as the end of the RPATH.
    library = link(source='extern "C" int lib() { return 7; }', flags=(f"-Wl,-rpath,{rpath}",))
    wheel = tag(raw(tmp_path, {"a.so": library, "b.so": link(unit())}), tmp_path / "out")
    assert audit(wheel)["passed"]
    edited = member(wheel, "a.so")
    assert b"/home/me" not in edited
    script = (
        "readelf -d a.so >out && $0 -c \"import ctypes; exit(ctypes.CDLL('./a.so').lib() - 7)\""
    )
    dynamic = run_tool(["sh", "-c", script, sys.executable], {"a.so": edited}).decode()
    assert kept in dynamic if kept else "PATH" not in dynamic


@pytest.mark.parametrize("platform", ["win_amd64", "any"])
def test_a_windows_wheel_is_tagged_for_windows(tmp_path, platform):
    library = windows_library("")
    wheel = raw(tmp_path, {"demo/kernels.dll": library}, tag=f"py3-none-{platform}")
    wheel = Path(driver("tag", wheel, tmp_path / "out", LABEL))
    assert wheel.name == f"demo-1.0+{LABEL}-py3-none-win_amd64.whl"
    assert member(wheel, ".dll") == library
    assert audit(wheel)["passed"]


def test_more_libraries_lose_their_rpath_than_files_can_be_open(tmp_path):
    library = link(flags=("-Wl,-rpath,/opt/conda/lib",))
    wheel = raw(tmp_path, {f"demo/{index}.so": library for index in range(100)})
    argv = [BUILD / "tests/drivers/wheel", "tag", wheel, tmp_path / "out", LABEL]
    tagged = subprocess.check_output(["prlimit", "--nofile=64", *argv], text=True).strip()
    assert [library["rpaths"] for library in audit(tagged)["libraries"]] == [[]] * 100


def test_a_bad_label_is_refused(tmp_path):
    said = driver("tag", raw(tmp_path), tmp_path / "out", "a/../b", status=2)
    assert "is not a version" in said
    assert not (tmp_path / "out").exists()


def torch_wheel(folder, version):
    with zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w") as archive:
        info = f"torch-{version}.dist-info"
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")
    return archive.filename


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("torch", ["2.11.0+cu130", "2.11.0a0+a1b2c3.nv26.1", "2.11.0.dev20260101"])
def test_installers_take_it_and_keep_the_torch_it_was_built_against(tmp_path, installer, torch):
    links, python = tmp_path / "links", tmp_path / "env/bin/python"
    files = {"demo/_C.so": link(unit()), "demo-1.0.data/scripts/demo": "#!python\n"}
    tag(raw(tmp_path, files, requires=["torch==2.11.0"]), links, torch)
    torch_wheel(links, "2.11.1")
    subprocess.run([uv(), "venv", "-q", "--python", sys.executable, tmp_path / "env"], check=True)
    with_uv = [uv(), "pip", "install", "--no-cache", "--python", python]
    with_pip = [pypi_environment("pip") / "bin/pip", "--python", python, "install"]
    subprocess.run([*with_uv, torch_wheel(tmp_path, torch)], check=True)
    install = with_uv if installer == "uv" else with_pip
    subprocess.run([*install, "--no-index", "--find-links", links, "demo"], check=True)
    installed = sorted(path.stem for path in tmp_path.glob("env/lib/*/*/*.dist-info"))
    assert installed == [f"demo-1.0+{LABEL}", f"torch-{torch}"]
    assert (tmp_path / "env/bin/demo").exists()
