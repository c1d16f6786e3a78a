"""`wheelmatrix plan` and `init`."""

import ast
import json
import re
import shlex
import shutil
import subprocess

import pytest
import yaml
from support.program import ROOT, wheelmatrix
from support.project import Project
from support.stage import write_files

HEAD = "name: demo\nsource: {path: .}\n"
ONE = "os: linux-x86_64, python: 3.12, torch: 2.11, cuda: 13.0, arch: 9.0"
CLEAN = f"""{HEAD}matrix:
  os: [linux-x86_64]
  python: [3.10, 3.14t]
  torch: [2.10, 2.11]
  cuda: [12.8]
  arch:
    - [8.0, 8.9]
  exclude: [{{python: 3.14t, torch: 2.10}}]
"""
CLEAN_IDS = [
    "cp310-torch2.10-cu128-sm80.sm89-linux_x86_64",
    "cp310-torch2.11-cu128-sm80.sm89-linux_x86_64",
    "cp314t-torch2.11-cu128-sm80.sm89-linux_x86_64",
]


@pytest.fixture
def run(tmp_path):
    def run(text, *flags, status=0, env=None):
        (tmp_path / "matrix.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
        env = {"XDG_CONFIG_HOME": tmp_path, "WHEELMATRIX_CACHE": tmp_path, **(env or {})}
        return wheelmatrix("plan", "matrix.yml", *flags, status=status, cwd=tmp_path, env=env)

    return run


@pytest.fixture
def plan(run):
    return lambda text, *flags, **more: json.loads(
        run(text, "--format=json", *flags, **more).stdout
    )


def matrix(rest="", **axes):
    usual = {"os": "linux-x86_64", "python": "3.12", "torch": "2.11", "cuda": "13.0", "arch": "9.0"}
    lines = [f"  {key}: {value}\n" for key, value in {**usual, **axes}.items() if value]
    return f"{HEAD}matrix:\n{''.join(lines)}{rest}\n"


def ids(result):
    return [cell["id"] for cell in result["cells"]]


def test_json_and_table(run, plan):
    assert plan(CLEAN)["cells"][0] == {
        "id": CLEAN_IDS[0],
        "os": "linux-x86_64",
        "python": "3.10",
        "torch": "2.10",
        "cuda": "12.8",
        "arch": ["8.0", "8.9"],
    }
    lines = run(CLEAN).stdout.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == CLEAN_IDS
    assert lines[-1] == "3 cells, 0 dropped"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        f"---\n{CLEAN}---\n",
        CLEAN.upper(),
        CLEAN.replace("[12.8]", "[cu128, '12.8', 12.8.1]"),
        CLEAN.replace("[3.10, 3.14t]", "3.10, cp314t"),
        CLEAN.replace("[8.0, 8.9]", '"RTX 4090;sm_80 89"'),
        "x-axes: &axes {cuda: 12.8, python: 3.9}\n" + CLEAN.replace("cuda: [12.8]", "<<: *axes"),
    ],
    ids=[
        "crlf",
        "bom",
        "utf16le",
        "utf16be",
        "markers",
        "upper",
        "cuda",
        "commas",
        "names",
        "merge",
    ],
)
def test_as_people_type_it(plan, text):
    assert ids(plan(text)) == CLEAN_IDS


def test_includes_follow_github(plan):
    """GitHub's documented example, with python for fruit and torch for animal."""
    text = matrix(
        'build: {env: {LOOK: "{color} {shape}"}}',
        python="[3.10, 3.11]",
        torch="[2.9, 2.10]",
        include="[{color: green}, {color: pink, torch: 2.9}, {python: 3.10, shape: circle},"
        " {python: 3.12, torch: 2.10}, {python: 3.12, torch: 2.9}]",
    )
    cells = plan(text)["cells"]
    assert [(cell["python"], cell["torch"], *cell["added"].values()) for cell in cells] == [
        ("3.10", "2.9", "pink", "circle"),
        ("3.10", "2.10", "green", "circle"),
        ("3.11", "2.9", "pink", ""),
        ("3.11", "2.10", "green", ""),
        ("3.12", "2.10", "", ""),
        ("3.12", "2.9", "", ""),
    ]


