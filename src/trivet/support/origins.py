"""Origins, and the patterns that match them in the `allow` and `block` settings."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443, "stun": 3478, "stuns": 5349, "turn": 3478, "turns": 5349}
# pytest-flask's `live_server` makes `url_for` use localhost.localdomain.
_LOOPBACK_HOSTS = "localhost *.localhost localhost.localdomain 127.0.0.1 0.0.0.0 [::1]"
LOOPBACK_ORIGINS = tuple(f"{host}:*" for host in _LOOPBACK_HOSTS.split())
# A WebSocket starts as an HTTP request to the same origin.
_SAME_AS = {"ws": "http", "wss": "https"}
_PATTERN = re.compile(
    r"(?:(?P<scheme>[a-z]+)://)?(?P<wild>\*\.)?(?P<host>[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])"
    r"(?::(?P<port>[0-9]{1,5}|\*))?/?"
)


def _ascii(host: str) -> str:
    if host.isascii():
        return host
    return host.encode("idna").decode()


def decoded_path(url: str) -> str:
    return unquote(urlsplit(url).path)


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


@dataclass(frozen=True)
class Origin:
    """A scheme, host and port. The scheme is empty if it is unknown, as in a CONNECT request."""

    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> Self | None:
        """Return the origin that `url` contacts, or None for `data:`, `blob:` and the like."""
        try:
            parts = urlsplit(url)
            scheme = _SAME_AS.get(parts.scheme, parts.scheme)
            port = DEFAULT_PORTS.get(scheme) if parts.port is None else parts.port
            if parts.hostname and port is not None:
                return cls(scheme, _ascii(parts.hostname), port)
        except ValueError:
            pass
        return None

    @property
    def socket_address(self) -> tuple[str, int]:
        """Where to connect. Browsers take `*.localhost` for loopback, and many systems do not."""
        if self.host.removesuffix(".").endswith(".localhost"):
            return "localhost", self.port
        return self.host, self.port

    @property
    def address(self) -> str:
        return f"{bracketed(self.host)}:{self.port}"

    def __str__(self) -> str:
        """Return the origin in the form that `allow` accepts."""
        if self.port == DEFAULT_PORTS.get(self.scheme):
            return f"{self.scheme}://{bracketed(self.host)}"
        return f"{self.scheme}://{self.address}" if self.scheme else self.address


@dataclass(frozen=True)
class OriginPattern:
    """`[scheme://][*.]host[:port]`. By default it matches any scheme, on that scheme's port."""

    scheme: str
    host: str
    subdomains: bool
    port: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _PATTERN.fullmatch(text.strip().lower())
        if not match or match["scheme"] not in (None, *_SAME_AS, *DEFAULT_PORTS):
            raise ValueError(
                f"{text!r} is not an origin. Write a scheme, host and port with no path, "
                "such as 'https://api.example.com', 'localhost:9000' or '*.example.com'"
            )
        port = match["port"] or ""
        if port.isdigit():
            if int(port) > 65535:
                raise ValueError(f"{text!r} has a port above 65535")
            port = str(int(port))
        scheme = _SAME_AS.get(match["scheme"], match["scheme"] or "")
        return cls(scheme, _ascii(match["host"].strip("[]")), bool(match["wild"]), port)

    def matches(self, origin: Origin) -> bool:
        if self.subdomains:
            same_host = origin.host.endswith(f".{self.host}")
        else:
            same_host = origin.host == self.host
        return same_host and any(
            origin.scheme in ("", scheme) and port in ("*", str(origin.port))
            for scheme, port in self._endpoints()
        )

    @property
    def narrowness(self) -> tuple[bool, int, bool]:
        """A sort key. Of two patterns that match an origin, the more specific one is greater."""
        return not self.subdomains, len(self.host), self.port != "*"

    def spans_host_of(self, other: Self) -> bool:
        return other.host == self.host or (self.subdomains and other.host.endswith(f".{self.host}"))

    def bypass_rules(self) -> list[str]:
        """Return the pattern in the notation of Chromium's proxy bypass list."""
        host = bracketed(self.host)
        if self.subdomains:
            host = f"*.{host}"
        rules = []
        for scheme, port in self._endpoints():
            address = host if port == "*" else f"{host}:{port}"
            for socket_scheme, same in _SAME_AS.items():
                if same == scheme:
                    rules += [f"{scheme}://{address}", f"{socket_scheme}://{address}"]
        return rules

    def _endpoints(self) -> list[tuple[str, str]]:
        schemes = [self.scheme] if self.scheme else DEFAULT_PORTS
        return [(scheme, self.port or str(DEFAULT_PORTS[scheme])) for scheme in schemes]
