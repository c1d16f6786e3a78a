"""What makes no difference to a step's input does not make it run again."""

import re
import subprocess
import uuid

import pytest
from support.downloads import downloads_file
from support.machine_code import machine_code
from support.program import wheelmatrix
from support.project import Project, kernel, ran
from support.script_project import ScriptProject
from support.torch_headers import torch_of_headers

TAKES_PHILOX = """#include <ATen/cuda/PhiloxCudaState.h>
__global__ void drop(PhiloxCudaState state, int *out) { *out = state.offset; }
extern "C" void launch(int *out) { drop<<<1, 1>>>({}, out); }
extern "C" int answer() { return sizeof(PhiloxCudaState); }
"""


@pytest.fixture
def project(tmp_path):
    return ScriptProject(tmp_path)


def how(report, file):
    return report["cells"][0]["files"][file]["how"]


@pytest.mark.parametrize("top", ["$PWD/build", "$TMPDIR"])
def test_the_build_folders_name_reaches_no_key(project, top):
    project.write("a.c", '#include "made.h"\n#include "above.h"\nchar *a[] = {MADE, ABOVE};')
    project.script(
        f"SOURCE=$PWD; mkdir -p {top}/$NAME/$NAME; cd {top}/$NAME/$NAME",
        """echo '#define MADE "MARK_made"' > made.h""",
        """echo "#define ABOVE \\"MARK_$ABOVE\\"" > ../above.h""",
        "$CC -fPIC -g -I. -I.. -Iabsent -c $SOURCE/a.c -o $SOURCE/a.o",
        "cd $SOURCE; $LINK a.o",
    )
    hows = []
    for name, above in [("cpython-311", "one"), ("cpython-312", "one"), ("cpython-312", "two")]:
        project.matrix["build"]["env"] |= {"NAME": name, "ABOVE": above}
        hows.append(how(project.build(), "a.c"))
        assert project.marks() == ["MARK_made", f"MARK_{above}"]
    assert hows == ["compiled", "store", "compiled"]


def test_an_idle_macro_or_folder_compiles_nothing_and_is_still_watched(project):
    project.write("a.c", "#include <text.h>\nconst char *a = TEXT;")
    project.write("late/text.h", '#define TEXT "MARK_late"')
    project.script("$CC -fPIC $FLAGS -Ilate -c a.c", "$LINK a.o")
    project.build()

    project.matrix["build"]["env"]["FLAGS"] = f"-DIDLE=1 -I{project.outside}"
    assert how(project.build(), "a.c") == "steps"
    project.put("outside/text.h", '#define TEXT "MARK_early"')
    project.build()
    assert project.marks() == ["MARK_early"]


def test_a_folder_that_only_the_assembler_searches_counts(project):
    project.write("a.c", 'asm(".data\\n.inc" "bin \\"blob\\"\\n.byte 0\\n.text");')
    project.script("$CC -fPIC -I$FOLDER -c a.c", "$LINK a.o")
    for name in ("one", "two"):
        project.write(f"{name}/blob", f"MARK_{name}")
    for name in ("one", "two"):
        project.matrix["build"]["env"]["FOLDER"] = name
        project.build()
        assert project.marks() == [f"MARK_{name}"]


def test_an_idle_macro_or_folder_runs_no_cuda_step(tmp_path):
    project = Project(tmp_path)
    project.build()
    first = project.library().read_bytes()
    flags = "-DIDLE -Iidle -Xnvlink=--verbose -Xlinker --as-needed"
    project.matrix["build"]["env"] |= {"MINI_NVCC_FLAGS": flags, "CPATH": str(tmp_path)}
    report = project.build()
    assert how(report, "csrc/answer.cu") == "steps"
    assert [ran(report, tool) for tool in ("cudafe++", "cicc", "ptxas", "compile")] == [0] * 4
    assert project.library().read_bytes() == first


