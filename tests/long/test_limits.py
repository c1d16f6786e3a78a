"""Inputs just inside each stated limit are taken. Those past it are refused quickly, by name."""

import bz2
import gzip
import io
import itertools
import lzma
import random
import struct
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support.program import PROGRAM, environment
from support.repository import commit, git, store, store_tree
from support.stage import DRIVER, Sources, write_files

MIB = 2**20
# A child's peak starts at its parent's size, so a small process stands between.
METER = """import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, use = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), use.ru_utime + use.ru_stime, use.ru_maxrss)
"""


@pytest.fixture
def judge(request):
    def judge(argv, file, limit):
        """`limit` is a part of the refusal, or None for an input that is to be taken."""
        meter = [sys.executable, "-S", "-c", METER, *map(str, argv)]
        result = subprocess.run(meter, env=environment(), capture_output=True, text=True)
        status, seconds, kib = map(float, result.stdout.split())
        verdict = "refused" if status else "taken"
        print(
            f"\n{request.node.name:60} {verdict:8} {seconds:5.2f} s {kib / 1024:4.0f} MiB", end=""
        )
        if limit:
            assert status in (1, 2) and limit in result.stderr and str(file) in result.stderr
            assert len(result.stderr) < 2000
        else:
            assert status == 0, result.stderr[:2000]
        assert kib * 1024 < 512e6 and seconds < (10 if limit else 60)

    return judge


def cases(table):
    return pytest.mark.parametrize(("make", "limit"), table.values(), ids=table)


def around(name, make, most, limit):
    return {f"{name}-inside": (lambda: make(most), None), name: (lambda: make(most + 1), limit)}


def matrix(rest="", **axes):
    axes = {"python": "3.12", "cuda": "13.0", "arch": "9.0", **axes}
    pairs = "".join(f"  {key}: {value}\n" for key, value in axes.items())
    return f"name: a\nsource: {{path: .}}\nmatrix:\n{pairs}{rest}\n"


def items(texts):
    return f"[{','.join(texts)}]"


def releases(count):
    return items(f"{3 + number // 1000}.{number % 1000}" for number in range(count))


def targets(count):
    return items(f"{13 + number // 10}.{number % 10}+PTX" for number in range(count))


def wide(rest="", **more):
    """100,000 combinations, of which 1,000 can exist."""
    axes = {"python": "3.30", "torch": releases(1000), "arch": "9.0"}
    return matrix(rest, **{**axes, "cuda": items(["20.0", *(f"1.{n}" for n in range(99))]), **more})


def colliding(count):
    """Names that GLib's string hash cannot tell apart."""
    names = itertools.product(["az", "bY", "c8"], repeat=11)
    return map("".join, itertools.islice(names, count))


def own_keys(count, value="x"):
    used = "".join(f"{{k{n}}}" for n in range(count))
    pairs = ", ".join(f"k{n}: {value}" for n in range(count))
    return {"rest": f"build: {{env: {{A: '{used}'}}}}", "include": f"{{{pairs}}}"}


