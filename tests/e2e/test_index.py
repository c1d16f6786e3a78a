"""`index` and `doctor INDEX`, with the real pip and uv."""

import html
import json
import os
import re
import shlex
import shutil
import zipfile

import pytest
from support.github import REPO, TOKEN, GitHub
from support.program import wheelmatrix
from support.wheelhouse import (
    NEW,
    OLD,
    PYTHON,
    Venv,
    add_run,
    add_wheel,
    served,
    sha256,
    write_wheel,
)

INSTALL = {"pip": ["pip", "install"], "uv": ["uv", "pip", "install"]}
PAGE = "cu130/torch2.11/kern/index.html"


def links(page):
    """File name -> attributes."""
    return {
        name: {key: html.unescape(value) for key, value in re.findall(r'([\w-]+)="(.*?)"', tag)}
        for tag, name in re.findall(r"<a (.*?)>(.*?)</a>", page.read_text())
    }


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def doctor(index, status=0, **machine):
    usual = {"os": "linux-x86_64", "python": PYTHON, "torch": "2.11.0", "cuda": "13.0"}
    usual.update(gpu="A100", driver="610.10", glibc="2.36")
    flags = [f"--{name}={value}" for name, value in {**usual, **machine}.items()]
    return wheelmatrix("doctor", index, *flags, status=status).output


def line_for(installer, advice):
    return shlex.split(re.search(rf"^    ({installer} .*)", advice, re.M)[1])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "wheelhouse"


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A served site on which every wrong wheel's label sorts above the right one's."""
    folder = tmp_path_factory.mktemp("full")
    for commit in (NEW, OLD):
        for torch, cuda in [("2.11", "13.0"), ("2.9", "13.0"), ("2.11", "13.2")]:
            for arch in [("8.0",), ("9.0a", "12.0+PTX")]:
                add_wheel(folder / commit, PYTHON, torch, cuda, arch, True, commit)
        wheelmatrix("index", folder / commit, "--out", folder / "site")
    with served(folder / "site") as server:
        yield server


@pytest.fixture
def venv(tmp_path):
    """It has a vendor's torch, and its default index offers a newer torch and a rival package."""
    public = tmp_path / "public"
    for project, version, folder in [
        ("torch", "2.11.0+cu130", tmp_path),
        ("torch", "2.11.1", public / "torch"),
        ("kern", "9.0", public / "kern"),
    ]:
        files = {f"{project}.py": f"LABEL = {version!r}\n".encode()}
        write_wheel(folder, project, version, "py3-none-any", files)
    with served(public) as server:
        made = Venv(tmp_path / "venv", server.url)
        made.run("uv", "pip", "install", *tmp_path.glob("torch*.whl"))
        yield made
        assert made.value("torch", "LABEL") == "2.11.0+cu130"


@pytest.mark.parametrize("installer", INSTALL)
def test_a_channel_gives_its_newest_commit(full, venv, installer):
    full.paths.clear()
    venv.run(*INSTALL[installer], "--index-url", full.url + "cu130/torch2.11/sm80/", "kern")
    assert venv.value("kern", "LABEL") == "cu130.torch2.11.sm80.gaaaaaaaaaa"
    assert any(path.endswith(".whl.metadata") for path in full.paths)


@pytest.mark.parametrize("installer", INSTALL)
def test_the_doctors_line_installs_the_right_wheel(full, venv, installer):
    venv.run(*line_for(installer, doctor(full.url, gpu="H100")))
    assert venv.value("kern", "LABEL") == "cu130.torch2.11.sm90a.sm120ptx.gaaaaaaaaaa"


@pytest.mark.parametrize("installer", INSTALL)
def test_from_a_release_to_an_installed_wheel(tmp_path, out, site, venv, installer):
    add_wheel(out)
    (tmp_path / "m.yml").write_text(
        "name: kern\nsource: {path: .}\n"
        f"matrix: {{python: {PYTHON}, torch: 2.11, cuda: 13.0, arch: 8.0}}\n"
    )
    github = GitHub()
    flags = ["--repo", REPO, "--tag", "v1", "--api-url", github.url["api"]]
    wheelmatrix("publish", "m.yml", *flags, env={"GH_TOKEN": TOKEN}, cwd=tmp_path)
    wheelmatrix("index", out, "--published", "--out", site)
    with served(site) as server:
        venv.run(*line_for(installer, doctor(server.url)))
    github.close()
    assert venv.value("kern", "LABEL") == "cu130.torch2.11.gaaaaaaaaaa"
    assert any(request.path.endswith(".whl.metadata") for request in github.requests)
    assert not list(site.rglob("*.whl"))


