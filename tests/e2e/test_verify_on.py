"""`verify --on` against a real sshd on loopback. Its GPU is support/pretend_driver.c."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import driven
from support.cutter import cutter
from support.driven import ANSWER, OTHER, SCRIPT, Driven
from support.processes import processes, until
from support.program import PROGRAM, environment, wheelmatrix
from support.sshd import make_key, sshd

AWKWARD = 'it\'s "$(touch PWNED)" `touch PWNED`; é'


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return driven.build(tmp_path_factory.mktemp("original"))


@pytest.fixture
def project(tmp_path, original):
    project = Driven(tmp_path / AWKWARD, original)
    project.script()
    return project


@pytest.fixture
def host(tmp_path, project):
    with sshd(tmp_path / "a100", project.machine()) as server:
        (tmp_path / "config").write_text(server.entry("a100"))
        yield server


def on(project, *hosts):
    flags = [f"--on={host}" for host in hosts or ["a100"]]
    return project.command("verify", *flags, "--ssh-config", project.folder.parent / "config")


def processes_of(host):
    found = []
    for id in processes():
        with contextlib.suppress(OSError):
            if os.fsencode(host.cache) in Path(f"/proc/{id}/cmdline").read_bytes():
                found.append(id)
    return found


def test_the_record_comes_back_and_nothing_is_sent_twice(project, host, tmp_path):
    (tmp_path / f"{AWKWARD} env").symlink_to(project.python.parents[1])
    project.python = tmp_path / f"{AWKWARD} env/bin/python"
    first = wheelmatrix(*on(project), cwd=tmp_path).output
    assert "a100: sending wheelmatrix" in first and "sending 2 files" in first
    assert f"tested: {project.wheel_path.name} on a100" in first and "loaded  2 images" in first
    (record,) = project.records()
    assert (record["state"], record["gpu"]["name"]) == ("tested", "A100")
    assert record["kernels"]["missed_templates"] == ["fill", "other_kernel"]
    assert "check try it.py" in next(project.out.glob("logs/*.a100.verify.log")).read_text()

    assert "sending" not in wheelmatrix(*on(project)).output
    project.script(SCRIPT + "# edited")
    assert "sending 1 file," in wheelmatrix(*on(project)).output
    assert not [*tmp_path.rglob("PWNED"), *Path.home().glob("PWNED")]
    assert not processes_of(host) and not list(host.cache.glob("work/*/"))


@pytest.mark.slow
def test_several_hosts_add_up_and_one_that_is_down_stops_no_other(project, host, tmp_path):
    with sshd(tmp_path / "h100", project.machine("H100:90")) as other:
        entries = [host.entry("a100"), other.entry("h100"), host.entry("down", port=1)]
        (tmp_path / "config").write_text("".join(entries))
        result = wheelmatrix(*on(project, "a100", "down", "h100"), "--format=json", status=1)
    assert "down: the connection failed" in result.stderr and "refused" in result.stderr
    runs = json.loads(result.stdout)["wheels"]
    assert [run["host"] for run in runs] == ["a100", "h100"]
    assert runs[0]["overall"]["summary"] == "tested on A100, H100"


def test_a_failure_there_is_a_failure_here(project, tmp_path):
    with sshd(tmp_path / "a100", project.machine(refuse=OTHER)) as host:
        (tmp_path / "config").write_text(host.entry("a100"))
        assert "other.cu in mini" in wheelmatrix(*on(project), status=3).output
    assert project.records()[0]["state"] == "failed"


def test_the_checks_files_and_upstreams_tests_travel_and_no_secret_does(project, host):
    project.write("../helpers/__init__.py", "from .deep import SCALE")
    project.write("../helpers/deep.py", "SCALE = 2")
    project.write("../second.py", "NAME = 'data/ref*.json'")
    project.write("../data/reference.json", "3")
    for name in ("../.env", "../notes.txt", "../unused.py", "../data/.netrc", ".pypirc"):
        project.write(name, "hunter2")
    project.matrix["build"]["env"]["UPLOAD"] = "hunter2"
    project.script(
        SCRIPT + "import os, pathlib, helpers, second\n"
        "(data,) = pathlib.Path(__file__).parent.glob(second.NAME)\n"
        "assert helpers.SCALE * int(data.read_text()) == 6\n"
        "word = b'hunter' + b'2'\n"
        "assert os.system('grep -rq hunter[2] ..') >> 8 == 1\n"
        "assert not os.system('grep -rq SCALE ..')\n"
        "guard = pathlib.Path(f'/proc/{os.getppid()}/stat').read_text().rpartition(')')[2]\n"
        "program = pathlib.Path(f'/proc/{guard.split()[1]}/environ').read_bytes()\n"
        "assert b'WHEELMATRIX_CACHE' in program and word not in program\n"
    )
    project.tests(f"def test_it(): launch({ANSWER!r})")
    secrets = {"GH_TOKEN": "hunter2", "UV_INDEX_A_PASSWORD": "hunter2"}
    secrets["OTHER_INDEX_URL"] = "https://me:hunter2@example.org/simple"
    assert "2 passed" in wheelmatrix(*on(project), env=secrets).output
    assert {"helpers/deep.py", "data/reference.json"} <= set(
        project.records()[0]["checks_used"]["files"]
    )


def test_an_address_with_a_token_is_not_sent(project, host):
    project.python = None
    project.matrix["verify"]["requires"] = ["x @ https://me:hunter2@example.org/x.whl"]
    output = wheelmatrix(*on(project), status=2).output
    assert "may hold a token" in output and "hunter2" not in output


@pytest.mark.slow
def test_without_python_the_host_makes_the_environment(project, tmp_path):
    settings = {
        k: v
        for k, v in os.environ.items()
        if k.startswith(("UV_", "PIP_", "SSL_", "WHEELMATRIX_D"))
    }
    path = {"PATH": f"{project.python.resolve().parent}:/usr/bin:/bin"}
    project.python = None
    project.matrix["verify"].pop("script")
    with sshd(tmp_path / "a100", {**project.machine(), **settings, **path}) as host:
        (tmp_path / "config").write_text(host.entry("a100"))
        assert "its device code loads on A100" in wheelmatrix(*on(project), status=4).output
    assert list(host.cache.glob("environments/*/bin/python"))


def test_a_wrong_host_key_sends_nothing(project, host, tmp_path):
    (tmp_path / "config").write_text(host.entry("a100", host_key=make_key(tmp_path / "other")))
    assert "Host key verification failed" in wheelmatrix(*on(project), status=1).stderr
    assert not project.records() and not host.cache.exists()


@pytest.mark.parametrize(
    "name",
    [
        "-oProxyCommand=touch PWNED",
        "a100;touch PWNED",
        "$(touch PWNED)@a100",
        "a`id`",
        "a b",
        "a\nb",
    ],
)
def test_a_host_name_cannot_be_shell_text_or_an_option(project, tmp_path, name):
    (tmp_path / "config").write_text("ProxyCommand false %h %r\n")
    assert (
        "--on takes [USER@]HOST" in wheelmatrix(*on(project, name), status=2, cwd=tmp_path).stderr
    )
    assert not list(tmp_path.rglob("PWNED"))


def test_a_connection_cut_while_the_program_arrives_leaves_no_part_of_it(project, host, tmp_path):
    with cutter(host) as relay:
        (tmp_path / "config").write_text(host.entry("a100", port=relay.server_address[1]))
        relay.plan = lambda: (7000, True)
        output = wheelmatrix(*on(project), status=1).output
        assert relay.cuts == 1 and "sending wheelmatrix" in output and "no verdict" in output
        until(lambda: not list(host.cache.glob("programs/*")))
    assert not project.records()
    (tmp_path / "config").write_text(host.entry("a100"))
    wheelmatrix(*on(project))


@pytest.mark.parametrize("end", ["cut", "interrupted", "killed"])
def test_a_run_that_loses_its_connection_records_nothing_and_leaves_no_process(
    project, host, tmp_path, end
):
    mark = tmp_path / "running"
    project.script(
        f"{SCRIPT}import subprocess, sys, time\n"
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)', __file__],"
        " start_new_session=True)\n"
        f"open({str(mark)!r}, 'w').close()\ntime.sleep(600)"
    )
    with cutter(host) as relay:
        (tmp_path / "config").write_text(host.entry("a100", port=relay.server_address[1]))
        client = subprocess.Popen(
            [PROGRAM, *on(project)], env=environment(), stderr=subprocess.PIPE, text=True
        )
        until(lambda: mark.exists() or client.poll() is not None)
        assert len(processes_of(host)) >= 3
        if end == "cut":
            relay.cut_all()
        else:
            client.send_signal(signal.SIGINT if end == "interrupted" else signal.SIGKILL)
        errors = client.communicate()[1]
        assert client.returncode == {"cut": 1, "interrupted": 130, "killed": -9}[end], errors
        until(lambda: not processes_of(host), seconds=30)
    assert not project.records() and not list(host.cache.glob("work/*/"))
