"""C++ files that include torch/extension.h, and use more or less of Python."""

from support.script_project import ScriptProject


def chooses(condition, name):
    return f'#if {condition}\nauto mark = "MARK_{name}";\n#else\nauto mark = "MARK_wrong";\n#endif'


# What follows the include, and why the file must keep Python's headers, if --explain says so.
FREE = {
    "plain": '// PYBIND11_MODULE(a, m)\nint f(int py); auto mark = "MARK_plain PyTorch";',
    "overload": 'static_assert(sizeof abs(1.5) == 8);\nauto mark = "MARK_overload";',
    # pybind11 includes <version>, and ATen/cuda/CUDAContext.h a header that names this macro.
    "standard": chooses("defined __cpp_lib_shared_mutex", "standard"),
}
BOUND = {
    "api": ('auto one = PyLong_FromLong(1); auto mark = "MARK_api";', None),
    "pybind": ('py::object *none; auto mark = "MARK_pybind";', None),
    "version": (chooses("PY_VERSION_HEX >= 0x03000000", "version"), None),
    "config": (chooses("defined HAVE_UNISTD_H", "config"), "source/config.cpp names HAVE_UNISTD_H"),
    "foreign": ("#include <foreign.h>", "foreign.h names SIZEOF_LONG"),
    "second": ("#include <second.h>", "it includes them by another way too"),
    "typedef": ('destructor end; auto mark = "MARK_typedef";', "it does not compile without them"),
}
FOLDERS = """
TORCH=$(python -c 'import importlib.util as u; print(u.find_spec("torch").origin[:-12])')/include
PYTHON=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
FLAGS="-std=c++17 -fPIC -I$TORCH -I$TORCH/torch/csrc/api/include -I$PYTHON -I$OUTSIDE"
"""


class PythonUses(ScriptProject):
    def __init__(self, folder, names):
        super().__init__(folder)
        self.names = sorted(names)
        self.matrix["matrix"]["torch"] = "2.11"
        self.put("outside/foreign.h", chooses("SIZEOF_LONG > 2", "foreign"))
        self.put("outside/second.h", '#include <Python.h>\nauto mark = "MARK_second";')
        for name in names:
            text = FREE.get(name) or BOUND[name][0]
            self.write(f"{name}.cpp", f"#include <torch/extension.h>\n{text}\n")
        compiles = [f"$CXX $FLAGS -MMD -c {name}.cpp" for name in names]
        self.script(
            FOLDERS, *compiles, "cat *.o | grep -ao 'MARK_[a-z]*' > scripted/marks", "$LINK"
        )

    def listed(self):
        """The files that the build record calls Python-free."""
        return self.record()["compiled"].get("python_free", [])

    def check(self, report):
        """Of a build with --explain."""
        assert self.marks() == [f"MARK_{name}" for name in self.names]
        assert self.listed() == [f"{name}.cpp" for name in self.names if name in FREE]
        lines = report["output"].splitlines()
        for name in set(self.names) - set(FREE):
            said = [line for line in lines if f"{name}.cpp keeps Python's headers" in line]
            assert all(BOUND[name][1] in line for line in said)
            assert bool(said) == bool(BOUND[name][1]), name
