"""The guard's proxy passes on what its responder leaves, also from inside a tunnel."""

import socket
import ssl
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler

import pytest
from support.network import Echo, make_certificates, server_tls, serving

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.guard.proxy import Proxy
from trivet.replay.exchange import Globs
from trivet.replay.responder import Responder
from trivet.support.origins import Origin


@contextmanager
def proxy_for(url, allow=(), trusts_all=False):
    responder = Responder(lambda: None, Globs(["/api/*"]), Origin.of(url), trusts_all)
    with closing(Proxy(OriginPolicy.of(url, allow), responder)) as proxy:
        yield proxy.url.removeprefix("http://")


def test_a_websocket_on_another_path_reaches_the_suites_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with (
            proxy_for(f"http://{address}") as proxy,
            socket.create_connection(Origin.of(f"//{proxy}").socket_address, 30) as client,
        ):
            client.sendall(f"CONNECT {address} HTTP/1.1\r\n\r\n".encode())
            assert b" 200 " in client.recv(1000)
            client.sendall(
                b"GET /hot HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
            )
            with listener.accept()[0] as server:
                assert b"Connection: Upgrade" in server.recv(1000)
                for sender, receiver in ((server, client), (client, server)):
                    sender.sendall(b"frame")
                    assert receiver.recv(1000) == b"frame"


def test_a_connection_is_used_again_but_never_for_another_origin():
    class Port(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.server.seen.append(self.client_address)
            self.send_response(204)
            self.end_headers()

    def get(server):
        client.request("GET", f"http://{server.address}/")
        client.getresponse().read()

    with (
        serving(Port) as own,
        serving(Port) as allowed,
        serving(Port) as other,
        proxy_for(f"http://{own.address}", [f"http://{allowed.address}"]) as proxy,
        closing(HTTPConnection(proxy, timeout=30)) as client,
    ):
        for server in (own, allowed, own):
            get(server)
        with pytest.raises(ConnectionError):
            get(other)

    assert (len(own.seen), len(set(own.seen)), len(allowed.seen), other.seen) == (2, 1, 1, [])


@pytest.mark.parametrize("is_own", [True, False])
def test_an_https_server_is_reached_only_if_its_certificate_is_accepted(tmp_path, caplog, is_own):
    def status(server, **settings):
        browser = ssl.create_default_context()
        browser.check_hostname, browser.verify_mode = False, ssl.CERT_NONE
        url = f"https://{server.address}"
        with (
            proxy_for(url if is_own else "https://shop.test", [url], **settings) as proxy,
            closing(HTTPSConnection(proxy, timeout=30, context=browser)) as client,
        ):
            client.set_tunnel(server.address)
            client.request("GET", "/")
            with client.getresponse() as response:
                return response.status

    with serving(Echo, server_tls(make_certificates(tmp_path))) as server:
        assert status(server, trusts_all=True) == 200
        with pytest.raises((ConnectionError, ssl.SSLError)):
            status(server)
    assert f"The certificate of https://{server.address} is not trusted" in caplog.text
