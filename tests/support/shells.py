"""Presses Tab in a real, interactive shell."""

import os
import pty
import select
import subprocess

from support.program import environment
from support.tools import debian_program

# Each defines `record`, which prints its last argument, and loads the script as its head says.
START = {
    "bash": (
        ["--norc", "--noprofile"],
        'record() { printf "<%s>%s\\n" "${!#}" done; }; eval "$(wheelmatrix completion bash)"',
    ),
    "zsh": (
        ["-f"],
        "bindkey -e; unsetopt automenu; autoload compinit; compinit -uD; "
        'record() { printf "<%s>%s\\n" "$@[-1]" done; }; eval "$(wheelmatrix completion zsh)"',
    ),
    "fish": (
        ["--no-config"],
        'function record; printf "<%s>%s\\n" "$argv[-1]" done; end; '
        "wheelmatrix completion fish | source",
    ),
}


class Shell:
    def __init__(self, name, folder, programs):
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
        self._enter(f"{setup}; record ready")

    def complete(self, line):
        """The line's last word after one Tab, as a command would get it."""
        return self._enter(f"{line}\t\x01record ")

    def close(self):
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
