"""build.torch-abi: stable. torch is a stand-in here; tests/long/test_real_stable_abi.py has it."""

import json
import zipfile

import pytest
from support.github import GitHub
from support.mirror import serve
from support.program import wheelmatrix
from support.project import PYTHON
from support.repository import commit, git
from support.specimens import audit, cuda, link, pack, record, unit, windows_library
from support.stable import SHIM, TORCHES, Stable, add_torches
from support.wheelhouse import Venv, add_wheel, served


@pytest.fixture(scope="module")
def torches(tmp_path_factory):
    with serve(add_torches(tmp_path_factory.mktemp("torches"))) as server:
        yield server.url


@pytest.fixture
def project(tmp_path, torches):
    return Stable(tmp_path, torches)


def plan(folder, *flags, status=0, top=None, abi="stable", **axes):
    axes = {"os": "linux-x86_64", "python": "3.12", "cuda": "13.0", "arch": "8.0", **axes}
    recipe = {"name": "a", "source": {"path": "."}, "matrix": axes, "build": {"torch-abi": abi}}
    (folder / "a.yml").write_text(json.dumps(recipe | (top or {})))
    flags = flags if any("--format" in flag for flag in flags) else (*flags, "--format=json")
    result = wheelmatrix("plan", folder / "a.yml", *flags, status=status)
    return result.output if status else json.loads(result.stdout)


def builders(planned):
    """As in {"cp312-torch2.11-cu130": "2.10"}: the torch that each cell's wheel is built in."""
    torches = {cell["id"]: cell["torch"] for cell in planned["cells"]}
    return {
        cell["id"].split("-sm")[0]: torches[cell.get("built_in", cell["id"])]
        for cell in planned["cells"]
    }


def test_the_oldest_torch_that_has_the_python_and_cuda_builds(tmp_path):
    axes = dict(torch=["2.13", "2.9", "2.12"], python=["3.12", "3.15"], cuda=["13.0", "13.2"])
    assert builders(plan(tmp_path, **axes)) == {
        "cp312-torch2.9-cu130": "2.9",
        "cp312-torch2.12-cu130": "2.9",
        "cp312-torch2.13-cu130": "2.9",
        "cp312-torch2.12-cu132": "2.12",
        "cp312-torch2.13-cu132": "2.12",
        "cp315-torch2.13-cu130": "2.13",
        "cp315-torch2.13-cu132": "2.13",
    }
    assert not any("built_in" in cell for cell in plan(tmp_path, abi="exact", **axes)["cells"])


def test_cells_that_share_a_wheel_share_a_job(tmp_path):
    jobs = plan(tmp_path, "--format=github", "--split-torch", torch=TORCHES, cuda=["12.6", "13.0"])[
        "include"
    ]
    assert [[cell.split("-")[1:3] for cell in job["cells"]] for job in jobs] == [
        [[f"torch{torch}", variant] for torch in TORCHES] for variant in ("cu126", "cu130")
    ]


def test_a_label_need_not_tell_them_apart(tmp_path):
    label = {"label": "cu{cuda_number}"}
    assert len(plan(tmp_path, top=label, torch=TORCHES)["cells"]) == 3
    assert "one file name" in plan(tmp_path, top=label, torch=TORCHES, arch=[80, 90], status=2)


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(torch=["2.8", "2.11"], cuda="12.8"), "torch 2.8 has no stable ABI"),
        (dict(), "no cell has a torch"),
        (dict(torch="2.11", abi="yes"), "'yes' is not 'stable' or 'exact'"),
    ],
)
def test_what_cannot_be_stable_is_refused(tmp_path, options, message):
    assert message in plan(tmp_path, status=2, **options)


def info(wheel, name):
    with zipfile.ZipFile(wheel) as archive:
        [found] = [member for member in archive.namelist() if member.endswith(f"-info/{name}")]
        return archive.read(found).decode()


