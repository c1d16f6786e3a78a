"""Faults at random. After each, nothing false or partial is left, and a rerun gives the same bytes.

FAULT_ROUNDS is how often each kind is tried, and FAULT_SEED repeats a run's dice, though not its
timing. FAULT_TALLY names a file that gets a line for each round: kind, seed, round and outcome.
A build that met its fault has "passed", "failed" or "stopped"; a fault that came too late "missed".
"""

import contextlib
import os
import random
import re
import shutil
import signal
import time
from functools import partial

import pytest
from support.cutter import cutter, whole
from support.disk import small_disk
from support.processes import ancestors, await_program, tree
from support.program import wheelmatrix
from support.project import Project
from support.repository import commit, serve_git
from support.servers import serve
from support.trial import Trial, clean_build, damage, sha256, without_wheel

SEED = os.environ.get("FAULT_SEED", "1")
ROUNDS = int(os.environ.get("FAULT_ROUNDS") or 1)
SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
COMPILERS = ("cicc", "ptxas", "cudafe++", "cc1plus", "as", "ld", "fatbinary")
# Whether a process, given its name and those above it, is of that part of a build.
PARTS = {
    "backend": lambda name, above: name == "python" and len(above) == 2,
    "shim": lambda name, above: name in ("nvcc", "g++") and above[:1] == ["python"],
    "compiler": lambda name, above: name in COMPILERS and "python" in above,
}


def says(pattern):
    return lambda output: re.search(pattern, output, re.IGNORECASE)


def sometimes_warm(trial):
    if trial.dice.random() < 0.7:
        trial.warm()


def signal_part(trial, build, part, number):
    """Signals the first such process after a random moment. False when the build ended first."""
    trial.pause(build, 0.6)
    while build.poll() is None:
        members = tree(build.pid)
        found = [id for id in members if PARTS[part](members[id][0], ancestors(members, id))]
        with contextlib.suppress(IndexError, ProcessLookupError):
            os.kill(trial.dice.choice(found), number)
            return True
        time.sleep(0.02)
    return False


def kill_program(trial, number):
    sometimes_warm(trial)
    build = trial.start()
    trial.pause(build)
    build.send_signal(number)
    status = build.wait(120)
    # Before it has begun to build, the program just dies of any of them.
    assert status in (0, -number, -number if number == signal.SIGKILL else 130), trial.output()
    trial.check_truth()
    if status == 130:
        assert re.search("interrupted|stopped", trial.output(), re.IGNORECASE), trial.output()
        assert trial.project.report().get("status", 130) == 130
    if number != signal.SIGKILL:
        trial.check_tidy()
    trial.recover()
    return "missed" if status == 0 else "stopped"


def kill_part(trial, part):
    if part == "backend":
        sometimes_warm(trial)
    build = trial.start()
    hit = signal_part(trial, build, part, trial.dice.choice(SIGNALS[:2]))
    outcome = trial.finish(build, says("killed|signal"))
    assert part != "compiler" or outcome == "passed", trial.output()
    trial.check_tidy()
    trial.recover()
    return outcome if hit else "missed"


def hang_compiler(trial):
    build = trial.start("--step-timeout", "3s")
    hit = signal_part(trial, build, "compiler", signal.SIGSTOP)
    outcome = trial.finish(build, says("time limit in .* of .*--step-timeout"))
    trial.check_tidy()
    trial.recover()
    return outcome if hit else "missed"


def fill_disk(trial, place, most):
    """`most` is somewhat more than a build needs there."""
    project = trial.project
    trial.env["WHEELMATRIX_WORK"] = project.folder / "work"
    with small_disk(project.folder / place) as disk:
        if place == "wheelhouse" or trial.dice.random() < 0.3:
            trial.warm()
        free = int(most * trial.dice.random() ** 2)
        print(f"{free} bytes are left")
        disk.leave(free)
        outcome = trial.finish(trial.start(), says("no space|full disk"))
        for cell in project.report().get("cells", []):
            assert outcome == "passed" or cell["cause"] == "full disk", cell
        trial.check_tidy()
        disk.clear()
        trial.recover()
    return outcome


def damage_files(trial, files):
    for path in trial.dice.sample(files, trial.dice.randint(1, min(len(files), 6))):
        how, left = damage(path.read_bytes(), trial.dice)
        print(how, path)
        path.unlink() if left is None else path.write_bytes(left)


