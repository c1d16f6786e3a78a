"""Prints the newest GLIBCXX version of the libstdc++ that this Python loads.

A conda environment has its own, so the system's would not tell.
"""

import ctypes
import re
from pathlib import Path

ctypes.CDLL("libstdc++.so.6")
mapped = re.findall(r"/.*/libstdc\+\+\.so[.\d]*", Path("/proc/self/maps").read_text())
minors = re.findall(rb"\0GLIBCXX_3\.4\.(\d+)(?=\0)", Path(mapped[0]).read_bytes())
print(f"3.4.{max(map(int, minors))}")