def test_excludes_follow_github(plan):
    axes = {"python": "[3.10, 3.11]", "torch": "[2.9, 2.10, 2.11]", "cuda": "[12.8, 13.0]"}
    axes["exclude"] = "[{python: 3.10, torch: 2.9, cuda: cu130}, {python: 3.11, torch: 2.11}]"
    assert len(plan(matrix(**axes))["cells"]) == 9
    back = plan(matrix(**axes, include="[{python: 3.11, torch: 2.11, cuda: 12.8}]"))
    assert ids(back)[9:] == ["cp311-torch2.11-cu128-sm90-linux_x86_64"]


def test_an_exclude_that_matches_nothing_warns(run):
    result = run(matrix(exclude="[{torch: 2.1}]"))
    assert "matrix.yml:9:13: this exclude matches no combination" in result.stderr


def test_includes_can_be_the_whole_matrix_or_supply_an_axis(plan):
    alone = f"{HEAD}matrix: {{include: [{{{ONE}}}, {{{ONE.replace('2.11', 'none')}}}]}}"
    assert ids(plan(alone))[1:] == ["cp312-cu130-sm90-linux_x86_64"]
    per_cuda = matrix(
        cuda="[12.6, 13.0]", arch=None, include="[{arch: 9.0}, {cuda: 12.6, arch: 70}]"
    )
    assert [cell["arch"] for cell in plan(per_cuda)["cells"]] == [["7.0"], ["9.0"]]


def test_only(run, plan):
    assert ids(plan(CLEAN, "--only=cp314*", "--only=*torch2.10*")) == CLEAN_IDS[::2]
    assert "matches no cell" in run(CLEAN, "--only=cp39*", status=2).stderr


@pytest.mark.parametrize(
    ("axes", "reason", "nearest"),
    [
        (
            {"arch": "V100"},
            "CUDA 13.0 cannot target sm_70 (V100); use CUDA 12.9 or older",
            "CUDA 12.9",
        ),
        ({"cuda": "12.6", "arch": "12.0f"}, "use CUDA 12.9 or newer", "CUDA 12.9"),
        ({"python": "3.9"}, "no wheel for Python 3.9", "Python 3.10"),
        ({"torch": "2.15"}, "no CUDA 13.0 build for linux-x86_64", "CUDA 13.2"),
        ({"cuda": "12.7"}, "no CUDA 12.7", "CUDA 12.8"),
        ({"cuda": "12.9", "os": "windows"}, "no CUDA 12.9 build for windows", "CUDA 12.8"),
        ({"python": "3.12t"}, "free threading starts at 3.13t", "Python 3.13t"),
        ({"torch": "2.3", "cuda": "auto", "os": "linux-aarch64"}, "no CUDA build", "torch 2.4"),
    ],
)
def test_what_cannot_exist_is_dropped(run, plan, axes, reason, nearest):
    said = run(matrix(**axes), status=2).stderr
    assert "no cell is left" in said
    assert reason in said
    assert f"(nearest that works: {nearest})" in said
    axis, version = nearest.lower().split()
    assert plan(matrix(**{**axes, axis: version}))["dropped"] == []


@pytest.mark.parametrize(
    ("axes", "count"),
    [
        ({"torch": "2.12", "cuda": "12.9"}, 1),
        ({"torch": "[2.9, 2.10, 2.11, 2.12, 2.13]", "cuda": "12.9", "os": "linux-aarch64"}, 5),
        ({"torch": "[2.4, 2.5, 2.6]", "cuda": "auto", "os": "linux-aarch64"}, 3),
        ({"torch": "[2.13, 2.14]", "python": "[3.15, 3.15t]"}, 4),
    ],
)
def test_variants_on_torchs_own_index_are_kept(plan, axes, count):
    planned = plan(matrix(**axes))
    assert (len(planned["cells"]), planned["dropped"]) == (count, [])


