"""`git` and `path` sources, against repositories that the real git made."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.program import environment
from support.repository import commit, git, serve_git, store, store_tree
from support.servers import Handler, serve, wait_until
from support.stage import DRIVER, Sources, write_files


@pytest.fixture
def sources(tmp_path):
    return Sources(tmp_path)


def state_of(folder):
    return {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def family(root):
    """top -> libs/middle -> deep, and top -> other. deep's commit is on no branch or tag."""
    commit(root / "deep", {"d": "first"})
    deep = commit(root / "deep", {"d": "pinned"})
    git(root / "deep", "update-ref", "refs/pull/1/head", deep)
    git(root / "deep", "reset", "-q", "--hard", "HEAD~")
    middle = commit(root / "middle", {"m": "pinned"}, {"deep": ("../deep", deep)})
    commit(root / "middle", {"m": "later"})
    other = commit(root / "other", {"o": "pinned"})
    links = {"libs/middle": ("../middle", middle), "other": ("../other", other)}
    return commit(root / "top", {"t": "pinned"}, links)


def test_a_local_repository_gives_the_commit_and_is_only_read(tmp_path, sources):
    repository = write_files(tmp_path / "répo sitory", {"run": "#!/bin/sh\n", "a/é b": "old"})
    (repository / "run").chmod(0o755)
    (repository / "link").symlink_to("run")
    pinned = commit(repository)
    commit(repository, {"a/é b": "new", "later": ""})
    before = state_of(repository)

    result = sources.prepare({"git": repository, "commit": pinned.upper()})

    assert result.files == {"run": "#!/bin/sh\n", "link": "#!/bin/sh\n", "a/é b": "old"}
    assert os.access(result.tree / "run", os.X_OK) and (result.tree / "link").is_symlink()
    assert result.source == {
        "kind": "git",
        "commit": pinned,
        "commit_time": 1700000000,
        "revision": "g" + pinned[:10],
    }
    assert state_of(repository) == before


@pytest.mark.parametrize("by_id", [True, False])
def test_submodules_come_at_any_depth_and_the_mirror_is_reused(tmp_path, sources, by_id):
    pinned = family(tmp_path / "host")
    later = commit(tmp_path / "host/top", {"t": "later"})
    for name in ("top", "middle", "deep", "other"):
        git(tmp_path / "host" / name, "config", "uploadpack.allowAnySHA1InWant", str(by_id))
    with serve_git(tmp_path / "host") as server:
        source = {"git": f"{server.url}/top", "commit": pinned}
        result = sources.prepare(source)
        names = ("t", "libs/middle/m", "libs/middle/deep/d", "other/o")
        assert [result.files[name] for name in names] == ["pinned"] * 4
        assert set(result.source["submodules"]) == {"libs/middle", "libs/middle/deep", "other"}
        assert not list(result.tree.rglob(".git"))

        server.requests.clear()
        assert sources.prepare({**source, "commit": later}).files["t"] == "later"
        assert all(path.startswith("/top/") for _, path, _ in server.requests)

    assert sources.prepare(source, offline=True).source == result.source
    some = sources.prepare({**source, "submodules": ["libs/middle"]}, offline=True)
    assert "libs/middle/deep/d" in some.files and "other/o" not in some.files
    assert some.digest != result.digest
    assert "no submodule 'otter'" in sources.refusal({**source, "submodules": ["otter"]}, status=2)
    assert "the cache lacks commit" in sources.refusal({**source, "commit": "a" * 40}, offline=True)


def test_a_clone_lends_its_own_submodules(tmp_path, sources):
    inner = commit(tmp_path / "host/inner", {"i": "pinned"})
    pinned = commit(tmp_path / "host/top", {}, {"inner": ("../inner", inner)})
    git(tmp_path, "clone", "-q", "--recursive", "host/top", "clone")
    (tmp_path / "host").rename(tmp_path / "gone")

    result = sources.prepare({"git": tmp_path / "clone", "commit": pinned}, offline=True)
    assert result.files["inner/i"] == "pinned"


