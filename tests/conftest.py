"""Orders the files, and ends the run with what it installed and the one line that CI reads."""

import pytest
from support.tools import INSTALLED

# A file that imports one of these compiles or installs something.
SLOW = {
    "Project",
    "ScriptProject",
    "PythonUses",
    "InputsOfAllKinds",
    "Checked",
    "Driven",
    "Trial",
    "Stage",
    "Stable",
    "scene",
    "check_main_job",
}


def pytest_collection_modifyitems(items):
    """Slow files go first, so that both workers end on quick ones, and together."""
    items.sort(
        key=lambda item: (item.path.parent.name == "unit", SLOW.isdisjoint(vars(item.module)))
    )


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["installed"] = INSTALLED


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    INSTALLED.extend(getattr(node, "workeroutput", {}).get("installed", []))


def pytest_unconfigure(config):
    if hasattr(config, "workeroutput"):
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    count = {kind: len(reports) for kind, reports in reporter.stats.items()}
    failed = count.get("failed", 0) + count.get("error", 0)
    skipped = f", {count['skipped']} skipped" if "skipped" in count else ""
    for note in INSTALLED:
        print(note)
    print(f"{count.get('passed', 0)} passed, {failed} failed{skipped}")