@pytest.mark.parametrize("installer", INSTALL)
def test_a_yanked_wheel_serves_a_gpu_that_the_next_commit_dropped(out, site, venv, installer):
    add_wheel(out, commit=OLD)
    add_wheel(out, arch=("9.0a", "12.0+PTX"))
    wheelmatrix("index", out, "--out", site)
    advice = doctor(site)
    assert "yanked" in advice
    venv.run(*line_for(installer, advice))
    assert venv.value("kern", "LABEL") == "cu130.torch2.11.gffffffffff"


@pytest.mark.parametrize("earlier, later", ["12", "21"])
def test_without_commit_times_the_later_build_wins(out, site, earlier, later):
    os.utime(add_wheel(out, commit=earlier * 40), (0, 0))
    newest = add_wheel(out, commit=later * 40)
    wheelmatrix("index", out, "--out", site)
    listed = json.loads((site / "wheelmatrix-index.json").read_text())["wheels"]
    assert [wheel["file"] for wheel in listed if not wheel["yanked"]] == [newest.name]


@pytest.mark.parametrize("installer", INSTALL)
def test_one_address_serves_packages_with_and_without_torch(out, site, venv, installer):
    add_wheel(out, arch_in_label=True)
    add_wheel(out, project="plain", torch=None)
    wheelmatrix("index", out, "--out", site)
    with served(site) as server:
        for channel, names in (("cu130/torch2.11/sm80", ["kern", "plain"]), ("cu130", ["plain"])):
            venv.run(*INSTALL[installer], "--index-url", f"{server.url}{channel}/", *names)
            assert venv.value("plain", "LABEL") == "cu130.gaaaaaaaaaa"
            venv.run("uv", "pip", "uninstall", "plain")


def test_a_channel_takes_in_only_what_suits_all_its_users(tmp_path, out, site):
    add_wheel(out, arch_in_label=True)
    add_wheel(out, torch=None)
    add_wheel(out, project="plain", torch=None)
    add_wheel(out, project="plain", torch=None, arch_in_label=True)
    add_wheel(out, project="hopper", torch=None, arch=("9.0a",), arch_in_label=True)
    add_wheel(out, project="newer", torch=None, cuda="13.2")
    for torch in ("2.9", "2.10", "2.12"):
        add_wheel(out, project="stable", torch=torch)
    add_wheel(out, project="pinned", torch="2.9")
    wheelmatrix("index", out, "--out", tmp_path / "first", "--base-url=http://127.0.0.1/")
    manifest = json.loads((tmp_path / "first/wheelmatrix-index.json").read_text())
    for wheel in manifest["wheels"]:
        wheel["needs"]["torch_or_later"] = wheel["project"] == "stable"
    (out / "published.json").write_text(json.dumps(manifest))
    wheelmatrix("index", out, "--published", "--out", site)

    def labels():
        pages = (site / "cu130/torch2.11/sm80").glob("*/index.html")
        return {p.parent.name: [re.search(r"\+(.*)\.g", n)[1] for n in links(p)] for p in pages}

    kern = {"kern": ["cu130.torch2.11.sm80"]}
    assert labels() == {**kern, "plain": ["cu130.sm80"], "stable": ["cu130.torch2.10"]}
    (out / "published.json").write_text(json.dumps({**manifest, "wheels": []}))
    wheelmatrix("index", out, "--published", "--out", site, "--drop=plain*", "--drop=stable*")
    assert labels() == kern


