"""Presses Tab in a real, interactive shell."""

import os
import pty
import select
import subprocess

from support.program import environment
from support.tools import debian_program

# The flags, and a first line that defines `record`, which prints its last argument.
START = {
    "bash": (["--norc", "--noprofile"], 'record() { printf "<%s>%s\\n" "${!#}" done; }'),
    "zsh": (["-f"], 'bindkey -e; record() { printf "<%s>%s\\n" "$@[-1]" done; }'),
    "fish": (["--no-config"], 'function record; printf "<%s>%s\\n" "$argv[-1]" done; end'),
}


class Shell:
    """`programs` goes on its PATH, and the line `load` gives it the completions."""

    def __init__(self, name, folder, programs, load):
        flags, setup = START[name]
        variables = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": folder, "TERM": "dumb"}
        variables.update(LC_ALL="C.UTF-8", INPUTRC=os.devnull)
        self.terminal, theirs = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", debian_program(name), *flags, "-i"],
            **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
            cwd=folder,
            env=environment(variables),
        )
        os.close(theirs)
        self._enter(f"{setup}; {load}; record ready")

    def complete(self, line):
        """The line's last word after one Tab, as a command would get it."""
        return self._enter(f"{line}\t\x01record ")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.terminal)
        self.process.kill()
        self.process.wait()

    def _enter(self, keys):
        os.write(self.terminal, f"{keys}\n".encode())
        shown = b""
        while b">done" not in shown:
            assert select.select([self.terminal], [], [], 120)[0], shown
            shown += os.read(self.terminal, 4096)
        return shown[: shown.index(b">done")].rpartition(b"<")[2].decode()
