"""Random sequences of builds, edits, GPU runs and publishes, held against a journal that the checks
write themselves. MODEL_SEED repeats a sequence, and MODEL_STEPS sets its length."""

import hashlib
import json
import os
import random
import re
import shutil
import zipfile
from collections import Counter, namedtuple

import pytest
from support.checked import PYTHONS, Checked
from support.github import GitHub
from support.repository import commit, git

SEEDS = [int(os.environ.get("MODEL_SEED", "1"))]
if "MODEL_SEED" not in os.environ:
    SEEDS += [pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3, 4)]
STEPS = int(os.environ.get("MODEL_STEPS", "70"))
GPUS = ["A100", "A30"]
CHECK_EDITS = [
    ("checks/answer.py", "LIMIT * SCALE", "SCALE * LIMIT"),
    ("checks/tolerances/limits.py", "0.01", "0.02"),
    ("reference/scale.json", "1.0", "2.0"),
]
Run = namedtuple("Run", "wheel python gpu checks passed")


def member(wheel, ending):
    with zipfile.ZipFile(wheel) as archive:
        [name] = [name for name in archive.namelist() if name.endswith(ending)]
        return archive.read(name)


def identity(wheel):
    return hashlib.sha256(member(wheel, "/RECORD")).hexdigest()


class Model:
    """One wheel serves each of the `values` of one `axis`. A run's `python` is such a value."""

    axis, values, globs = "python", PYTHONS, ["cp311-*", "cp312-*"]

    def __init__(self, project, dice):
        self.project, self.dice, self.github = project, dice, GitHub()
        self.project.write("torch.py", (project.source / "torch.py").read_text() + "# 0 0\n")
        git(self.project.source, "init", "-q")
        commit(self.project.source)
        self.checks = frozenset()  # the edits that are in place
        self.source = self.patch = self.label = 0
        self.runs, self.seen = [], Counter()
        self.told, self.lost = set(), set()

    def note_runs(self, gpu):
        journal = self.project.journal
        for line in journal.read_text().splitlines() if journal.exists() else []:
            wheel, python, passed = line.split()
            self.runs.append(Run(wheel, python, gpu, self.checks, passed == "True"))
        journal.unlink(missing_ok=True)

    def wrong(self):
        return [python for python in self.values if self.dice.random() < 0.06]

    def only(self):
        return self.dice.choice([[], [], [], *(["--only", glob] for glob in self.globs)])

    def build(self):
        gpu = self.dice.choice([None, *GPUS])
        report = self.project.build(status=None, env=self.project.machine(gpu, self.wrong()))
        self.note_runs(gpu)
        assert report["status"] in (0, 3), report["output"]
        for cell in report["cells"]:
            if cell["state"] == "verified":
                self.assert_proven(self.project.out / cell["wheel"], [cell[self.axis]])

    def verify(self):
        gpu = self.dice.choice(GPUS)
        self.project.verify(*self.only(), gpu=gpu, wrong=self.wrong(), status=None)
        self.note_runs(gpu)

    def edit_checks(self):
        edit = file, old, new = self.dice.choice(CHECK_EDITS)
        self.project.edit(file, *((new, old) if edit in self.checks else (old, new)))
        self.checks ^= {edit}

    def edit_recipe(self):
        matrix, part = (
            self.project.matrix,
            self.dice.choice(["source", "patch", "label", "pythons"]),
        )
        if part == "source":
            following = (self.source + 1) % 3
            self.project.edit("source/torch.py", f"# {self.source} ", f"# {following} ")
            self.source = following
        elif part == "patch":
            self.patch ^= 1
            matrix["patches"] = [
                {"path": "torch.py", "replace": " 0\n", "with": " 1\n"}
            ] * self.patch
        elif part == "label":
            self.label ^= 1
            matrix["label"] = "cu{cuda_number}" + ".again" * self.label + ".{revision}"
        else:
            matrix["matrix"][self.axis] = self.dice.choice([self.values, self.values[:1]])
        if self.dice.random() < 0.7:
            self.build()

    def change_runner(self):
        self.lost |= {folder.name for folder in self.project.out.glob("records/*")}
        shutil.rmtree(self.project.out / "records", ignore_errors=True)
        self.forget_failures()

    def blame_machine(self):
        for record in self.project.out.glob("records/*/*.json"):
            if json.loads(record.read_text())["state"] == "failed":
                self.lost.add(record.parent.name)
                record.unlink()
        self.forget_failures()

    def forget_failures(self):
        """Those that a release was told of remain."""
        told = [run for run in self.runs if run.passed or run in self.told]
        self.runs = [run if run.passed else run._replace(checks=None) for run in told]
        self.told = {run for run in self.runs if not run.passed}

    def is_current(self, wheel):
        mark = f"# {self.source} {self.patch}\n".encode()
        return member(wheel, "torch.py").endswith(mark) and ("again" in wheel.name) == self.label

    def runs_of(self, wheel):
        own = identity(wheel)
        return [run for run in self.runs if run.wheel == own]

    def has_passed(self, wheel, pythons):
        runs = self.runs_of(wheel)
        return {run.python for run in runs if run.passed and run.checks == self.checks} >= {
            *pythons
        }

    def assert_proven(self, wheel, pythons, with_release=False):
        assert self.has_passed(wheel, pythons), f"unchecked: {self.runs_of(wheel)}"
        runs = [run for run in self.runs_of(wheel) if run.checks is not None or with_release]
        latest = {(run.python, run.gpu): run.passed for run in runs}
        assert all(latest.values()), f"failed last: {runs}"
        assert all(run.passed for run in runs if run.checks == self.checks), f"failed: {runs}"

    def publish(self):
        flags = self.only() if len(self.project.matrix["matrix"][self.axis]) > 1 else []
        flags += ["--allow-unverified"] * (self.dice.random() < 0.5)
        tag = f"v{self.source}.{self.patch}"
        result = self.project.publish(*flags, github=self.github, tag=tag, status=None)
        receipt = self.project.out / "published.json"
        listed = json.loads(receipt.read_text())["wheels"] if receipt.exists() else []
        pythons = self.project.matrix["matrix"][self.axis]
        for entry in listed:
            wheel = self.project.out / entry["file"]
            self.seen[entry["state"]] += 1
            assert self.is_current(wheel)
            self.assert_noted(tag, entry)
            if entry["state"] == "verified":
                self.assert_proven(wheel, pythons, with_release=True)
            self.told = self.told | self.last_failures(wheel)
        self.seen["refused"] += not listed
        for wheel in filter(self.is_current, self.project.out.glob("*.whl")):
            if self.is_recorded_as_sound(wheel, pythons):
                assert [entry["state"] for entry in listed] == ["verified"], result.output

    def last_failures(self, wheel):
        latest = {(run.python, run.gpu): run for run in self.runs_of(wheel)}
        return {run for run in latest.values() if not run.passed}

    def is_recorded_as_sound(self, wheel, pythons):
        """Only then must it be published, so that refusing everything does not pass."""
        sha256 = hashlib.sha256(wheel.read_bytes()).hexdigest()
        return (
            sha256 not in self.lost
            and all(run.passed for run in self.runs_of(wheel))
            and self.has_passed(wheel, pythons)
        )

    def assert_noted(self, tag, entry):
        [release] = [release for release in self.github.releases if release["tag_name"] == tag]
        row = re.search(rf"`{re.escape(entry['file'])}` \| (\w+)", release["body"])
        assert row[1] == entry["state"]


def walk(model):
    dice = model.dice
    weights = dict(build=4, verify=6, publish=7, edit_checks=1.5, edit_recipe=1)
    weights |= dict(change_runner=0.5, blame_machine=2)
    try:
        for step in ["build", *dice.choices(list(weights), list(weights.values()), k=STEPS)]:
            print(step)
            getattr(model, step)()
    finally:
        model.github.close()
    print(model.seen)
    assert model.seen["verified"]
    assert model.seen["refused"]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_failed_or_unchecked_case_is_published_as_verified(tmp_path, seed):
    walk(Model(Checked(tmp_path), random.Random(seed)))
