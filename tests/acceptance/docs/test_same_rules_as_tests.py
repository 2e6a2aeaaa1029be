"""A scan and a test find the same faults in the same page."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.docs import document, scan
from support.project import Project
from support.verdict_cases import BLOCKED, CASES

# A folder of files cannot fail in the other ways that these cases ask of their server.
NEEDS_A_SERVER = re.compile(
    r"POST|/(40[135]|[25]0\d|dropped|cut|loop|html|plain|misla|redir|never)"
)
STATIC = {
    name: case for name, case in CASES.items() if not NEEDS_A_SERVER.search(case.html + case.script)
}


@pytest.fixture(scope="module")
def static_cases(tmp_path_factory):
    files = {"out/popup.html": document("<script>open('opened.xhtml')</script>")}
    files["out/opened.xhtml"] = '<script xmlns="http://www.w3.org/1999/xhtml">stock()</script>'
    files["out/app.webmanifest"] = "{}"
    for name in ("app", "lost"):
        files[f"out/{name}.html"] = f'<!doctype html><link rel=manifest href="{name}.webmanifest">'
    for name, case in STATIC.items():
        files[f"out/{name}/index.html"] = f"<!doctype html>{case.html}"
        files[f"out/{name}/app.js"] = case.script
        files |= {f"out{path}": "junk" for path in re.findall(r"/junk/[\w/.]+", case.html)}
    project = Project(tmp_path_factory.mktemp("verdicts")).write(files)
    return scan(project, "out", "--self-contained", "--block", BLOCKED)


@pytest.mark.parametrize("name", STATIC)
def test_a_scan_gives_a_page_the_errors_that_a_test_does(static_cases, name):
    # Only in a test is an uncaught error a fault if a request in `block` led to it.
    codes = () if name == "blocked-fetch-thrown" else STATIC[name].codes
    assert static_cases.on(f"/{name}/") == sorted(codes), static_cases.output


def test_a_scan_sees_a_popup_and_warns_of_a_logged_text(static_cases):
    assert static_cases.on("/popup.html") == ["page-error"]
    logged = [one for one in static_cases.report["findings"] if "/logged-text/" in one["pages"]]
    assert {(one["code"], one["severity"]) for one in logged} == {("console-error", "warning")}


def test_a_scan_misses_no_manifest_although_the_browser_never_asks_for_it(static_cases):
    assert static_cases.on("/lost.html") == ["dead-link"]
    assert static_cases.on("/app.html") == []


class StatusInPath(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("/after-the-worker"):
            self.server.worker_has_closed.wait(30)
        elif self.path.endswith("/worker-has-closed"):
            self.server.worker_has_closed.set()
        elif self.path.endswith("/never"):
            self.server.is_stopping.wait(120)
        self.send_response(int(self.path[1:4]))
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), StatusInPath) as server:
        server.worker_has_closed, server.is_stopping = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.is_stopping.set()
        server.shutdown()


def test_each_status_gets_one_verdict(user_project, api):
    codes = {200: [], 403: ["request-failed"], 404: ["missing-resource"], 500: ["server-error"]}
    suites = f"""
        [tool.trivet.suites.docs]
        kind = "docs"
        tests = "manual"
        config = "out"
        allow = ["{api}"]

        [tool.trivet.suites.app]
        kind = "fixed"
        tests = "e2e"
        own_servers = true
    """
    tests = f"""
        import pathlib, pytest

        @pytest.mark.parametrize("status", {list(codes)})
        def test_it(page, status):
            page.goto("{api}/200")
            page.set_content(pathlib.Path(f"out/got-{{status}}.html").read_text())
    """
    pages = {f"out/got-{n}.html": document(f'<script src="{api}/{n}.js"></script>') for n in codes}
    files = {"pyproject.toml": suites, "e2e/test_app.py": tests, "manual/conftest.py": ""}
    user_project.write({**files, **pages, "out/index.html": document("Home")})

    scanned, tested = scan(user_project), user_project.pytest("e2e")

    assert {status: scanned.on(f"/got-{status}.html") for status in codes} == codes
    failures = {status: tested.tests[f"test_it[{status}]"][1] for status in codes}
    found = {
        n: re.findall("missing-resource|server-error|request-failed", text)[:1]
        for n, text in failures.items()
    }
    assert found == codes
    assert scanned.finding("server-error")["message"] == f"500 for {api}/500.js"
    assert scan(user_project, "--ignore", "server-error").on("/got-500.html") == []


def test_a_scan_waits_for_its_own_tabs_responses_and_only_for_a_while(user_project, api):
    katex = '<script src="https://cdn.jsdelivr.net/npm/katex@0.16.9"></script>'
    worker = f"""<script>
        fetch("{api}/404/after-the-worker");
        const worker = new Worker(URL.createObjectURL(new Blob(["postMessage(0); close()"])));
        const report = () => fetch("{api}/200/worker-has-closed");
        // The scan does not wait for an animation, so only the first request keeps it here.
        worker.onmessage = () => document.body.animate([], 1000).finished.then(report);
    </script>"""
    pages = {
        "index": "<script>open('math.html')</script>",
        "math": f"{katex}<script>katex.version</script>",
        "poll": f'<script>fetch("{api}/200/never")</script>',
        "worker": worker,
    }
    suite = f"""[tool.trivet.suites.docs]\nkind = "docs"\ntests = "out"\nconfig = "out"
        allow = ["{api}"]\npage_timeout = 4"""
    user_project.write({f"out/{name}.html": document(body) for name, body in pages.items()})

    result = scan(user_project.write({"pyproject.toml": suite}))

    assert result.errors() == {("missing-resource", "/worker.html")}


def test_a_scan_counts_each_request_that_it_aborts(user_project):
    thrice = "for (const _ of 'abc') fetch('http://127.0.0.1:9/a', {method: 'POST'}).catch(() => 0)"
    user_project.write({"out/index.html": document(f"<script>{thrice}</script>")})

    assert "count: 3 like this" in user_project.trivet("docs", "out", "--self-contained").stdout
