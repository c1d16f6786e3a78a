"""Makes the seeds of the fatbin, elf, pe and wheel targets again, with nvcc, gcc and MinGW.

PYTHONPATH=tests python tests/fuzz/wheel_seeds.py
"""

import io
import json
import zipfile
from pathlib import Path

from support.specimens import gencode, listing, nvcc, record, run_tool
from support.tools import debian_program

SEEDS = Path(__file__).parent / "seeds"
SMALL = ["-shared", "-nostdlib", "-s", "-O1"]
CALLS = (
    "void Py_IncRef(), _ZN3c104warnERKSs(); void torch_f() { Py_IncRef(); _ZN3c104warnERKSs(); }"
)


def save(target, name, data):
    (SEEDS / target).mkdir(parents=True, exist_ok=True)
    (SEEDS / target / name).write_bytes(data)
    return data


def fatbin(mode):
    flags = [f"--compress-mode={mode}", *(["-Xfatbin=-compress-all"] if mode != "none" else [])]
    argv = [nvcc(), "-fatbin", *gencode("80 ptx80"), *flags, "a.cu", "-o", "out"]
    return save("fatbin", mode, run_tool(argv, {"a.cu": "__global__ void k(int *p) { *p = 1; }"}))


def elf(name, code, *flags):
    stub = {"a.c": "void Py_IncRef() {}", "map": "GLIBC_2.34 { Py_IncRef; };"}
    named = "-Wl,--version-script=map,-soname,libc.so.6"
    files = {
        "a.c": CALLS,
        "b.s": '.section .nv_fatbin,"a"\n.incbin "code"\n',
        "stub.so": run_tool(["gcc", *SMALL, *flags, "a.c", named, "-o", "out"], stub),
    }
    layout = "-Wl,-z,noseparate-code,-z,norelro,-z,noexecstack,-soname,a.so,-rpath,/a/b:$ORIGIN"
    argv = ["gcc", *SMALL, *flags, "-fPIC", layout, *files, "-o", "out"]
    return save("elf", name, run_tool(argv, {**files, "code": code}))


def pe(code):
    gcc = debian_program("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32")
    start = [gcc, *SMALL, "-Wl,-e,0,--no-insert-timestamp", "-oout.dll"]
    files = {"a.c": CALLS, "b.s": '.section .nv_fatb,"dr"\n.incbin "code"\n'}
    for dll, symbol in [("python312", "Py_IncRef"), ("c10", "_ZN3c104warnERKSs")]:
        stub = {"a.c": f"void {symbol}() {{}}", "a.def": f"LIBRARY {dll}\nEXPORTS\n{symbol}"}
        files[f"{dll}.dll"] = run_tool([*start, *stub], stub, "out.dll")
    return save("pe", "dll", run_tool([*start, *files], {**files, "code": code}, "out.dll"))


def wheel(name, library):
    info = "demo-1.0+cu130.torch2.11.dist-info"
    built = record(["8.0+PTX"], only_for=[{"arch": ["8.0"]}], glibc="2.28", cxx11_abi=True)
    members = {
        "demo/_C.cp312-win_amd64.pyd" if name == "windows" else "demo/_C.so": library,
        "demo-1.0.data/scripts/a": b"",
        f"{info}/METADATA": b"Name: demo\nVersion: 1.0\nRequires-Dist: torch>=2,<3\n",
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nTag: cp312-cp312-linux_x86_64\n",
        f"{info}/wheelmatrix.json": json.dumps(built).encode(),
    }
    members[f"{info}/RECORD"] = listing(members).encode()
    save("wheel", name, b"".join(b"@@@%s\n%s" % (n.encode(), d) for n, d in members.items()))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, data in members.items():
            archive.writestr(zipfile.ZipInfo(member), data, zipfile.ZIP_DEFLATED)
    save("wheel", f"{name}.zip", packed.getvalue())


if __name__ == "__main__":
    *_, small = map(fatbin, ["none", "speed", "size"])
    elf("32", small, "-m32")
    wheel("linux", elf("64", small))
    wheel("windows", pe(small))