def test_one_wheel_is_built_then_listed_and_installed_for_each_torch(project, torches, tmp_path):
    # The patch is for a torch that nothing is built against.
    patch = {"path": "a.cpp", "replace": "absent", "with": "", "when": {"torch": "2.12"}}
    project.matrix["patches"] = [patch]
    git(project.source, "init", "-q")
    commit(project.source)
    cells = project.build()["cells"]
    [wheel] = project.out.glob("*.whl")
    assert [(cell["origin"], cell["wheel"]) for cell in cells] == [
        (origin, wheel.name) for origin in ("built", "shared", "shared")
    ]
    assert "+cu130.torch2.10.andhigher.g" in wheel.name
    assert "Requires-Dist: torch>=2.10\n" in info(wheel, "METADATA")
    built = json.loads(info(wheel, "wheelmatrix.json"))
    assert (built["format"], built["torch_abi"]) == (2, "stable")
    runs = [json.loads(path.read_text()) for path in project.out.glob("records/*/*.json")]
    assert {run["torch"] for run in runs} == {f"{torch}.0+cu130" for torch in TORCHES}

    # An earlier commit's wheel for one of the channels, which installers would prefer.
    add_wheel(project.out, project="scripted", commit="e" * 40)
    project.index()
    with served(tmp_path / "site") as site:
        for torch, installer in [("2.11", ["pip"]), ("2.12", ["uv", "pip"])]:
            venv = Venv(tmp_path / torch, torches)
            venv.run("uv", "pip", "install", f"torch=={torch}.*")
            command = [*installer, "install"]
            venv.run(*command, "--extra-index-url", f"{site.url}cu130/torch{torch}/", "scripted")
            assert venv.run("uv", "pip", "freeze", "-q").split() == [
                f"scripted=={wheel.name.split('-')[1]}",
                f"torch=={torch}.0+cu130",
            ]
    machine = ["--gpu=A100", f"--python={PYTHON}", "--cuda=13.0", "--glibc=2.40"]
    assert wheel.name in wheelmatrix("doctor", tmp_path / "site", *machine, "--torch=2.12").stdout
    wheelmatrix("doctor", wheel, *machine, "--torch=2.9", status=3)

    flags = ["--list-missing", "--previous", tmp_path / "site"]
    assert wheelmatrix(*project.command("publish", *flags)).stdout == ""
    project.matrix["matrix"]["torch"].append("2.13")
    [missing] = wheelmatrix(*project.command("publish", *flags)).stdout.split()
    assert "torch2.13" in missing


def test_choosing_a_later_torch_gives_the_same_wheel(project):
    shard = project.build("--only", "*torch2.12*", "--shard", "1/1")["cells"]
    assert [cell["state"] for cell in shard] == ["compiled"] * 2 and project.builds() == 1
    part = project.build("--only", "*torch2.12*")["cells"]
    assert [cell["torch"] for cell in part] == ["2.10", "2.12"]
    whole = project.build()["cells"]
    assert len({cell["sha256"] for cell in part + whole}) == 1 and project.builds() == 2

    project.python = whole[2]["interpreter"]
    assert "--python has torch 2.12" in project.build(status=1)["cells"][0]["message"]
    assert "passed under Python" in project.verify()


def test_it_is_verified_once_it_has_passed_under_each_torch(project):
    project.build(env=project.machine())
    for torch in TORCHES[:2]:
        said = project.verify("--only", f"*torch{torch}*")
    assert f"have not passed under Python {PYTHON} with torch 2.12\n" in said
    assert [wheel["state"] for wheel in project.index()] == ["audited"]
    project.publish("--only", "*torch2.10*", status=3)

    project.verify("--only", "*torch2.12*")
    github = GitHub()
    project.publish(github=github)
    github.close()
    assert "verified on A100; under torch 2.10, 2.11, 2.12" in github.releases[0]["body"]

    # Nothing that passes under the others lifts this, even with mended checks.
    project.verify("--only", "*torch2.11*", wrong=["2.11"], status=3)
    project.put("checks.py", (project.folder / "checks.py").read_text() + "# mended")
    assert "with torch 2.11 on A100" in project.verify("--only", "*torch2.10*", status=3)
    project.publish("--allow-unverified", status=3)
    project.verify()
    project.publish()


