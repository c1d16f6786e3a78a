"""Tries each kind of code block. A function gives the block's faults, as sentences."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from support import tools
from support.manual.vocabulary import command_faults, message_faults
from support.program import ROOT, environment, wheelmatrix

AXES = {"python": "3.12", "torch": "2.11", "cuda": "13.0", "arch": "9.0"}
SMALL_MATRIX = {"name": "example", "source": "{path: .}", "matrix": json.dumps(AXES)}
# By suffix, what stands in for a file that a matrix names.
NAMED_FILES = {
    ".patch": "--- a/setup.py\n+++ b/setup.py\n@@ -1 +1 @@\n-old\n+new\n",
    ".py": "",
    ".yml": "format: 1\n",
}
VARYING = re.compile(
    r"\b(?:(?:[\d.]+[hms])+|[\d.]+ [KMG]iB|[gs]?[0-9a-f]{10,}|\d+ cores?)\b|\b\d+%"
)


def scratch(scene):
    return Path(tempfile.mkdtemp(dir=scene.folder.parent))


def failure(*argv, **how):
    result = subprocess.run(argv, capture_output=True, text=True, **how)
    return [f"exit {result.returncode}\n{result.stdout}{result.stderr}"] * (result.returncode != 0)


def script(text, scene):
    status, output = scene.run(text, "-e", "-o", "pipefail")
    return [f"exit {status}\n{output}"] * (status != 0)


def steady(output):
    """Without what differs from run to run."""
    return " ".join(VARYING.sub("#", output).split())


def session(text, scene):
    command = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*\n)")
    if not text.startswith("$ "):
        return ["a console block begins with '$ '"]
    _, output = scene.run("".join(command.findall(text)))
    shown = [steady(part) for part in command.sub("", text).split("...")]
    if re.fullmatch(".*".join(map(re.escape, shown)), steady(output)):
        return []
    return [f"the output differs; it is:\n{output}"]


def plain_text(text, _):
    synopsis = text.startswith("wheelmatrix ")
    return list(command_faults(text) if synopsis else message_faults(text))


def whole_matrix(fragment):
    """Adds to the text, and not to the data, so that `plan` reads the example's own spelling."""
    data = yaml.load(fragment, yaml.BaseLoader)
    if "matrix" in data and "name" not in data:
        axes = [f"{axis}: {value}" for axis, value in AXES.items() if axis not in data["matrix"]]
        fragment = re.sub(
            r"(?m)^matrix:\n( +)", lambda key: f"\n{key[1]}".join(["matrix:", *axes, ""]), fragment
        )
    return fragment + "".join(f"{k}: {v}\n" for k, v in SMALL_MATRIX.items() if k not in data)


def plan(text, scene, env=None):
    folder = scratch(scene) / "matrices"
    folder.mkdir()
    for name in re.findall(r"(?<![\w/.:-])(?:\.\./)?\w[\w/-]*\.(?:patch|py|yml)\b", text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(NAMED_FILES[Path(name).suffix])
    (folder / "matrix.yml").write_text(whole_matrix(text))
    result = wheelmatrix("plan", "matrix.yml", status=None, cwd=folder, env=env)
    return [result.output] * (result.returncode != 0)


def workflow(text, scene):
    """Calls our workflow and action as local ones, whose inputs actionlint knows."""
    folder = scratch(scene)
    (folder / ".git").mkdir()
    shutil.copytree(ROOT / ".github", folder / ".github")
    shutil.copy(ROOT / "action.yml", folder)
    example = folder / ".github/workflows/example.yml"
    text = re.sub(r"OWNER/wheelmatrix/?(\S*)@\w+", r"./\1", text)
    example.write_text(text if re.search(r"(?m)^on:", text) else f"on: push\n{text}")
    return failure(tools.conda_program("actionlint"), example, cwd=folder)


def yaml_file(text, scene):
    data = yaml.load(text, yaml.BaseLoader)
    if isinstance(data, list):
        return workflow(f"jobs:\n job:\n  runs-on: ubuntu-24.04\n  steps:\n{indent(text)}", scene)
    if "jobs" in data:
        return workflow(text, scene)
    if "format" in data:
        path = scratch(scene) / "compatibility.yml"
        path.write_text(text)
        return plan("name: example\n", scene, {"WHEELMATRIX_COMPATIBILITY": path})
    return plan(text, scene)


def indent(text):
    return re.sub(r"(?m)^(?=.)", "  ", text)


def python(text, _):
    interpreter = tools.pypi_environment("torch==2.11.*", "numpy") / "bin/python"
    paths = {"PYTHONPATH": ROOT / "src/verify", "PYTHONDONTWRITEBYTECODE": ""}
    runner = Path(__file__).with_name("on_cpu.py")
    return failure(interpreter, runner, input=text, env=environment(paths))


def json_file(text, _):
    try:
        json.loads(text)
    except ValueError as error:
        return [str(error)]
    return []


def downloads_file(text, scene):
    path = scratch(scene) / "downloads.ini"
    path.write_text(text)
    return script(f"WHEELMATRIX_DOWNLOADS='{path}' wheelmatrix build matrix.yml --offline", scene)


def nginx_location(text, scene):
    folder = scratch(scene)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{ listen unix:{folder}/socket; {text} }}
        }}""")
    nginx = tools.debian_program("nginx", "nginx-light")
    return failure(nginx, "-t", "-p", folder, "-c", "nginx.conf")


LANGUAGES = {
    "sh": script,
    "console": session,
    "text": plain_text,
    "yaml": yaml_file,
    "python": python,
    "json": json_file,
    "ini": downloads_file,
    "nginx": nginx_location,
}


def unrun_faults(block):
    commands = block.language in ("sh", "console", "powershell", "bat")
    shown = re.sub(r"(?m)^(?!\$ ).*", "", block.text.replace("\\\n", " "))
    return list(command_faults(shown if block.language == "console" else block.text)) * commands


def block_faults(block, scene):
    if block.mark and not block.value:
        return [f"the comment '{block.mark}:' says nothing"]
    if block.mark == "not run":
        return unrun_faults(block)
    if block.mark == "file":
        (scene.here / block.value).parent.mkdir(parents=True, exist_ok=True)
        (scene.here / block.value).write_text(block.text)
        return []
    if block.mark == "from":
        quoted = block.text in (ROOT / block.value).read_text()
        return [f"{block.value} does not hold these lines"] * (not quoted)
    if block.mark:
        return [f"unknown comment '{block.mark}:'"]
    if block.language not in LANGUAGES:
        return [f"no test runs '{block.language}' blocks; say <!-- not run: REASON --> above it"]
    return LANGUAGES[block.language](block.text, scene)


def page_faults(page, scene):
    for block in page.blocks:
        yield from ((block.line, fault) for fault in block_faults(block, scene))