LAUGHS = "x-0: &a0 [x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))
MERGES = "x-0: &a0 {a: b}\n" + "".join(
    f"x-{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(9)
)
MATRICES = {
    **around("size", lambda n: matrix().ljust(n, "#"), 4 * MIB, "4 MiB"),
    **around("nesting", lambda n: matrix(f"x-a: {'[' * n}{']' * n}"), 32, "32 levels"),
    "nesting-bomb": (lambda: "[" * 4 * MIB, "32 levels"),
    **around("values", lambda n: matrix(f"x-a: {items('a' * (n - 17))}"), 500_000, "500000 values"),
    "text-inside": (lambda: matrix(f"x-a: {'a' * (MIB - 100)}"), None),
    "text": (lambda: matrix(f"x-a: {'a' * MIB}"), "1 MiB of text"),
    "alias-bomb": (lambda: matrix(LAUGHS), "500000 values"),
    "merge-bomb": (lambda: matrix(MERGES), "500000 values"),
    "colliding-keys": (lambda: f"{{{','.join(colliding(170_000))}}}", "1 MiB of text"),
    "colliding-keys-inside": (lambda: matrix(f"x-a: {{{','.join(colliding(47_000))}}}"), None),
    "colliding-anchors-inside": (
        lambda: matrix(f"x-a: {items(f'&{name} a' for name in colliding(150_000))}"),
        None,
    ),
    "directives": (lambda: "".join(f"%TAG !{n}! a\n" for n in range(250_000)), "100 %TAG"),
    "long-tags": (lambda: f"%TAG !a! {'a' * MIB}\n---\n{items(['!a!b []'] * 300_000)}", "1 MiB"),
    "accents": (lambda: matrix(python="a" + "\u0301\u0316" * 250_000), "1000 characters"),
    **around("axis", lambda n: matrix(torch=releases(n), cuda="20.0"), 10_000, "10000 values"),
    "gpu-names": (lambda: matrix(arch=items(["L4 " * 333] * 1000 + ["L4" * 501])), "1000 char"),
    "cells-inside": (wide, None),
    "cells": (lambda: wide(include="{torch: 2.11, cuda: 13.0}"), "limit of 100000"),
    "product": (lambda: wide(python=items(f"3.{n}" for n in range(10, 999))), "limit of 100000"),
    "excludes-inside": (lambda: wide(exclude=items(["{cuda: 12.8}"] * 120)), None),
    "excludes": (lambda: wide(exclude=items(["{cuda: 12.8}"] * 125)), "50000000 comparisons"),
    "excludes-of-auto": (
        lambda: matrix(torch=releases(10_000), cuda="auto", exclude=items(["{cuda: 12.8}"] * 1000)),
        "50000000 comparisons",
    ),
    "clauses-inside": (lambda: wide(exclude=items([f"{{torch: '{'>1,' * 330}<1'}}"] * 3)), None),
    "includes-inside": (lambda: wide(include=items(["{python: 3.30}"] * 115)), None),
    **around("keys", lambda n: wide(**own_keys(n)), 16, "16 keys"),
    **around("value", lambda n: matrix(**own_keys(1, "x" * n)), 4096, "4096 bytes"),
    "values-in-each-cell-inside": (lambda: wide(**own_keys(1, "x" * 3900)), None),
    **around(
        "targets", lambda n: wide("label: '{torch}'", arch=f"[{targets(n)}]"), 40, "40 targets"
    ),
    **around("label", lambda n: matrix(f"label: {'a' * n}"), 160, "160 characters"),
    "label-of-dots": (
        lambda: wide(f"label: '{{torch}}{'{k}' * 60}'", include=f"{{k: {'.' * 3900}}}"),
        "160 characters",
    ),
    **around("patches", lambda n: matrix(f"patches: {items('a' * n)}"), 1000, "1000 patches"),
    **around("braces", lambda n: matrix(f"build: {{env: {{A: '{'{x}' * n}'}}}}"), 10_000, "10000"),
}


@cases(MATRICES)
def test_matrix(tmp_path, judge, make, limit):
    path = write_files(tmp_path, {"matrix.yml": make()}) / "matrix.yml"
    judge([PROGRAM, "plan", path, "--format=json", "--cache-dir", tmp_path], path, limit)


HEAD = "--- a/f\n+++ b/f\n"
EDIT = HEAD + "@@ -1 +1 @@\n-a\n+a\n"


def lines_added(count):
    return f"{HEAD}@@ -0,0 +1,{count - 3} @@\n" + "+\n" * (count - 3), "a\n"


def files_added(count):
    return "".join(f"diff --git a/{n} b/{n}\nnew file mode 100644\n" for n in range(count)), ""


def moved_hunks(count):
    """A real patch's worst day: each hunk is 100 lines further from home than the last."""
    hunks = (f"@@ -{n + 1} +{n + 1} @@\n-line {n * 101}\n+new\n" for n in range(count))
    return HEAD + "".join(hunks), "".join(f"line {n}\n" for n in range(count * 101))