def test_a_wheel_that_one_torch_cannot_load_fails_in_every_cell(project):
    project.calls(SHIM.format("torch_list_size"), "torch_list_size")
    project.matrix["matrix"]["torch"] = ["2.12", "2.11", "2.10"]
    newest, *others = project.build(status=3)["cells"]
    assert "undefined symbol: torch_list_size" in newest["message"]
    assert all("failed under another torch" in cell["message"] for cell in others)
    assert not list(project.out.glob("*.whl"))


@pytest.mark.parametrize(
    "declaration, function, message",
    [
        (
            "namespace at { int get_num_threads(); }",
            "at::get_num_threads",
            "stable ABI, so a later torch may not load it: at::get_num_threads()",
        ),
        (
            SHIM.format("torch_from_blob"),
            "torch_from_blob",
            "needs torch_from_blob, which this torch lacks",
        ),
    ],
)
def test_the_build_refuses_what_is_not_stable_in_the_oldest(
    project, declaration, function, message
):
    project.calls(declaration, function)
    oldest, *others = project.build(status=3)["cells"]
    assert message in oldest["message"]
    assert all(f"needs the wheel of {oldest['id']}" in cell["message"] for cell in others)


def stable_wheel(folder, files, torch="torch2.11.andhigher", ours=True, **options):
    label = f"cu{cuda().replace('.', '')}.{torch}"
    built = record(format=2, torch_abi="stable") if ours else None
    return pack(folder, files, label, requires=["torch>=2.11"], built=built, **options)


@pytest.mark.parametrize("ours", [True, False])
def test_the_audit_names_imports_from_outside_the_shim(tmp_path, ours):
    shim = 'extern "C" void torch_list_size(); void use() { torch_list_size(); }'
    calls = "".join(
        f"namespace c10 {{ void f{i}(int); }} void g{i}() {{ c10::f{i}(0); }}" for i in range(5)
    )
    own = "".join(f"namespace c10 {{ void f{i}(int) {{}} }}" for i in range(5))

    found = audit(stable_wheel(tmp_path, link(unit(), source=shim + calls), ours=ours))
    assert list(found["fault"]) == ["torch-abi"]
    assert "imports 5 symbols" in found["fault"]["torch-abi"]
    assert found["fault"]["torch-abi"].count("(int)") == 3

    files = {
        "demo/_C.so": link(unit(), source=shim + calls, needs=("libtorch_python.so",)),
        "demo/libown.so": link(source=own),
    }
    found = audit(stable_wheel(tmp_path, files, ours=ours))
    assert not found["faults"] and found["needs"]["torch_or_later"]
    assert "links libtorch_python.so" in found["note"]["torch-abi"]


def test_the_audit_holds_a_label_to_the_record(tmp_path):
    assert (
        "2.11 alone" in audit(stable_wheel(tmp_path, link(unit()), "torch2.11"))["fault"]["label"]
    )


def test_the_audit_reads_a_dlls_imports(tmp_path):
    source = """void torch_list_size(void), THPVariable_Wrap(void);
        void use(void) { torch_list_size(); THPVariable_Wrap(); }"""
    library = windows_library(source, torch_cpu="torch_list_size", torch_python="THPVariable_Wrap")
    wheel = stable_wheel(
        tmp_path, {"demo/_C.pyd": library}, ours=False, tag="cp312-cp312-win_amd64"
    )
    message = audit(wheel)["fault"]["torch-abi"]
    assert "imports 1 symbol from" in message and "THPVariable_Wrap" in message
