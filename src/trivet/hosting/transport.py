"""Lets an httpx client reach each origin by the same route as the browser."""

import ssl

import httpx

from trivet.connections import proxy_url_for
from trivet.origins import Origin


class BrowserLikeTransport(httpx.BaseTransport):
    """Uses the environment's proxy but never for loopback, and knows names under `.localhost`."""

    def __init__(self, verify: ssl.SSLContext | bool) -> None:
        self._verify = verify
        self._by_proxy: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy, origin = proxy_url_for(str(request.url)), Origin.of(str(request.url))
        if proxy not in self._by_proxy:
            self._by_proxy[proxy] = httpx.HTTPTransport(verify=self._verify, proxy=proxy)
        if origin and (host := origin.socket_address[0]) != origin.host:
            # The Host header, the cookies and the certificate keep the name.
            request = httpx.Request(
                request.method,
                request.url.copy_with(host=host),
                headers=request.headers,
                stream=request.stream,
                extensions={"sni_hostname": origin.host, **request.extensions},
            )
        return self._by_proxy[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()
