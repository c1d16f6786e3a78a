"""Small files that would cost a reader without limits much time or memory."""

import struct
import subprocess
import zlib

from support.program import BUILD, PROGRAM, environment
from support.tools import debian_program

MIB = 1 << 20
NAME = "demo-1.0-py3-none-any.whl"


def _sizes(stored, size, name, extra=b""):
    """What a member's two headers share."""
    return struct.pack("<5H3I2H", 20, 0, 8, 0, 33, 0, stored, size, len(name), len(extra))


def zip_of_one_body(mebibytes, entries, announced=None, extra=b""):
    """Every entry names the same zeros. Zip64 `announced` entries, where that is given."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    body = block * mebibytes + packer.flush() if mebibytes else b""
    local = b"PK\3\4" + _sizes(len(body), mebibytes * MIB, b"a") + b"a" + body
    sizes = _sizes(len(body), mebibytes * MIB, b"a", extra)
    directory = (b"PK\1\2\24\0" + sizes + bytes(14) + b"a" + extra) * entries
    place = (len(directory), len(local))
    end = b""
    if announced:
        end = b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, announced, announced, *place)
        end += b"PK\6\7" + struct.pack("<IQI", 0, sum(place), 1)
    count = 0xFFFF if announced else entries % 0x10000
    return (
        local + directory + end + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, count, count, *place, 0)
    )


def elf(*sections):
    """A library with these (name, type, bytes). Each links to the last."""
    names = b"\0" + b"".join(name + b"\0" for name, _, _ in sections)
    body, headers = b"", bytes(64)
    for name, kind, data in [(b"", 3, names), *sections]:
        place = (64 + len(body), len(data), len(sections) + 1)
        headers += struct.pack("<2I4QI20x", names.index(name + b"\0"), kind, 0, 0, *place)
        body += data
    fields = (3, 62, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections) + 2, 1)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<2HI3QI6H", *fields) + body + headers


def fatbin_of_blanks(mebibytes):
    """PTX of line feeds alone, as a zstd frame of run-length blocks."""
    blocks = [(128 << 13 | 2).to_bytes(3, "little") + b"\n"] * (8 * mebibytes)
    frame = b"\x28\xb5\x2f\xfd\0\x38" + b"".join(blocks) + b"\1\0\0"
    sizes = (len(frame), len(frame), 0, 0, 9, 80, 0, 0, 0x8000, 0, mebibytes * MIB)
    entry = struct.pack("<2HIQ2I2H3I3Q", 1, 0, 64, *sizes) + frame
    return struct.pack("<I2HQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def measured(*argv):
    """The result, CPU seconds and peak MB. A child of this Python would start with its memory."""
    timer = [debian_program("time"), "--quiet", "--format=%U %S %M"]
    result = subprocess.run([*timer, *argv], env=environment(), capture_output=True, text=True)
    user, system, kibibytes = map(float, result.stderr.splitlines()[-1].split())
    return result, user + system, kibibytes * 1024 / 1e6


def refusal(*arguments):
    """What the program says as it refuses, having used at most 512 MB and 10 s of CPU time."""
    result, seconds, megabytes = measured(PROGRAM, *arguments)
    print(f"{seconds:.2f} s, {megabytes:.0f} MB")
    assert result.returncode == 3, result.stderr
    assert BUILD.name == "sanitized" or (seconds < 10 and megabytes < 512)
    return result.stdout + result.stderr