def damage_store(trial):
    store = shutil.copytree(trial.clean.warm_store, trial.project.cache / "store")
    if trial.dice.random() < 0.3:
        shutil.copytree(trial.clean.whole_store, store, dirs_exist_ok=True)
    damage_files(trial, sorted(store.glob("v1/*/*")) + [store / "history.json"])
    trial.recover()
    return "passed"


def damage_cache(trial):
    """All but the store: the source's snapshot, what was probed, the digests and the wheel."""
    project = trial.project
    trial.warm()
    trial.recover()
    files = [path for path in project.cache.rglob("*") if path.is_file() and path.stat().st_size]
    files = [path for path in files if "store" not in path.relative_to(project.cache).parts]
    # Most are the unchanging files of an empty repository.
    git = sorted(path for path in files if "git" in path.relative_to(project.cache).parts)
    files = sorted(set(files) - set(git)) + trial.dice.sample(git, min(len(git), 3))
    damage_files(trial, [*files, project.wheel()])
    without_wheel(project.cache / "store")
    trial.recover()
    return "passed"


@contextlib.contextmanager
def remote_cache(trial):
    """Holds the entries of the clean build, less the wheel, under /KEY."""
    entries = shutil.copytree(trial.clean.warm_store / "v1", trial.project.folder / "remote")

    def answer(self):
        path = entries / self.path[1:3] / self.path[1:]
        if self.command == "PUT":
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(self.body)
            return self.send(201)
        self.send(*((200, path.read_bytes()) if path.exists() else (404,)))

    with serve(answer) as server:
        server.entries = entries
        yield server


def damage_remote(trial):
    with remote_cache(trial) as server:
        damage_files(trial, sorted(server.entries.glob("*/*")))
        trial.flags = ["--remote-cache", server.url]
        trial.recover()
        shutil.rmtree(trial.project.cache)
        shutil.rmtree(trial.project.out)
        assert trial.recover()["cells"][0]["origin"] == "store"
    return "passed"


def cut_at_random(trial, most):
    return lambda: (int(most * trial.dice.random() ** 2), trial.dice.random() < 0.5)


def cut_remote(trial):
    with remote_cache(trial) as server, cutter(server) as relay:
        relay.plan = cut_at_random(trial, 40_000)
        trial.flags = ["--remote-cache", relay.url]
        trial.recover()
    return "passed" if relay.cuts else "missed"


def cut_source(trial, kind):
    project = trial.project
    (project.source / "ballast").write_bytes(random.Random(0).randbytes(100_000))
    if kind == "git":
        pinned, served = commit(project.source), serve_git(project.folder)
    else:
        archive = project.folder / "mini.tar.gz"
        shutil.make_archive(project.folder / "mini", "gztar", project.folder, "source")
        served = serve(lambda self: self.send(200, archive.read_bytes()))
    with served as server, cutter(server) as relay:
        project.matrix["source"] = (
            {"git": f"{relay.url}/source", "commit": pinned}
            if kind == "git"
            else {"archive": f"{relay.url}/mini.tar.gz", "sha256": sha256(archive)}
        )
        trial.warm()
        trial.good = {project.build()["cells"][0]["sha256"]}
        shutil.rmtree(project.cache / "sources")
        without_wheel(project.cache / "store")
        project.wheel().unlink()

        relay.plan = cut_at_random(trial, 120_000)
        outcome = trial.finish(trial.start(), says(f"(connection|cannot).*{relay.url}.*: "))
        relay.plan = whole
        trial.recover()
    return outcome if relay.cuts else "missed"


def neighbour(trial):
    """Another project, with the same cache and output folder."""
    other = Project(trial.project.folder / "other")
    other.cache, other.out = trial.project.cache, trial.project.out
    return other


def run_side_by_side(trial, other):
    first = trial.start()
    trial.pause(first, 0.5)
    second = trial.start(project=other)
    statuses = [first.wait(600), second.wait(600)]
    return statuses, trial.output() + (other.folder / "output").read_text()


def two_runs_of_one_matrix(trial):
    sometimes_warm(trial)
    statuses, output = run_side_by_side(trial, neighbour(trial))
    assert statuses == [0, 0], output
    [cell] = trial.project.report()["cells"]
    if "log" in cell:
        assert (trial.project.out / cell["log"]).read_text().count("compiling with") <= 1
    trial.check_truth()
    trial.check_tidy()
    assert trial.recover()["cells"][0]["origin"] == "store"
    return "passed"


