"""Laws of versions and of the tag stage, on seeded random input, with Python as the judge."""

import base64
import csv
import hashlib
import random
import zipfile

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from support.specimens import audit, driver, pack


def public_version(rng, shortest=1):
    def maybe(words):
        if rng.random() > 0.3:
            return ""
        return (
            rng.choice(["", ".", "-", "_"]) + rng.choice(words) + rng.choice(["", "0", "1", ".01"])
        )

    release = ".".join(rng.choices(["0", "1", "1", "02", "10"], k=rng.randint(shortest, 3)))
    start = rng.choice(["", "", "", "", "", "v", "0!", "01!"]) + release
    suffixes = maybe(["a", "alpha", "B", "rc", "c", "pre"]) + maybe(["post", "r"]) + maybe(["dev"])
    return start, suffixes


def clause(rng, near):
    """Mostly about the release at hand, where the rules are finest."""
    start, suffixes = public_version(rng, shortest=2)
    start = near if rng.random() < 0.6 and "." in near else start
    relation = rng.choice(["==", "!=", "<", "<=", ">", ">=", "~="])
    endings = [suffixes, ".*", f"{suffixes}+cu130"] if relation in ("==", "!=") else [suffixes]
    return relation + start + rng.choice(endings)


def test_versions_agree_with_packaging():
    rng = random.Random(440)
    cases = []
    for _ in range(4000):
        start, suffixes = public_version(rng)
        other = rng.choice([start, public_version(rng)[0]]) + public_version(rng)[1]
        specifier = ",".join(clause(rng, start) for _ in range(rng.choice([1, 1, 2])))
        cases.append((start + suffixes + rng.choice(["", "+CU130", "+a_01-b"]), other, specifier))
    answers = driver("versions", input="\n".join(map(" ".join, cases))).splitlines()
    for (a, b, specifier), answer in zip(cases, answers, strict=True):
        left, right = Version(Version(a).public), Version(b)
        accepted = SpecifierSet(specifier).contains(a, prereleases=True)
        expected = f"{Version(a)} {(left > right) - (left < right)} {int(accepted)}"
        assert answer == expected, (a, b, specifier)


def random_members(rng):
    """Sizes lie around those of the readers' blocks."""
    members = {}
    for index in range(rng.randint(1, 12)):
        name = "".join(rng.choices("ab ,\"'é漢\n.-", k=rng.randint(1, 6)))
        size = max(rng.choice([0, 100, 1 << 13, 1 << 16, 1 << 18]) + rng.randint(-1, 1), 0)
        start = rng.choice([b"", b"", b"MZ", b"\x7fELF"])
        body = rng.randbytes(size) if rng.random() < 0.5 else bytes(size)
        members[f"demo/{index}{name}"] = (start + body)[:size]
    return members


@pytest.mark.parametrize("seed", range(10))
def test_tagging_keeps_every_members_bytes_and_writes_a_true_record(tmp_path, seed):
    members = random_members(random.Random(seed))
    tagged = driver("tag", pack(tmp_path, members, label=""), tmp_path / "out", "x")
    with zipfile.ZipFile(tagged) as archive:
        read = {name: archive.read(name) for name in archive.namelist()}
    assert {name: data for name, data in read.items() if name.startswith("demo/")} == members

    listing = "demo-1.0+x.dist-info/RECORD"
    rows = list(csv.reader(read.pop(listing).decode().splitlines(keepends=True)))
    digests = {n: base64.urlsafe_b64encode(hashlib.sha256(d).digest()) for n, d in read.items()}
    true = [[n, f"sha256={digests[n].decode()[:-1]}", str(len(d))] for n, d in read.items()]
    assert rows == [*true, [listing, "", ""]]
    # So our reader finds in the file what Python's does.
    assert "record" not in audit(tagged)["fault"]
