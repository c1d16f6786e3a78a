"""Each way of installing, from a checkout that is gone before the program runs."""

import os
import re
import shutil

import pytest
from support.installed import check_main_job, install_tool, libraries_from_outside, run
from support.program import ROOT
from support.tools import debian_program, pypi_program, uv


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    """Four builds of one source share a new compiler cache, and leave out the optimiser."""
    compiler = {
        "CC": f"{debian_program('ccache')} gcc",
        "CCACHE_DIR": tmp_path_factory.mktemp("cc"),
    }
    return {**compiler, "CFLAGS": "-O0", "MAKEFLAGS": "", "BUILD": "build"}


def copy_checkout(folder):
    """A repository with one commit, of the files as they are now."""
    git = debian_program("git")
    names = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in [["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]]:
        run(git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def made(tmp_path_factory, flags):
    """What make gives from the unpacked sdist: prefix/, the archive and the wheel."""
    folder = tmp_path_factory.mktemp("made")
    checkout = copy_checkout(folder / "checkout")
    run(uv(), "build", "--sdist", "--out-dir", folder / "sdist", checkout)
    shutil.rmtree(checkout)
    [sdist] = (folder / "sdist").glob("*.tar.gz")
    run("tar", "-xf", sdist, cwd=folder)
    source = folder / sdist.name[: -len(".tar.gz")]
    source = source.rename(folder / "the source")
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    targets = ["install", f"PREFIX={folder}/my prefix", "INSTALL_UV=yes", "wheel", "dist"]
    (source / "build").mkdir()
    (source / "build/tools").symlink_to(uv().parents[1])
    shutil.copy(uv(), source / "build")
    run("make", jobs, "TOOLS=build/tools", *targets, cwd=source, env=flags)
    for file in [*source.glob("build/packages/*.whl"), *source.glob("build/*.tar.gz")]:
        shutil.move(file, folder / file.name)
    shutil.rmtree(source)
    return folder


def test_make_install(made, tmp_path):
    check_main_job(made / "my prefix/bin/wheelmatrix", tmp_path / "job")


def test_the_archive(made, tmp_path):
    run("tar", "-xf", *made.glob("*.tar.gz"), "--strip-components=1", cwd=tmp_path)
    program = tmp_path / "bin/wheelmatrix"
    assert "libglib-2.0.so.0" not in libraries_from_outside(program, tmp_path)
    check_main_job(program, tmp_path / "job")


def test_auditwheel_agrees_with_the_tag(made):
    [wheel] = made.glob("*.whl")
    said = " ".join(run(pypi_program("auditwheel"), "show", wheel).split())
    least = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', said)
    assert least, said
    assert int(least[1]) <= int(re.search(r"manylinux_2_(\d+)_", wheel.name)[1])


@pytest.mark.parametrize("installer", ["pipx", "uv"])
def test_from_the_wheel(made, tmp_path, installer):
    install_tool(installer, tmp_path, *made.glob("*.whl"))
    assert os.listdir(tmp_path / "bin") == ["wheelmatrix"]
    assert installer != "pipx" or (tmp_path / "man/man1/wheelmatrix.1").is_file()
    check_main_job(tmp_path / "bin/wheelmatrix", tmp_path / "job")


@pytest.mark.parametrize("installer", ["pipx", "uv"])
def test_from_a_git_url(tmp_path, flags, installer):
    checkout = copy_checkout(tmp_path / "checkout")
    # uv keeps its own checkout in its cache.
    variables = {**flags, "UV_NO_CACHE": "1"}
    install_tool(installer, tmp_path, f"git+{checkout.as_uri()}", variables)
    shutil.rmtree(checkout)
    check_main_job(tmp_path / "bin/wheelmatrix", tmp_path / "job")