def two_runs_of_two_matrices(trial):
    """Their wheels have other bytes, under two names or under one."""
    trial.warm()
    other = neighbour(trial)
    clash = trial.dice.random() < 0.5
    if clash:
        other.matrix["build"]["env"]["MINI_LINK_FLAGS"] = "-s"
    else:
        other.write("README", "another source")
    alone = Project(other.folder / "alone")
    alone.matrix = {**other.matrix, "source": {"path": str(other.source)}}
    shutil.copytree(trial.clean.warm_store, alone.cache / "store")
    trial.good.add(alone.build()["cells"][0]["sha256"])
    assert len(trial.good) == 2

    statuses, output = run_side_by_side(trial, other)
    assert statuses == [0, 0] or (clash and "another build replaced" in output), output
    assert len(list(other.out.glob("*.whl"))) == (1 if clash else 2)
    assert other.report()
    trial.check_truth()
    trial.check_tidy()
    assert trial.recover()["cells"][0]["sha256"] == trial.clean.sha256
    return "passed" if statuses == [0, 0] else "failed"


def prune_beside(trial):
    sometimes_warm(trial)
    build = trial.start()
    while build.poll() is None:
        size = trial.dice.choice(["0M", "30K", "200K"])
        wheelmatrix("cache", "prune", "--store-size", size, "--cache-dir", trial.project.cache)
        time.sleep(trial.dice.uniform(0, trial.seconds / 8))
    assert build.returncode == 0, trial.output()
    assert sha256(trial.project.wheel()) == trial.clean.sha256
    trial.check_truth()
    trial.check_tidy()
    return "passed"


KINDS = {
    **{f"program-{number.name}": partial(kill_program, number=number) for number in SIGNALS},
    **{f"kill-{part}": partial(kill_part, part=part) for part in PARTS},
    "hang-compiler": hang_compiler,
    "full-cache": partial(fill_disk, place="cache", most=1_500_000),
    "full-work": partial(fill_disk, place="work", most=40_000_000),
    "full-output": partial(fill_disk, place="wheelhouse", most=400_000),
    "damage-store": damage_store,
    "damage-cache": damage_cache,
    "damage-remote": damage_remote,
    "cut-remote": cut_remote,
    **{f"cut-{kind}": partial(cut_source, kind=kind) for kind in ("archive", "git")},
    "two-runs-one-matrix": two_runs_of_one_matrix,
    "two-runs-two-matrices": two_runs_of_two_matrices,
    "prune-beside": prune_beside,
}


def tally(kind, round, outcome):
    with open(os.environ.get("FAULT_TALLY", os.devnull), "a") as file:
        print(kind, SEED, round, outcome, file=file)


@pytest.fixture
def clean(tmp_path_factory):
    return clean_build(tmp_path_factory.getbasetemp())


# Round by round, so that a run that is cut short has tried every kind.
@pytest.mark.parametrize(("round", "kind"), [(n, kind) for n in range(ROUNDS) for kind in KINDS])
@pytest.mark.slow
def test_fault(tmp_path, clean, kind, round):
    print(f"Repeat with FAULT_SEED={SEED} FAULT_ROUNDS={round + 1}")
    trial = Trial(tmp_path, clean, random.Random(f"{SEED} {kind} {round}"))
    try:
        tally(kind, round, KINDS[kind](trial))
    except Exception:
        tally(kind, round, "WRONG")
        raise
    finally:
        trial.close()
    shutil.rmtree(tmp_path)


def test_what_a_full_disk_cut_short_is_never_stored(tmp_path, clean):
    """On a full disk cicc, ptxas and fatbinary write part of their output, and exit with 0."""
    trial = Trial(tmp_path, clean, dice=None)
    trial.env["WHEELMATRIX_WORK"] = tmp_path / "work"
    with small_disk(tmp_path / "work") as disk, contextlib.closing(trial):
        build = trial.start("--jobs", 1)
        os.kill(cicc := await_program(build, "cicc"), signal.SIGSTOP)
        disk.leave(12288)
        os.kill(cicc, signal.SIGCONT)
        assert trial.finish(build, says("full disk")) == "failed"
        disk.clear()
        trial.recover()


def test_a_wheel_is_not_blamed_when_python_is_killed_while_it_loads(tmp_path, clean):
    trial = Trial(tmp_path, clean, dice=None)
    trial.warm()
    trial.project.write(
        "csrc/once.cpp",
        "#include <signal.h>\n#include <sys/stat.h>\n"
        f'static int once = mkdir("{tmp_path}/once", 0700) == 0 && raise(SIGKILL);\n',
    )
    assert "killed" in trial.project.build(status=1)["cells"][0]["message"]
    assert trial.project.build()["cells"][0]["state"] == "audited"
