"""What was not seen is not stored. tests/long/test_inputs.py tries each kind of input."""

import os
import shutil
import subprocess
import sys
import threading

import pytest
from support import forbid
from support.editor import replace_file
from support.program import PROGRAM, environment
from support.script_parts import (
    COMPILE,
    REAL_GCC,
    USES_HEADER,
    USES_LIBRARY,
    archive,
    assembly,
    wrap_compiler,
)
from support.script_project import LIBRARY, ScriptProject
from support.tools import debian_program, strace

FORBID = [sys.executable, forbid.__file__]


@pytest.fixture
def project(tmp_path):
    return ScriptProject(tmp_path)


UNSEEN = {
    "another name": (
        f"{REAL_GCC} -MD -fPIC -I$OUTSIDE -c a.c; $LINK a.o",
        "source/a.o was made without the shim",
    ),
    "in an archive": (
        f"env -i PATH=/usr/bin {REAL_GCC} -fPIC -I$OUTSIDE -c a.c; "
        "ar rc a.a a.o; $LINK -u text a.a",
        "a member of source/a.a was made without the shim",
    ),
    "outside the cell's folder": (
        f"{REAL_GCC} -MD -fPIC -I$OUTSIDE -c a.c -o $OUTSIDE/a.o; $LINK $OUTSIDE/a.o",
        "outside/a.o was made without the shim",
    ),
    "preprocessor": (
        f"{REAL_GCC} -E -I$OUTSIDE a.c > b.c; $CC -fPIC -c b.c; $LINK b.o",
        "a compiler ran without the shim",
    ),
    "linker": (
        f"{COMPILE} -I$OUTSIDE; {shutil.which('g++')} -shared kernel.o a.o -o {LIBRARY}",
        f"{LIBRARY} was made without the shim",
    ),
    "objcopy": (
        "ld -r -z noexecstack -b binary $OUTSIDE/lib.h -o a.o; $LINK a.o",
        "source/a.o was made without the shim",
    ),
    "nvcc": (
        f"{shutil.which('nvcc')} -Xcompiler -fPIC -I$OUTSIDE -c a.c; $LINK a.o",
        "ran without the shim",
    ),
    "clock": (
        f"echo 'const char *when = __TIMESTAMP__;' >> a.c; {COMPILE} -I$OUTSIDE; $LINK a.o",
        "source/a.c uses __TIMESTAMP__",
    ),
    "hardware": (
        f"{COMPILE} -I$OUTSIDE -mtune=native; $LINK a.o",
        "-mtune=native depends on this machine's hardware",
    ),
}


@pytest.mark.parametrize("kind", UNSEEN)
def test_what_was_not_seen_keeps_the_wheel_out_of_the_store(project, kind):
    script, reason = UNSEEN[kind]
    project.write("a.c", USES_HEADER)
    project.script(script)
    project.put("outside/lib.h", '#define TEXT "MARK_1"')
    [said] = [
        line for line in project.build("--explain")["output"].split("\n") if "not stored" in line
    ]
    assert reason in said
    assert (project.origin(), project.marks()) == ("built", ["MARK_1"])


def test_code_is_known_again_after_ar_strip_and_a_copy(project):
    project.write("a.c", 'const char *text = "MARK_1";')
    project.shell("echo 'int f(void) { return 1; }' | gcc -shared -fPIC -xc - -o libother.so")
    project.script(
        f"{COMPILE} -g; strip --strip-debug a.o; ar rc a.a a.o",
        f"$LINK -u text a.a -L$OUTSIDE -lother; strip {LIBRARY}; cp $OUTSIDE/libother.so scripted",
    )
    assert [project.origin(), project.origin()] == ["built", "store"]