@pytest.mark.parametrize("local", [True, False])
def test_a_name_is_refused_with_the_commit_that_it_names_today(tmp_path, sources, local):
    tagged = commit(tmp_path / "host/top", {"f": "1"})
    git(tmp_path / "host/top", "tag", "-a", "-m", "One", "v1")
    tip = commit(tmp_path / "host/top", {"f": "2"})
    with serve_git(tmp_path / "host") as server:
        address = tmp_path / "host/top" if local else f"{server.url}/top"
        for name, named in {"main": tip, "HEAD": tip, "v1": tagged, tip[:8]: tip}.items():
            assert f"commit: {named}" in sources.refusal({"git": address, "commit": name}, status=2)
        assert "all 40 digits" in sources.refusal({"git": address, "commit": "mian"}, status=2)
        assert "has no commit " + "1" * 40 in sources.refusal({"git": address, "commit": "1" * 40})


def test_a_token_opens_its_own_server_and_no_other(tmp_path, sources):
    inner = commit(tmp_path / "host/inner", {"i": ""})
    token = {"WHEELMATRIX_GIT_TOKEN": "sesame"}
    with serve_git(tmp_path / "host", "sesame") as ours, serve_git(tmp_path / "host", "x") as other:
        pinned = commit(tmp_path / "host/top", {}, {"inner": ("../inner", inner)})
        source = {"git": f"{ours.url}/top", "commit": pinned}
        assert "WHEELMATRIX_GIT_TOKEN" in sources.refusal(source)
        assert "refuses the token" in sources.refusal(source, env={"WHEELMATRIX_GIT_TOKEN": "no"})
        assert "inner/i" in sources.prepare(source, env=token).files

        moved = commit(tmp_path / "host/top", {}, {"inner": (f"{other.url}/inner", inner)})
        assert "submodule inner" in sources.refusal({**source, "commit": moved}, env=token)
        assert other.requests and not any("Authorization" in each[2] for each in other.requests)

        with_password = ours.url.replace("//", "//me:sesame@") + "/top"
        latest = commit(tmp_path / "host/top", {}, {"inner": ("../inner", inner)})
        result = sources.prepare({"git": with_password, "commit": latest})
    assert result.source["url"] == f"{ours.url}/top" and "sesame" not in result.said
    kept = (path for path in sources.cache.rglob("*") if path.is_file())
    assert not [path for path in kept if b"sesame" in path.read_bytes()]


def test_a_token_does_not_follow_a_redirect_to_another_host(sources):
    def challenge(self):
        self.send(401, headers={"WWW-Authenticate": 'Basic realm="git"'})

    def redirect(self):
        self.send(302, headers={"Location": elsewhere.url + self.path})

    with serve(challenge, "127.0.0.2") as elsewhere, serve(redirect) as server:
        source = {"git": f"{server.url}/top", "commit": "1" * 40}
        assert "redirect" in sources.refusal(source, env={"WHEELMATRIX_GIT_TOKEN": "sesame"})
    assert not any("Authorization" in headers for _, _, headers in elsewhere.requests)


@pytest.mark.parametrize("form", ["{}", "file://{}", "file://localhost{}", "file://{}#/.."])
def test_a_server_cannot_name_a_local_submodule(tmp_path, sources, form):
    private = commit(tmp_path / "private", {"p": ""})
    pinned = commit(tmp_path / "host/top", {}, {"p": (form.format(tmp_path / "private"), private)})
    with serve_git(tmp_path / "host") as server:
        assert "may not name" in sources.refusal({"git": f"{server.url}/top", "commit": pinned})


