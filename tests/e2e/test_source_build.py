"""What a source and its patches put into a real wheel."""

import shutil

from support.project import Project, kernel, ran
from support.repository import commit, serve_git


def test_a_commit_that_is_not_the_tip_is_what_the_wheel_holds(tmp_path):
    project = Project(tmp_path)
    pinned = commit(project.source, {"csrc/answer.cu": kernel("answer", "1001")})
    tip = commit(project.source, {"csrc/answer.cu": kernel("answer", "2002")})
    with serve_git(tmp_path) as server:
        project.matrix["source"] = {"git": f"{server.url}/source", "commit": pinned}
        project.build()
        assert project.call("answer") == 1001
        assert f".g{pinned[:10]}-" in project.wheel().name
        assert project.record()["source"]["commit"] == pinned

        assert tip in project.build("--source", f"{server.url}/source@main", status=2)["output"]


def test_patches_change_the_wheel_and_one_that_fails_compiles_nothing(tmp_path):
    project = Project(tmp_path)
    archive = shutil.make_archive(tmp_path / "mini-1.0", "gztar", tmp_path, "source")
    patch = tmp_path / "answer.patch"
    line = 'extern "C" int answer() { return %s; }'
    header = "--- a/csrc/answer.cu\n+++ b/csrc/answer.cu\n@@ -1 +1 @@\n"
    project.matrix["patches"] = [
        "answer.patch",
        {"path": "csrc/answer.cu", "replace": "TARGET", "with": "{arch_numbers}"},
    ]

    patch.write_text(f"{header}-{line % 41}\n+{line % 'TARGET'}\n")
    report = project.build("--source", archive, status=1)
    assert "answer.patch:3: hunk 1 of csrc/answer.cu" in report["output"]
    assert ran(report, "cicc") == 0 and not list(project.out.glob("*.whl"))

    patch.write_text(f"{header}-{line % 42}\n+{line % 'TARGET'}\n")
    project.build("--source", archive)
    assert project.call("answer") == 80
    names = [each["name"] for each in project.record()["patches"]]
    assert names == ["answer.patch", "replacement in csrc/answer.cu"]


def test_a_build_inside_its_own_source_leaves_that_clean(tmp_path):
    project = Project(tmp_path)
    head = commit(project.source)
    project.out, project.cache = project.source / "wheels", project.source / "cache"
    for _ in range(2):
        project.build()
        assert f".g{head[:10]}-" in project.wheel().name
