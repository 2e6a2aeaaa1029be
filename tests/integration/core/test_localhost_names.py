"""Each of Trivet's own clients reaches a name under `.localhost`, which no resolver here knows."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from trivet.hosting import readiness
from trivet.hosting.readiness import wait_for_response
from trivet.support.http_client import new_client
from trivet.support.origins import Origin


class VirtualHost(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_shop = self.headers["Host"] == f"shop.localhost:{self.server.server_port}"
        self.send_response(200 if is_shop else 421)
        self.send_header("Set-Cookie", "basket=1")
        self.end_headers()
        self.wfile.write(body + self.headers.get("Cookie", "").encode())

    do_POST = do_GET


@pytest.fixture
def url(monkeypatch):
    def resolve(host, *args, real=socket.getaddrinfo, **options):
        if host.endswith(".localhost"):
            raise socket.gaierror(f"{host} is unknown")
        return real(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with HTTPServer(("127.0.0.1", 0), VirtualHost) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://shop.localhost:{server.server_port}"
        server.shutdown()


def test_the_server_is_found_listening_and_ready_under_its_own_name(url):
    assert readiness.is_listening(Origin.of(url))
    wait_for_response(url, timeout=5)


def test_the_api_client_keeps_the_name_the_body_and_the_cookies(url):
    with new_client(base_url=url, verify=False) as client:
        client.get("/")
        response = client.post("/", content="tea, ")

    assert (response.status_code, response.url) == (200, f"{url}/")
    assert response.text == "tea, basket=1"
