"""Seeded faults while a toolkit or an environment is provided. After each, a rerun must leave the
cache as an undisturbed run does. FAULT_ROUNDS multiplies their number; `make
test-toolchain-faults` sets it."""

import collections
import contextlib
import hashlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.disk import small_disk
from support.mirror import serve
from support.packages import BUILD_TOOLS, NVCC, add_wheel, redistributables
from support.toolchain import Stage, without_nvcc
from support.tools import path_without, strace

ROUNDS = int(os.environ.get("FAULT_ROUNDS", "1"))
# An environment takes a second to make, so the short run leaves some of its faults out.
SUBJECTS = [("toolkit", 4), ("environment", 1)] if ROUNDS > 1 else [("toolkit", 3)]
VARYING = re.compile(r"__pycache__|/probes/\w{32}\.json$|/programs(/filling.lock)?$")
TORCH_INCLUDES = ["include/cublas_v2.h", "include/cusparse.h", "include/cusolverDn.h"]
CHANGING_CALLS = "openat,write,rename,renameat,renameat2,mkdir,unlink,unlinkat,rmdir,symlink,chmod"


def seeds(count):
    """Says which one is running, for a failure's captured output."""
    for seed in range(count * ROUNDS):
        print("seed", seed)
        yield random.Random(seed)


def filler(folder, count):
    return {f"{folder}/{n}.h": random.Random(folder + str(n)).randbytes(9000) for n in range(count)}


def flip(data, offset, bit=1):
    return data[:offset] + bytes([data[offset] ^ bit]) + data[offset + 1 :]


def contents(cache):
    """Each path with the digest of its bytes, but for what varies between undisturbed runs."""
    return {
        str(path.relative_to(cache)): path.is_file() and hashlib.sha256(path.read_bytes()).digest()
        for path in cache.rglob("*")
        if not VARYING.search(str(path))
    }


class Subject:
    """Something to provide, the server that it comes from, and what an undisturbed run gives."""

    def __init__(self, stage, what, server):
        self.stage, self.what, self.server = stage, what, server
        self.files = ["/" + str(path.relative_to(server.folder)) for path in self.served()]
        self.measure()

    def served(self):
        return sorted(path for path in self.server.folder.rglob("*") if path.is_file())

    def size(self, path):
        return (self.server.folder / path[1:]).stat().st_size

    def measure(self):
        start = time.monotonic()
        self.answer = self.provide()
        self.seconds = time.monotonic() - start
        self.contents = contents(self.stage.cache)
        self.forget()

    def provide(self):
        return {**self.stage.provide(self.what), "said": None}

    def forget(self):
        shutil.rmtree(self.stage.cache)
        shutil.rmtree(self.stage.env["UV_CACHE_DIR"], ignore_errors=True)

    def attempt(self):
        """The message if it failed. If it did not, its answer must be right."""
        process = self.stage.start(self.what)
        output, said = process.communicate()
        assert process.returncode in (0, 1), said
        if process.returncode == 0:
            assert {**json.loads(output), "said": None} == self.answer
            assert contents(self.stage.cache) == self.contents
            return None
        return said

    def recovers(self):
        self.server.tamper = lambda path, data: data
        self.server.cuts.clear()
        self.stage.prefix = []
        assert self.provide() == self.answer
        assert contents(self.stage.cache) == self.contents
        self.forget()


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    stage.cache = tmp_path / "disk/a cache"
    stage.env.update(UV_CACHE_DIR=tmp_path / "disk/uv", UV_HTTP_RETRIES=0)
    stage.env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return stage


@contextlib.contextmanager
def toolkit_mirror(stage, components):
    redistributables(stage.folder / "mirror", components)
    with serve(stage.folder / "mirror") as server:
        stage.env.update(without_nvcc(stage.folder, addresses={"cuda": server.url}))
        stage.env["PATH"] = path_without("nvcc", "micromamba")
        yield server


@pytest.fixture
def toolkit(stage):
    components = {
        "cuda_nvcc": {"bin/nvcc": NVCC, **filler("bin", 5)},
        "cuda_crt": {"include/crt/host_config.h": b"", **filler("include/crt", 5)},
        "libnvvm": {"nvvm/bin/cicc": b"", **filler("nvvm", 5)},
        "cuda_cudart": {"include/cuda_runtime.h": b"", "lib/libcudart.so": b""},
        "libcublas": {"lib/libcublas_static.a": b"", **dict.fromkeys(TORCH_INCLUDES, b"")},
    }
    stage.matrix(torch="2.11")
    with toolkit_mirror(stage, components) as server:
        yield Subject(stage, "compilers", server)


