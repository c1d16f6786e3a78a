"""Installs the program that is already built. `make test-install` starts from the source."""

import json
import os
import re
import stat
import sys
import zipfile

import pytest
from support.installed import (
    check_main_job,
    install_tool,
    libraries_from_outside,
    run,
)
from support.program import BUILD, ROOT, wheelmatrix
from support.shells import Shell
from support.tools import debian_program, path_without, uv

GLIBC = re.compile(r"lib(c|m|dl|pthread|rt|resolv|util)\.so")


def make(*arguments):
    """Whatever make started these tests with, this one compiles nothing."""
    build = os.path.relpath(BUILD, ROOT)
    tools = uv().parents[1]
    return run("make", "-o", "programs", f"BUILD={build}", f"TOOLS={tools}", *arguments, cwd=ROOT)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_make_install_and_uninstall(tmp_path):
    stage, prefix = tmp_path / "the stage", "/opt/it's é; (new)"
    places = [f"DESTDIR={stage}", f"PREFIX={prefix}"]
    top = stage / prefix[1:]
    (top / "bin").mkdir(parents=True)
    (top / "bin/other").touch()
    before = os.umask(0o077)
    try:
        make("install", *places, "INSTALL_UV=yes")
    finally:
        os.umask(before)

    assert {file for file in files_in(top) if "/docs/" not in file} == {
        "bin/other",
        "bin/wheelmatrix",
        "libexec/wheelmatrix/uv",
        "libexec/wheelmatrix/wheelmatrix-shim",
        "share/bash-completion/completions/wheelmatrix",
        "share/doc/wheelmatrix/CONTRIBUTING.md",
        "share/doc/wheelmatrix/LICENSE",
        "share/doc/wheelmatrix/README.md",
        "share/doc/wheelmatrix/licenses/uv",
        "share/fish/vendor_completions.d/wheelmatrix.fish",
        "share/man/man1/wheelmatrix.1",
        "share/wheelmatrix/matrix.schema.json",
        "share/zsh/site-functions/_wheelmatrix",
    }
    assert all(path.stat().st_mode & stat.S_IROTH for path in top.rglob("*"))
    assert "Apache" in (top / "share/doc/wheelmatrix/licenses/uv").read_text()
    assert json.loads((top / "share/wheelmatrix/matrix.schema.json").read_text())["properties"]
    manual = (top / "share/man/man1/wheelmatrix.1").read_text()
    assert manual == wheelmatrix("help", "--format", "man").stdout

    (tmp_path / "link").symlink_to(top / "bin/wheelmatrix")
    check_main_job(tmp_path / "link", tmp_path / "job")

    make("uninstall", *places)
    assert files_in(stage) == {f"{prefix[1:]}/bin/other"}
    assert not list(stage.rglob("wheelmatrix"))


def test_a_systems_own_uv_is_not_doubled_and_a_tilde_means_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{uv().parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    make("install", "PREFIX=~/.local")
    assert files_in(tmp_path / ".local/libexec") == {"wheelmatrix/wheelmatrix-shim"}


def test_the_shells_load_the_installed_completions(tmp_path):
    make("install", f"PREFIX={tmp_path}", "INSTALL_UV=no")
    for name, load in {
        "bash": ". ~/share/bash-completion/completions/wheelmatrix",
        "zsh": "fpath+=~/share/zsh/site-functions; autoload compinit; compinit -uD",
        "fish": "set fish_complete_path ~/share/fish/vendor_completions.d",
    }.items():
        with Shell(name, tmp_path, tmp_path / "bin", load) as shell:
            assert shell.complete("wheelmatrix build --dead") == "--deadline", name


@pytest.mark.slow
def test_the_wheel_holds_all_but_glibc_and_says_which(tmp_path):
    debian_program("patchelf")
    script = "scripts/packaging/wheelmatrix_archives.py"
    run(sys.executable, script, "linux", BUILD, tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("wheelmatrix-*-py3-none-manylinux_2_*.whl")
    install_tool("uv", tmp_path / "my tools", wheel)
    with zipfile.ZipFile(wheel) as archive:
        assert any(name.endswith("/licenses/libjansson4") for name in archive.namelist())

    top = tmp_path / "my tools/tools/wheelmatrix"
    programs = [top / "bin/wheelmatrix", top / "libexec/wheelmatrix/wheelmatrix-shim"]
    for program in programs:
        assert all(map(GLIBC.match, libraries_from_outside(program, top)))
    needs = run("readelf", "-V", *programs, *(top / "lib/wheelmatrix").iterdir())
    floor = int(re.search(r"manylinux_2_(\d+)", wheel.name)[1])
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= floor
    assert os.listdir(tmp_path / "my tools/bin") == ["wheelmatrix"]
    check_main_job(tmp_path / "my tools/bin/wheelmatrix", tmp_path / "job")


@pytest.mark.parametrize("lacking", ["libraries", "make"])
def test_a_build_from_source_names_what_lacks_and_installs_nothing(tmp_path, lacking):
    source, spies = tmp_path / "source", tmp_path / "spies"
    run(sys.executable, "scripts/packaging/wheelmatrix_archives.py", "sdist", source, cwd=ROOT)
    [sdist] = source.iterdir()
    spies.mkdir()
    for name in ["sudo", "apt-get"]:
        (spies / name).write_text(f'#!/bin/sh\ntouch "{tmp_path}/called"\n')
        (spies / name).chmod(0o755)
    path = path_without("make") if lacking == "make" else os.environ["PATH"]
    variables = {"PATH": f"{spies}:{path}", "UV_CACHE_DIR": tmp_path / "cache"}
    variables.update(PKG_CONFIG_LIBDIR=spies, PKG_CONFIG_PATH="")

    said = install_tool("uv", tmp_path, sdist, variables, status=1)
    for word in ["install make"] if lacking == "make" else ["lacks: glib-2.0", "libgit2-dev"]:
        assert word in said
    assert not (tmp_path / "called").exists()
