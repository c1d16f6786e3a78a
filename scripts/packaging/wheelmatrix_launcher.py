"""Starts wheelmatrix.exe, which cannot be copied away from its DLLs as pipx and uv would do."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin


def main() -> int:
    program = Path(__file__).with_name("wheelmatrix.exe")
    path = os.pathsep.join([*os.get_exec_path(), os.path.dirname(find_uv_bin())])
    # The program hears Ctrl-C too, and is given time to clear up.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([str(program), *sys.argv[1:]], env={**os.environ, "PATH": path})


if __name__ == "__main__":
    sys.exit(main())