def test_ptx_from_runs_cicc_once_for_the_plain_targets(tmp_path):
    project = Project(tmp_path)
    project.matrix["matrix"]["arch"] = "7.5;8.0;8.6;8.9;9.0a;12.0+PTX"
    project.matrix["build"]["ptx-from"] = "8.0"
    tests = "#if __CUDA_ARCH__ >= 800\n#endif\n#if __CUDA_ARCH__ > 899\n#endif\n"
    project.write("include/same.h", tests + "// #if __CUDA_ARCH__ >= 860\n")
    project.write("include/newer.h", "#if 890 <= (__CUDA_ARCH__)\n#endif\n")
    project.write("include/third_party/theirs.h", "#if __CUDA_ARCH__ >= 860\n#endif\n")
    head = "".join(f"#include <{name}.h>\n" for name in ("same", "newer", "third_party/theirs"))
    project.write("csrc/answer.cu", kernel("answer", head=head))

    report = project.build()

    assert (ran(report, "cicc"), ran(report, "ptxas")) == (4, 6)
    assert len(machine_code(project.library())) == 6
    [warning] = [line for line in report["output"].splitlines() if "ptx-from" in line]
    assert "include/newer.h tests `890 <= (__CUDA_ARCH__`" in warning and "sm_89" in warning
    assert project.record()["ptx_from"] == "8.0"

    project.matrix["matrix"]["arch"] = "10.0"
    report = project.build()
    assert (ran(report, "cicc"), ran(report, "ptxas")) == (0, 1)


def test_a_further_torch_shares_a_kernel_unless_its_philox_state_differs(tmp_path):
    project = Project(tmp_path)
    source = project.write("csrc/answer.cu", TAKES_PHILOX)

    def build(version, members):
        headers = {
            "ATen/cuda/PhiloxCudaState.h": f"struct PhiloxCudaState {{ {members} }};",
            "torch/version.h": f'#define TORCH_VERSION "{version}"',
        }
        project.python, include = torch_of_headers(tmp_path / version, version, headers)
        flags = ["-std=c++14", "--no-compress", f"-I{include}"]
        project.matrix["matrix"]["torch"] = version
        project.matrix["build"]["env"]["MINI_NVCC_FLAGS"] = " ".join(flags)
        files = project.build()["cells"][0]["files"]
        assert [name for name in files if files[name]["torch_headers"]] == ["csrc/answer.cu"]
        return files["csrc/answer.cu"]["how"], flags

    assert build("2.10", "long seed; int offset;")[0] == "compiled"
    first = machine_code(project.library())
    assert build("2.11", "long seed; int offset;")[0] == "store"
    assert project.call("answer") == 16

    how, flags = build("2.12", "long seed, more; int offset;")
    assert how == "compiled" and project.call("answer") == 24
    plain = tmp_path / "plain.o"
    subprocess.run(["nvcc", *flags, "-arch=sm_80", "-c", source, "-o", plain], check=True)
    assert machine_code(project.library()) == machine_code(plain) != first


@pytest.mark.parametrize("value", ["9.0a", "8.0+PTX", ["8.0", "9.0"]])
def test_ptx_from_is_one_plain_target(project, value):
    project.matrix["build"]["ptx-from"] = value
    assert "one plain target" in wheelmatrix("plan", project.arguments()[1], status=2).output


def test_ptx_from_is_a_target_of_the_toolkit(project):
    project.matrix["matrix"]["cuda"] = ["12.4", "13.0"]
    project.matrix["build"]["ptx-from"] = "7.0"
    said = wheelmatrix("plan", project.arguments()[1]).output
    assert "CUDA 13.0 cannot target sm_70, which build.ptx-from names" in said
    assert said.count("ptx-from") == 1

    project.matrix["build"]["ptx-from"] = "10.0"
    assert "ptx-from" not in wheelmatrix("plan", project.arguments()[1]).output


def test_the_summary_says_what_was_reused_and_what_bound_the_rest(tmp_path):
    project = Project(tmp_path)
    project.use_downloads()
    project.matrix["matrix"]["python"] = ["3.11", "3.12"]
    project.write("include/glue.h", "#include <Python.h>\n")
    project.write("csrc/bound.cpp", f'#include "glue.h"\nauto here = "{uuid.uuid4()}";\n')
    variables = downloads_file(tmp_path / "downloads.ini")

    said = project.build("--explain", env=variables)["output"]

    assert 0 < int(re.search(r"(\d+)% of the compiling was reused", said)[1]) < 100
    repeats = said.split("Compiled more than once")[1]
    assert "csrc/bound.cpp, 2 times" in repeats and "answer.cu" not in repeats
    assert "bound to Python: csrc/bound.cpp > include/glue.h > Python.h" in repeats
    assert "100% of the compiling was reused" in project.build(env=variables)["output"]
