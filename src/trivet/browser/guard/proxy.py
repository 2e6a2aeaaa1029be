"""The network guard's proxy, which records each request to another origin and then drops it."""

import selectors
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import BinaryIO, Protocol

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.support.connections import ProxyRules, UpstreamProxy, log, ssl_context
from trivet.support.origins import Origin

_TLS_HANDSHAKE = b"\x16"
_LINE_LIMIT = _BLOCK = 65536
_NO_DELAY = socket.IPPROTO_TCP, socket.TCP_NODELAY, 1  # or a message in two parts takes 40 ms


class Responder(Protocol):
    """Takes the place of a server for some URLs, whatever the policy says of their origins."""

    checks_certificates: bool
    """Whether the browser accepts any certificate for its sake, so the proxy must check them."""

    def covers(self, origin: Origin) -> bool:
        """Whether it responds for any URL of this origin."""

    def tls(self, *, as_server: bool) -> ssl.SSLContext:
        """Return what encrypts the connection from the browser, or the one to the real server."""

    def respond(self, method: str, url: str, stream: BinaryIO, client: socket.socket) -> bool:
        """Read the rest of the request and respond, or else read nothing and return False."""


class Proxy:
    def __init__(self, policy: OriginPolicy, responder: Responder | None = None) -> None:
        self._policy, self._responder = policy, responder
        self.upstream = ProxyRules()
        """The proxies through which the allowed origins are reached."""
        self.wait_for_driver: Callable[[], None] = lambda: None
        self._seen: SimpleQueue[ExternalRequest] = SimpleQueue()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self._address = self._listener.getsockname()
        self.url = f"http://127.0.0.1:{self._address[1]}"
        self._stop_address: tuple[str, int] | None = None
        self._handlers: list[threading.Thread] = []
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def take(self) -> list[ExternalRequest]:
        """Return the requests that were dropped since the last call."""
        return [self._seen.get() for _ in range(self._seen.qsize())]

    def close(self) -> None:
        """Handle every connection that has been made so far, then stop."""
        if not self._acceptor.is_alive():
            return
        with socket.socket() as stopper:
            stopper.bind(("127.0.0.1", 0))
            self._stop_address = stopper.getsockname()
            stopper.connect(self._address)
            self._acceptor.join()
        self._listener.close()
        for handler in self._handlers:
            handler.join(0.2)

    def _accept(self) -> None:
        while True:
            client, address = self._listener.accept()
            if address == self._stop_address:
                client.close()
                return
            handler = threading.Thread(target=self._handle, args=[client], daemon=True)
            self._handlers = [*filter(threading.Thread.is_alive, self._handlers), handler]
            handler.start()

    def _handle(self, client: socket.socket) -> None:
        # Send no response, because even a 403 would let a no-cors fetch resolve.
        with client, client.makefile("rb") as stream, suppress(OSError, ValueError):
            client.setsockopt(*_NO_DELAY)
            self._serve(client, stream)

    def _serve(self, client: socket.socket, stream: BinaryIO, root: str = "") -> None:
        """`root` is the origin of the tunnel that the requests come through, if they do."""
        responder = self._responder
        servers: dict[Origin, socket.socket] = {}
        try:
            while True:
                method, target = _read_request_line(stream, root)
                if responder and responder.respond(method, target, stream, client):
                    continue
                origin = Origin.of(f"//{target}" if method == "CONNECT" else target)
                if origin is None or not method:
                    return
                if method == "CONNECT" and responder and self._must_see_inside(origin, responder):
                    self._look_into_tunnel(client, stream, origin, responder)
                elif not self._policy.allows(origin):
                    self._seen.put(ExternalRequest(origin, target))
                elif method == "CONNECT":
                    self._tunnel(client, stream, origin)
                elif self._forward(client, stream, origin, method, target, servers):
                    continue
                return
        finally:
            for server in servers.values():
                server.close()

    def _must_see_inside(self, origin: Origin, responder: Responder) -> bool:
        is_checked = responder.checks_certificates and self._policy.allows(origin)
        return is_checked or responder.covers(origin)

    def _accept_tunnel(self, client: socket.socket, stream: BinaryIO) -> str:
        """Agree to a CONNECT. Return the scheme that the client speaks, or "" if it has gone."""
        is_browser = False
        while (line := stream.readline(_LINE_LIMIT)).strip():
            is_browser = is_browser or line.lower().startswith(b"user-agent:")
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        first_byte = client.recv(1, socket.MSG_PEEK)
        if first_byte != _TLS_HANDSHAKE:
            return "http" if first_byte else ""
        if not is_browser:
            # Just after Playwright's driver has begun a handshake, Node checks that the socket has
            # nothing to read (`hasPendingRead`). A quick server's reply would make it hang up.
            self.wait_for_driver()
        return "https"

    def _look_into_tunnel(
        self, client: socket.socket, stream: BinaryIO, origin: Origin, responder: Responder
    ) -> None:
        scheme = self._accept_tunnel(client, stream)
        root = str(replace(origin, scheme=scheme))
        if scheme == "http":
            self._serve(client, stream, root)
        elif scheme == "https":
            tls = responder.tls(as_server=True)
            with tls.wrap_socket(client, server_side=True) as inner, inner.makefile("rb") as plain:
                self._serve(inner, plain, root)

    def _tunnel(self, client: socket.socket, stream: BinaryIO, origin: Origin) -> None:
        """Relay a CONNECT to an allowed origin. `context.request` ignores the bypass list."""
        origin = replace(origin, scheme=self._accept_tunnel(client, stream))
        if not origin.scheme:
            return
        if not self._policy.allows(origin):
            self._seen.put(ExternalRequest(origin, str(origin)))
            return
        proxy = self.upstream.proxy_for(origin)
        with _connect(origin, proxy) as server:
            if not proxy or _open_tunnel(server, origin, proxy):
                _relay(client, server, both_ways=True)

    def _forward(
        self,
        client: socket.socket,
        stream: BinaryIO,
        origin: Origin,
        method: str,
        url: str,
        servers: dict[Origin, socket.socket],
    ) -> bool:
        """Forward one request to an allowed origin. Return whether the client may send another.

        With a responder, nothing bypasses the proxy, so `servers` keeps connections open.
        """
        proxy, responder = self.upstream.proxy_for(origin), self._responder
        if origin in servers and _has_hung_up(servers[origin]):
            servers.pop(origin).close()
        if origin not in servers:
            server = servers[origin] = _connect(origin, proxy)
            server.setsockopt(*_NO_DELAY)
            if origin.scheme == "https" and responder:
                if proxy and not _open_tunnel(server, origin, proxy):
                    return False
                servers[origin] = _encrypted(server, origin, responder.tls(as_server=False))
        head = f"{method} /{url.split('/', 3)[-1]} HTTP/1.1\r\n".encode("latin-1")
        if proxy and not (origin.scheme == "https" and responder):
            head = f"{method} {url} HTTP/1.1\r\n".encode("latin-1") + proxy.authorization_line
        is_upgrade = _send_request(stream, servers[origin], head, keeps_alive=bool(responder))
        return _relay(client, servers[origin], both_ways=is_upgrade) and bool(responder)


