"""The network guard's proxy, which records each request to another origin and then drops it."""

import select
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import BinaryIO

from trivet.browser.network_guard.allowed_origins import ExternalRequest, OriginPolicy
from trivet.origins import Origin

_TLS_HANDSHAKE = b"\x16"
_LINE_LIMIT = 65536


class Proxy:
    def __init__(self, policy: OriginPolicy) -> None:
        self._policy = policy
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
        with client, client.makefile("rb") as stream, suppress(OSError):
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
                _forward(client, stream, origin, f"{method} /{target.split('/', 3)[-1]}")

    def _tunnel(self, client: socket.socket, stream: BinaryIO, origin: Origin) -> None:
        """Relay a CONNECT to an allowed origin. `context.request` ignores the bypass list."""
        while stream.readline(_LINE_LIMIT).strip():
            pass
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        if not (first_byte := client.recv(1, socket.MSG_PEEK)):
            return
        origin = replace(origin, scheme="https" if first_byte == _TLS_HANDSHAKE else "http")
        if not self._policy.allows(origin):
            self._seen.put(ExternalRequest(origin, str(origin)))
            return
        with _connect(origin) as server:
            _relay(client, server)


def _connect(origin: Origin) -> socket.socket:
    # Browsers resolve *.localhost themselves, and many systems do not.
    host = "localhost" if origin.host.endswith(".localhost") else origin.host
    return socket.create_connection((host, origin.port))


def _forward(client: socket.socket, stream: BinaryIO, origin: Origin, request: str) -> None:
    """Forward one plain HTTP request to an allowed origin that is not in the bypass list."""
    head, length = f"{request} HTTP/1.1\r\nConnection: close\r\n".encode("latin-1"), 0
    while (line := stream.readline(_LINE_LIMIT)).strip():
        name, _, value = line.lower().partition(b":")
        length = int(value) if name == b"content-length" else length
        head += b"" if name in (b"connection", b"proxy-connection") else line
    with _connect(origin) as server:
        server.sendall(head + b"\r\n" + stream.read(length))
        # The client's next request may be for another origin, so it must connect again.
        while client not in select.select([client, server], [], [])[0]:
            if not (data := server.recv(65536)):
                return
            client.sendall(data)


def _relay(one: socket.socket, other: socket.socket) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (other if source is one else one).sendall(data)