def test_a_drop_is_listed_but_an_include_is_an_error(run, plan):
    (dropped,) = plan(matrix(arch="[7.0, 9.0]"))["dropped"]
    assert dropped["arch"] == ["7.0"]
    assert f"dropped {dropped['id']}: {dropped['reason']}" in run(matrix(arch="[7.0, 9.0]")).stdout
    for arch in ("9.0", "[7.0, 9.0]"):
        text = matrix(arch=arch, include="[{python: 3.12, cuda: 13.0, arch: 7.0}]")
        assert "matrix.yml:9:13: this include asks for" in run(text, status=2).stderr


def test_auto_means_every_variant(plan):
    cells = plan(matrix(torch="[2.7, 2.12]", cuda="[auto, 12.6]", exclude="[{cuda: 13.2}]"))[
        "cells"
    ]
    assert sorted((cell["torch"], cell["cuda"]) for cell in cells) == [
        ("2.12", "12.6"),
        ("2.12", "12.9"),
        ("2.12", "13.0"),
        ("2.7", "11.8"),
        ("2.7", "12.6"),
        ("2.7", "12.8"),
    ]


def test_newer_than_the_data_is_tried(plan):
    result = plan(matrix(python="3.30", torch="3.0", cuda="20.0", arch="20.0"))
    assert ids(result) == ["cp330-torch3.0-cu200-sm200-linux_x86_64"]
    assert [warning.split()[0] for warning in result["warnings"]] == ["Python", "torch", "CUDA"]


@pytest.mark.parametrize("way", ["key", "variable", "configuration"])
def test_users_extend_the_data(plan, tmp_path, way):
    data = tmp_path / ("wheelmatrix" if way == "configuration" else "data") / "compatibility.yml"
    data.parent.mkdir()
    data.write_text(
        "gpus: {200: {names: [Z100]}}\n"
        "cuda: {20.0: {targets: [90, 200], gcc: 20, sass-driver: 900, ptx-driver: 900}}\n"
        "torch: {3.0: {python: [3.12], cuda: {linux-x86_64: [20.0]}}}\n"
    )
    rest = "compatibility: data/compatibility.yml" if way == "key" else ""
    env = {"WHEELMATRIX_COMPATIBILITY": data} if way == "variable" else {}
    result = plan(matrix(rest, torch="3.0", cuda="auto", arch="[z100, 8.0]"), env=env)
    assert ids(result) == ["cp312-torch3.0-cu200-sm200-linux_x86_64"]
    assert (len(result["dropped"]), result["warnings"]) == (1, [])


