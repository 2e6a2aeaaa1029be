"""Responds inside the network guard's proxy, for the URLs in `replay.paths`.

Unlike one of Playwright's routes, this sees redirected requests, leaves the HTTP cache on, comes
after the test's own routes, and gives responses that are judged as any server's are.
"""

import json
import socket
import ssl
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from http.client import responses
from typing import BinaryIO

from trivet.replay.exchange import SUITE, Exchange, Globs, Message, as_bytes, as_text, moving
from trivet.replay.sessions import Refused, Session
from trivet.support.connections import ssl_context, trusting_ssl_context
from trivet.support.origins import Origin

_REFUSED = 424
"""The session reports the cause, and this status is no second finding."""


class Responder:
    """That of one browser context."""

    def __init__(
        self, session: Callable[[], Session | None], paths: Globs, own: Origin, trusts_all: bool
    ) -> None:
        """`trusts_all` is the user's own `ignore_https_errors`."""
        self._session, self._paths, self._own, self._trusts_all = session, paths, own, trusts_all
        self._inward, self._outward = moving(str(own), SUITE), moving(SUITE, str(own))
        uses_tls = "https" in (own.scheme, *(pattern.scheme for pattern in paths.origins))
        self.checks_certificates = uses_tls and not trusts_all

    def covers(self, origin: Origin) -> bool:
        is_own = origin.address == self._own.address
        return is_own or any(pattern.matches(origin) for pattern in self._paths.origins)

    def tls(self, *, as_server: bool) -> ssl.SSLContext:
        if as_server:
            return _throwaway_certificate()
        if not self._trusts_all:
            return ssl_context()
        return trusting_ssl_context()

    def respond(self, method: str, url: str, stream: BinaryIO, client: socket.socket) -> bool:
        session = self._session()
        if not (session and self._paths.match(self._inward(url))):
            return False
        request = Exchange(method, url, _read_message(stream)).changed(self._inward)
        try:
            answered = self._answer(session, request)
        except Refused as reason:
            headers = {
                "content-type": "application/json",
                "access-control-allow-origin": request.request.header("origin") or "*",
                "access-control-allow-credentials": "true",
            }
            response = Message(tuple(headers.items()), json.dumps({"error": f"Trivet: {reason}"}))
            answered = replace(request, status=_REFUSED, response=response)
        client.sendall(_encoded(method, answered.status, answered.response.changed(self._outward)))
        return True

    def _answer(self, session: Session, exchange: Exchange) -> Exchange:
        if session.closed.is_set():
            raise Refused("The test has ended.")
        session.is_used, request = True, exchange.request
        if request.header("upgrade") or request.header("accept") == "text/event-stream":
            raise session.refuse_stream(exchange)
        if exchange.method in ("GET", "HEAD"):  # a 304 is of no use to a later run
            headers = tuple(pair for pair in request.headers if pair[0] != "if-none-match")
            exchange = replace(exchange, request=replace(request, headers=headers))
        return session.answer(exchange)


def _read_message(stream: BinaryIO) -> Message:
    pairs = []  # `http.client.parse_headers` would take as long as all the rest of a replay
    while line := stream.readline().strip():
        name, _, value = line.decode("latin-1").partition(":")
        pairs.append((name.lower(), value.strip(" \t")))
    headers = dict(pairs)
    chunks = [stream.read(int(headers.get("content-length", 0)))]
    if "chunked" in headers.get("transfer-encoding", ""):
        while chunks[-1] or len(chunks) == 1:
            chunks.append(stream.read(int(stream.readline().partition(b";")[0], 16)))
            stream.readline()
    return Message(tuple(pairs), as_text(b"".join(chunks)))


def _encoded(method: str, status: int, response: Message) -> bytes:
    body = b"" if method == "HEAD" else as_bytes(response.body)
    # The browser must ask each time, or a test would depend on what an earlier one had loaded.
    headers = [*response.headers, ("cache-control", "no-store"), ("content-length", len(body))]
    lines = [f"HTTP/1.1 {status} {responses.get(status, '')}", *(f"{k}: {v}" for k, v in headers)]
    return "\r\n".join([*lines, "", ""]).encode("latin-1", "replace") + body


@cache
def _throwaway_certificate() -> ssl.SSLContext:
    import trustme  # slow to import, and only https needs it

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("replay.invalid").configure_cert(context)
    return context
