"""Past a limit, a wheel gets a quick refusal that names it and the limit."""

import struct

import pytest
from support.bombs import MIB, NAME, elf, fatbin_of_blanks, refusal, zip_of_one_body
from support.specimens import pack

TINY_FIELDS = struct.pack("<2H", 0x7777, 0) * 100
ARCHIVES = {
    "zeros": ((4000, 1), "unpacks to more than the limit of 1.0 GiB"),
    "overlap": ((10, 100), "its members overlap"),
    "millions of entries": ((0, 2_000_000, 2_000_000), "limit of 200000 files"),
    "billions announced": ((0, 1, 1 << 32), "limit of 200000 files"),
    "extra fields": ((0, 100_000, 100_000, TINY_FIELDS), "list of files is larger than the limit"),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives(tmp_path, kind):
    shape, limit = ARCHIVES[kind]
    wheel = tmp_path / NAME
    wheel.write_bytes(zip_of_one_body(*shape))
    said = refusal("audit", wheel)
    wheel.unlink()
    assert f"{NAME}: " in said and limit in said


def info(file, text):
    return {"after": lambda members, folder: members.update({f"{folder}/{file}": text})}


def library(*sections):
    return {"files": elf(*sections)}


CONTENTS = {
    "METADATA": (lambda: info("METADATA", b"\n" * 17 * MIB), "METADATA is larger than the limit"),
    "headers": (lambda: info("METADATA", b"A: b\n" * MIB), "METADATA are larger than the limit"),
    "specifier": (lambda: {"requires": ["torch" + "<3," * 400]}, "limit of 1000 characters"),
    "WHEEL": (lambda: info("WHEEL", b"\n" * 2 * MIB), "WHEEL is larger than the limit of 1 MiB"),
    "RECORD": (lambda: info("RECORD", b"a\n" * 8 * MIB), "more than the limit of 200000 rows"),
    "record": (lambda: info("wheelmatrix.json", b"[" * 2 * MIB), "json is larger than the limit"),
    "libraries": (
        lambda: {"files": {f"{index}.so": elf() for index in range(10_001)}},
        "limit of 10000 libraries",
    ),
    "compressed fatbins": (
        lambda: library((b".nv_fatbin", 1, fatbin_of_blanks(8) * 2000)),
        "device code and symbols unpack to more than the limit of 1.0 GiB",
    ),
    "one name many times": (
        lambda: library((b"", 11, bytes(24) * 9999), (b"", 3, b"torch_" + b"a" * MIB + b"\0")),
        "symbols and kernels take more than the limit of 128 MiB",
    ),
}


@pytest.mark.parametrize("kind", CONTENTS)
def test_contents(tmp_path, kind):
    fields, limit = CONTENTS[kind]
    wheel = pack(tmp_path, **{"files": {"a.py": ""}, "label": "cu130", **fields()})
    said = refusal("audit", wheel)
    assert wheel.name in said and limit in said


def test_index_refuses_as_the_audit_does(tmp_path):
    (tmp_path / NAME).write_bytes(zip_of_one_body(4000, 1))
    assert "limit of 1.0 GiB" in refusal("index", tmp_path, "--out", tmp_path / "site")
    assert not (tmp_path / "site").exists()
