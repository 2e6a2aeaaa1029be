"""Prints Trivet's part of the terminal summary: notices, and the reasons why the run fails."""

from __future__ import annotations

import pytest

from trivet.plugin.core.shard_state import SHARD
from trivet.plugin.state import owns_a_run, run_of
from trivet.support.text import count_notices, printable

_LINES = pytest.StashKey[list[tuple[str, bool]]]()


def add_notice(config: pytest.Config, text: str, about: str | None = None) -> None:
    """Show `text` in the terminal summary, with a count. Each `about` is counted only once."""
    run_of(config).journal("notices").append({"text": text, "about": about})


def fail_run(config: pytest.Config, reason: str) -> None:
    """Fail the run whatever its tests did. Call it no later than `pytest_sessionfinish`."""
    run_of(config).journal("failures").append({"text": reason})


def fail_whole_run(config: pytest.Config, reason: str) -> None:
    """Like `fail_run`, but a shard leaves the reason to `trivet report`, which gives it once."""
    run_of(config).journal("whole run failures").append({"text": reason})


def summary_lines(config: pytest.Config) -> list[tuple[str, bool]]:
    """Return each line of the finished session's summary, and whether it fails the run."""
    return config.stash.get(_LINES, [])


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not owns_a_run(config):
        return
    run = run_of(config)
    notices = [(entry["text"], entry["about"]) for entry in run.journal("notices").read()]
    reasons = [entry["text"] for entry in run.journal("failures").read()]
    of_whole_run = [entry["text"] for entry in run.journal("whole run failures").read()]
    if shard := config.stash.get(SHARD, None):
        shard.notices, shard.whole_run_failures = notices, of_whole_run
    else:
        reasons += of_whole_run
    if not run.file("failures").parent.is_dir():
        reasons.append(
            f"The work folder {run.workdir} was deleted during the run, and with it the record of "
            "which tests ran and what failed. Do not remove it from a test, a fixture or a command."
        )
    reasons += run.end()
    config.stash[_LINES] = [
        *((line, False) for line in count_notices(notices)),
        *((f"FAILED {reason}", True) for reason in dict.fromkeys(reasons)),
    ]
    if reasons and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if lines := summary_lines(terminalreporter.config):
        terminalreporter.section("trivet")
        for text, is_failure in lines:
            terminalreporter.line(printable(text), red=is_failure, yellow=not is_failure)
