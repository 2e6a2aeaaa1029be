"""The verdicts with a project's own servers and no guard, with warnings, and once accepted."""

from pathlib import Path

import pytest
from support import faulty_server
from support.project import Project

SUITES = """
    [tool.trivet.suites.app]
    kind = "live"
    tests = "e2e"
    own_servers = true
    guard = false
    known = "known.yml"

    [tool.trivet.suites.strict]
    kind = "live"
    tests = "strict"
    own_servers = true
    console_errors = "error"
    known = "known.yml"
"""
CONFTEST = """
    import threading
    from http.server import ThreadingHTTPServer

    import pytest
    from faulty_server import Handler

    class ClosingHandler(Handler):
        protocol_version = "HTTP/1.0"

    @pytest.fixture
    def show(page):
        with ThreadingHTTPServer(("127.0.0.1", 0), ClosingHandler) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            def show(html):
                url = f"http://127.0.0.1:{server.server_port}/shop"
                page.request.put(url, data=f"<!doctype html>{html}")
                page.goto(url)
            yield show
            server.shutdown()
        page.evaluate("fetch('/200').catch(() => {})")  # as a page that polls would
"""
LOGS = """
    def test_logs(show): show("<script>console.error('no basket')</script>")
"""
TESTS = """
    def test_every_kind(show):
        show('''<meta http-equiv="Content-Security-Policy" content="style-src 'none'">
            <script src="/403/a.js"></script><script src="/dropped/b.js"></script>
            <img src="/junk/c.png"><p style="color: red"><svg><path d="M NaN"/></svg>
            <script>console.error(new TypeError("no till"))</script>''')

    def test_last_request_is_dropped(show, page):
        show("Shop")
        with page.expect_request("**/dropped/last"):
            page.evaluate("void fetch('/dropped/last').catch(() => {})")

    def test_download_is_left_unfinished(show, page):
        show("<a download href=/endless/a.csv>Save</a>")
        with page.expect_download():
            page.click("a")

    def test_listeners_hear_at_once(show, page):
        heard = []
        page.on("console", lambda message: heard.append(message.text))
        show("Shop")
        page.evaluate("console.error('Error: only text')")
        assert heard == ["Error: only text"]
"""
CODES = (
    "request-failed",
    "resource-unusable",
    "csp-violation",
    "browser-error",
    "logged-exception",
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "pyproject.toml": SUITES,
        "conftest.py": CONFTEST,
        "faulty_server.py": Path(faulty_server.__file__).read_text(),
        "e2e/test_app.py": TESTS + LOGS,
        "strict/test_strict.py": LOGS.replace("test_logs", "test_strict"),
    }
    return Project(tmp_path_factory.mktemp("settings")).write(files)


@pytest.fixture(scope="module")
def outcome(project):
    return project.pytest("-rP", "--trivet-html", "report.html")


def test_faults_are_found_without_the_guard(outcome):
    assert [code for code in CODES if code not in outcome.failure("test_every_kind")] == []


def test_what_the_end_of_a_test_causes_is_no_fault(outcome):
    outcome.assert_passed("test_download_is_left_unfinished")


def test_a_last_request_that_the_server_drops_is_still_a_fault(outcome):
    assert "/dropped/last failed" in outcome.failure("test_last_request_is_dropped")


def test_a_tests_own_listeners_are_not_held_up(outcome):
    outcome.assert_passed("test_listeners_hear_at_once")


def test_a_console_error_is_a_warning_unless_the_suite_says_otherwise(project, outcome):
    outcome.assert_passed("test_logs")
    assert "Warnings about errors in the console (to see them, run pytest -rP): 2" in outcome.output
    assert "/shop: console-error The console shows the error Error: only text" in outcome.output
    assert "Error: only text" in (project.root / "report.html").read_text()
    assert "console-error The console shows the error no basket" in outcome.failure("test_strict")


def test_every_kind_can_be_accepted(project, outcome):
    accepting = project.pytest("--trivet-accept", "-k", "every_kind or test_strict")
    known = (project.root / "known.yml").read_text()

    assert accepting.code == 0, accepting.output
    assert [code for code in (*CODES, "console-error") if code not in known] == []
    assert project.pytest("-k", "every_kind or test_strict").code == 0