PATCHES = {
    **around("size", lambda n: (EDIT.ljust(n, "x"), "a\n"), 16 * MIB, "16 MiB"),
    **around("lines", lines_added, 1_000_000, "1000000 lines"),
    **around("files", files_added, 10_000, "10000 files"),
    **around("target-size", lambda n: (EDIT, "a\n".ljust(n, "x")), 64 * MIB, "64 MiB"),
    **around("target-lines", lambda n: (EDIT, "a\n" * n), 4_000_000, "4000000 lines"),
    "moved-hunks-inside": (lambda: moved_hunks(10_000), None),
    "search": (
        lambda: (
            f"{HEAD}@@ -1,100001 +1,100000 @@\n" + " a\n" * 100_000 + "-b\n",
            "a\n" * 3_000_000,
        ),
        "1 GiB of comparisons",
    ),
    "search-in-spaces": (
        lambda: (f"{HEAD}@@ -1 +0,0 @@\n-b{' ' * 15 * MIB}\n", "a\n" * 3_000_000),
        "1 GiB of comparisons",
    ),
    "one-file-again-and-again": (lambda: (EDIT * 10_000, "a\n" * 3_000_000), "1 GiB"),
    "copies": (
        lambda: (
            "".join(f"diff --git a/f b/{n}\ncopy from f\ncopy to {n}\n" for n in range(9000)),
            "x" * 60 * MIB,
        ),
        "1 GiB",
    ),
    "spaces-in-headers": (
        lambda: (
            f"diff --git a/{' /' * 19_000}\nrename from f\nrename to {'x' * 5000}\n" * 380,
            "",
        ),
        "4096 bytes",
    ),
    "depth": (lambda: (f"--- /dev/null\n+++ {'a/' * 100}f\n@@ -0,0 +1 @@\n+x\n", ""), "100 levels"),
}


@cases(PATCHES)
def test_patch(tmp_path, judge, make, limit):
    write_files(tmp_path, dict(zip(["change.patch", "project/f"], make())))
    arguments = Sources(tmp_path).arguments({"path": "project"}, ["change.patch"])
    judge([DRIVER, *arguments], tmp_path / "change.patch", limit)


@pytest.mark.parametrize(("growth", "limit"), [(16, None), (17, "64 MiB")])
def test_replacement(tmp_path, judge, growth, limit):
    write_files(tmp_path, {"project/f": "a" * 4 * MIB})
    patch = {"path": "f", "replace": "a", "with": "b" * growth}
    judge([DRIVER, *Sources(tmp_path).arguments({"path": "project"}, [patch])], "matrix.yml", limit)


def test_a_patch_without_end(tmp_path, judge):
    write_files(tmp_path, {"project/f": ""})
    arguments = Sources(tmp_path).arguments({"path": "project"}, ["/dev/zero"])
    judge([DRIVER, *arguments], "/dev/zero", "16 MiB")


def header(name, size=0, kind=tarfile.REGTYPE, target="", **pax):
    info = tarfile.TarInfo(name)
    info.size, info.type, info.linkname, info.pax_headers = size, kind, target, pax
    return info.tobuf(tarfile.PAX_FORMAT)


def zeros(mib, compress=gzip.compress):
    """Compressed streams may follow one another, so a large one costs nothing to make."""
    return compress(header("f", MIB) + bytes(MIB)) * mib + compress(bytes(1024))


def noise(mib):
    data = random.Random(1).getrandbits(8 * MIB).to_bytes(MIB, "little")
    return gzip.compress(header("noise", MIB) + data) * mib


def many(thousands):
    """Each thousand has the same names: what is measured is not the disk."""
    chance = random.Random(1)
    headers = (header(f"{chance.getrandbits(128):x}") for _ in range(1000))
    return gzip.compress(b"".join(headers)) * thousands


