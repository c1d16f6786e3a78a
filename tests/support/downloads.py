"""Keeps the program's downloads away from the real hosts of NVIDIA, torch, uv and micromamba."""

import configparser
import socket

# Bound but never listening, so that a connection is refused at once and the port stays ours.
_CLOSED = socket.socket()
_CLOSED.bind(("127.0.0.1", 0))
UNREACHABLE = f"http://127.0.0.1:{_CLOSED.getsockname()[1]}"


def downloads_file(path, **groups):
    """Writes an override of downloads.ini, and returns the variable that selects it.

    Each group is a dict of keys. An address that is not given cannot be reached.
    """
    settings = configparser.ConfigParser(interpolation=None)
    settings["addresses"] = dict.fromkeys(["cuda", "torch", "micromamba", "python"], UNREACHABLE)
    settings.read_dict(groups)
    with open(path, "w") as file:
        settings.write(file)
    return {"WHEELMATRIX_DOWNLOADS": str(path)}