def test_a_cmake_build_is_stored_with_its_failed_checks(project):
    debian_program("cmake")
    project.write("a.c", "const char *text = N;")
    project.write("common.h", "#include <stddef.h>")
    project.write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.18)
        project(scripted C)
        include(CheckIncludeFile)
        check_include_file(lib.h FOUND -I$ENV{OUTSIDE})
        add_library(part STATIC a.c)
        target_compile_options(part PRIVATE -fPIC)
        target_precompile_headers(part PRIVATE common.h)
        target_compile_definitions(part PRIVATE N="MARK_x${FOUND}")
        add_library(library SHARED kernel.o)
        set_target_properties(library PROPERTIES LINKER_LANGUAGE C)
        target_link_libraries(library -utext part stdc++)
        install(TARGETS library DESTINATION .)""",
    )
    project.script("cmake -B b; cmake --build b; cmake --install b --strip --prefix scripted")
    assert [project.origin(), project.origin(), project.marks()] == ["built", "store", ["MARK_x"]]
    project.put("outside/lib.h", "")
    assert (project.origin(), project.marks()) == ("built", ["MARK_x1"])


def build_under(project, *prefix):
    """What the build prints."""
    command = [*prefix, PROGRAM, *project.arguments("--explain")]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.mark.parametrize("obstacle", ["refuse", "kill", "tracer"])
def test_without_ptrace_the_build_works_and_says_why_it_is_not_stored(project, obstacle):
    if obstacle != "tracer" and "sanitized" in PROGRAM.parts:
        pytest.skip("LeakSanitizer needs ptrace itself")
    project.write("a.c", USES_HEADER)
    project.script(f"{COMPILE} -I$OUTSIDE", "$LINK a.o")
    traced = [*strace(), "-f", "-e", "trace=none", "-o", os.devnull]
    prefix = traced if obstacle == "tracer" else [*FORBID, "ptrace", obstacle]
    project.matrix["build"]["env"]["LSAN_OPTIONS"] = "detect_leaks=0"
    for mark in ("MARK_1", "MARK_2"):
        project.put("outside/lib.h", f'#define TEXT "{mark}"')
        said = build_under(project, *prefix)
        assert said.count("warning: ptrace is not allowed") == 1 and "wheel is not stored" in said
        assert project.marks() == [mark]
    unwatched = project.report()["cells"][0]["sha256"]
    [cell] = project.build()["cells"]
    assert (cell["files"]["a.c"]["how"], cell["sha256"]) == ("compiled", unwatched)


def test_watching_needs_no_more_than_older_containers_allow(project):
    project.script("$LINK")
    assert "warning" not in build_under(project, *FORBID, "process_vm_readv", "refuse")
    assert project.origin() == "store"


def test_an_installer_that_links_to_an_input_does_not_change_it(project):
    """uv gives each environment hard links into its cache, also while other cells compile."""
    project.write("a.c", USES_LIBRARY)
    project.shell(archive().replace("@", "1") + "; ln libv.a cached.a")
    link = "ln $OUTSIDE/libv.a $OUTSIDE/installed.a"
    project.script(COMPILE, f"sleep 0.02; {link}", "$LINK a.o $OUTSIDE/libv.a")
    assert [project.origin(), project.origin()] == ["built", "store"]


def test_a_file_that_comes_and_goes_within_one_call_spoils_nothing(project):
    """The compiler's wrapper looks for it before it is there, and ends after it has gone."""
    project.write("a.c", assembly('.incbin \\"blob\\"'))
    project.put("outside/late/blob", "MARK_1")
    project.put("outside/early/other", "")
    blob, waiting, go = (project.outside / name for name in ("early/blob", "waiting", "go"))
    os.mkfifo(waiting)
    os.mkfifo(go)
    pause = f"[ -p {go} ] && {{ : > {waiting}; : < {go}; }}"
    wrap_compiler(project).write_text(
        f"""#!/bin/sh
        case "$*" in *-c\\ *a.c*) ;; *) exec {REAL_GCC} "$@" ;; esac
        [ -e {blob} ]; {pause}; {REAL_GCC} "$@" || exit; {pause}; exit 0"""
    )
    project.script(f"{COMPILE} -I$OUTSIDE/early -I$OUTSIDE/late", "$LINK a.o")

    def edit():
        for content in (b"MARK_2", None):
            waiting.read_bytes()
            replace_file(blob, content)
            go.write_bytes(b"")

    editor = threading.Thread(target=edit, daemon=True)
    editor.start()
    said = project.build("--explain")["output"]
    assert project.marks() == ["MARK_2"] and "early/blob changed while it was in use" in said


def test_a_compiler_that_is_a_script_gets_the_variables_that_it_names(project):
    project.write("a.c", "const char *text = N;")
    wrap_compiler(project, '-DN=\\"MARK_$FLAVOUR\\"')
    for flavour in ("1", "2"):
        project.script(f"FLAVOUR={flavour} {COMPILE}", "$LINK a.o")
        project.build()
        assert project.marks() == [f"MARK_{flavour}"]


def test_sources_that_are_generated_in_a_temporary_folder_count(project):
    project.script(
        "cd $(mktemp -d); echo '__global__ void made(int *p) { *p = 2; }' > made.cu",
        "$NVCC -c made.cu; cd $OLDPWD; $LINK $OLDPWD/made.o",
    )
    [_, (name, file)] = project.build()["cells"][0]["files"].items()
    assert name.endswith("/made.cu") and file["how"] == "compiled"
    assert project.origin() == "store"


@pytest.mark.parametrize("name", ["12:30", "a$b"])
def test_a_cache_with_an_awkward_name_gives_the_same_wheel(project, name):
    project.write("a.c", 'const char *text = "MARK_1";')
    project.write("Makefile", "$(CURDIR)/a.o: $(CURDIR)/a.c\n\tgcc -g -fPIC -c $< -o $@\n")
    project.script("make", "$LINK a.o")
    plain = project.build()["cells"][0]["sha256"]
    project.cache = project.folder / name
    report = project.build(env={"TMPDIR": project.outside})
    assert report["cells"][0]["sha256"] == plain and "build tools cannot handle" in report["output"]
    assert project.origin(env={"TMPDIR": project.outside}) == "store"
    assert list(project.outside.iterdir()) and not list(project.outside.glob("*/*"))
    assert "--work-dir" in project.build(status=2, env={"TMPDIR": project.cache})["output"]


@pytest.mark.parametrize("depth", [1, 150])
def test_a_relative_name_counts_from_the_folder_that_a_tool_has_moved_to(project, depth):
    name = "d/" * depth + "mark"
    project.write("a.c", "const char *text = TEXT;")
    wrap_compiler(project).write_text(
        f"""#!/bin/sh
        exec {REAL_GCC} -DTEXT="$(cd {project.outside} && cat {name})" "$@"
        """
    )
    project.script(COMPILE, "$LINK a.o")
    for mark in ("MARK_1", "MARK_2"):
        project.put(f"outside/{name}", f'"{mark}"')
        assert [project.origin(), project.origin(), project.marks()] == ["built", "store", [mark]]