@pytest.fixture
def environment(stage):
    for name in BUILD_TOOLS:
        add_wheel(stage.folder / "index", name, files=filler(name, 10))
    with serve(stage.folder / "index") as server:
        stage.env["UV_DEFAULT_INDEX"] = server.url
        stage.settings(disk={"environment": "1K"})
        yield Subject(stage, "environment", server)


def test_a_cut_download_of_a_toolkit_goes_on_by_itself(toolkit):
    for number, chance in enumerate(seeds(6)):
        path = toolkit.files[number % len(toolkit.files)]
        toolkit.server.cuts[path] = chance.randrange(toolkit.size(path))
        assert toolkit.attempt() is None
        assert not toolkit.server.cuts
        toolkit.forget()


def test_a_damaged_download_of_a_toolkit_is_named(toolkit):
    for chance in seeds(4):
        path = chance.choice([path for path in toolkit.files if path.endswith(".xz")])
        offset = chance.randrange(toolkit.size(path))
        damage = chance.choice([flip, lambda data, offset: data[:offset]])
        toolkit.server.damage(path, damage, offset)
        assert f"{path} has the SHA-256" in toolkit.attempt()
        assert "without --offline" in toolkit.stage.refusal("compilers", "--offline")
        toolkit.recovers()


def test_a_damaged_manifest_never_gives_another_toolkit(toolkit):
    for chance in seeds(4):
        path = toolkit.files[-1]
        toolkit.server.damage(path, flip, chance.randrange(toolkit.size(path)))
        said = toolkit.attempt()
        assert said is None or re.search("manifest|SHA-256|HTTP 404|has no |URL", said), said
        toolkit.recovers()


@pytest.mark.slow
def test_a_kill_at_any_system_call_while_a_toolkit_is_made(toolkit):
    trace = toolkit.stage.folder / "trace"
    traced = [*strace(), "-o", trace, "-e", f"trace={CHANGING_CALLS}"]
    toolkit.stage.prefix = traced
    toolkit.provide()
    toolkit.forget()
    counts, moments = collections.Counter(), []
    for line in trace.read_text().splitlines():
        call = line.split("(")[0]
        counts[call] += 1
        if str(toolkit.stage.cache) in line or call == "write":
            moments.append(f"inject={call}:signal=KILL:when={counts[call]}")
    # How many writes a download takes varies, so the last ones may never come.
    for moment in random.Random(0).sample(moments, min(10 * ROUNDS, len(moments))):
        print(moment)
        toolkit.stage.prefix = [*traced, "-e", moment]
        process = toolkit.stage.start("compilers")
        process.communicate()
        assert process.returncode == -signal.SIGKILL or "=write:" in moment
        toolkit.recovers()


def processes_in(folder):
    def mentions(command_line):
        with contextlib.suppress(OSError):
            return os.fsencode(folder) in command_line.read_bytes()

    return [path.parent.name for path in Path("/proc").glob("[0-9]*/cmdline") if mentions(path)]


@pytest.mark.slow
def test_a_kill_at_any_moment_while_an_environment_is_made(environment):
    for chance in seeds(1):
        process = environment.stage.start("environment")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(chance.uniform(0, environment.seconds))
        process.kill()
        process.communicate()
        environment.recovers()
        assert processes_in(environment.stage.cache) == []


def test_a_cut_or_damaged_wheel_is_named(environment):
    for number, chance in enumerate(seeds(2)):
        path = chance.choice(environment.files)
        offset = chance.randrange(environment.size(path))
        if number % 2:
            environment.server.damage(path, flip, offset)
        else:
            environment.server.cuts[path] = offset
        said = environment.attempt()
        assert said is None or path.split("/")[1] in said.split("uv failed")[1], said
        environment.recovers()


@pytest.mark.parametrize(("name", "count"), SUBJECTS)
def test_a_disk_that_fills_up_is_named(request, stage, name, count):
    with small_disk(stage.cache.parent) as disk:
        subject = request.getfixturevalue(name)
        subject.provide()
        needed = disk.used()
        subject.forget()
        for chance in seeds(count):
            disk.leave(chance.randrange(needed))
            said = subject.attempt()
            assert said is None or re.search("No space left|needs about", said), said
            disk.clear()
            subject.recovers()


def test_an_answer_that_a_full_disk_cut_short_is_not_remembered(stage):
    """The real nvcc exits with 0 when it cannot write its help."""
    with small_disk(stage.folder / "tmp") as disk:
        stage.env["TMPDIR"] = disk.folder
        disk.leave(8192)
        assert "No space left" in stage.refusal("compilers")
        disk.clear()
        stage.provide("compilers")