def test_the_data_agrees_with_the_installed_nvcc(plan):
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not nvcc:
        pytest.skip("needs an installed nvcc")
    version = re.search(r"release (\d+\.\d+)", subprocess.check_output([nvcc, "-V"], text=True))[1]
    offered = set(re.findall(r"'sm_(\d+[af]?)'", subprocess.check_output([nvcc, "-h"], text=True)))
    tried = offered | {"35", "50", "70", "90a", "101", "107", "110", "120f"}
    result = plan(matrix(torch=None, cuda=version, arch=f"[{', '.join(tried)}]"))
    assert {cell["arch"][0].replace(".", "") for cell in result["cells"]} == offered


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (matrix(pyhton="3.11"), "9:3: unknown key 'pyhton'; did you mean 'python'?"),
        (matrix("  cuda: 12.8"), "9:3: duplicate key 'cuda'; it is also on line 7"),
        (matrix("  CUDA: 12.8"), "9:3: duplicate key 'CUDA'"),
        (matrix(python="[3.12, 3.1]"), "5:18: '3.1' is not a CPython"),
        (matrix(arch="[[8.0, Ampere]]"), "8:16: 'Ampere' is ambiguous"),
        (matrix(python="[]"), "5:11: python has no values"),
        (matrix(arch=None), "4:3: a cell has no 'arch'"),
        (matrix(torch=None, cuda="auto"), "4:3: 'cuda: auto' means"),
        (matrix(include="[{trch: 2.10}]"), "9:14: unknown key 'trch'; did you mean 'torch'?"),
        (matrix(exclude="[{trch: 2.10}]"), "9:14: unknown key 'trch'; did you mean 'torch'?"),
        (matrix(python="[3.11, 3.12]", include="[{cuda: 12.8}]"), "9:13: this include fits no"),
        (matrix("label: mine", cuda="[12.8, 13.0]"), "4:3: cells cp312-torch2.11-cu128"),
        (matrix(include="[{python: 3.11}, {python: 3.11}]"), "4:3: cells cp311-torch2.11-cu130"),
        (matrix("label: a{cdua}"), "9:8: unknown placeholder '{cdua}'; did you mean 'cuda'?"),
        (matrix("build: {env: {A: {cuda}}}"), "9:18: expected one value, not a mapping; quote"),
        (
            matrix("build: {env: {A: '{arch}'}}"),
            "9:18: unknown placeholder '{arch}'; did you mean 'arch_list'?",
        ),
        (matrix("build: {only_for: {}}"), "9:9: unknown key 'only_for'; did you mean 'only-for'?"),
        (matrix("build: {requires: [--index-url=x]}"), "9:20: '--index-url=x' is not one"),
        (matrix("patches: [{path: ../x, replace: a, with: b}]"), "9:18: '../x' leaves the source"),
        (matrix("patches: [{file: a, when: {torch: '~=2.1'}}]"), "9:35: '~=' is not a comparison"),
        (matrix("patches:\n- file: a\n  when:\n    torch: >=2.12"), "12:13: did not find expected"),
        (matrix("\tlabel: a"), "9:1: found a tab character"),
        (matrix('"a\\n::error::b": 1'), "9:1: unknown key 'a ::error::b'"),
        (matrix('build: {env: {"A\\e": 1}}'), "9:15: 'A ' is not a variable's name"),
        (matrix("build: {env: {A=1: }}"), "9:15: 'A=1' is not a variable's name"),
        (matrix().replace("demo", "../a"), "1:7: '../a' is not a name"),
        (matrix().replace(".}", "., subdirectory: 'C:a'}"), "2:33: 'C:a' leaves the source"),
        (matrix().replace(".}", "., submodules: ['a\\..\\..']}"), "2:32: 'a/../..' leaves the"),
        (matrix("label: ../$(a)"), "9:8: '../$(a)' is not a label"),
        (matrix("label: '{k}'", include="{k: /}"), "4:3: the label of cp312"),
        (matrix("x-a: &a [*a]"), "9:10: no complete anchor"),
        (matrix("---\nname: b"), "10:1: a second YAML document"),
        (matrix().replace("{path: .}", "{git: a}"), "2:15: a git source needs 'commit'"),
        (matrix().replace("{path: .}", "{git: a, tag: v1}"), "2:23: unknown key 'tag'"),
        (
            matrix("\u00a0\u00a0label: a"),
            "9:1: unknown key '\u00a0\u00a0label'; replace its no-break",
        ),
        (
            "name:\u00a0a\nsource: b",
            "2:7: mapping values are not allowed in this context; each key",
        ),
        ("# nothing\n", "1:1: the file is empty"),
    ],
    ids=lambda value: value[:40] if value[0].isdigit() else "",
)
def test_a_bad_matrix_says_where_and_why(run, text, message):
    result = run(text, status=2)
    assert result.stderr.startswith(f"matrix.yml:{message}")
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def versions(major, count):
    return f"[{', '.join(f'{major}.{minor + 10}' for minor in range(count))}]"


LAUGHS = "x-0: &a0 [x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
WIDE = {"python": versions(3, 100), "torch": versions(2, 100)}


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * (4 * 2**20 + 1), "limit of 4 MiB"),
        ("[" * 100_000, "limit of 32 levels"),
        (LAUGHS, "limit of 500000 values"),
        (f"a: &a {'x' * 2**16}\nb: [{'*a, ' * 40}]", "1 MiB of text"),
        (matrix(**WIDE, cuda=versions(12, 11)), "110000 combinations pass the limit of 100000"),
        (matrix(**WIDE, exclude=f"[{'{cuda: 12.8}, ' * 5000}]"), "limit of 50000000 comparisons"),
        (matrix("label: a" + "{os}" * 20), "limit of 160"),
        (matrix("label: a" + "{commit}" * 5), "limit of 160"),
    ],
    ids=["size", "nesting", "aliases", "text", "combinations", "entries", "label", "commit"],
)
def test_limits(run, text, limit):
    said = run(text, status=2).stderr
    assert said.startswith("matrix.yml:")
    assert limit in said


