"""Sources and host compilers that misbehave in known ways."""

import shutil

from support.project import kernel


def heavy_kernel(name, depth):
    """Each level of depth doubles the memory of cicc, and of no other step."""
    head = f"""#ifdef __CUDA_ARCH__
template <int N, long M> struct Tree {{
    static constexpr long size = Tree<N - 1, 2 * M>::size + Tree<N - 1, 2 * M + 1>::size;
}};
template <long M> struct Tree<0, M> {{ static constexpr long size = 1; }};
#define SIZE Tree<{depth}, 1>::size
#else
#define SIZE 0
#endif"""
    return kernel(name, head=head, body="*p = SIZE;")


def wrap_host_compiler(project, script):
    """Makes the project's C++ compiler a script, which runs `script` before it compiles a .cpp."""
    path = project.folder / "wrapper/g++"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"""#!/bin/sh
here='{path.parent}'
case "$*" in *" -c "*csrc/*.cpp*)
{script}
esac
exec {shutil.which("g++")} "$@"
""")
    path.chmod(0o755)
    project.matrix["build"]["env"] |= {"CXX": str(path), "CC": shutil.which("gcc")}
    return path.parent
