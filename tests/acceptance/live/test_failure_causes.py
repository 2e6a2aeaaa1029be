"""A failed test shows its cause: what the servers printed, and what the API responded."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.project import Project
from support.waiting import wait_until

SECRET = "tea-for-two-4471"
APP = """
    import os, sys, threading
    from wsgiref.simple_server import make_server

    def app(environ, start_response):
        path = environ["PATH_INFO"]
        if path == "/save":
            {}["column_" + os.environ["SHOP_KEY"]]
        if path == "/chatty":
            print("the cause", *['"GET /a.js HTTP/1.1" 200 -'] * 500, sep="\\n")
        if path == "/endless":
            print(*(f"line {number}." for number in range(500)), sep="\\n")
        if path == "/later":  # as an ASGI server does, after its response
            threading.Timer(0.01, print, ["logged afterwards"]).start()
        if path == "/sign-in":
            print("began the session k7Qe2kBxK39aZ")
            start_response("200 OK", [("Set-Cookie", "sid=k7Qe2kBxK39aZ; HttpOnly")])
            return [b"Welcome"]
        if path == "/refuse":
            start_response("403 Forbidden", [("Content-Type", "text/html")])
            return [b"<style>" + b"p{} " * 500 + b"</style><h1>CSRF token &amp; cookie differ</h1>"]
        start_response("200 OK", [("Content-Type", "text/html")])
        return [b"<!doctype html><h1>Shop</h1>"]

    print("starting up")
    make_server("127.0.0.1", int(sys.argv[1]), app).serve_forever()
"""
SETTINGS = """
    [tool.trivet.suites.shop]
    kind = "live"
    tests = "checks"
    start = "python app.py {port}"
    secrets = ["SHOP_KEY"]
"""
TESTS = """
    import pytest

    def test_first(api):
        api.get("/first")
        assert False

    def test_passing(api):
        api.get("/passing")

    def test_page(page):
        page.goto("/")
        page.evaluate("fetch('/save', {method: 'POST'}).then(response => response.status)")

    @pytest.mark.parametrize("path", ["chatty", "endless", "later"])
    def test_output(api, path):
        api.get(path)
        pytest.fail("wrong", pytrace=False)

    @pytest.fixture
    def seeded(api):
        api.post("/save?seed").raise_for_status()

    def test_setup(seeded):
        pass

    def test_raised(api):
        api.read("/refuse")

    def test_asserted(api):
        assert api.post("/refuse").is_success
"""


def shop(project):
    project.env["SHOP_KEY"] = SECRET
    return project.write({"pyproject.toml": SETTINGS, "app.py": APP, "checks/test_it.py": TESTS})


def shown_for(outcome, test):
    """Return what the terminal shows below a test's heading."""
    parts = re.split(r"(?m)^_+ (?:ERROR at \w+ of )?(test_\S+) _+$", outcome.output)
    return dict(zip(parts[1::2], parts[2::2], strict=True))[test]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shop(Project(tmp_path_factory.mktemp("causes")))


@pytest.fixture(scope="module")
def outcome(project):
    return project.pytest("-rP", "--trivet-html", "report.html")


def test_the_traceback_behind_a_500_is_in_the_terminal_and_the_report(project, outcome):
    report = (project.root / "report.html").read_text()

    assert "KeyError: 'column_***'" in shown_for(outcome, "test_page[chromium]")
    assert "KeyError: 'column_***'" in shown_for(outcome, "test_setup")
    assert report.count("column_***") >= 2
    assert SECRET not in outcome.output + report


def test_only_the_output_of_that_test_is_shown_and_only_once(outcome):
    assert shown_for(outcome, "test_first").count("GET /first HTTP") == 1
    assert "/first" not in shown_for(outcome, "test_page[chromium]")
    assert "starting up" not in outcome.output
    assert "GET /passing" not in outcome.output


def test_output_that_follows_the_response_is_shown(outcome):
    assert "logged afterwards" in shown_for(outcome, "test_output[later]")


def test_long_output_loses_its_successful_requests_and_then_its_start(outcome):
    chatty, endless = (shown_for(outcome, f"test_output[{each}]") for each in ("chatty", "endless"))

    assert "the cause" in chatty
    assert "/a.js" not in chatty
    assert "line 499." in endless
    assert "line 1." not in endless
    assert "(301 lines left out)" in endless


def test_a_failed_api_call_shows_the_start_of_the_response(outcome):
    for test in ("test_raised", "test_asserted"):
        assert "CSRF token & cookie differ" in outcome.failure(test)


@pytest.mark.slow
def test_a_held_servers_output_reaches_a_report_from_a_worker(user_project):
    project = shop(user_project)
    command = [Path(sys.executable).with_name("trivet"), "serve", "shop"]
    with (
        (project.temp / "serve.log").open("w") as log,
        subprocess.Popen(
            command, cwd=project.root, env=project.env, stdout=log, stderr=log
        ) as held,
    ):
        try:
            wait_until(lambda: "--trivet-reuse" in Path(log.name).read_text(), "the server")
            options = "--trivet-reuse", "-n1", "--trivet-html", project.temp / "report.html"
            outcome = project.pytest(*options, "-ktest_setup")
        finally:
            held.terminate()

    assert "KeyError: 'column_***'" in shown_for(outcome, "test_setup")
    assert "column_***" in (project.temp / "report.html").read_text()
    assert "starting up" not in outcome.output


SIGNING_IN = """
    import time
    from pathlib import Path

    def wait_for(name):
        while not Path(name).exists():
            time.sleep(0.05)

    def test_fails(api):
        Path("begun").touch()
        wait_for("signed in")
        assert False

    def test_passes(page):
        wait_for("begun")
        page.goto("/sign-in")
        Path("signed in").touch()
"""


def test_output_is_withheld_if_another_worker_crashed_before_it_told_its_cookies(user_project):
    crash = '    import os; wait_for("reported"); os._exit(1)\n'
    conftest = """
        def pytest_addoption(parser):
            parser.addoption("--report-log")  # as pytest-reportlog does

        def pytest_runtest_logreport(report):
            if report.failed and hasattr(report, "node"):
                with open("reported", "a") as log:
                    print(report.sections, file=log)
    """
    tests = f"{SIGNING_IN}    {crash}"
    project = shop(user_project).write({"checks/test_it.py": tests, "conftest.py": conftest})
    outcome = project.pytest("-n2", "--trivet-html=report.html", "--report-log=reported")

    reports = [(project.root / name).read_text() for name in ("report.html", "reported")]
    assert "k7Qe2kBxK39aZ" not in "".join([outcome.output, *reports])
    assert "test_passes[chromium], which did not finish" in shown_for(outcome, "test_fails")


def test_a_session_of_another_workers_test_is_hidden_in_the_output(user_project):
    project = shop(user_project).write({"checks/test_it.py": SIGNING_IN})
    outcome = project.pytest("-n2", "--trivet-html", "report.html", "--junitxml", "own.xml")

    assert "began the session ***" in shown_for(outcome, "test_fails")
    reports = [(project.root / name).read_text() for name in ("report.html", "own.xml")]
    assert "k7Qe2kBxK39aZ" not in "".join([outcome.output, *reports])
