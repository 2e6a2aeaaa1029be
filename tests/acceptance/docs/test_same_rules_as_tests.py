"""A scan and a test find the same faults in the same page."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.docs import document, scan


class StatusInPath(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(int(self.path[1:4]))
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), StatusInPath) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_each_status_gets_one_verdict(user_project, api):
    codes = {200: [], 403: [], 404: ["missing-resource"], 500: ["server-error"]}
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
        n: re.findall("missing-resource|server-error", text)[:1] for n, text in failures.items()
    }
    assert found == codes
    assert scanned.finding("server-error")["message"] == f"500 for {api}/500.js"
    assert scan(user_project, "--ignore", "server-error").on("/got-500.html") == []
