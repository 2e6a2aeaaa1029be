"""The guard's proxy passes on what is allowed, directly or through the user's own proxy."""

import os
import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from support.network import CompanyProxy, Echo, make_certificates, server_tls, serving

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.guard.proxy import Proxy
from trivet.support.connections import ProxyRules, ssl_context


def get(proxy, address, *, tunnel):
    with closing(HTTPConnection(proxy.url.removeprefix("http://"), timeout=30)) as client:
        if tunnel:
            client.set_tunnel(address)
        client.request("GET", "/" if tunnel else f"http://{address}/")
        with client.getresponse() as response:
            return response.status


@pytest.fixture
def site():
    with serving(Echo) as server:
        yield server


@pytest.fixture
def proxy():
    with closing(Proxy(OriginPolicy.of("http://localhost", ["127.0.0.1:*"]))) as proxy:
        yield proxy


@pytest.mark.parametrize(
    "rest",
    [
        b"Transfer-Encoding: Chunked\r\n\r\n2;a\r\n\r\n\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n",
        b"content-length: 70000\r\n\r\n" + b"x" * 70000,
    ],
    ids=["chunked", "long"],
)
def test_a_body_is_forwarded_whole_and_the_next_request_is_not(proxy, rest):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/upload"
        with socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2]))) as client:
            client.sendall(f"POST {url} HTTP/1.1\r\n".encode() + rest + b"GET /next HTTP/1.1\r\n")
        with listener.accept()[0] as server, server.makefile("rb") as stream:
            received = stream.read().replace(b"Connection: close\r\n", b"")

    assert received == b"POST /upload HTTP/1.1\r\n" + rest


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
@pytest.mark.parametrize("tunnel", [False, True])
def test_it_works_past_1024_descriptors(proxy, site, tunnel):
    import resource

    with ExitStack() as stack:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        for _ in range(1030):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))

        assert get(proxy, site.address, tunnel=tunnel) == 200


def test_a_proxy_on_https_is_checked_against_the_systems_certificates(
    proxy, site, tmp_path, monkeypatch, request
):
    monkeypatch.setenv("SSL_CERT_FILE", str(make_certificates(tmp_path) / "ca.pem"))
    ssl_context.cache_clear()
    request.addfinalizer(ssl_context.cache_clear)
    with serving(CompanyProxy, server_tls(tmp_path)) as company:
        server = f"https://{CompanyProxy.USER_IN_A_URL}@{company.address}"
        proxy.upstream = ProxyRules.from_option({"server": server})

        assert get(proxy, site.address, tunnel=False) == 200
    assert company.seen == [f"GET http://{site.address}/"]


def test_a_proxy_that_refuses_is_named_without_its_password(proxy, site, caplog):
    with serving(CompanyProxy) as company:
        proxy.upstream = ProxyRules.from_option({"server": f"me:wrong@{company.address}"})
        with pytest.raises(ConnectionError):
            get(proxy, site.address, tunnel=True)

    assert caplog.messages == [
        f"The proxy http://{company.address} refused a connection to http://{site.address}: "
        "'407 Proxy Authentication Required'"
    ]