def test_no_entry_of_a_commit_is_written_outside_its_tree(tmp_path, sources):
    repository, outside = tmp_path / "repository", tmp_path / "outside"
    outside.mkdir()
    pinned = commit(repository, {"x": ""})
    folder = git(repository, "rev-parse", "HEAD^{tree}")
    link = store(repository, "blob", bytes(outside))
    modules = store(repository, "blob", b'[submodule "../../x"]\npath = l\nurl = ./\n')
    for reason, *entries in [
        ("leaves its folder", (40000, "..", folder)),
        ("leaves its folder", (160000, "../../x", pinned)),
        ("git itself refuses", (40000, ".Git", folder)),
        ("git itself refuses", (40000, "git~1", folder)),
        ("git itself refuses", (120000, "l", link), (40000, "l", folder)),
        ("through the link", (120000, "l", link), (100644, "l/x", link)),
        (
            "git itself refuses",
            (100644, ".gitmodules", modules),
            (120000, "l", link),
            (160000, "l", pinned),
        ),
        ("git itself refuses", (120000, ".gitmodules", link), (160000, "s", pinned)),
    ]:
        crafted = git(repository, "commit-tree", "-m", "Odd", store_tree(repository, *entries))
        assert reason in sources.refusal({"git": repository, "commit": crafted})
        assert not list(outside.iterdir())


def test_a_damaged_mirror_is_fetched_again(tmp_path, sources):
    pinned = commit(tmp_path / "host/top", {"f": "text " * 100})
    with serve_git(tmp_path / "host") as server:
        source = {"git": f"{server.url}/top", "commit": pinned}
        sound = sources.prepare(source).files
        for place in (20, -30):
            shutil.rmtree(sources.cache / "sources/trees")
            (pack,) = sources.cache.glob("sources/git/*/objects/pack/*.pack")
            data = bytearray(pack.read_bytes())
            data[place] ^= 0xFF
            pack.chmod(0o644)
            pack.write_bytes(data)
            assert sources.prepare(source).files == sound


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_another_users_read_only_source():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        pinned = commit(folder / "repository", {"d/f": "old\n"})
        subprocess.run(["chmod", "-R", "a+rX,a-w", folder / "repository"], check=True)
        (folder / "roots-home").mkdir(0o700)
        driver, sources = shutil.copy(DRIVER, folder), Sources(folder)
        for source in [{"path": "repository"}, {"git": "repository", "commit": pinned}]:
            argv = sources.arguments(source, [{"path": "d/f", "replace": "old", "with": "new"}])
            env = environment({"HOME": folder / "roots-home"})
            said = subprocess.check_output(
                [driver, *argv], user=65534, group=65534, env=env, cwd=folder
            )
            assert json.loads(said)["source"]["revision"] == "g" + pinned[:10]
            assert (sources.tree / "d/f").read_text() == "new\n"


def test_a_clone_without_symbolic_links(tmp_path, sources):
    top = write_files(tmp_path / "top", {"d/f": "text"})
    write_files(tmp_path, {"private": "private"})
    for name, target in {
        "file": "d/f",
        "chain": "file",
        "folder": "d",
        "out": "../private",
    }.items():
        (top / name).symlink_to(target)
    commit(top)
    git(tmp_path, "clone", "-q", "-c", "core.symlinks=false", "top", "clone")
    result = sources.prepare({"path": tmp_path / "clone"})
    texts = dict.fromkeys(["d/f", "file", "chain", "folder/f"], "text")
    assert result.files == {**texts, "out": "../private"} and not result.source["dirty"]