def _read_request_line(stream: BinaryIO, root: str) -> tuple[str, str]:
    method, _, rest = stream.readline(_LINE_LIMIT).decode("latin-1").partition(" ")
    return method, root + rest.partition(" ")[0]


def _connect(origin: Origin, proxy: UpstreamProxy | None) -> socket.socket:
    """Connect to the proxy if there is one, and otherwise to the origin."""
    if not proxy:
        return socket.create_connection(origin.socket_address)
    try:
        server = socket.create_connection(proxy.origin.socket_address)
        if proxy.origin.scheme == "https":
            return ssl_context().wrap_socket(server, server_hostname=proxy.origin.host)
    except OSError as error:
        log.warning("The proxy %s, for %s, cannot be reached: %s", proxy.origin, origin, error)
        raise
    return server


def _encrypted(server: socket.socket, origin: Origin, tls: ssl.SSLContext) -> socket.socket:
    try:
        return tls.wrap_socket(server, server_hostname=origin.host)
    except ssl.SSLCertVerificationError as error:
        log.warning("The certificate of %s is not trusted: %s", origin, error.verify_message)
        raise


def _has_hung_up(idle_server: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(idle_server, selectors.EVENT_READ)
        return bool(selector.select(0))


def _open_tunnel(server: socket.socket, origin: Origin, proxy: UpstreamProxy) -> bool:
    head = f"CONNECT {origin.address} HTTP/1.1\r\nHost: {origin.address}\r\n".encode()
    server.sendall(head + proxy.authorization_line + b"\r\n")
    with server.makefile("rb", buffering=0) as stream:
        status = stream.readline(_LINE_LIMIT).decode("latin-1").partition(" ")[2].strip()
        while stream.readline(_LINE_LIMIT).strip():
            pass
    if not status.startswith("2"):
        log.warning("The proxy %s refused a connection to %s: %r", proxy.origin, origin, status)
    return status.startswith("2")


def _send_request(stream: BinaryIO, server: socket.socket, head: bytes, keeps_alive: bool) -> bool:
    """Copy the rest of one request, and nothing after it. Return whether it opens a WebSocket."""
    length, is_chunked, is_upgrade = 0, False, False
    while (line := stream.readline(_LINE_LIMIT)).strip():
        name, _, value = line.lower().partition(b":")
        if name == b"content-length":
            length = int(value)
        elif name == b"transfer-encoding" and b"chunked" in value:
            is_chunked = True
        elif name == b"upgrade":
            is_upgrade = True
        if name not in (b"connection", b"proxy-connection"):
            head += line
    if is_upgrade:
        head += b"Connection: Upgrade\r\n"
    elif not keeps_alive:
        head += b"Connection: close\r\n"
    server.sendall(head + b"\r\n")
    if is_chunked:
        _copy_chunks(stream, server)
    else:
        _copy(stream, server, length)
    return is_upgrade


def _copy_chunks(stream: BinaryIO, server: socket.socket) -> None:
    while True:
        line = stream.readline(_LINE_LIMIT)
        server.sendall(line)
        size = int(line.partition(b";")[0], 16)
        if not size:
            break
        _copy(stream, server, size + len(b"\r\n"))
    while line.strip():  # any trailers, and the empty line after them
        line = stream.readline(_LINE_LIMIT)
        server.sendall(line)


def _copy(stream: BinaryIO, server: socket.socket, length: int) -> None:
    while length > 0 and (data := stream.read(min(length, _BLOCK))):
        server.sendall(data)
        length -= len(data)


def _relay(client: socket.socket, server: socket.socket, *, both_ways: bool) -> bool:
    """Pass data on until a side closes. Unless `both_ways`, return True if the client goes on."""
    # Not `select.select`, which fails once a descriptor's number passes 1,023.
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, (client, server))
        selector.register(server, selectors.EVENT_READ, (server, client))
        while True:
            for key, _ in selector.select():
                source, destination = key.data
                if source is client and not both_ways:
                    return True
                data = source.recv(_BLOCK)
                if not data:
                    return False
                destination.sendall(data)