def test_pages(out, site):
    wheel = add_wheel(out, project="my_kern")
    add_wheel(out, project="plain", torch=None)
    add_wheel(out, project="other", with_record=False, arch_in_label=True)
    wheelmatrix("index", out, "--out", site)

    assert links(site / "cu130/index.html") == {"plain": {"href": "plain/"}}
    assert list(links(site / "cu130/torch2.11/index.html")) == ["my-kern", "plain"]
    assert list(links(site / "cu130/torch2.11/sm80/index.html")) == ["my-kern", "other", "plain"]
    folder = site / "cu130/torch2.11/my-kern"
    metadata = folder / f"{wheel.name}.metadata"
    assert links(folder / "index.html")[wheel.name] == {
        "href": f"{wheel.name.replace('+', '%2B')}#sha256={sha256(wheel)}",
        "data-requires-python": ">=3.8,<4",
        "data-core-metadata": f"sha256={sha256(metadata)}",
        "data-dist-info-metadata": f"sha256={sha256(metadata)}",
    }
    assert "&gt;=3.8,&lt;4" in (folder / "index.html").read_text()
    assert (folder / wheel.name).read_bytes() == wheel.read_bytes()

    before = tree(site)
    wheelmatrix("index", out, "--out", site)
    assert tree(site) == before


def test_a_base_url_announces_only_metadata_that_is_there(out, site):
    wheel = add_wheel(out)
    flags = ["--out", site, "--base-url", "https://example.org/my wheels/"]
    assert "--metadata" in wheelmatrix("index", out, *flags).output
    link = links(site / PAGE)[wheel.name]
    assert link["href"].startswith("https://example.org/my%20wheels/kern-1.0%2Bcu130")
    assert "data-core-metadata" not in link

    wheelmatrix("index", out, *flags, "--metadata")
    digest = sha256(out / f"{wheel.name}.metadata")
    assert links(site / PAGE)[wheel.name]["data-core-metadata"] == f"sha256={digest}"
    assert not list(site.rglob("*.whl"))


@pytest.mark.parametrize("remote", [True, False], ids=["address", "folder"])
def test_earlier_releases_stay_listed(tmp_path, site, remote):
    first, deployed = add_wheel(tmp_path / "1", version="0.9"), tmp_path / "deployed"
    second = add_wheel(tmp_path / "2", commit=OLD)
    third = add_wheel(tmp_path / "3")
    with served(deployed) as server:
        said = wheelmatrix("index", first.parent, "--out", deployed, "--previous", server.url)
        assert "no index yet" in said.output
        wheelmatrix("index", second.parent, "--out", deployed, "--base-url", "https://example.org")
        shutil.rmtree(first.parent)
        previous = server.url if remote else deployed
        wheelmatrix("index", third.parent, "--out", site, "--previous", previous)

    listed = links(site / PAGE)
    assert {name: link.get("data-yanked") for name, link in listed.items()} == {
        first.name: None,
        second.name: "superseded by 1.0+cu130.torch2.11.gaaaaaaaaaa",
        third.name: None,
    }
    assert listed[second.name]["href"].startswith("https://example.org/kern")
    assert listed[first.name]["href"].endswith(sha256((site / PAGE).parent / first.name))
    assert not [path for path in tree(site) if "incoming" in path or path.endswith(".lock")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-9], "wheelmatrix-index.json:1:"),
        (lambda text: text.replace('"format":1', '"format":99'), "newer wheelmatrix"),
        (lambda text: text.replace('"wheels"', '"files"'), "no list of wheels"),
        (lambda text: text.replace('"cu130/torch2.11"', '"../up"'), '"channel" of kern-1.0'),
        (lambda text: text + " " * (32 << 20), "limit of 32 MiB"),
    ],
)
def test_a_previous_site_that_cannot_be_read_stops_it(tmp_path, out, site, change, message):
    add_wheel(out)
    wheelmatrix("index", out, "--out", tmp_path / "old")
    manifest = tmp_path / "old/wheelmatrix-index.json"
    manifest.write_text(change(manifest.read_text()))
    with served(manifest.parent) as server:
        said = wheelmatrix("index", out, "--out", site, "--previous", server.url, status=1)
    assert message in said.output and server.url in said.output
    assert not site.exists()


def test_a_previous_site_that_is_down_stops_it(out, site):
    add_wheel(out)
    github = GitHub()
    github.interfere("GET", "", lambda _: (503, b"", {}))
    said = wheelmatrix("index", out, "--out", site, "--previous", github.url["files"], status=1)
    github.close()
    assert "HTTP 503" in said.output and not site.exists()


