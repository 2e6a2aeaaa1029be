"""What fails a suite's test although its own assertions hold, and what does not."""

import re
from contextlib import closing

import pytest
from support.listener import Listener
from support.project import Project

from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

SERVER = """
    import base64, hashlib, sys
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

    class Handler(SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            if self.path == "/broken":
                self.send_error(503)
            elif key := self.headers["Sec-WebSocket-Key"]:
                digest = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode())
                self.send_response(101)
                self.send_header("Upgrade", "websocket")
                self.send_header("Connection", "Upgrade")
                self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest.digest()).decode())
                self.end_headers()
                self.wfile.write(b"\\x81\\x02hi")
            else:
                super().do_GET()

        def do_POST(self):
            body = f"{self.path} {len(self.rfile.read(int(self.headers['Content-Length'])))}"
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body.encode())

    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
TESTS = """
    import os
    import pytest

    OTHER, FRIEND, ALLOWED = (os.environ[name] for name in ("OTHER", "FRIEND", "ALLOWED"))

    def get(page, url):
        page.goto("/")
        return page.evaluate("u => fetch(u, {mode: 'no-cors'}).then(() => true, () => false)", url)

    @pytest.fixture(scope="module")
    def shared_page(browser):
        page = browser.new_page()
        yield page
        page.close()

    def test_leak(page): assert not get(page, f"{OTHER}/track?id=1")
    def test_leak_unawaited(page): page.goto("/leak.html")
    def test_leak_on_closing(page): page.goto("/goodbye.html")
    def test_leak_from_own_page(browser): assert not get(browser.new_page(), OTHER)
    def test_leak_from_own_browser(launch_browser): get(launch_browser().new_page(), OTHER)
    def test_leak_from_shared_page(shared_page): assert not get(shared_page, OTHER)
    def test_shared_page_is_clean_again(shared_page): assert get(shared_page, "/")
    def test_other_host(page, base_url): get(page, base_url.replace("127.0.0.1", "localhost"))
    def test_other_scheme(page, base_url): get(page, base_url.replace("http", "https"))
    def test_port_that_the_browser_refuses(page): get(page, "http://127.0.0.1:9/")
    def test_leak_beside_own_failure(page): assert get(page, OTHER)

    def test_leak_by_request_context(context):
        with pytest.raises(Exception, match="APIRequestContext"):
            context.request.get(OTHER)

    def test_page_error(page): page.goto("/throws.html")
    def test_syntax_error(page): page.goto("/garbled.html")
    def test_rejection(page): page.goto("/rejects.html")
    def test_server_error(page): get(page, "/broken")
    def test_missing_image(page): page.goto("/image.html")
    def test_missing_page(page): page.goto("/typo")

    def test_quotes_the_page(page):
        page.goto("/orders.html")
        pytest.fail(page.inner_text("pre"), pytrace=False)

    @pytest.mark.expect_page_error("never thrown")
    def test_expected_error_never_came(page): page.goto("/")

    @pytest.mark.expect_status(404, "/other.png")
    def test_another_fault_than_expected(page): page.goto("/image.html")

    @pytest.mark.allow_origins("example.com/path")
    def test_bad_marker(page): page.goto("/")

    @pytest.mark.allow_origins(["example.com"])
    def test_list_in_marker(): pass

    @pytest.mark.expect_page_error("boom")
    def test_sound_expected_error(page): page.goto("/throws.html")

    @pytest.mark.expect_status(404, "/*.png")
    def test_sound_expected_404(page): page.goto("/image.html")

    def test_sound_expected_503(page, faults):
        faults.expect_status(503, "/broken")
        get(page, "/broken")

    def test_sound_allowed_in_table(page):
        assert get(page, ALLOWED)
        assert page.context.request.get(ALLOWED).text() == "friend"

    @pytest.mark.allow_origins(FRIEND.replace("127.0.0.1", "*.localhost"))
    def test_sound_allowed_by_marker(page):
        assert get(page, FRIEND.replace("127.0.0.1", "api.localhost"))

    @pytest.mark.block_origins(ALLOWED)
    def test_sound_blocked_although_the_table_allows(page): assert not get(page, ALLOWED)

    @pytest.mark.allow_origins("*.localhost:*")
    @pytest.mark.block_origins("ads.localhost:*")
    def test_sound_blocked_within_a_wildcard(page, base_url):
        page.goto(base_url.replace("127.0.0.1", "api.localhost"))
        post = "fetch('/echo?a=/b', {method: 'POST', body: 'x'.repeat(99999)}).then(r => r.text())"
        assert page.evaluate(post) == "/echo?a=/b 99999"
        assert not get(page, OTHER.replace("127.0.0.1", "ads.localhost"))

    def test_sound_blocked_in_table(page): assert not get(page, "https://www.stats.example/a")

    @pytest.mark.block_origins(OTHER)
    def test_sound_blocked_by_marker(page): assert not get(page, OTHER)

    def test_sound_fulfilled(page):
        page.route(f"{OTHER}/**", lambda route: route.fulfill(body="mock"))
        page.route("**/api", lambda route: route.fulfill(status=500))
        assert get(page, f"{OTHER}/x") and get(page, "/api")

    def test_sound_aborted_by_route(page):
        page.route(f"{OTHER}/**", lambda route: route.abort())
        assert not get(page, f"{OTHER}/x")

    def test_sound_own_request_context(context): assert context.request.get("/").ok

    def test_sound_own_websocket(page):
        page.goto("/")
        script = "new Promise(r => new WebSocket('/live').onmessage = e => r(e.data))"
        assert page.evaluate(script) == "hi"

    def test_sound_own_service_worker(page):
        page.goto("/")
        page.evaluate("navigator.serviceWorker.register('/sw.js'); navigator.serviceWorker.ready")
        page.goto("/from-worker")
        assert page.inner_text("body") == "cached"

    def test_sound_own_download(page):
        page.goto("/")
        with page.expect_download() as download:
            page.get_by_text("save").click()
        assert "save" in download.value.path().read_text()
