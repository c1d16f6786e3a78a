"""Installers weigh a wheel's other tags before its build tag, and must still take a rebuild."""

import pytest
from support.program import wheelmatrix
from support.wheelhouse import Venv, add_wheel, served

LOWER, HIGHER = {"platform": "manylinux_2_34_x86_64"}, {"platform": "manylinux_2_35_x86_64"}


def list_both(tmp_path, first, rebuild):
    """Lists a wheel and then its rebuild, as two runs would. Returns their names."""
    names = []
    for name, tags in [("first", first), ("rebuild", {**rebuild, "build": 1})]:
        wheel = add_wheel(tmp_path / name, torch=None, padding=name.encode(), **tags)
        wheelmatrix("index", wheel.parent, "--out", tmp_path / "site")
        names.append(wheel.name)
    return names


def test_pip_and_uv_take_a_rebuild_with_a_lower_glibc_floor(tmp_path):
    first, _ = list_both(tmp_path, HIGHER, LOWER)
    pin = "kern==" + first.split("-")[1]
    with served(tmp_path / "site/cu130") as server:
        for number, line in enumerate(
            ["pip install kern", "uv pip install kern", f"uv pip install {pin}"]
        ):
            Venv(tmp_path / str(number), server.url).run(*line.split())
            [padding] = tmp_path.glob(f"{number}/lib/*/site-packages/kern/padding")
            assert padding.read_text() == "rebuild", line
    assert (tmp_path / "site/cu130/kern" / first).exists()


@pytest.mark.parametrize(
    ("tags", "stays"),
    [
        (LOWER, True),
        (HIGHER, True),
        ({**HIGHER, "abi": "none"}, True),
        ({"platform": "linux_x86_64", "python": "3.9"}, True),
        ({"platform": "linux_x86_64"}, False),
        ({"abi": "none"}, False),
    ],
)
def test_the_first_wheel_leaves_the_page_only_for_a_wider_rebuild(tmp_path, tags, stays):
    first, rebuild = list_both(tmp_path, LOWER, tags)
    page = (tmp_path / "site/cu130/kern/index.html").read_text()
    assert rebuild in page and (first in page) == stays and "data-yanked" not in page