def sparse(size):
    pax = {"GNU.sparse.size": str(size), "GNU.sparse.map": f"{size - 512},512"}
    return header("f", 512, **pax) + bytes(512 + 1024)


def zip_index(count):
    """The index alone, with one member that all of its entries claim."""
    entry = struct.Struct("<4s6H3I5H2I")
    index = b"".join(
        entry.pack(b"PK\1\2", 20, 20, *[0] * 7, 1, *[0] * 5, n) + b"f" for n in range(count)
    )
    member = b"PK\3\4" + bytes(22) + b"\1\0\0\0f"
    end = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(index), len(member), 0)
    return member + index + end


def zipped(count, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as out:
        for number in range(count):
            out.writestr(str(number), content)
    return data.getvalue()


ARCHIVES = {
    **around("gzip", zeros, 256, "256 MiB"),
    "xz": (lambda: zeros(5000, lzma.compress), "256 MiB"),
    "bzip2": (lambda: zeros(5000, bz2.compress), "256 MiB"),
    "twice-compressed": (lambda: gzip.compress(zeros(20_000)), "256 MiB"),
    "zip": (lambda: zipped(257, bytes(MIB)), "256 MiB"),
    "growth-inside": (lambda: noise(4) + zeros(400), None),
    "growth": (lambda: noise(4) + zeros(1000), "limit of 5"),
    "size": (lambda: gzip.compress(header("f", 16 * 2**30 + 1)) + noise(170), "16"),
    "sparse": (lambda: sparse(2**40), "256 MiB"),
    "hard-links": (
        lambda: (
            zeros(1)[: -len(gzip.compress(bytes(1024)))]
            + gzip.compress(b"".join(header(str(n), 0, tarfile.LNKTYPE, "f") for n in range(999)))
        ),
        "256 MiB",
    ),
    "headers": (lambda: gzip.compress(header("f", comment="x" * 900_000)) * 2000, "256 MiB"),
    "members-inside": (lambda: many(20), None),
    "members": (lambda: many(1001), "1000000 files"),
    "zip-index": (lambda: zip_index(1_500_000), "32 MiB"),
    **around("depth", lambda n: header("a/" * (n - 1) + "f") + bytes(1024), 100, "100 levels"),
}


@cases(ARCHIVES)
def test_archive(tmp_path, judge, make, limit):
    path = write_files(tmp_path, {"archive": make()}) / "archive"
    judge([DRIVER, *Sources(tmp_path).arguments({"archive": path})], path, limit)


@pytest.mark.parametrize(
    ("width", "depth", "size", "limit"),
    [
        (10, 3, 1, None),
        (10, 6, 1, "1000000 files"),
        (1000, 50, 1, "1000000 files"),
        (10, 5, MIB, "16"),
        (1, 100, 1, None),
        (1, 101, 1, "100 levels"),
    ],
)
def test_commit(tmp_path, judge, width, depth, size, limit):
    repository = tmp_path / "repository"
    commit(repository)
    mode, id = 100644, store(repository, "blob", b"x" * size)
    for _ in range(depth):
        mode, id = 40000, store_tree(repository, *((mode, name, id) for name in range(width)))
    source = {"git": repository, "commit": git(repository, "commit-tree", "-m", "Wide", id)}
    judge([DRIVER, *Sources(tmp_path).arguments(source)], repository, limit)


@pytest.mark.parametrize(("count", "limit"), [(1000, None), (1001, "1000 submodules")])
def test_submodules(tmp_path, judge, count, limit):
    repository = tmp_path / "repository"
    pinned = commit(repository)
    tree = store_tree(repository, *((160000, name, pinned) for name in range(count)))
    source = {"git": repository, "commit": git(repository, "commit-tree", "-m", "Many", tree)}
    judge([DRIVER, *Sources(tmp_path).arguments(source)], repository, limit)


@pytest.fixture(autouse=True)
def without_leftovers(tmp_path):
    yield
    subprocess.run(["rm", "-rf", tmp_path], check=True)
