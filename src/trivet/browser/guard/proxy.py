"""The network guard's proxy, which records each request to another origin and then drops it."""

import selectors
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import BinaryIO

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.support.connections import ProxyRules, UpstreamProxy, log, ssl_context
from trivet.support.origins import Origin

_TLS_HANDSHAKE = b"\x16"
_LINE_LIMIT = _BLOCK = 65536


class Proxy:
    def __init__(self, policy: OriginPolicy) -> None:
        self._policy = policy
        self.upstream = ProxyRules()
        """The proxies through which the allowed origins are reached."""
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
            method, _, rest = stream.readline(_LINE_LIMIT).decode("latin-1").partition(" ")
            target = rest.partition(" ")[0]
            origin = Origin.of(f"//{target}" if method == "CONNECT" else target)
            if origin is None:
                return
            if not self._policy.allows(origin):
                self._seen.put(ExternalRequest(origin, target))
            elif method == "CONNECT":
                self._tunnel(client, stream, origin)
            else:
                self._forward(client, stream, origin, method, target)

    def _tunnel(self, client: socket.socket, stream: BinaryIO, origin: Origin) -> None:
        """Relay a CONNECT to an allowed origin. `context.request` ignores the bypass list."""
        while stream.readline(_LINE_LIMIT).strip():
            pass
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        first_byte = client.recv(1, socket.MSG_PEEK)
        if not first_byte:
            return
        origin = replace(origin, scheme="https" if first_byte == _TLS_HANDSHAKE else "http")
        if not self._policy.allows(origin):
            self._seen.put(ExternalRequest(origin, str(origin)))
            return
        proxy = self.upstream.proxy_for(origin)
        with _connect(origin, proxy) as server:
            if not proxy or _open_tunnel(server, origin, proxy):
                _relay(client, server, both_ways=True)

    def _forward(
        self, client: socket.socket, stream: BinaryIO, origin: Origin, method: str, url: str
    ) -> None:
        """Forward one plain HTTP request to an allowed origin that is not in the bypass list."""
        proxy = self.upstream.proxy_for(origin)
        target = url if proxy else f"/{url.split('/', 3)[-1]}"
        head = f"{method} {target} HTTP/1.1\r\n".encode("latin-1")
        if proxy:
            head += proxy.authorization_line
        with _connect(origin, proxy) as server:
            _send_request(stream, server, head)
            # The client's next request may be for another origin, so it must connect again.
            _relay(client, server, both_ways=False)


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


def _send_request(stream: BinaryIO, server: socket.socket, head: bytes) -> None:
    """Copy the rest of one request, whose first line has been read, and nothing after it."""
    length, is_chunked = 0, False
    while (line := stream.readline(_LINE_LIMIT)).strip():
        name, _, value = line.lower().partition(b":")
        if name == b"content-length":
            length = int(value)
        elif name == b"transfer-encoding" and b"chunked" in value:
            is_chunked = True
        if name not in (b"connection", b"proxy-connection"):
            head += line
    server.sendall(head + b"Connection: close\r\n\r\n")
    if not is_chunked:
        _copy(stream, server, length)
        return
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


def _relay(client: socket.socket, server: socket.socket, *, both_ways: bool) -> None:
    """Pass data on until either side closes or, unless `both_ways`, the client sends more."""
    # Not `select.select`, which fails once a descriptor's number passes 1,023.
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, (client, server))
        selector.register(server, selectors.EVENT_READ, (server, client))
        while True:
            for key, _ in selector.select():
                source, destination = key.data
                if source is client and not both_ways:
                    return
                data = source.recv(_BLOCK)
                if not data:
                    return
                destination.sendall(data)
