"""A check that cannot get what it needs from the browser or from a file says so."""

import tempfile
import zipfile

import pytest
from playwright.sync_api import CDPSession

from trivet import SetupError, assert_keyboard
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.watched_context import WatchedContext
from trivet.redaction.traces import clean_trace
from trivet.run.cleanup import clean_up
from trivet.run.record import Record

SEND = CDPSession.send


def test_the_guard_refuses_a_browser_that_does_not_report_prefetches(chromium, monkeypatch):
    def send(session, method, params=None):
        return SEND(session, method.replace("Preload.", "Gone."), params)

    monkeypatch.setattr(CDPSession, "send", send)
    with WatchedContext.open(chromium, OriginPolicy.of("http://127.0.0.1:8000")) as watched:
        watched.context.new_page().set_content("Hello")

    with pytest.raises(SetupError, match="cannot watch prefetches"):
        watched.recorder.take()


def test_the_keyboard_check_refuses_a_browser_that_hides_listeners(chromium, monkeypatch):
    def send(session, method, params):
        return SEND(session, method, params | {"includeCommandLineAPI": False})

    monkeypatch.setattr(CDPSession, "send", send)
    with chromium.new_page() as page:
        page.set_content("<button>Pay</button>")

        with pytest.raises(SetupError, match="cannot read the page's event listeners"):
            assert_keyboard(page)


def test_a_trace_in_an_unknown_format_is_deleted(tmp_path):
    with zipfile.ZipFile(tmp_path / "trace.zip", "w") as archive:
        archive.writestr("actions.v2", '{"name": "cookie", "value": "session=0123456789"}')

    assert "format" in clean_trace(tmp_path / "trace.zip", [])
    assert list(tmp_path.iterdir()) == []


def test_a_clean_up_that_breaks_is_not_taken_for_a_finished_one(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    record = Record.create("abc")
    record.add("process", pid=0, started=0, stop={"line": "true", "cwd": str(tmp_path)})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    [problem] = clean_up(record)

    assert "could not finish" in problem
    assert str(tmp_path / "gone") in problem
