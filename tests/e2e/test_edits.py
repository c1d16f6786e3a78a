"""Random edits to every kind of input, between builds and during them, never leave a stale entry.

Each round edits some inputs, and edits again while they are being built. Then the inputs as they
are, and as they were when that build began, are each built in peace, and must give the bytes of a
build from an empty store. So must a build after one more edit alone. EDITS sets the least number of
edits, and EDIT_SEED the choices; the moment at which an edit lands also depends on the machine.
"""

import collections
import contextlib
import itertools
import os
import random
import shutil
import threading
import time

import pytest
from support.editor import after_readings
from support.inputs_of_all_kinds import VERSIONS, InputsOfAllKinds
from support.shards import wheel_digest

EDITS = int(os.environ.get("EDITS", "24"))
SEED = os.environ.get("EDIT_SEED", "1")


class Session:
    def __init__(self, folder, cuda):
        self.project = InputsOfAllKinds(folder, cuda)
        self.random = random.Random(f"{SEED} {cuda}")
        self.counts = collections.Counter()
        self.queue, self.history, self.clean_digests = [], [], {}
        names = list(self.project.state)
        self.alone = itertools.cycle(self.random.sample(names, len(names)))
        self.seconds = 1

    def next_name(self):
        """Every input has its turn before any has another."""
        if self.project.cuda and self.random.random() < 0.5:
            return "device"
        if not self.queue:
            self.queue = self.random.sample(list(self.project.state), len(self.project.state))
        return self.queue.pop()

    def draw(self, name):
        others = [version for version in VERSIONS if version != self.project.state[name]]
        in_place, keep_time = (self.random.random() < 0.4 for _ in range(2))
        return name, self.random.choice(others), in_place, keep_time

    def apply(self, when, *edit):
        self.project.edit(*edit)
        self.history.append((when, *edit))
        self.counts[f"edits {when} builds"] += 1

    def edits(self):
        return len(self.history)

    def build_disturbed(self, names):
        """Some of the inputs change after one has been read a few times, or at any moment. They may
        be changed back soon after."""
        project = self.project
        names = [name for name in names if name != "caller"] or ["recipe"]
        edits = [self.draw(name) for name in self.random.sample(names, (len(names) + 1) // 2)]
        undo = [(name, project.state[name], *manner) for name, _, *manner in edits]
        pause = self.random.choice([None, None, 0, 0.005, 0.05])
        path, readings = project.path(edits[0][0]), self.random.randint(1, 4)
        delay, by_clock = self.random.uniform(0, self.seconds), self.random.random() < 0.3

        def disturb():
            for edit in edits:
                self.apply("during", *edit)
            time.sleep(pause or 0)
            for edit in undo if pause is not None else []:
                self.apply("during", *edit)

        with contextlib.ExitStack() as stack:
            if by_clock or not path.exists():
                timer = threading.Timer(delay, disturb)
                timer.start()
                stack.callback(timer.join)
                stack.callback(timer.cancel)
            else:
                stack.enter_context(after_readings([path], readings, disturb))
            status = project.build(status=None, env=project.variables).get("status")
        self.counts["disturbed builds that " + ("passed" if status == 0 else "failed")] += 1

    def clean_digest(self):
        project, key = self.project, tuple(self.project.state.items())
        if key not in self.clean_digests:
            clean = project.folder / "clean"
            for part in ("cache/store", "out"):
                shutil.rmtree(clean / part, ignore_errors=True)
            kept = project.cache, project.out
            project.cache, project.out = clean / "cache", clean / "out"
            report = project.build(env=project.variables)
            assert project.marks() == project.expected_marks()
            project.cache, project.out = kept
            self.clean_digests[key], self.seconds = report["cells"][0]["sha256"], report["seconds"]
        return self.clean_digests[key]

    def check(self):
        project = self.project
        report = project.build("--explain", env=project.variables)
        story = f"EDIT_SEED={SEED}, after {self.history[-20:]}\n{report['output']}"
        assert project.marks() == project.expected_marks(), story
        assert wheel_digest(project) == self.clean_digest(), story
        assert "not stored" not in report["output"], story
        [cell] = report["cells"]
        self.counts["builds compared"] += 1
        self.counts["wheels from the store"] += cell["origin"] == "store"
        self.counts["files from the store"] += sum(
            file["how"] == "store" for file in cell["files"].values()
        )

    def play_round(self):
        names = sorted({self.next_name() for _ in range(self.random.randint(1, 5))})
        for name in names:
            self.apply("between", *self.draw(name))
        states = [dict(self.project.state)]
        self.build_disturbed(names)
        states.append(dict(self.project.state))
        for state in self.random.sample(states, 2):
            for name, version in state.items():
                if self.project.state[name] != version:
                    self.apply("between", name, version)
            self.check()
        # Beside other edits, an input that no key has would go unnoticed.
        self.apply("between", *self.draw(next(self.alone)))
        self.check()


@pytest.mark.parametrize(
    ("kind", "share"), [("host", 0.9), pytest.param("cuda", 0.1, marks=pytest.mark.slow)]
)
def test_a_build_after_any_edits_equals_one_from_an_empty_store(tmp_path, kind, share):
    session = Session(tmp_path, cuda=kind == "cuda")
    while session.edits() < EDITS * share or not session.counts["edits during builds"]:
        session.play_round()
    print(f"\n{kind}: {dict(sorted(session.counts.items()))}")
    assert session.counts["files from the store"] + session.counts["wheels from the store"] > 0