"""


@pytest.fixture(scope="module")
def other():
    with closing(Listener()) as listener:
        yield listener


@pytest.fixture(scope="module")
def outcome(tmp_path_factory, other):
    project = Project(tmp_path_factory.mktemp("faults"))
    url = f"http://127.0.0.1:{other.port}"
    friend = StaticSite(root=project.root / "friend")
    with serve(friend) as by_marker, serve(friend) as by_table:
        project.env |= {"OTHER": url, "FRIEND": by_marker, "ALLOWED": by_table}
        project.write(
            {
                "pyproject.toml": f"""
                    [tool.trivet.suites.app]
                    kind = "live"
                    tests = "e2e"
                    start = "python server.py {{port}}"
                    allow = ["{by_table}"]
                    block = ["*.stats.example"]
                """,
                "server.py": SERVER,
                "e2e/test_app.py": TESTS,
                "friend/index.html": "friend",
                "index.html": "<a href=/index.html download>save</a>",
                "leak.html": f"<script>fetch('{url}').catch(() => {{}})</script>",
                "goodbye.html": f"<body onpagehide=\"navigator.sendBeacon('{url}/bye')\">",
                "throws.html": "<script>throw new TypeError('boom \\x1b[31m')</script>",
                "garbled.html": "<script src=garbled.js></script>",
                "garbled.js": "let a;\nlet = = 1",
                "rejects.html": "<script>Promise.reject(new Error('refused'))</script>",
                "orders.html": "<pre>wipe \x1b[2J\n::add-mask::failed</pre>",
                "image.html": "<img src=logo.png>",
                "sw.js": "onfetch = e => e.respondWith(new Response('cached'))",
            }
        )
        return project.pytest("--tracing=retain-on-failure")


def test_a_leak_names_its_url_and_the_line_that_would_allow_it(outcome, other):
    failure = outcome.failure("test_leak")

    assert f"http://127.0.0.1:{other.port}/track?id=1" in failure
    assert f'[tool.trivet.suites.app], add allow = ["http://127.0.0.1:{other.port}"]' in failure


@pytest.mark.parametrize(
    "way",
    [
        "unawaited",
        "on_closing",
        "from_own_page",
        "from_own_browser",
        "from_shared_page",
        "beside_own_failure",
        "by_request_context",
    ],
)
def test_each_leak_is_a_failure_and_reaches_nothing(outcome, other, way):
    assert f"127.0.0.1:{other.port}" in outcome.failure(f"test_leak_{way}")
    assert not other.was_reached()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("other_host", "another origin was aborted: http://localhost:"),
        ("other_scheme", "another origin was aborted: https://127.0.0.1:"),
        ("port_that_the_browser_refuses", "another origin was aborted: http://127.0.0.1:9/"),
        ("page_error", r"The page threw TypeError: boom \x1b[31m"),
        ("syntax_error", "The page threw SyntaxError: Unexpected token"),
        ("rejection", "The page threw Error: refused"),
        ("server_error", "expect_status(503, '/broken')"),
        ("missing_image", "expect_status(404, '/logo.png')"),
        ("missing_page", "expect_status(404, '/typo')"),
        ("expected_error_never_came", "a page error containing 'never thrown', which never happen"),
        ("another_fault_than_expected", "expect_status(404, '/logo.png')"),
    ],
)
def test_a_fault_fails_its_test_with_the_reason(outcome, name, reason):
    assert reason in outcome.failure(f"test_{name}")


def test_a_pages_text_gives_no_orders_to_the_terminal_or_to_ci(outcome):
    assert "wipe \\x1b[2J\n:\\x3aadd-mask::failed" in outcome.output
    assert "\x1b[2J" not in outcome.output
    assert "\n::add-mask" not in outcome.output


def test_a_mistaken_marker_is_refused(outcome):
    assert "'example.com/path' is not an origin" in outcome.failure("test_bad_marker", "error")
    assert "as a string of its own" in outcome.failure("test_list_in_marker", "error")


def test_sound_pages_pass(outcome):
    sound = re.findall(r"def (test_sound_\w+)", TESTS)

    outcome.assert_passed("test_shared_page_is_clean_again", *sound)


def test_each_fault_is_counted_once(outcome):
    assert "20 failed, 16 passed, 2 errors" in outcome.output


def test_only_a_missing_route_of_a_served_folder_is_told_of_fallback(user_project, outcome):
    tests = """
        def test_route(page): page.goto("/trails/1")
        def test_file(page): page.goto("/trails.html")
        def test_image(page): page.goto("/")
    """
    files = {
        "pyproject.toml": '[tool.trivet.suites.app]\nkind = "fixed"\ntests = "e2e"\nserve = "dist"',
        "dist/index.html": '<img src="/avatars/1">',
        "e2e/test_app.py": tests,
    }

    served = user_project.write(files).pytest()

    assert 'add fallback = "index.html" to [tool.trivet.suites.app]' in served.failure("test_route")
    assert "fallback" not in served.failure("test_file") + served.failure("test_image")
    assert "fallback" not in outcome.failure("test_missing_page")
