"""What the zip holds. Running it would not show this: Wine has DLLs that Windows lacks."""

import re
import subprocess
import zipfile

import pytest
from support.wine import mingw

PART_OF_WINDOWS = re.compile(
    r"(api-ms-win-.*|advapi32|bcrypt|bcryptprimitives|cfgmgr32|crypt32|iphlpapi|kernel32|ntdll|ole32"
    r"|oleaut32|psapi|rpcrt4|secur32|shell32|shlwapi|user32|userenv|winhttp|wldap32|ws2_32)\.dll"
)


@pytest.fixture(scope="module")
def unpacked(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    return folder / archive.stem


def imports(path):
    listing = subprocess.check_output([mingw("objdump"), "-p", path], text=True, errors="replace")
    return {name.lower() for name in re.findall(r"DLL Name: (\S+)", listing)}


def test_it_has_the_dlls_that_are_loaded_and_no_others(unpacked):
    """msvcrt.dll is not on the list above: a second C runtime is a fault."""
    needed, waiting = set(), [unpacked / "wheelmatrix.exe", unpacked / "wheelmatrix-shim.exe"]
    while waiting:
        new = {name for name in imports(waiting.pop()) if not PART_OF_WINDOWS.fullmatch(name)}
        assert all((unpacked / name).exists() for name in new), new
        waiting += [unpacked / name for name in new - needed]
        needed |= new
    assert needed == {path.name for path in unpacked.glob("*.dll")}


@pytest.mark.parametrize("program", ["wheelmatrix.exe", "wheelmatrix-shim.exe"])
def test_the_manifest_is_ours_alone(unpacked, program):
    data = (unpacked / program).read_bytes()
    assert data.count(b"<assembly ") == 1
    assert b">UTF-8</activeCodePage>" in data and b">true</longPathAware>" in data


def test_licences_come_along(unpacked):
    texts = {
        folder.name
        for folder in (unpacked / "licenses").iterdir()
        if any(path.name != "PACKAGE" for path in folder.iterdir())
    }
    assert texts >= {"uv", "libglib", "libgit2", "libcurl", "openssl", "vc14_runtime", "libzip"}
