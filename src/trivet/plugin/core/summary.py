"""Prints Trivet's part of the terminal summary: notices, and the reasons why the run fails."""

from __future__ import annotations

from collections import Counter

import pytest

from trivet.plugin.state import owns_a_run, run_of
from trivet.text import printable

_LINES = pytest.StashKey[list[tuple[str, bool]]]()


def add_notice(config: pytest.Config, text: str, about: str | None = None) -> None:
    """Show `text` in the terminal summary, with a count. Each `about` is counted only once."""
    run_of(config).journal("notices").append({"text": text, "about": about})


def fail_run(config: pytest.Config, reason: str) -> None:
    """Fail the run whatever its tests did. Call it no later than `pytest_sessionfinish`."""
    run_of(config).journal("failures").append({"text": reason})


def summary_lines(config: pytest.Config) -> list[tuple[str, bool]]:
    """Return each line of the finished session's summary, and whether it fails the run."""
    return config.stash.get(_LINES, [])


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not owns_a_run(config):
        return
    run = run_of(config)
    entries = enumerate(run.journal("notices").read())
    distinct = dict.fromkeys((entry["text"], entry["about"] or index) for index, entry in entries)
    notices = Counter(text for text, _ in distinct)
    reasons = [entry["text"] for entry in run.journal("failures").read()]
    if not run.file("failures").parent.is_dir():
        reasons.append(
            f"The work folder {run.workdir} was deleted during the run, and with it the record of "
            "which tests ran and what failed. Do not remove it from a test, a fixture or a command."
        )
    reasons += run.end()
    config.stash[_LINES] = [
        *((f"{text}: {count}", False) for text, count in notices.items()),
        *((f"FAILED {reason}", True) for reason in dict.fromkeys(reasons)),
    ]
    if reasons and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if lines := summary_lines(terminalreporter.config):
        terminalreporter.section("trivet")
        for text, is_failure in lines:
            terminalreporter.line(printable(text), red=is_failure, yellow=not is_failure)