def test_other_bytes_under_a_listed_name_need_drop(out, site):
    add_wheel(out)
    other = add_wheel(out, torch="2.9")
    wheelmatrix("index", out, "--out", site)
    before = tree(site)
    other.unlink()
    wheel = add_wheel(out, padding=b"other")

    assert "other bytes" in wheelmatrix("index", out, "--out", site, status=1).output
    assert tree(site) == before
    wheelmatrix("index", out, "--out", site, "--drop", "*")
    assert sha256((site / PAGE).parent / wheel.name) == sha256(wheel)
    assert not (site / "cu130/torch2.9").exists()


def test_a_failed_wheel_is_left_out_or_yanked(out, site):
    older, newer = add_wheel(out, commit=OLD), add_wheel(out)
    never = add_wheel(out, version="2.0", state="failed")
    assert f"left out {never.name}" in wheelmatrix("index", out, "--out", site, status=3).output
    assert set(links(site / PAGE)) == {older.name, newer.name}

    add_run(newer, "failed", summary='"><b>')
    wheelmatrix("index", out, "--out", site, status=3)
    yanked = {name: link.get("data-yanked") for name, link in links(site / PAGE).items()}
    assert yanked == {older.name: None, newer.name: 'failed: "><b>'}
    assert older.name in doctor(site)


def test_a_wheel_that_belies_its_name_is_left_out(out, site):
    add_wheel(out)
    with zipfile.ZipFile(add_wheel(out, version="2.0", state=None), "a") as archive:
        archive.writestr("kern/not_in_record.py", "")
    wheelmatrix("index", out, "--out", site, status=3)
    assert len(links(site / PAGE)) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("wheelhouse", 2, "--out"),
        ("nowhere --out site", 2, "nowhere is not a folder"),
        (". --out site", 1, "holds no wheel"),
        ("wheelhouse --out .", 2, "index.html was not written by wheelmatrix"),
        ("wheelhouse --out site --published", 2, "published.json does not exist"),
        ("wheelhouse --out site --previous nowhere", 2, "nowhere has no wheelmatrix-index.json"),
        ("wheelhouse --out site --base-url example.org/w", 2, "--base-url takes"),
        ("wheelhouse --out site --base-url https://me:pw@example.org", 2, "without password"),
    ],
)
def test_mistakes(tmp_path, out, site, arguments, status, message):
    add_wheel(out)
    (tmp_path / "index.html").write_text("mine")
    assert message in wheelmatrix("index", *arguments.split(), status=status, cwd=tmp_path).output
    assert not site.exists() and (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({}, "cu130.torch2.11.sm80.gaaaaaaaaaa"),
        ({"cuda": "13.2", "gpu": "RTX 4090"}, "cu132.torch2.11.sm80.gaaaaaaaaaa"),
        ({"torch": "2.9.1", "gpu": "RTX 5090"}, "cu130.torch2.9.sm90a.sm120ptx.gaaaaaaaaaa"),
    ],
)
def test_doctor_chooses(full, machine, expected):
    assert line_for("pip", doctor(full.url, **machine))[-1] == f"kern==1.0+{expected}"


@pytest.mark.parametrize(
    ("machine", "kind"),
    [
        ({"gpu": "T4"}, "gpu"),
        ({"torch": "2.10.0"}, "torch"),
        ({"python": "3.8"}, "python"),
        ({"glibc": "2.17"}, "glibc"),
        ({"driver": "535.54"}, "driver"),
        ({"cuda": "12.8"}, "cuda"),
        ({"os": "windows-x86_64"}, "os"),
    ],
)
def test_doctor_gives_the_one_reason(full, machine, kind):
    (advice,) = json.loads(doctor(full.url, status=3, format="json", **machine))["projects"]
    assert advice["kind"] == kind
    assert doctor(full.url, status=3, **machine).count(advice["cause"]) == 1


def test_doctor_names_what_the_index_has(full):
    assert "the index serves torch 2.9, 2.11." in doctor(full.url, status=3, torch="2.10.0")


@pytest.mark.parametrize("end", ["index.html#gpu=8.0", "cu132/torch2.11/sm80", ""])
def test_doctor_takes_the_addresses_that_people_paste(full, end):
    assert f"{full.url}cu130/torch2.11/sm80/" in line_for("uv", doctor(full.url + end))
