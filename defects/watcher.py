"""A pytest plugin for a run in a scratch copy. It records failures, and changes no outcome."""

import json
import re
from pathlib import Path

import pytest

FAILURES = "failures.json"


def gives(reason: str, message: str) -> bool:
    """Spacing is ignored, since messages wrap and quote a page's line breaks."""
    return bool(re.search(reason, " ".join(message.replace("\\n", " ").split())))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--first", default="", help="run first the tests with this in their id")
    parser.addoption("--until", help="stop at the first failure that gives this reason")


def pytest_sessionstart(session: pytest.Session) -> None:
    if not hasattr(session.config, "workerinput"):
        session.config.pluginmanager.register(Watcher(session))


class Watcher:
    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._failures: dict[str, str] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        first = session.config.getoption("first")
        session.items.sort(key=lambda item: first not in item.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.failed:
            return
        # Not the traceback: it quotes the test's source, which could spell the reason.
        crash = getattr(report.longrepr, "reprcrash", None)
        message = crash.message if crash else report.longreprtext
        self._failures.setdefault(report.nodeid, message)
        reason = self._session.config.getoption("until")
        if reason and gives(reason, message):
            self._session.shouldfail = "the expected failure was seen"

    def pytest_sessionfinish(self) -> None:
        Path(FAILURES).write_text(json.dumps(self._failures))