def test_ctrl_c_ends_the_wait_for_a_silent_server(sources):
    with serve(Handler.stay_silent) as server:
        arguments = sources.arguments({"git": f"{server.url}/top", "commit": "1" * 40})
        process = subprocess.Popen([DRIVER, *arguments], env=environment())
        wait_until(lambda: server.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_a_subfolder_of_a_working_tree(tmp_path, sources):
    top = write_files(tmp_path / "top", {"sub/kept.o": "tracked", "LICENSE": "terms"})
    (top / "sub/LICENSE").symlink_to("../LICENSE")
    commit(top)
    head = commit(top, {".gitignore": "*.o\nbuild/\n", "sub/a.cu": "1", "elsewhere": "1"})
    clutter = ["x.o", "build/x", "out/x.whl", "__pycache__/x", "env/pyvenv.cfg", "earlier/x.whl"]
    write_files(top / "sub", dict.fromkeys(clutter, ""))
    write_files(top, {"elsewhere": "2", "sub/earlier/report.json": '{"format": 1, "cells": []}'})
    sources.cache = top / "sub/.cache"
    sources.cache.mkdir()

    def prepare():
        return sources.prepare({"path": top / "sub"}, out=top / "sub/out")

    before = state_of(top / ".git")
    clean = prepare()
    assert clean.files == {"a.cu": "1", "kept.o": "tracked", "LICENSE": "terms"}
    assert clean.source["revision"] == "g" + head[:10] and not clean.source["dirty"]
    assert state_of(top / ".git") == before

    edits = [
        lambda: (top / "sub/a.cu").write_text("2"),
        lambda: (top / "sub/a.cu").unlink(),
        lambda: (top / "sub/a.cu").chmod(0o755),
        lambda: (top / "LICENSE").write_text("other terms"),
        lambda: (top / "sub/new.cu").write_text(""),
    ]
    for edit in edits:
        edit()
        edited = prepare()
        assert edited.source["revision"] == f"g{head[:10]}.dirty"
        assert edited.digest != clean.digest
        git(top, "checkout", "-q", ".")
    assert len(list(sources.cache.glob("sources/trees/*/tree"))) == 1


def test_a_folder_in_no_repository_is_named_by_its_content(tmp_path, sources):
    files = {".gitignore": "*.o\n", "a.cu": "1"}
    first = sources.prepare({"path": write_files(tmp_path / "one", {**files, "a.o": ""})})
    second = sources.prepare({"path": write_files(tmp_path / "two", files)})
    assert first.files == files and first.source == second.source
    assert first.source["revision"] == "s" + first.digest[:10] and "commit" not in first.source

    commit(tmp_path / "top", {".gitignore": "/vendor/\n"})
    assert sources.prepare({"path": write_files(tmp_path / "top/vendor", files)}).files == files


def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path, sources):
    file = write_files(tmp_path / "project", {"a.cu": "1"}) / "a.cu"
    stamp = file.stat()

    def is_remembered():
        sources.prepare({"path": file.parent})
        return hashlib.sha256(b"1").hexdigest().encode() in prints.read_bytes()

    prints = sources.cache / "file-digests-1"
    wait_until(is_remembered)
    file.write_text("2")
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert sources.prepare({"path": file.parent}).files == {"a.cu": "2"}


def test_a_working_tree_with_submodules(tmp_path, sources):
    inner = commit(tmp_path / "inner", {"i": "1", ".gitignore": "*.o\n"})
    commit(tmp_path / "top", {}, {"inner": ("../inner", inner)})
    assert "submodule inner is empty" in sources.prepare({"path": tmp_path / "top"}).said

    git(tmp_path, "clone", "-q", "--recursive", "top", "clone")
    write_files(tmp_path / "clone/inner", {"x.o": ""})
    result = sources.prepare({"path": tmp_path / "clone"})
    assert set(result.files) == {".gitmodules", "inner/i", "inner/.gitignore"}
    assert not result.source["dirty"]
    write_files(tmp_path / "clone/inner", {"i": "2"})
    assert sources.prepare({"path": tmp_path / "clone"}).source["dirty"]
    commit(tmp_path / "clone/inner")
    assert sources.prepare({"path": tmp_path / "clone"}).source["dirty"]


def test_a_missing_subdirectory_is_named(tmp_path, sources):
    source = {"path": write_files(tmp_path / "project", {"a": ""}), "subdirectory": "hopper"}
    assert "no folder 'hopper'" in sources.refusal(source, status=2)
