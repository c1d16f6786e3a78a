"""Nothing is compiled twice, and nothing stale is ever served."""

import json
import shutil

import pytest
from support.compilers import wrap_host_compiler
from support.program import wheelmatrix
from support.project import Project, kernel, ran


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def how(report, file="csrc/answer.cu", cell=0):
    return report["cells"][cell]["files"][file]["how"]


def test_an_unchanged_cell_starts_no_build_and_an_unchanged_file_no_compiler(project):
    first = project.build()["cells"][0]
    shutil.rmtree(project.out)
    again = project.build()["cells"][0]
    assert (again["origin"], again["steps"], again["state"]) == ("store", {}, "audited")
    assert again["sha256"] == first["sha256"]

    project.write("README", "another source, with the same files to compile")
    assert set(project.build()["cells"][0]["steps"]) == {"link"}


def test_edits_miss_just_as_far_as_they_reach(project):
    project.matrix["matrix"]["arch"] = "8.0;9.0"
    body = "\n#if __CUDA_ARCH__ == 900\n*p = {};\n#else\n*p = 2;\n#endif\n"
    project.write("csrc/answer.cu", kernel("answer", 1, body=body.format("1.5f")))
    project.build()

    project.write("csrc/answer.cu", kernel("answer", 2, body=body.format("1.5f")))
    report = project.build("--explain")
    assert project.call("answer") == 2
    assert ran(report, "ptxas") == 0
    assert "source/csrc/answer.cu changed" in report["output"]

    before = project.library().read_bytes()
    project.write("csrc/answer.cu", kernel("answer", 2, body=body.format("7.25f")))
    report = project.build()
    assert (ran(report, "cicc"), ran(report, "ptxas")) == (1, 1)
    constant = bytes.fromhex("0000e840")
    assert project.library().read_bytes().count(constant) > before.count(constant)


def test_a_dependency_outside_the_source_is_watched(project):
    header = project.folder / "dependency/layout.h"
    header.parent.mkdir()
    header.write_text("struct Layout { int a; };\n")
    project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = f"-isystem {header.parent}"
    head = "#include <layout.h>"
    project.write(
        "csrc/answer.cu", kernel("answer", "sizeof(Layout)", head, "*p = sizeof(Layout);")
    )
    project.build()
    assert project.call("answer") == 4

    header.write_text("struct Layout { long a; };\n")
    assert ran(project.build(), "ptxas") == 1
    assert project.call("answer") == 8


@pytest.mark.parametrize(
    ("head", "newcomer"),
    [
        ("#include <deep/value.h>", "first/deep/value.h"),
        ('#include "deep/value.h"', "csrc/deep/value.h"),
        ("#define NAME(x) <deep/x.h>\n#include NAME(value)", "first/deep/value.h"),
        (
            "#if __has_include(<other.h>)\n#include <other.h>\n#else\n#define VALUE 1\n#endif",
            "include/other.h",
        ),
    ],
)
def test_a_new_header_that_shadows_an_old_one_is_noticed(project, head, newcomer):
    project.write("first/deep/unrelated.h", "")
    project.write("csrc/deep/unrelated.h", "")
    project.write("include/deep/value.h", "#define VALUE 1\n")
    project.write("csrc/value.cpp", f'{head}\nextern "C" int value() {{ return VALUE; }}\n')
    project.build()
    project.write(newcomer, "#define VALUE 2\n")
    assert f"source/{newcomer} is new" in project.build("--explain")["output"]
    assert project.call("value") == 2


def test_flags_count_wherever_they_come_from(project):
    options = project.folder / "options"
    options.write_text('-DTENS=1 -I"a folder"\n')
    project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = f"--options-file {options}"
    project.write("csrc/answer.cu", kernel("answer", "TENS * 10 + ONES"))
    assert how(project.build(env={"NVCC_APPEND_FLAGS": "-DONES=1"})) == "compiled"
    assert project.call("answer") == 11

    report = project.build("--explain", env={"NVCC_APPEND_FLAGS": "-DONES=2"})
    assert "the argument ONES=2 is new" in report["output"]
    assert project.call("answer") == 12

    options.write_text("-DTENS=3\n")
    project.build(env={"NVCC_APPEND_FLAGS": "-DONES=2"})
    assert project.call("answer") == 32


def test_another_host_compiler_under_the_same_name_misses(project):
    project.write("csrc/value.cpp", 'extern "C" int value() { return VALUE; }\n')
    for value in (1, 2):
        wrapper = wrap_host_compiler(project, ":") / "g++"
        wrapper.write_text(wrapper.read_text().replace('"$@"', f'-DVALUE={value} "$@"'))
        report = project.build("--explain")
        assert project.call("value") == value
    assert "the host compiler is another" in report["output"]
    assert how(report) == "compiled"


