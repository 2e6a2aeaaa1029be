"""Secrets, cookies and authorization headers reach no terminal, report or trace."""

import base64
import signal
import zipfile
from urllib.parse import quote, quote_plus

import pytest
from support import plain_suite
from support.project import WITHOUT_A_SUITE, Project
from support.waiting import wait_until

PASSWORD = 'Zq7 "kx&W9/vü-0123456789-abcdefghijklmnopqrstuvwxyz-Jt4Pm'
COOKIE, TOKEN, BASIC = "c00k1e-4f9a7b", "t0ken-93bd11", "bas1c-77aa21"
API_KEY = "k3y-5be0c8d2"
TELLTALES = [
    *("Zq7", "Jt4Pm", quote(PASSWORD), quote_plus(PASSWORD)),
    *(COOKIE, TOKEN, API_KEY, API_KEY[::-1]),
    *(BASIC, base64.b64encode(f"ann:{BASIC}".encode()).decode()),
]
FLAGS = ["--tracing=on", "--showlocals", "-rA", "-ojunit_logging=all"]
SERVER = """
    import os, sys
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/hang-up":
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Set-Cookie", f"session={os.environ['COOKIE']}; HttpOnly")
            self.send_header("Set-Cookie", "theme=true")
            self.end_headers()
            self.wfile.write(b"<form method=post><input type=password name=p><button>Go</button>")

        do_POST = do_GET

    if __name__ == "__main__":
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
TESTS = """
    import gzip, os, pathlib, threading, urllib.parse, warnings
    import pytest

    PASSWORD = os.environ["PASSWORD"]

    def sign_in(page):
        page.goto("/")
        page.fill("input", PASSWORD)
        page.click("button")

    def test_form(page):
        sign_in(page)
        password = PASSWORD
        print("typed", password, urllib.parse.quote(password))
        warnings.warn(f"weak: {password}")
        assert password == "other"

    @pytest.mark.parametrize("password", [PASSWORD])
    def test_parameter(password): assert password

    def test_cookie(page):
        page.goto("/")
        assert page.context.cookies() == []

    def test_bearer(page):
        page.goto("/")
        headers = {"Authorization": "Bearer " + os.environ["TOKEN"]}
        page.evaluate("headers => fetch('/api', {headers}).then(r => r.text())", headers)
        page.request.get("/hang-up", headers=headers)

    def test_api_alone(context):
        context.request.get("/hang-up", headers={"Authorization": os.environ["API_KEY"]})

    def test_api_answers(context):
        headers = {"Authorization": os.environ["API_KEY"][::-1]}
        print(headers)
        assert context.request.get("/", headers=headers).ok

    def test_signed_out(page, base_url):
        cookie = {"name": "gone", "value": os.environ["API_KEY"][::-1], "url": base_url}
        page.context.add_cookies([cookie])
        assert page.goto("/").ok
        page.context.clear_cookies()

    def test_basic(new_context):
        credentials = {"username": "ann", "password": os.environ["BASIC"], "send": "always"}
        new_context(http_credentials=credentials).request.get("/hang-up")

    def test_own_trace(browser):
        with browser.new_context() as context:
            context.tracing.start(snapshots=True)
            sign_in(context.new_page())
            context.tracing.stop(path="own/trace.zip")

    def test_archive(page):
        page.goto("/")
        body = list(gzip.compress(PASSWORD.encode()))
        upload = "fetch('/', {method: 'POST', body: new Uint8Array(body)}).then(r => r.text())"
        page.evaluate(f"body => {upload}", body)

    @pytest.fixture(scope="module")
    def hangs():
        yield
        pathlib.Path("waiting").touch()
        threading.Event().wait()

    def test_interrupted_in_teardown(hangs, new_context):
        page = new_context(record_har_path="new.har").new_page()
        sign_in(page)
        assert False

    def test_interrupted(page):
        page.route_from_har("earlier.har", update=True)
        sign_in(page)
        pathlib.Path("waiting").touch()
        threading.Event().wait()
