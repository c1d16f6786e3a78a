"""A project with enough files to share out, and what one machine alone makes of it."""

import hashlib

from support.project import Project, kernel

FILES = 3


def sharded_project(folder):
    project = Project(folder)
    for number in range(1, FILES):
        project.write(f"csrc/part{number}.cu", kernel(f"part{number}", str(number)))
    return project


def wheel_digest(project):
    return hashlib.sha256(project.wheel().read_bytes()).hexdigest()


def digest_from_one_run(folder):
    project = sharded_project(folder)
    project.build()
    return wheel_digest(project)