@pytest.mark.parametrize(("name", "count"), SUBJECTS)
def test_a_damaged_note_in_the_cache_is_not_believed(request, stage, name, count):
    subject = request.getfixturevalue(name)
    subject.provide()
    for chance in seeds(count):
        notes = [*stage.cache.glob("probes/*"), *stage.cache.glob("*/*/wheelmatrix-ready.json")]
        note = chance.choice(sorted(notes))
        digits = [match.start() for match in re.finditer(rb"\d", note.read_bytes())]
        note.write_bytes(flip(note.read_bytes(), chance.choice(digits)))
        assert subject.provide() == subject.answer


def test_the_downloads_go_when_conda_forge_stands_in(toolkit):
    """A stand-in micromamba copies the toolkit that the archives give."""
    stage = toolkit.stage
    whole = shutil.copytree(toolkit.provide()["home"], stage.folder / "whole", symlinks=True)
    toolkit.forget()
    (stage.folder / "micromamba").write_text(f'#!/bin/sh\ncp -a "{whole}" "$4"\n')
    (stage.folder / "micromamba").chmod(0o755)
    stage.env["PATH"] += f":{stage.folder}"
    toolkit.server.damage(toolkit.files[0], flip, 0)
    assert toolkit.attempt()
    assert list(stage.cache.glob("toolkits/*.downloads/*"))
    toolkit.served()[-1].unlink()
    assert "from conda-forge" in stage.provide("compilers")["said"]
    assert not list(stage.cache.glob("toolkits/*.downloads"))


def test_a_compiler_is_asked_without_our_secrets(stage):
    home = stage.folder / "cuda"
    files = ["nvvm/bin/cicc", "lib/libcudart.so", "include/cuda_runtime.h"]
    for name in ["bin/nvcc", "include/crt/host_config.h", *files]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch(0o755)
    (home / "bin/nvcc").write_bytes(NVCC + b'env >> "$0.saw"\n')
    stage.env.update(CUDA_HOME=home, GITHUB_TOKEN="hunter2", HARMLESS="yes")
    stage.provide("compilers")
    seen = (home / "bin/nvcc.saw").read_text()
    assert "HARMLESS=yes" in seen
    assert "hunter2" not in seen


def test_a_provided_toolkit_that_lost_a_file_says_what_to_do(toolkit):
    home = Path(toolkit.provide()["home"])
    (home / "nvvm/bin/cicc").unlink()
    assert f"has no nvvm/bin/cicc; remove {home} to" in toolkit.attempt()


@pytest.mark.parametrize("name", ["../../../../../escaped", "a/../../../../../../escaped"])
def test_an_archive_cannot_write_outside_its_toolkit(stage, name):
    with toolkit_mirror(stage, {"cuda_nvcc": {name: b"!"}}):
        assert "cannot unpack" in stage.refusal("compilers")
    assert not list(stage.folder.parent.rglob("escaped"))


def test_a_manifests_paths_never_name_a_file_here(toolkit):
    manifest = toolkit.served()[-1]
    text = manifest.read_text()
    manifest.write_text(text.replace('_path": "', '_path": "../../../'))
    assert toolkit.attempt() is None
    toolkit.forget()
    manifest.write_text(re.sub(r'"\w{64}"', '"' + "../" * 19 + 'escaped"', text))
    assert "no path and SHA-256 for cuda_nvcc" in toolkit.attempt()


@pytest.mark.parametrize(
    "build",
    [
        {"requires": ["--target={escaped}"]},
        {"requires": ["-r {listed}"]},
        {"torch-index": "{index} --target={escaped}"},
    ],
)
def test_a_matrix_gives_uv_no_options(stage, build):
    escaped, listed = stage.folder / "escaped", stage.folder / "listed.txt"
    listed.write_text("wheel\n")
    for name in BUILD_TOOLS:
        add_wheel(stage.folder / "index", name)
    with serve(stage.folder / "index") as server:
        stage.env["UV_DEFAULT_INDEX"] = server.url
        text = json.dumps(build)[1:-1].format(escaped=escaped, listed=listed, index=server.url)
        stage.matrix(json.loads("{" + text + "}"), **({"torch": "2.11"} if "torch" in text else {}))
        process = stage.start("environment")
        said = process.communicate()[1]
    assert process.returncode in (1, 2), said
    assert not escaped.exists()


def test_a_wheel_cannot_write_outside_its_environment(stage):
    for name in BUILD_TOOLS:
        add_wheel(stage.folder / "index", name, files={"../" * 6 + "escaped": "!"})
    with serve(stage.folder / "index") as server:
        stage.env["UV_DEFAULT_INDEX"] = server.url
        stage.start("environment").communicate()
    assert any(path.endswith(".whl") for path, _ in server.fetched)
    assert not list(stage.folder.parent.rglob("escaped"))