def test_github_jobs_hold_the_cells_that_share_code(run):
    text = matrix(os="[linux, linux-aarch64, windows]", python="[3.11, 3.12]", cuda="[12.8, 13.0]")
    output = run(text, "--format=github", "--runner=windows=self-hosted, big").stdout
    jobs = json.loads(output)["include"]
    assert output.count("\n") == 1
    assert len(jobs) == 6
    assert jobs[0] == {
        "name": "linux-x86_64-torch2.11-cu128",
        "os": "linux-x86_64",
        "runner": "ubuntu-24.04",
        "cells": [f"cp{python}-torch2.11-cu128-sm90-linux_x86_64" for python in (311, 312)],
        "store": "linux-x86_64-cu128",
    }
    assert [job["runner"] for job in jobs[2::2]] == ["ubuntu-24.04-arm", ["self-hosted", "big"]]
    assert "each OS needs a job" in run(text, "--format=github", "--max-jobs=2", status=2).stderr


def test_torch_versions_share_a_github_job_where_they_share_steps(run):
    def jobs(*flags):
        text = matrix(os="[linux, windows]", torch="[2.10, 2.11]")
        found = json.loads(run(text, "--format=github", *flags).stdout)["include"]
        return [(job["name"], job["store"], len(job["cells"])) for job in found]

    def apart(os):
        return [(*[f"{os}-x86_64-torch{torch}-cu130"] * 2, 1) for torch in ("2.10", "2.11")]

    assert jobs() == [("linux-x86_64-cu130", "linux-x86_64-cu130", 2), *apart("windows")]
    assert jobs("--split-torch") == [*apart("linux"), *apart("windows")]


def test_github_jobs_stay_within_256(run, plan):
    text = matrix(os="[linux, windows]", python="[3.11, 3.12]", torch=versions(3, 300))
    jobs = json.loads(run(text, "--format=github", "--split-torch").stdout)["include"]
    assert len({job["name"] for job in jobs}) == len(jobs) == 256
    assert sorted(cell for job in jobs for cell in job["cells"]) == sorted(ids(plan(text)))
    for job in jobs:
        assert len(job["cells"]) in (4, 6)
        assert all(cell.endswith(job["os"].replace("-", "_")) for cell in job["cells"])
        assert {cell.replace("cp311", "cp312") for cell in job["cells"]} <= set(job["cells"])


def test_init_drafts_a_matrix_and_overwrites_nothing(tmp_path):
    project = shutil.copytree(ROOT / "examples/tinyattn", tmp_path / "my: kernels")
    (tmp_path / ".git").mkdir()
    workflow = tmp_path / ".github/workflows/wheels.yml"
    wheelmatrix("init", project, "--uses=example/wheelmatrix@v1")
    text = (project / "matrix.yml").read_text()
    assert "name: tinyattn\n" in text
    assert "modules: [tinyattn._C]\n  operators: [tinyattn::forward, tinyattn::backward]" in text
    assert "1 cell, 0 dropped" in wheelmatrix("plan", project / "matrix.yml").stdout
    assert "uses: example/wheelmatrix/.github/workflows/wheels.yml@v1\n" in workflow.read_text()
    assert 'matrix: "my: kernels/matrix.yml"' in workflow.read_text()

    (project / "matrix.yml").write_text("mine")
    wheelmatrix("init", cwd=project, status=2)
    workflow.unlink()
    wheelmatrix("init", cwd=project)
    assert workflow.exists()
    assert (project / "matrix.yml").read_text() == "mine"


@pytest.mark.parametrize(
    ("setup", "allowed"),
    [
        ("setup(name='a', install_requires=['torch>=2.4,<2.6'])", {"2.4", "2.5"}),
        ("import torch\nflags = ['-std=c++17']", {f"2.{minor}" for minor in range(12)}),
        ("setup(name='plain')", {None}),
    ],
)
def test_init_chooses_a_torch_that_the_project_takes(tmp_path, setup, allowed):
    assert "no setup.py" in wheelmatrix("init", tmp_path, status=2).stderr
    (tmp_path / "setup.py").write_text(setup)
    wheelmatrix("init", tmp_path)
    result = json.loads(wheelmatrix("plan", tmp_path / "matrix.yml", "--format=json").stdout)
    assert result["cells"][0]["torch"] in allowed


