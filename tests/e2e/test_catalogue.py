"""The catalogue's page, and the script that writes its rows."""

import json
import re
import shutil
import subprocess
import sys

from support.program import ROOT
from support.shipped import RECIPES
from support.stage import write_files

PAGE = ROOT / "docs/catalogue.md"


def rows(page):
    table = re.search(r"\| recipe \| targets .*\n.*\n((?:\|.*\n)*)", page.read_text())[1]
    cells = [line.strip("| ").split(" | ") for line in table.splitlines()]
    return {name: rest for name, *rest in cells}


def report(name, *cells):
    return json.dumps({"name": name, "cells": cells})


def cell(seconds, how="compiled", python="3.11", torch="2.11", sha256="aa", abi="cp311"):
    axes = {"os": "linux-x86_64", "python": python, "torch": torch, "cuda": "13.0", "arch": ["9.0"]}
    files = {
        name: {
            "how": how,
            "cpu_seconds": cost,
            "python_headers": cost == 1,
            "torch_headers": cost < 5,
        }
        for name, cost in {"module.cpp": 1, "ops.cpp": 2, "kernel.cu": 7}.items()
    }
    work = {
        "steps": {"cicc": {"cpu_seconds": seconds}},
        "files": files,
        "wheel": f"a-1-cp311-{abi}-any.whl",
    }
    state = "audited" if sha256 else "stopped"
    return {"id": python + torch, **axes, **work, "state": state, "sha256": sha256}


def record(time, state):
    run = {"time": time, "state": state, "gpu": {"name": "NVIDIA L4"}}
    checks = [{"state": "passed", "error": 0.00314}, {"state": "skipped"}]
    return json.dumps({**run, "checks": checks, "kernels": {"ran": 3, "total": 1200}})


def test_the_page_has_a_row_for_each_recipe():
    assert rows(PAGE).keys() == {path.stem for path in RECIPES}


def test_rows_come_from_reports_and_records(tmp_path):
    page = shutil.copy(PAGE, tmp_path / "page.md")
    others = cell(6, "store", python="3.12", sha256="bb"), cell(90, torch="2.12", sha256="cc")
    files = {
        "earlier.json": report("vsa", cell(60, "stopped", sha256=None)),
        "out/logs/vsa/report.json": report("vsa", cell(60, "steps"), *others),
        "out/logs/gsplat/report.json": report("gsplat", cell(30, "steps", sha256="dd"), others[0]),
        "out/logs/natten/report.json": report("natten", cell(12, "stopped", sha256=None)),
        "out/logs/xformers/report.json": report("xformers", cell(6, sha256="ee", abi="abi3")),
        "out/logs/tinyattn/report.json": report("tinyattn", cell(6, sha256="ff")),
        "out/records/aa/1.json": record("2030-01-02", "verified"),
        "out/records/aa/2.json": record("2030-01-01", "failed"),
    }
    write_files(tmp_path, files)

    script = [sys.executable, ROOT / "bench/catalogue.py", "--page", page]
    subprocess.run([*script, "earlier.json", "out"], cwd=tmp_path, check=True)

    assert rows(page) == rows(PAGE) | {
        "vsa": [
            "9.0",
            "verified",
            "L4",
            "1 of 2",
            "0.0031",
            "3 of 1,200",
            "2.0",
            "5%",
            "75%",
            "2.12",
        ],
        "xformers": ["9.0", "audited", "-", "-", "-", "-", "0.1", "same wheel", "30%*", "2.11"],
        "tinyattn": ["9.0", "audited", "-", "-", "-", "-", "0.1", "10%*", "30%*", "2.11"],
        "gsplat": ["9.0", "audited", "-", "-", "-", "-", "over 0.5", "-", "-", "2.11"],
        "natten": ["9.0", "stopped", "-", "-", "-", "-", "over 0.2", "-", "-", "-"],
    }
