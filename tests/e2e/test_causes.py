"""A failed build's message begins with the real cause, as the real tools print it."""

import shutil

import pytest
from support.build_systems import before_setup, use_cmake, use_meson
from support.downloads import UNREACHABLE
from support.project import Project, kernel
from support.repository import commit
from support.stage import write_files
from support.tools import debian_program, path_without

TRIAL = 'subprocess.run(["cc", "-c", "trial.c"], capture_output=True)\n'


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path).warm()
    project.write("trial.c", "#include <only_a_trial.h>\n")
    project.write("bad.c", "int value = undeclared;\n")
    return project


def failure(project, *flags, **options):
    [cell] = project.build(*flags, status=1, **options)["cells"]
    assert "Traceback" not in cell["message"] and "only_a_trial" not in cell["message"]
    return cell["message"]


def headline(project, *flags, **options):
    return failure(project, *flags, **options).splitlines()[0]


@pytest.mark.parametrize(
    "code, cause",
    [
        ("raise ValueError('no luck')", "setup.py, line 3: ValueError: no luck"),
        ("sys.exit('needs a newer compiler')", "setup.py, line 3: needs a newer compiler"),
        ("subprocess.run(['git', 'frobnicate', '-x'], check=True)", "is not a git command"),
        (
            "subprocess.check_output('git -C absent log', shell=True, stderr=-2)",
            "fatal: cannot change to",
        ),
        ("subprocess.run(['cc', '-c', 'bad.c'], check=True)", "source error in c++ of bad.c"),
        ("subprocess.run(['make', 'absent'], check=True)", "No rule to make target 'absent'"),
        ("subprocess.check_output(['nvidia-smi', '-L'])", "calls nvidia-smi"),
        ("subprocess.check_output('nvidia-smi -L', shell=True)", "calls nvidia-smi"),
        ("assert os.popen('nvidia-smi 2>&-').read(), 'unknown arch'", "setup.py calls nvidia-smi"),
        ("subprocess.run(['git', 'describe'], check=True)", "not the top of a git repository"),
        ("subprocess.run(['swig'])", "runs swig and does not declare it"),
    ],
)
def test_after_a_trial_that_failed(project, code, cause):
    before_setup(project, TRIAL + code)
    assert cause in headline(project, env={"PATH": path_without("nvidia-smi", "swig")})


def test_the_traceback_is_in_the_log(project):
    before_setup(project, "raise ValueError")
    [cell] = project.build(status=1)["cells"]
    assert "Traceback" in (project.out / cell["log"]).read_text() and "cause" not in cell


@pytest.mark.parametrize(
    "flags, cause",
    [("-labsent", "cannot find -labsent"), ("-Wl,--absent", "unrecognized option '--absent'")],
)
def test_the_linker_speaks_and_not_collect2(project, flags, cause):
    (project.source / "csrc/answer.cu").unlink()
    project.matrix["build"]["env"]["MINI_LINK_FLAGS"] = flags
    message = failure(project)
    assert cause in message.splitlines()[1] and "collect2" not in message


def test_a_standard_that_is_too_old_for_the_headers(project):
    project.write("old.cu", "#include <cub/util_cpp_dialect.cuh>\n")
    before_setup(project, "subprocess.run('nvcc -std=c++14 -c old.cu', shell=True, check=True)")
    if int(project.matrix["matrix"]["cuda"].split(".")[0]) < 13:
        pytest.skip("CUB takes C++14 before CUDA 13")
    assert "raise its -std flag or CMAKE_CXX_STANDARD to 17" in headline(project)


COMMAND = 'add_custom_target(a ALL COMMAND sh -c "echo no luck; exit 3")'
CHECK = "include(CheckIncludeFile)\ncheck_include_file(only_a_trial.h FOUND)\n"


@pytest.mark.parametrize(
    "text, generator, cause",
    [
        (
            "find_package(Absent REQUIRED)",
            "Ninja",
            'CMakeLists.txt:5 (find_package): By not providing "FindAbsent',
        ),
        ("add_library(a bad.c)", "Ninja", "source error in c++ of bad.c"),
        ("add_library(a bad.c)", "Unix Makefiles", "source error in c++ of bad.c"),
        (COMMAND, "Ninja", "the project's build: no luck"),
        (COMMAND, "Unix Makefiles", "the project's build: no luck"),
        ("add_custom_target(a ALL DEPENDS absent.txt)", "Ninja", "missing and no known rule"),
    ],
)
def test_cmake(project, text, generator, cause):
    use_cmake(project, f"project(mini C)\n{CHECK}{text}")
    project.matrix["build"]["env"]["CMAKE_GENERATOR"] = generator
    assert cause in headline(project)


