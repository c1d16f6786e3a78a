"""Watches a build from outside, through /proc."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from support.program import PROGRAM, environment


def processes():
    """Maps each living process to its name, its parent and its resident bytes."""
    found = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            head, _, tail = Path("/proc", entry, "stat").read_text().rpartition(") ")
            fields = tail.split()
            if fields and fields[0] != "Z":
                size = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
                found[int(entry)] = (head.partition("(")[2], int(fields[1]), size)
    return found


def tree(root):
    """The same for one process and its descendants."""
    everything = processes()
    members = [root] if root in everything else []
    for member in members:
        members += [child for child, (_, parent, _) in everything.items() if parent == member]
    return {member: everything[member] for member in members}


def peak_memory(process):
    """Waits for the process, and returns the largest summed resident memory seen in its tree."""
    peak = 0
    while process.poll() is None:
        peak = max(peak, sum(size for _, _, size in tree(process.pid).values()))
        time.sleep(0.01)
    return peak


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def await_program(process, name):
    """The id of a descendant of that name, once there is one."""

    def find():
        assert process.poll() is None, f"the build ended before {name} ran"
        return next((id for id, member in tree(process.pid).items() if member[0] == name), None)

    return until(find)


def start_build(project, *more):
    """What it prints goes to the file `output` in the project's folder."""
    with open(project.folder / "output", "w") as output:
        arguments = [PROGRAM, *project.arguments(*more)]
        return subprocess.Popen(arguments, stdout=output, stderr=output, env=environment())
