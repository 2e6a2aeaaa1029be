"""How a connection leaves this machine: through which proxy, and trusting which certificates."""

import base64
import ipaddress
import logging
import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self
from urllib.parse import quote, unquote, urlsplit

from trivet.errors import SetupError
from trivet.support.origins import Origin

log = logging.getLogger("trivet")
"""pytest shows its warnings beside a failed test, and a command prints them."""
_SCHEMES = ("http", "https")
NOT_HTTP = "it can connect through an HTTP or HTTPS proxy, but not through a SOCKS proxy"


def speaks_http(proxy_url: str) -> bool:
    return "://" not in proxy_url or proxy_url.strip().lower().startswith(("http://", "https://"))


@dataclass(frozen=True)
class UpstreamProxy:
    origin: Origin
    username: str = ""
    password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, url: str, source: str) -> Self | None:
        """Return None for a proxy that does not speak HTTP, such as a SOCKS proxy."""
        if not speaks_http(url):
            return None
        url = url.strip()
        if "://" not in url:
            url = f"http://{url}"
        origin = Origin.of(url)
        if not origin:
            # The value is not quoted, since it may hold a password.
            raise SetupError(f"{source} is not a proxy's URL, such as http://proxy.example:3128.")
        parts = urlsplit(url)
        return cls(origin, unquote(parts.username or ""), unquote(parts.password or ""))

    @property
    def url(self) -> str:
        if not self.username:
            return f"{self.origin.scheme}://{self.origin.address}"
        user = f"{quote(self.username, '')}:{quote(self.password, '')}"
        return f"{self.origin.scheme}://{user}@{self.origin.address}"

    @property
    def authorization_line(self) -> bytes:
        if not self.username:
            return b""
        token = base64.b64encode(f"{self.username}:{self.password}".encode())
        return b"Proxy-Authorization: Basic %b\r\n" % token


@dataclass(frozen=True)
class ProxyRules:
    """Which proxy, if any, stands between this machine and each origin."""

    urls: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    """For each scheme, the proxy's URL and the name of the variable or option that gave it."""
    exceptions: str = ""
    """Hosts, domains and networks to reach directly, as in `NO_PROXY`."""
    includes_loopback: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        def variable(*names: str) -> tuple[str, str]:
            spellings = (each for name in names for each in (name, name.upper()))
            return next(((os.environ[s], s) for s in spellings if os.environ.get(s)), ("", ""))

        urls = {scheme: variable(f"{scheme}_proxy", "all_proxy") for scheme in _SCHEMES}
        return cls(urls, variable("no_proxy")[0])

    @classmethod
    def from_option(cls, option: Mapping[str, Any]) -> Self:
        """Read Playwright's `proxy` option, which applies to loopback too."""
        source = "The `proxy` option"
        proxy = UpstreamProxy.parse(option.get("server", ""), source)
        if not proxy:
            raise SetupError(f"The network guard cannot work: {NOT_HTTP}.")
        if option.get("username"):
            proxy = UpstreamProxy(proxy.origin, option["username"], option.get("password") or "")
        return cls(dict.fromkeys(_SCHEMES, (proxy.url, source)), option.get("bypass") or "", True)

    def proxy_for(self, origin: Origin) -> UpstreamProxy | None:
        url, source = self.urls.get(origin.scheme, ("", ""))
        if not url or (is_loopback(origin.host) and not self.includes_loopback):
            return None
        entries = self.exceptions.lower().replace(",", " ").split()
        if any(_is_excepted(origin, entry) for entry in entries):
            return None
        return UpstreamProxy.parse(url, source)

    def url_for(self, url: str) -> str | None:
        """Return the proxy for `url`, in the form that httpx takes."""
        origin = Origin.of(url)
        proxy = origin and self.proxy_for(origin)
        return proxy.url if proxy else None


def proxy_url_for(url: str) -> str | None:
    return ProxyRules.from_environment().url_for(url)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return f".{host}".removesuffix(".").endswith((".localhost", ".localhost.localdomain"))


def _is_excepted(origin: Origin, entry: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(origin.host) in ipaddress.ip_network(entry, strict=False)
    domain = entry.rpartition("://")[2].lstrip("*.")
    names = (f".{origin.address}", f".{origin.address.rpartition(':')[0]}")
    return entry == "*" or any(name.endswith(f".{domain}") for name in names)


def trusting_ssl_context() -> ssl.SSLContext:
    """Return one that accepts any certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@cache
def ssl_context() -> ssl.SSLContext:
    """Trust the system's certificates as well as certifi's, which are all that httpx trusts."""
    import httpx  # slow to import, and a fixed suite rarely needs it

    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context
