"""`plan` on several files and on folders, and `needs`."""

import json

import pytest
from support.program import wheelmatrix
from support.stage import write_files

DEFAULTS = """
source: {path: .}
matrix: {os: linux-x86_64, python: [3.11, 3.12], torch: [2.10, 2.11], cuda: 13.0, arch: 9.0}
"""
CELL = "cp312-torch2.11-cu130-sm90-linux_x86_64"


@pytest.fixture
def run(tmp_path):
    def run(recipes, *flags, status=0, operands=("farm",)):
        files = {
            f"farm/{name}.yml": f"extends: _defaults.yml\nname: {name}\n{text}"
            for name, text in recipes.items()
        }
        write_files(tmp_path, {"farm/_defaults.yml": DEFAULTS, **files})
        return wheelmatrix("plan", *operands, *flags, status=status, cwd=tmp_path)

    return run


@pytest.fixture
def plan(run):
    return lambda *given, **how: json.loads(run(*given, "--format=json", **how).stdout)


def recipes_of(plan):
    return list(dict.fromkeys(cell["recipe"] for cell in plan["cells"]))


def test_a_folder_is_its_recipes_each_after_those_that_it_needs(run, plan, tmp_path):
    write_files(tmp_path, {"farm/.a.yml": "[", "farm/notes.txt": "[", "farm/old.yaml": "["})
    recipes = {"a": "needs: [b]", "b": "needs: D", "c": "", "d": ""}
    found = plan(recipes)
    assert (recipes_of(found), len(found["cells"]), found["faults"]) == (list("cdba"), 16, [])
    assert found["warnings"] == ["farm/old.yaml is left out, since it is not a *.yml file"]
    table = run(recipes).stdout
    assert f"\na/{CELL}  3.12" in table and table.endswith("4 recipes, 16 cells, 0 dropped\n")
    assert (
        plan(recipes, operands=["farm/c.yml", "farm/", "./farm/a.yml"])["cells"] == found["cells"]
    )
    assert recipes_of(plan(recipes, operands=["farm/d.yml", "farm/c.yml"])) == ["d", "c"]


def test_one_file_goes_by_plain_ids(plan):
    found = plan({"a": ""}, f"--only=a/{CELL}", operands=["farm/a.yml"])
    assert sorted(found) == ["cells", "dropped", "format", "warnings"]
    assert [(cell["id"], "recipe" in cell) for cell in found["cells"]] == [(CELL, False)]


def test_only_takes_recipes_and_cells_and_brings_what_they_need(plan, run):
    recipes = {"a": "needs: b", "b": "needs: c", "c": "", "d": "", "e": "biuld: {}"}
    found = plan(recipes, f"--only=a/{CELL}")
    assert [(cell["recipe"], cell["id"]) for cell in found["cells"]] == [(n, CELL) for n in "cba"]
    assert recipes_of(plan(recipes, "--only=d/*")) == ["d"]
    assert recipes_of(plan(recipes, "--only=cp311-*", status=2)) == list("cdba")
    assert "such as c/cp311-" in run(recipes, "--only=z/*", status=2).stderr


@pytest.mark.parametrize(
    ("recipes", "faults"),
    [
        ({"a": "biuld: {}"}, {"a": "farm/a.yml:3:1: unknown key 'biuld'"}),
        ({"a": "["}, {"a": "farm/a.yml:"}),
        ({"a": "matrix: {arch: 3.5}"}, {"a": "no cell is left"}),
        (
            {"a": "needs: sond"},
            {"a": "a.yml:3:8: 'sond' is not a recipe of this run; did you mean"},
        ),
        ({"a": "needs: a"}, {"a": "'needs' forms a cycle: a -> a"}),
        (
            {"a": "needs: b", "b": "needs: a", "c": "needs: [sound, b]"},
            {"a": "a -> b -> a", "b": "b -> a -> b", "c": "it needs b, which has an error"},
        ),
        (
            {"a": "matrix: {arch: 3.5}", "b": "needs: a"},
            {"a": "no cell is left", "b": "it needs a, which has an error; see farm/a.yml"},
        ),
        ({"a": "", "A": ""}, {"a": "has the name 'A' too", "A": "has the name 'a' too"}),
    ],
)
def test_a_faulty_recipe_stops_no_other(run, recipes, faults):
    result = run({**recipes, "sound": ""}, "--format=json", status=2)
    found = json.loads(result.stdout)
    said = {fault["recipe"]: fault["message"] for fault in found["faults"]}
    assert recipes_of(found) == ["sound"] and said.keys() == faults.keys()
    for name, message in faults.items():
        assert message in said[name] and f"left out {name}: {said[name]}" in result.stderr


def test_what_leaves_nothing_is_an_error(run, tmp_path):
    assert "farm holds no recipe" in run({}, status=2).stderr
    result = run({"a": "biuld: {}", "b": "needs: absent"}, status=2)
    assert not result.stdout and "'biuld'" in result.stderr and "'absent'" in result.stderr
    said = run({"a": "", "b": "needs: a"}, operands=["farm/b.yml"], status=2).stderr
    assert "name its file too, or the folder of both" in said
    write_files(tmp_path, {f"farm/{number}.yml": "" for number in range(999)})
    assert "limit of 1000 recipes" in run({}, status=2).stderr


def test_a_cell_without_a_sibling_is_dropped(plan):
    recipes = {
        "wide": "matrix: {python: 3.12, torch: none, arch: [[8.0, 9.0]]}",
        "a": "needs: wide\nmatrix: {torch: 2.11, arch: [8.6, 12.0]}",
    }
    found = plan(recipes, "--only=a/*")
    assert [cell["id"].rpartition("-")[0] for cell in found["cells"]] == [
        "cp312-cu130-sm80.sm90",
        "cp312-torch2.11-cu130-sm86",
    ]
    assert [cell["recipe"] for cell in found["dropped"]] == ["a"] * 3
    assert all("it needs wide, which has no cell" in cell["reason"] for cell in found["dropped"])


def test_source_is_for_one_recipe(run):
    recipes = {"a": "", "b": ""}
    assert "--source is for one recipe" in run(recipes, "--source=farm", status=2).stderr
    assert "no file or folder x" in run(recipes, "--source=x", "--only=b/*", status=2).stderr


def test_recipes_that_need_each_other_share_their_jobs(run):
    def jobs(recipes, *flags):
        output = run(recipes, "--format=github", "--split-torch", *flags).stdout
        found = json.loads(output)["include"]
        assert len({job["name"] for job in found}) == len(found)
        return [("".join(sorted(cell.split("/")[0] for cell in job["cells"]))) for job in found]

    recipes = {"a": "needs: [b, d]", "b": "", "c": "", "d": ""}
    assert sorted(jobs(recipes)) == ["aabbdd", "aabbdd", "cc", "cc"]
    assert jobs(recipes, "--max-jobs=2") == ["aabbccdd"] * 2
    assert sorted(jobs({**recipes, "b": "matrix: {torch: none}"})) == ["aaaabbdddd", "cc", "cc"]
