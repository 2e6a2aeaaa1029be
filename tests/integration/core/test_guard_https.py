"""A site on https works under the guard, and its plain twin is another origin."""

import math
import ssl
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error
from support.waiting import wait_until

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.watched_context import WatchedContext

CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"


class Server(ThreadingHTTPServer):
    """Playwright's driver drops a tunnel whose TLS reply is there before its event loop has turned
    (`hasPendingRead` in Node's HTTP agent). So this server can hold a handshake until it has."""

    driver_time = math.inf

    def get_request(self):
        connected = time.time()
        wait_until(lambda: self.driver_time > connected, "a turn of the driver's event loop")
        return super().get_request()

    def follow_the_driver(self, page):
        self.driver_time = 0
        page.expose_function("tell", lambda now: setattr(self, "driver_time", now / 1000))
        page.evaluate("void setInterval(() => tell(Date.now()), 5)")


@pytest.fixture
def server(tmp_path):
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "index.html").write_text("<title>secure</title>")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with Server(("127.0.0.1", 0), handler) as server:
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
        server.follow_the_driver(page)

        assert page.title() == "secure"
        assert "secure" in context.request.get(url).text()
        assert guard.take() == []
        with pytest.raises(Error, match="APIRequestContext"):
            context.request.get(plain)

    assert [str(attempt.origin) for attempt in guard.take()] == [plain]