def draft(folder, files, *flags):
    said = wheelmatrix("init", write_files(folder, files), *flags, cwd=folder.parent).stdout
    wheelmatrix("plan", folder / "matrix.yml")
    text = (folder / "matrix.yml").read_text()
    return yaml.safe_load(text), text, said


@pytest.mark.parametrize(
    "files",
    [
        {"PKG-INFO": "Requires-Dist: {0}\r\nRequires-Dist: {1}\r\nRequires-Dist: z; extra == 'a'"},
        {"pyproject.toml": "dependencies = [\n '{0}', # it's ]\n '{1}', \"torch\"]\nb = ['c']"},
        {"setup.py": "setup(install_requires=['torch', '{0}', '{1}'], extras_require=['z'])"},
        {"setup.cfg": "install_requires =\r\n\t{0}\r\n\r\n\t# why\r\n\t{1}\r\nzip_safe = 0\r\n"},
        {"requirements.txt": "-r more.txt\ntorchvision\n\n{0}  # why\r\n{1}\nhttps://a/b"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_init_finds_what_the_package_imports(tmp_path, files):
    wanted = ["scipy[a]>=1.6,<2", 'torch-sparse; os_name == "posix"']
    files = {"setup.py": "setup()", **{name: text.format(*wanted) for name, text in files.items()}}
    assert draft(tmp_path, files)[0]["verify"]["requires"] == wanted


def test_init_drafts_checks_from_the_operators_and_finds_upstreams_tests(tmp_path):
    source = """
        template <int N> __global__ void __launch_bounds__(N, 2) scan_forward(float *x) {}
        // __global__ void retired(float *x) {}
        TORCH_LIBRARY(ssm, m) { m.def("scan(Tensor x) -> Tensor"); m.def("decay", &decay); \n}"""
    files = {"setup.py": "import torch", "csrc/a.cu": source, "tests/ops/test_scan.py": ""}
    verify = draft(tmp_path / "new", files)[0]["verify"]
    assert (verify["checks"], verify["pytest"], verify["requires"]) == (
        "checks.py",
        ["tests"],
        ["pytest"],
    )
    checks = (tmp_path / "new/checks.py").read_text()
    assert [node.name for node in ast.parse(checks).body[3:]] == ["ssm_scan", "ssm_decay"]
    assert 'kernels=["scan_forward"]' in checks and "retired" not in checks

    verify = draft(tmp_path / "taken", {**files, "checks.py": "mine"})[0]["verify"]
    assert "checks" not in verify and (tmp_path / "taken/checks.py").read_text() == "mine"


def test_init_takes_a_releases_name_and_not_its_folders(tmp_path):
    files = {"setup.py": "setup(name=NAME)", "PKG-INFO": "Metadata-Version: 2.1\r\nName: lpc\r\n"}
    assert draft(tmp_path / "lpc-0.7.2", files)[0]["name"] == "lpc"


def test_init_tells_what_setup_py_decides_for_itself(tmp_path):
    setup = """os.getenv("A_FORCE_BUILD"), os.environ.get('A_CUDA', 0), os.environ["MAX_JOBS"]
flags = ["-gencode", "arch=compute_70,code=sm_70"]"""
    recipe, text, said = draft(tmp_path / "it's", {"setup.py": setup})
    assert recipe["build"] == {"glibc": 2.28, "env": {"A_FORCE_BUILD": "TRUE"}}
    assert "# setup.py also reads A_CUDA\n" in text and "# torch: [" in text
    assert "-gencode" in said and "Commit" not in said
    assert shlex.split(said.splitlines()[-1])[1:] == ["wheelmatrix", "build", "it's/matrix.yml"]
    assert "is a file" in wheelmatrix("init", tmp_path / "it's/setup.py", status=2).stderr
    assert "does not exist" in wheelmatrix("init", tmp_path / "absent", status=2).stderr


SCIKIT = '[build-system]\nbuild-backend = "scikit_build_core.build"\n'
MESON = '[build-system]\nbuild-backend = "mesonpy"\n'
VENDORED = """
option(G_CUDA "use CUDA (NVIDIA)" OFF)
option(G_CUDA_FORCE_MMQ "" OFF)
OPTION(G_NATIVE "" ${DEFAULT})
# option(OLD_CUDA "" OFF)
"""


@pytest.mark.parametrize(
    ("files", "build"),
    [
        (
            {
                "pyproject.toml": SCIKIT + "[project.optional-dependencies]\ntest = ['torch']",
                "CMakeLists.txt": 'set(G_CUDA OFF CACHE BOOL "" FORCE)\noption(TEST_CUDA "" OFF)',
                "vendor/lib.cpp/g/CMakeLists.txt": VENDORED,
                "vendor/lib.cpp/g/deep/CMakeLists.txt": 'option(OTHER_USE_CUDA "" OFF)',
            },
            {"config-settings": {"cmake.define.G_CUDA": "ON", "cmake.define.G_NATIVE": "OFF"}},
        ),
        (
            {
                "pyproject.toml": SCIKIT,
                "CMakeLists.txt": 'set(BACKEND "cpu" CACHE STRING "")\r\n'
                "set_property(CACHE BACKEND PROPERTY STRINGS cpu cuda hip)\r\n"
                'option(NO_CUDA "")\r\noption(CPU_ONLY "a # b" ON)',
            },
            {"config-settings": {"cmake.define.CPU_ONLY": "OFF", "cmake.define.BACKEND": "cuda"}},
        ),
        (
            {
                "pyproject.toml": MESON,
                "meson.options": "option('cuda', type: 'feature', description: 'a (b)')\n"
                "option('native', type : 'boolean', value : true)",
            },
            {"config-settings": {"setup-args": ["-Dcuda=enabled", "-Dnative=false"]}},
        ),
        (
            {
                "pyproject.toml": MESON,
                "meson_options.txt": "option('gpu', type: 'combo', choices: ['none', 'CUDA'])",
            },
            {"config-settings": {"setup-args": ["-Dgpu=CUDA"]}},
        ),
        (
            {"setup.py": "from skbuild import setup", "CMakeLists.txt": "if (WITH_CUDA)\nendif()"},
            {"requires": ["cmake<4"], "env": {"CMAKE_ARGS": "-DWITH_CUDA=ON"}},
        ),
        ({"pyproject.toml": SCIKIT, "CMakeLists.txt": "set(USE_CUDA ON)\nif(USE_CUDA)"}, {}),
        (
            {
                "pyproject.toml": SCIKIT,
                "CMakeLists.txt": "set(A_WITH_CUDA ON)\nif(A_WITH_CUDA)",
                "cmake/torch.cmake": "if(OLD_WITH_CUDA)",
            },
            {},
        ),
        ({"setup.py": "setup()", "CMakeLists.txt": VENDORED}, {}),
    ],
)
def test_init_finds_the_cuda_switch_of_cmake_and_meson(tmp_path, files, build):
    recipe, _, said = draft(tmp_path, {**files, "vendor/lib.cpp/a/b/c/d/e/f/k.cu": ""})
    assert recipe["build"] == {"glibc": 2.28, **build}
    assert "torch" not in recipe["matrix"] and "No .cu file" not in said


def test_init_sees_that_cmake_looks_for_torch(tmp_path):
    files = {"pyproject.toml": SCIKIT, "CMakeLists.txt": "find_package(Torch REQUIRED)"}
    recipe, _, said = draft(tmp_path, files)
    assert recipe["matrix"]["torch"] and "No option that turns CUDA on" in said


def test_init_points_editors_to_the_schema(tmp_path):
    def address(folder, *flags):
        line = draft(tmp_path / folder, {"setup.py": "setup()"}, *flags)[1].splitlines()[0]
        return line.partition("# yaml-language-server: $schema=")[2]

    on_github = "https://raw.githubusercontent.com/o/r/v1/schema/matrix.schema.json"
    assert address("a", "--uses=o/r@v1") == on_github
    usual = address("b")
    assert usual == (ROOT / "schema/matrix.schema.json").as_uri() or usual.startswith(
        on_github[:34]
    )


@pytest.mark.parametrize(
    ("folder", "name"), [("null", "null"), ("1.10", "1.10"), ("café", "caf"), ('a" #\\ b', "a")]
)
def test_what_init_writes_stays_text(tmp_path, folder, name):
    (tmp_path / ".git").mkdir()
    setup = "CUDAExtension('null'), CUDAExtension('a], b: [c'), CUDAExtension('crêpe')"
    recipe = draft(tmp_path / folder, {"setup.py": setup})[0]
    assert (recipe["name"], recipe["verify"]["modules"]) == (name, ["null"])
    workflow = yaml.safe_load((tmp_path / ".github/workflows/wheels.yml").read_text())
    assert workflow["jobs"]["wheels"]["with"] == {"matrix": f"{folder}/matrix.yml"}


@pytest.mark.parametrize(
    ("folder", "uses"),
    [("${{ a }}", "o/r@v1"), ("a\nb", "o/r@v1"), ("a\u2028", "o/r@v1"), ("a", "o/r@v1\nrun: b")],
)
def test_init_refuses_what_a_workflow_would_not_take_as_text(tmp_path, folder, uses):
    write_files(tmp_path, {".git/HEAD": "", f"{folder}/setup.py": "setup()"})
    wheelmatrix("init", tmp_path / folder, "--uses", uses, status=2)
    assert not list(tmp_path.rglob("*.yml"))


def test_a_draft_builds_and_then_has_a_forecast(tmp_path):
    project = Project(tmp_path)
    path, cache = project.source / "matrix.yml", f"--cache-dir={project.cache}"
    wheelmatrix("init", project.source)
    assert "CPU TIME" not in wheelmatrix("plan", path, cache).stdout
    wheelmatrix("build", path, cache, "--out", project.out, "--glibc=host")
    assert project.call("answer") == 42

    path.write_text(re.sub(r"    - \[(.*)\]", r"    - \1\n    - \1 7.5 8.6", path.read_text()))
    cells = json.loads(wheelmatrix("plan", path, cache, "--format=json").stdout)["cells"]
    built, wider = (cell["forecast"] for cell in cells)
    assert 0 < built["cpu_seconds"] <= wider["cpu_seconds"]
    assert 2**20 < built["step_peak"] <= project.report()["memory"]["budget"]
    table = wheelmatrix("plan", path, cache).stdout.splitlines()
    assert table[0].endswith("LARGEST STEP")
    assert re.search(r"\ds +\d+ MiB$", table[1])


def test_the_manuals_examples_plan(plan, tmp_path):
    first, ranges, second, settings, data = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/matrix.md").read_text(), re.S
    )
    assert len(plan(first)["cells"]) == 20
    followed = plan(f"name: demo\nsource: {{path: .}}\n{ranges}")["cells"]
    assert {"2.9", "2.11"} <= {cell["torch"] for cell in followed}
    assert {("7.0",), ("12.0+PTX",), ()} == {tuple(cell["trimmed"]) for cell in followed}
    assert [cell["added"]["standard"] for cell in plan(second)["cells"]] == ["17", "20"]
    assert len(plan(matrix(settings))["cells"]) == 1
    (tmp_path / "data.yml").write_text(data)
    text = matrix("compatibility: data.yml", torch="2.17", cuda="auto", arch="X200")
    assert ids(plan(text)) == ["cp312-torch2.17-cu140-sm130-linux_x86_64"]


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("wheel: {bundle: maybe}", "is not true, false or {except"),
        ("wheel: {exclude: [../up]}", "leaves the source"),
        ("wheel: {requires: {add: [./local.whl]}}", "is not a requirement"),
        ('wheel: {requires: {add: ["a>=1\\nName: b"]}}', "is not a requirement"),
        ("wheel: {requires: {remove: [ninja>=1]}}", "without a version"),
        ("audit: {allow: [no-device-cod]}", "did you mean 'no-device-code'"),
        ("audit: {allow: [record]}", "not a finding that can be allowed"),
    ],
)
def test_a_mistake_in_the_wheel_or_audit_section_is_named(tmp_path, section, message):
    (tmp_path / "matrix.yml").write_text(matrix(section))
    assert message in wheelmatrix("plan", tmp_path / "matrix.yml", status=2).stderr
