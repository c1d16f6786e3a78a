"""Shards that meet through real servers. Each machine has its own checkout and cache."""

import os

import pytest
from support import tools
from support.downloads import UNREACHABLE
from support.installed import run
from support.program import BUILD, ROOT
from support.project import Project, ran
from support.servers import nginx, seaweedfs
from support.shards import FILES, digest_from_one_run, sharded_project, wheel_digest
from support.stage import stage, write_files


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Both start first, so that SeaweedFS is warm by the time that it is needed."""
    folder = tmp_path_factory.mktemp("servers")
    with nginx(folder / "http") as http, seaweedfs(folder / "s3") as s3:
        yield {"http": http, "s3": s3}


@pytest.fixture(scope="module")
def expected(tmp_path_factory, servers):
    return digest_from_one_run(tmp_path_factory.mktemp("alone"))


@pytest.mark.parametrize("kind", ["http", pytest.param("s3", marks=pytest.mark.slow)])
def test_three_shards_give_the_bytes_of_one_run(tmp_path, servers, expected, kind):
    remote, compiled = servers[kind], []
    for share in ("1/3", "2/3", "3/3"):
        shard = sharded_project(tmp_path / f"shard {share[0]}")
        report = shard.build("--shard", share, "--remote-cache", remote.url, env=remote.env)
        compiled.append(ran(report, "cicc"))
        assert not list(shard.out.glob("*.whl"))
    assert sum(compiled) == FILES and max(compiled) < FILES

    last = sharded_project(tmp_path / "last")
    report = last.build("--remote-cache", remote.url, env=remote.env)
    assert ran(report, "cicc") == ran(report, "ptxas") == 0
    assert wheel_digest(last) == expected


@pytest.mark.slow
def test_a_program_that_is_packed_with_ubuntus_libcurl_uses_s3(tmp_path, servers):
    """Ubuntu 22.04 has libcurl 7.81, whose own signatures S3 refuses."""
    build, remote = tmp_path / "build", servers["s3"]
    tools.debian_program("patchelf")
    build.mkdir()
    names = ["wheelmatrix", "wheelmatrix-shim", "uv", "tools"]
    for name in names:
        (build / name).symlink_to(BUILD.absolute() / name)
    built = [f"--old-file={build / name}" for name in names]
    older = {"LD_LIBRARY_PATH": tools.conda_environment("libcurl=7.81") / "lib"}
    run("make", "dist", f"BUILD={build}", *built, cwd=ROOT, env={**older, "MAKEFLAGS": ""})
    run("tar", "-xf", *build.glob("*.tar.gz"), cwd=tmp_path)
    (top,) = tmp_path.glob("wheelmatrix-*")
    assert b"libcurl 7.81" in (top / "lib/wheelmatrix/libcurl.so.4").read_bytes()

    for machine, compiled in (("first", 1), ("second", 0)):
        project = Project(tmp_path / machine)
        arguments = [*project.arguments(), "--remote-cache", f"{remote.url}/pack ed+é"]
        said = run(top / "bin/wheelmatrix", *arguments, env=remote.env, cwd=project.folder)
        assert "gave up" not in said and ran(project.report(), "cicc") == compiled, said


@pytest.mark.slow
def test_a_corrupt_remote_costs_only_time_and_is_mended(tmp_path, servers, expected):
    url, folder = servers["http"].url + "/corrupt", servers["http"].entries / "corrupt"
    folder.mkdir()
    sharded_project(tmp_path / "first").build("--remote-cache", url)
    damaged = {}
    for number, entry in enumerate(folder.iterdir()):
        data = entry.read_bytes()
        faults = [data[: len(data) // 2], b"<html>", data[:-1] + bytes([data[-1] ^ 1])]
        damaged[entry] = faults[number % len(faults)]
        entry.write_bytes(damaged[entry])

    reader = sharded_project(tmp_path / "reader")
    assert ran(reader.build("--remote-cache", url, "--remote-read-only"), "cicc") == FILES
    assert wheel_digest(reader) == expected
    assert {entry: entry.read_bytes() for entry in folder.iterdir()} == damaged

    sharded_project(tmp_path / "writer").build("--remote-cache", url)
    assert ran(sharded_project(tmp_path / "last").build("--remote-cache", url), "cicc") == 0


def test_a_remote_that_is_down_does_not_fail_the_build(tmp_path, expected):
    project = sharded_project(tmp_path)
    assert "cannot read the remote cache" in project.build("--remote-cache", UNREACHABLE)["output"]
    assert wheel_digest(project) == expected


@pytest.mark.parametrize("kind", ["http", "s3"])
def test_a_large_entry_comes_back(tmp_path, servers, kind):
    remote, files = servers[kind], {"small": b"x", "large": os.urandom(5 << 20)}
    sent = write_files(tmp_path / "sent", files).iterdir()
    wanted = [tmp_path / name for name in [*files, "absent"]]
    assert "sent 2" in stage("remote", remote.url, "put", 60, *sent, env=remote.env).stderr
    said = stage("remote", remote.url, "get", 60, *wanted, env=remote.env).stderr
    assert "fetched 2" in said and "missed 1" in said and "warning" not in said
    assert {path.name: path.read_bytes() for path in wanted if path.exists()} == files


def test_a_wrong_s3_key_is_named(tmp_path, servers):
    wrong = {**servers["s3"].env, "AWS_SECRET_ACCESS_KEY": "wrong"}
    said = stage("remote", servers["s3"].url, "get", 60, tmp_path / "entry", env=wrong).stderr
    assert "SignatureDoesNotMatch" in said