"""


def project_in(folder):
    project = Project(folder)
    project.env |= {"PASSWORD": PASSWORD, "COOKIE": COOKIE, "TOKEN": TOKEN, "BASIC": BASIC}
    project.env["API_KEY"] = API_KEY
    table = """
        [tool.trivet.suites.app]
        kind = "live"
        tests = "e2e"
        start = "python server.py {port}"
        secrets = ["PASSWORD", "NEVER_SET"]
    """
    return project.write({"pyproject.toml": table, "server.py": SERVER, "e2e/test_app.py": TESTS})


def leaks_in(text):
    return [telltale for telltale in TELLTALES if telltale in text]


def text_of(trace):
    with zipfile.ZipFile(trace) as archive:
        names = [name for name in archive.namelist() if not name.endswith(".jpeg")]
        return "".join(archive.read(name).decode(errors="replace") for name in names)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return project_in(tmp_path_factory.mktemp("secrets"))


@pytest.fixture(scope="module")
def outcome(project):
    return project.pytest(*FLAGS, "-k", "not interrupted")


@pytest.mark.slow
def test_the_scans_find_each_planted_secret_where_nothing_hides_it(tmp_path):
    """The control: the same tests outside any suite, so that Trivet leaves their output alone."""
    project = project_in(tmp_path)
    project.write({"pyproject.toml": "", "conftest.py": WITHOUT_A_SUITE})

    outcome = project.pytest(*FLAGS, "-k", "not interrupted and not own_trace")

    traces = "".join(map(text_of, project.root.rglob("trace.zip")))
    assert "5 failed, 4 passed" in outcome.output, outcome.output
    for text in (outcome.output, project.junit.read_text(), traces):
        assert {"Zq7", "Jt4Pm", COOKIE, TOKEN} <= set(leaks_in(text))
    assert set(TELLTALES) - set(leaks_in(outcome.output + traces)) == set()


def test_the_terminal_and_the_report_show_the_failures_without_the_values(project, outcome):
    assert "5 failed, 5 passed" in outcome.output, outcome.output
    assert "typed ***" in outcome.output
    assert leaks_in(outcome.output) == []
    assert leaks_in(project.junit.read_text()) == []


@pytest.mark.parametrize(
    "name",
    ["*form*", "*cookie*", "*bearer*", "*alone*", "*answers*", "*signed*", "*basic*", "../own"],
)
def test_a_trace_keeps_its_actions_without_the_values(project, outcome, name):
    [trace] = project.root.glob(f"test-results/{name}/trace.zip")

    assert '"before"' in text_of(trace)
    assert leaks_in(text_of(trace)) == []


def test_the_film_strip_goes_where_a_page_held_a_secret(project, outcome):
    [trace] = project.root.glob("test-results/*form*/trace.zip")

    assert [name for name in zipfile.ZipFile(trace).namelist() if name.endswith(".jpeg")] == []
    assert '"frame-snapshot"' in text_of(trace)


def test_a_trace_that_cannot_be_cleaned_is_not_kept(project, outcome):
    assert list(project.root.glob("test-results/*archive*/*")) == []
    assert "test_archive[chromium] was not kept, because it holds a compressed" in outcome.output


def test_a_variable_that_is_not_set_is_named(outcome):
    assert "secrets: NEVER_SET was not set" in outcome.output


def test_uncaptured_output_and_the_trace_of_an_interrupted_test_are_clean(tmp_path):
    project = project_in(tmp_path)
    with project.start("--tracing=on", "-s", "-k", "form or interrupted and not teardown") as run:
        wait_until((project.root / "waiting").exists, "the test", seconds=90)
        run.send_signal(signal.SIGINT)
        output, _ = run.communicate(timeout=60)

    [trace] = project.root.glob("test-results/*interrupted*/trace.zip")
    assert "typed ***" in output
    assert leaks_in(output + text_of(trace)) == []


@pytest.mark.slow
@pytest.mark.parametrize("test", ["test_interrupted", "test_interrupted_in_teardown"])
def test_a_killed_run_leaves_no_file_that_it_had_yet_to_search(tmp_path, test):
    project = project_in(tmp_path).write({"earlier.har": "{}"})

    def logs():
        return {file.name for glob in ("*.har", "*.zip") for file in project.root.rglob(glob)}

    with project.start("--tracing=on", f"e2e/test_app.py::{test}") as run:
        wait_until((project.root / "waiting").exists, "the test", seconds=90)
        before = logs()
        run.terminate()
        run.communicate(timeout=60)

    assert ({"new.har", "trace.zip"} < before) == ("teardown" in test)
    assert logs() == {"earlier.har"}


def test_a_shards_file_holds_no_part_of_a_secret_that_has_digits(tmp_path):
    tests = """
        import os

        def test_it(page):
            page.set_content(f"<script>throw Error('{os.environ['PASSWORD']}')</script>")
    """
    project = plain_suite.project_in(tmp_path, {"e2e/test_app.py": tests})
    project.env["PASSWORD"] = "correct-horse-42"

    project.pytest("--trivet-shard=1/1")

    [file] = project.root.rglob("shard-1-of-1.json")
    assert "The page threw Error: ***" in file.read_text()
    assert "correct-horse" not in file.read_text()


@pytest.mark.parametrize(
    ("variables", "stops"),
    [
        ({"PASWORD": "abcd"}, True),
        ({"PASSWROD": "abcd"}, True),
        ({"Password": "abcd"}, True),
        ({"PASWORD": "abcd", "PASSWORD": ""}, False),
        ({"PASWORD": ""}, False),
        ({"DB_PASSWORD": "abcd", "PASSPORT": "abcd"}, False),
    ],
)
def test_a_name_that_is_nearly_a_variables_stops_the_run(tmp_path, variables, stops):
    project = plain_suite.project_in(tmp_path, {"e2e/test_app.py": "def test_it(): pass"})
    del project.env["PASSWORD"]
    project.env |= variables

    outcome = project.pytest_in_process()

    assert outcome.code == (4 if stops else 0), outcome.output
    assert (f"PASSWORD is not set, but {min(variables)} is." in outcome.output) == stops