def test_one_more_target_compiles_only_that_target(project):
    project.build()
    project.matrix["matrix"]["arch"] = "8.0;9.0"
    report = project.build()
    assert (ran(report, "cicc"), ran(report, "ptxas")) == (1, 1)


@pytest.mark.slow
def test_a_target_list_that_cub_puts_into_names_misses_every_target(project):
    head = """#include <cub/util_namespace.cuh>
CUB_NAMESPACE_BEGIN
__global__ void inside(float *p) { *p = 1; }
CUB_NAMESPACE_END"""
    project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = "-std=c++17"
    project.write("csrc/answer.cu", kernel("answer", head=head, body=""))
    project.build()
    project.matrix["matrix"]["arch"] = "8.0;9.0"
    assert ran(project.build(), "cicc") == 2
    library = project.library().read_bytes()
    assert b"SM_800_9006inside" in library
    assert b"SM_8006inside" not in library


def test_warnings_come_back_with_a_hit(project):
    project.write("csrc/answer.cu", kernel("answer", body="int never_used;"))
    project.build()
    project.write("README", "")
    report = project.build()
    assert how(report) == "store"
    assert "never_used" in (project.out / report["cells"][0]["log"]).read_text()


def test_damaged_entries_are_misses(project):
    good = project.build()["cells"][0]["sha256"]
    entries = sorted(project.cache.glob("store/v1/*/*"))
    for number, entry in enumerate(entries):
        data = entry.read_bytes()
        flipped = data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]
        another = entries[number - 1].read_bytes()
        entry.write_bytes([flipped, data[:-1], b"", another][number % 4])
    shutil.rmtree(project.out)
    report = project.build()
    assert report["cells"][0]["sha256"] == good
    assert ran(report, "cicc") == 1


def test_a_call_that_the_shim_cannot_split_runs_each_time(project):
    blob = project.folder / "blob"
    project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = "-Xcompiler -fstack-usage"
    project.write(
        "csrc/blob.cpp",
        f'asm(".section .rodata\\nblob: .incbin \\"{blob}\\"\\n.text");\n'
        'extern "C" __attribute__((visibility("hidden"))) const char blob[];\n'
        'extern "C" int first() { return blob[0]; }\n',
    )
    for value in (1, 2):
        blob.write_bytes(bytes([value]))
        assert how(project.build()) == "whole"
        assert project.call("first") == value


def test_pythons_share_all_but_their_own_headers(project):
    project.use_downloads()
    project.matrix["matrix"]["python"] = ["3.11", "3.12"]
    report = project.build()
    assert ran(report, "cicc") == 1
    # The host code is the same as in other tests, which share this store.
    assert sum("compile" in cell["steps"] for cell in report["cells"]) == 1
    assert sorted(how(report, cell=cell) for cell in (0, 1)) == ["compiled", "store"]
    assert project.wheel(0) != project.wheel(1)


def test_an_abi3_wheel_is_built_once(project):
    project.use_downloads()
    project.matrix["matrix"]["python"] = ["3.12", "3.11"]
    project.matrix["build"]["env"]["MINI_ABI3"] = "1"
    cells = {cell["python"]: cell for cell in project.build()["cells"]}
    assert (cells["3.12"]["origin"], cells["3.12"]["steps"]) == ("shared", {})
    assert cells["3.12"]["sha256"] == cells["3.11"]["sha256"]
    assert len(list(project.out.glob("*.whl"))) == 1


def test_a_python_that_joins_an_abi3_wheel_later_still_loads_it(project):
    project.use_downloads()
    project.matrix["build"]["env"]["MINI_ABI3"] = "1"
    project.write(
        "csrc/picky.cpp",
        '#include <cstdlib>\nextern "C" const char *Py_GetVersion();\n'
        "static int picky = Py_GetVersion()[3] == '2' ? (abort(), 0) : 0;\n",
    )
    project.matrix["matrix"]["python"] = ["3.11"]
    project.build()
    project.matrix["matrix"]["python"] = ["3.11", "3.12"]
    assert [cell["state"] for cell in project.build(status=3)["cells"]] == ["failed", "failed"]
    assert not list(project.out.glob("*.whl"))


def test_the_store_is_measured_moved_and_pruned(project, tmp_path):
    def cache(folder, *words):
        return json.loads(
            wheelmatrix("cache", *words, "--cache-dir", folder, "--format=json").stdout
        )

    project.build()
    held = cache(project.cache, "stats")
    cache(project.cache, "export", tmp_path / "store.tar")
    assert cache(tmp_path / "other", "import", tmp_path / "store.tar")["bytes"] == held["bytes"] > 0
    assert (tmp_path / "other/store/history.json").exists()

    assert cache(project.cache, "prune", "--store-size", "30K")["entries"] > 0
    assert 0 < cache(project.cache, "stats")["bytes"] <= 30 << 10
    project.cache = tmp_path / "other"
    assert project.build()["cells"][0]["origin"] == "store"
