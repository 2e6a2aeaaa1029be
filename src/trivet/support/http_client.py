"""Makes every httpx client, with its route to each origin, and reads the `Link` header."""

import re
import ssl
from collections.abc import Iterator
from typing import Any

import httpx

from trivet.errors import SetupError
from trivet.support.connections import ProxyRules, ssl_context
from trivet.support.origins import Origin

# Some servers leave out the angle brackets, or put values in single quotes.
_TARGET = re.compile(r"[\s,]*(?:<([^>]*)>|([^\s<;,]+)(?=\s*;))")
_PARAMETER = re.compile(r'\s*;\s*([^\s=;,]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?')


def new_client(
    *, verify: ssl.SSLContext | bool = True, proxies: ProxyRules | None = None, **options: Any
) -> httpx.Client:
    return httpx.Client(**connection_args(verify, proxies) | options)


def connection_args(
    verify: ssl.SSLContext | bool = True, proxies: ProxyRules | None = None
) -> dict[str, Any]:
    """Return the arguments of `new_client`'s client, for a subclass of it."""
    transport = _BrowserLikeTransport(verify, proxies or ProxyRules.from_environment())
    # httpx's own reading of the variables crashes on a SOCKS proxy, and on IPv6 in NO_PROXY.
    return {"transport": transport, "trust_env": False, "timeout": 30}


class _BrowserLikeTransport(httpx.BaseTransport):
    """Chooses a proxy as a page does, and knows names under `.localhost`."""

    def __init__(self, verify: ssl.SSLContext | bool, proxies: ProxyRules) -> None:
        self._verify = verify
        self._proxies = proxies
        self._by_route: dict[tuple[str | None, bool], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy, origin = self._proxies.url_for(str(request.url)), Origin.of(str(request.url))
        route = proxy, request.url.scheme == "http"
        if route not in self._by_route:
            self._by_route[route] = self._transport(*route)
        if origin and origin.socket_address[0] != origin.host:
            # The Host header, the cookies and the certificate keep the name.
            request = httpx.Request(
                request.method,
                request.url.copy_with(host=origin.socket_address[0]),
                headers=request.headers,
                stream=request.stream,
                extensions={"sni_hostname": origin.host, **request.extensions},
            )
        return self._by_route[route].handle_request(request)

    def _transport(self, proxy: str | None, is_plain_http: bool) -> httpx.HTTPTransport:
        verify = self._verify
        if verify is True and is_plain_http:
            verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading certificates takes 80 ms
        elif verify is True:
            verify = ssl_context()
        return httpx.HTTPTransport(verify=verify, proxy=proxy)

    def close(self) -> None:
        for transport in self._by_route.values():
            transport.close()


def next_link(answer: httpx.Response) -> str | None:
    """Return the URL that a response's `Link` header gives as `rel="next"`, if any."""
    for header in answer.headers.get_list("Link"):
        for target, parameters in _links(header):
            anchor = parameters.get("anchor")
            is_about_this_page = not anchor or answer.url.join(anchor) == answer.url
            if is_about_this_page and "next" in parameters.get("rel", "").lower().split():
                return target
    return None


def on_the_same_origin(current: httpx.URL, link: str | httpx.URL) -> httpx.URL:
    """A server behind a proxy links to its public name, which must not receive our credentials."""
    return current.copy_with(raw_path=current.join(link).raw_path)


def _links(header: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Read by RFC 8288. httpx stops at a value with `=` or `;`, and minds the case of names."""
    position = 0
    while target := _TARGET.match(header, position):
        parameters: dict[str, str] = {}
        position = target.end()
        while parameter := _PARAMETER.match(header, position):
            name, quoted, bare = parameter.groups("")
            value = re.sub(r"\\(.)", r"\1", quoted) or bare.strip(" \t'\"")
            parameters.setdefault(name.lower(), value)  # a repeated parameter is ignored
            position = parameter.end()
        yield (target[1] or target[2] or "").strip(), parameters
    if "next" in header[position:].lower():
        raise SetupError(f"A Link header is malformed, and may name a next page: {header}")
