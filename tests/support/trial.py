"""One round of a fault test: a project, its dice, and what must hold whatever has happened."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import time
from pathlib import Path

from support.processes import cpu_seconds, processes, start_build, until
from support.project import Project

LEFTOVERS = ("*.part", "*.partial", "*.wheelmatrix", "*.json.??????", "incoming/*", "work/*")


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def damage(data, dice):
    """Returns how, and what is left: None for nothing."""
    how = dice.choice(["flip", "truncate", "empty", "remove"] if data.strip(b"\0") else ["remove"])
    if how == "flip":
        # The table of digests is nearly all holes.
        start = dice.randrange(len(data.rstrip(b"\0")))
        at = len(data) - len(data[start:].lstrip(b"\0"))
        return how, data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :]
    if how == "truncate":
        return how, data[: dice.randrange(len(data))]
    return how, b"" if how == "empty" else None


def without_wheel(store):
    """Removes the largest entry, so that a build links again from the other ones."""
    max(store.glob("v1/*/*"), key=lambda entry: entry.stat().st_size).unlink()


def timed_build(project):
    before = sum(os.times()[2:4])
    return project.build(), sum(os.times()[2:4]) - before


class Clean:
    """What an undisturbed build makes, and its CPU seconds from an empty and a warm store."""

    def __init__(self, folder):
        project = Project(folder)
        report, self.cold_seconds = timed_build(project)
        self.sha256 = report["cells"][0]["sha256"]
        self.library = project.library()
        self.whole_store = project.cache / "store"
        self.warm_store = shutil.copytree(self.whole_store, folder / "warm")
        without_wheel(self.warm_store)
        again = Project(folder / "again")
        shutil.copytree(self.warm_store, again.cache / "store")
        _, self.warm_seconds = timed_build(again)


@functools.lru_cache
def clean_build(base):
    """One for all tests. `base` is pytest's base folder."""
    return Clean(base / "clean")


class Trial:
    def __init__(self, folder, clean, dice):
        self.project, self.clean, self.dice = Project(folder), clean, dice
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.env = {"TMPDIR": self.temporary}
        self.flags = []
        self.seconds = clean.cold_seconds
        self.good = {clean.sha256}
        self.builds = []

    def warm(self):
        """The build will compile nothing, so a fault is likelier to meet its other stages."""
        shutil.copytree(self.clean.warm_store, self.project.cache / "store")
        self.seconds = self.clean.warm_seconds

    def start(self, *more, project=None):
        self.builds.append(start_build(project or self.project, *self.flags, *more, env=self.env))
        return self.builds[-1]

    def pause(self, build, latest=1):
        """Until a random moment of the build, by its CPU time, which a busy machine leaves alone.
        `latest` is a share of the whole."""
        moment = self.dice.uniform(0, latest * self.seconds)
        while build.poll() is None and (left := moment - cpu_seconds(build.pid)) > 0:
            time.sleep(max(left / 3, 0.002))

    def output(self):
        return (self.project.folder / "output").read_text(errors="replace")

    def running(self):
        """The processes that mention the project's folder, or work in it."""
        found = {}
        for id, (name, _, _) in processes().items():
            with contextlib.suppress(OSError):
                entry = Path("/proc", str(id))
                said = (entry / "cmdline").read_bytes() + os.readlink(bytes(entry / "cwd"))
                if bytes(self.project.folder) + b"/" in said:
                    found[id] = name
        return found

    def check_truth(self):
        """Holds even after kill -9. A lease or a lock cannot outlive its process."""
        with contextlib.suppress(AssertionError):
            until(lambda: not self.running(), 30)
        assert not self.running()
        out = self.project.out
        assert {sha256(wheel) for wheel in out.rglob("*.whl")} <= self.good
        for cell in self.project.report().get("cells", []):
            assert ("wheel" in cell) == (cell["state"] == "audited"), cell
            assert "wheel" not in cell or sha256(out / cell["wheel"]) == cell["sha256"]

    def check_tidy(self):
        folder = self.project.folder
        left = [path for pattern in LEFTOVERS for path in folder.rglob(pattern)]
        left += [path for path in self.temporary.rglob("*") if not path.is_dir()]
        left += [path for path in folder.rglob(".runs/*") if path.suffix != ".lock"]
        assert not left

    def finish(self, build, names_cause):
        """Waits for a build that has met a fault. It passes all the same, or says why not."""
        status = build.wait(600)
        assert status in (0, 1), self.output()
        assert status == 0 or names_cause(self.output()), self.output()
        assert self.project.report().get("status", 1) == status, self.output()
        self.check_truth()
        return "passed" if status == 0 else "failed"

    def recover(self):
        """A rerun gives the clean build's bytes, and leaves nothing behind."""
        report = self.project.build(*self.flags, env=self.env)
        assert report["cells"][0]["sha256"] in self.good, json.dumps(report, indent=1)
        self.check_truth()
        self.check_tidy()
        return report

    def close(self):
        for build in self.builds:
            build.kill()
            build.wait()
