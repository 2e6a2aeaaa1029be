"""A site on https works under the guard, and its plain twin is another origin."""

import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.watched_context import WatchedContext

CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"


@pytest.fixture
def server(tmp_path):
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "index.html").write_text("<title>secure</title>")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_pages_and_the_request_context_reach_https_but_not_its_plain_twin(chromium, server):
    url = f"https://127.0.0.1:{server.server_port}"
    plain = url.replace("https", "http")
    with WatchedContext.open(chromium, OriginPolicy.of(url), ignore_https_errors=True) as watched:
        context, guard = watched.context, watched.guard
        page = context.new_page()
        page.goto(url)

        assert page.title() == "secure"
        assert "secure" in context.request.get(url).text()
        assert guard.take() == []
        with pytest.raises(Error, match="APIRequestContext"):
            context.request.get(plain)

    assert [str(attempt.origin) for attempt in guard.take()] == [plain]


def test_the_request_context_never_hangs_up_on_a_quick_server(chromium, server):
    """Unless the proxy waits for Playwright's driver, from 1 to 4 requests in 100 fail."""
    url = f"https://127.0.0.1:{server.server_port}"
    with WatchedContext.open(chromium, OriginPolicy.of(url), ignore_https_errors=True) as watched:
        statuses = {watched.context.request.get(url).status for _ in range(300)}

    assert statuses == {200}
