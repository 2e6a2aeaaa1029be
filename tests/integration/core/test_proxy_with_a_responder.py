"""The guard's proxy passes on what its responder leaves, also from inside a tunnel."""

import socket
import ssl
from contextlib import closing, contextmanager
from http.client import HTTPSConnection

import pytest
from support.network import Echo, make_certificates, server_tls, serving

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.guard.proxy import Proxy
from trivet.config.fixed import FixedSuite
from trivet.replay.exchange import Globs
from trivet.replay.responder import Responder
from trivet.support.origins import Origin


@contextmanager
def proxy_for(url, **settings):
    responder = Responder(FixedSuite(tests="checks", url=url, **settings), Globs(["/api/*"]))
    responder.serve_for(Origin.of(url))
    with closing(Proxy(OriginPolicy.of(url), responder)) as proxy:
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


def test_an_https_server_is_reached_only_if_its_certificate_is_accepted(tmp_path):
    def status(server, **settings):
        browser = ssl.create_default_context()
        browser.check_hostname, browser.verify_mode = False, ssl.CERT_NONE
        with (
            proxy_for(f"https://{server.address}", **settings) as proxy,
            closing(HTTPSConnection(proxy, timeout=30, context=browser)) as client,
        ):
            client.set_tunnel(server.address)
            client.request("GET", "/")
            with client.getresponse() as response:
                return response.status

    with serving(Echo, server_tls(make_certificates(tmp_path))) as server:
        assert status(server, ignore_https_errors=True) == 200
        with pytest.raises((ConnectionError, ssl.SSLError)):
            status(server)
