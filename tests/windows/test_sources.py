"""Checkouts, archives, working trees and patches, as the Windows program lays them out."""

import json
import os
import tarfile
import zipfile

import pytest
from support.repository import commit, git, serve_git
from support.stage import Sources, read_files, write_files
from support.wine import WINDOWS_BUILD, WINDOWS_PROGRAM, windows_path

DRIVER = WINDOWS_BUILD / "tests/drivers/stage.exe"
DEEP = "/".join(["a long name for a folder"] * 12) + "/deep.h"
FILES = {"run": "#!/bin/sh\n", "d/é 中.cu": "one\ntwo\n", DEEP: "deep\n"}
LINKS = {"file": "d/é 中.cu", "folder": "d", "out": "../private"}
COPIES = {"file": "one\ntwo\n", "folder/é 中.cu": "one\ntwo\n", "out": "../private"}


@pytest.fixture
def prepare(wine, tmp_path):
    sources = Sources(tmp_path)

    def prepare(source, patches=(), status=0):
        result = wine.run(DRIVER, *sources.arguments(source, patches), status=status)
        if status:
            return result.stderr
        assert not any(path.is_symlink() for path in sources.tree.rglob("*"))
        return {**json.loads(result.stdout), "files": read_files(sources.tree)}

    return prepare


@pytest.fixture
def top(tmp_path):
    top = write_files(tmp_path / "répo sitory", FILES)
    write_files(tmp_path, {"private": "private"})
    (top / "run").chmod(0o755)
    for name, target in LINKS.items():
        (top / name).symlink_to(target)
    return top


def test_a_commit_keeps_its_line_endings_and_takes_patches(tmp_path, top, prepare):
    pinned = commit(top)
    patch = git(write_files(top, {DEEP: "deeper\n", "d/é 中.cu": "one\n2\n"}), "diff", text=False)
    write_files(tmp_path, {"patches/a.patch": patch.replace(b"\n", b"\r\n")})
    git(top, "config", "core.autocrlf", "true")
    patches = ["patches\\a.patch", {"path": "folder\\é 中.cu", "replace": "two", "with": "{cuda}"}]
    changes = {DEEP: "deeper\n", "d/é 中.cu": "one\n2\n", "folder/é 中.cu": "one\n13.0\n"}
    for address in [windows_path(top), "file:///Z:" + top.as_uri()[7:]]:
        result = prepare({"git": address, "commit": pinned}, patches)
        assert result["files"] == {**FILES, **COPIES, **changes}
        os.rename(tmp_path / "cache", tmp_path / f"cache-{len(address)}")


@pytest.mark.parametrize("served", [False, True])
def test_relative_submodules(tmp_path, prepare, served):
    inner = commit(tmp_path / "host/inner", {"i": "pinned"})
    pinned = commit(tmp_path / "host/top", {}, {"libs/inner": ("../inner", inner)})
    with serve_git(tmp_path / "host") as server:
        address = f"{server.url}/top" if served else "host\\top"
        result = prepare({"git": address, "commit": pinned, "submodules": ["libs\\inner"]})
    assert result["files"]["libs/inner/i"] == "pinned"
    assert result["source"]["submodules"] == {"libs/inner": inner}


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, "zip"])
def test_archives(tmp_path, top, prepare, form):
    if form == "zip":
        with zipfile.ZipFile(tmp_path / "archive", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in FILES.items():
                archive.writestr(f"top/{name}", text)
    else:
        with tarfile.open(tmp_path / "archive", "w:gz", format=form) as archive:
            archive.add(top, "top")
    expected = FILES if form == "zip" else {**FILES, **COPIES}
    assert prepare({"archive": windows_path(tmp_path / "archive")})["files"] == expected


@pytest.mark.parametrize("name", ["..\\..\\x", "C:x", "C:/x", "a/nul.c", "a:stream", "a/.. /x"])
def test_names_that_mean_something_else_on_windows(tmp_path, prepare, name):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo(name))
    assert "the path '" in prepare({"archive": "a.tar"}, status=1)
    write_files(tmp_path, {"p/f": "", "a.patch": f"--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x\n"})
    assert "a.patch:1: the path '" in prepare({"path": "p"}, ["a.patch"], status=1)


def test_a_windows_clone_is_clean(tmp_path, top, prepare):
    pinned = commit(top)
    settings = ["-c", "core.autocrlf=true", "-c", "core.symlinks=false"]
    git(tmp_path, *settings, "clone", "-q", top, "clone")
    for path in (tmp_path / "clone").rglob("*.cu"):
        os.utime(path, (1, 1))
    result = prepare({"path": windows_path(tmp_path / "clone")})
    assert result["source"]["revision"] == "g" + pinned[:10]
    texts = {**FILES, **COPIES}
    assert result["files"] == {name: text.replace("\n", "\r\n") for name, text in texts.items()}
    write_files(tmp_path / "clone", {DEEP: "edited\r\n"})
    assert prepare({"path": "clone"})["source"]["dirty"]


def test_a_working_tree_has_the_digest_that_it_has_on_linux(tmp_path, prepare):
    top = write_files(tmp_path / "linux/top", FILES)
    (top / "run").chmod(0o755)
    commit(top, {".gitignore": "/d/*.o\n"})
    write_files(top, {"d/a.o": ""})
    on_linux = Sources(top.parent).prepare({"path": top})
    assert prepare({"path": "linux/top"})["source"] == on_linux.source


def test_init_and_the_source_flag(wine, tmp_path):
    project = write_files(tmp_path / "top/sub folder", {"setup.py": "setup(name='a')"})
    pinned = commit(tmp_path / "top")
    wine.run(WINDOWS_PROGRAM, "init", project)
    workflow = (tmp_path / "top/.github/workflows/wheels.yml").read_text()
    assert 'matrix: "sub folder/matrix.yml"' in workflow
    for source in [project, f"{windows_path(project.parent)}@{pinned}"]:
        result = wine.run(WINDOWS_PROGRAM, "plan", project / "matrix.yml", "--source", source)
        assert "windows_x86_64" in result.stdout
