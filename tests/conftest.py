"""Ends the run with the one line that CI reads."""

from support.tools import INSTALLED


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    count = {kind: len(reports) for kind, reports in reporter.stats.items()}
    failed = count.get("failed", 0) + count.get("error", 0)
    skipped = f", {count['skipped']} skipped" if "skipped" in count else ""
    for note in INSTALLED:
        print(note)
    print(f"{count.get('passed', 0)} passed, {failed} failed{skipped}")