def test_cmakes_native_and_its_cure(project):
    if shutil.which("nvidia-smi"):
        pytest.skip("CMake finds this machine's GPU")
    use_cmake(
        project,
        "project(mini CUDA)\nadd_library(a csrc/answer.cu)\n"
        'set_target_properties(a PROPERTIES CUDA_ARCHITECTURES "native")',
    )
    assert (
        "`native`, which asks for this machine's GPU; replace that word with {arch_cmake}"
        in headline(project)
    )


def test_meson(project):
    use_meson(
        project,
        "project('mini', 'c')\nmeson.get_compiler('c').compiles(files('trial.c'))\n"
        "dependency('absent', method: 'system')\n",
    )
    assert 'meson.build:3:0: ERROR: Dependency "absent" not found' in headline(project)


@pytest.mark.slow
def test_a_download_that_fails_behind_the_projects_own_words(project):
    debian_program("cmake")
    fetch = f"include(FetchContent)\nFetchContent_Declare(a URL {UNREACHABLE}/a.tar)\n"
    project.write("CMakeLists.txt", f"project(mini NONE)\n{fetch}FetchContent_MakeAvailable(a)\n")
    before_setup(project, "if os.system('cmake -B build'): raise Exception('Build failed')")
    lines = failure(project).splitlines()
    assert lines[0].startswith(f"the project downloads {UNREACHABLE}/a.tar while it builds")
    assert "CMake Error" in lines[1] and lines[-1].endswith("Exception: Build failed")


def test_setup_py_that_runs_cmake(project):
    debian_program("cmake")
    project.write("CMakeLists.txt", "project(mini NONE)\nadd_subdirectory(third_party/cutlass)\n")
    before_setup(project, "subprocess.check_call(['cmake', '-B', 'build'])")
    lines = failure(project).splitlines()
    assert lines[0].startswith("third_party/cutlass holds no files")
    assert "CMake Error at CMakeLists.txt:2 (add_subdirectory)" in lines[1]


@pytest.mark.parametrize(
    "kind, cure",
    [("git", "source.submodules"), ("path", "git submodule update"), ("archive", "from git")],
)
def test_a_folder_that_should_have_held_a_submodule(project, kind, cure):
    library = project.folder / "library"
    pinned = commit(library, {"include/cute.h": ""})
    project.write("csrc/answer.cu", kernel("answer", head="#include <cute.h>"))
    head = commit(project.source, submodules={"libs/cutlass": (library, pinned)})
    if kind == "git":
        project.matrix["source"] = {"git": "source", "commit": head, "submodules": []}
    elif kind == "archive":
        shutil.rmtree(project.source / ".git")
        archive = shutil.make_archive(project.folder / "mini", "tar", project.folder, "source")
        project.matrix["source"] = {"archive": archive}
    message = failure(project)
    assert message.startswith("libs/cutlass holds no files, and should have held a submodule")
    assert cure in message.splitlines()[0] and "cute.h: No such file" in message


def test_an_absent_submodule_is_not_blamed_for_another_error(project):
    project.write(".gitmodules", '[submodule "docs"]\n\tpath = docs/theme\n')
    before_setup(project, "open('absent.txt')")
    assert "submodule" not in failure(project)


def test_a_requirement_without_a_wheel_gets_targets_and_is_named_when_it_fails(project):
    backend = "import os\nraise SystemExit('...\\n' * 40 + os.environ['CMAKE_ARGS'])\n"
    settings = '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n'
    write_files(project.folder / "unbuilt", {"pyproject.toml": settings, "own.py": backend})
    project.use_downloads()
    project.matrix["verify"]["requires"] = [f"unbuilt @ {(project.folder / 'unbuilt').as_uri()}"]
    message = failure(project)
    assert message.startswith("the requirement unbuilt has no wheel here, and does not build")
    assert "-DCMAKE_CUDA_ARCHITECTURES=75" in message
