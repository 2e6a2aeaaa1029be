"""An HTTP server for a StaticSite that responds as a real static host does."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from trivet.hosting import LOOPBACK
from trivet.hosting.static_site import StaticSite
from trivet.support.media_types import media_type

_RANGE = re.compile(r"bytes=(?:(?P<first>\d{1,18})-(?P<last>\d{0,18})|-(?P<suffix>\d{1,18}))")
# Any site can point its own name at 127.0.0.1, and its pages could then read the responses.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


def requested_range(header: str, size: int) -> range | None:
    """Parse a Range header. None means the whole file, and an empty range is unsatisfiable."""
    match = _RANGE.fullmatch(header.strip())
    if not match:
        return None
    if match["suffix"]:
        return range(max(0, size - int(match["suffix"])), size)
    first = int(match["first"])
    if not match["last"]:
        return range(first, size)
    last = int(match["last"])
    if last < first:
        return None
    return range(first, min(size, last + 1))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # otherwise each response takes 44 ms

    def __init__(self, site: StaticSite, max_age: int, *args: Any) -> None:
        self.site, self.max_age = site, max_age
        super().__init__(*args)

    def do_GET(self) -> None:
        path, mark, query = self.path.partition("?")
        found = self.site.locate(path)
        fallback = None if found else self._fallback()
        if self.site.is_private and not _LOOPBACK_HOST.fullmatch(self.headers.get("Host", "")):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this at localhost or 127.0.0.1")
        elif found and found.is_dir():
            headers = {"Location": f"{path}/{mark}{query}", "Cache_Control": "no-store"}
            self._send_headers(HTTPStatus.MOVED_PERMANENTLY, 0, **headers)
        elif found:
            # Playwright reports none of these, so a reused context could keep one that has changed.
            is_worklet = self.headers.get("Sec-Fetch-Dest", "").endswith("worklet")
            is_unreported = is_worklet or path.endswith("/favicon.ico")
            self._send_file(found, "no-store" if is_unreported else f"max-age={self.max_age}")
        elif fallback:  # a script that asks for the same URL must still get its 404
            self._send_file(fallback, "no-store")
        else:
            self._send_not_found()

    do_HEAD = do_GET

    def _send_not_found(self) -> None:
        page = self.site.file("404.html")
        if page:
            self._send(HTTPStatus.NOT_FOUND, page)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _fallback(self) -> Path | None:
        mode = self.headers.get("Sec-Fetch-Mode")
        if mode:
            navigates = mode == "navigate"
        else:
            navigates = "text/html" in self.headers.get("Accept", "")
        # A browser also "navigates" to the file that an <object> or an <embed> shows.
        is_embedded = self.headers.get("Sec-Fetch-Dest") in ("object", "embed")
        if self.site.fallback and navigates and not is_embedded:
            return self.site.file(self.site.fallback)
        return None

    def _send_file(self, file: Path, caching: str) -> None:
        size = file.stat().st_size
        part = requested_range(self.headers.get("Range", ""), size)
        if part is None:
            self._send(HTTPStatus.OK, file, Cache_Control=caching)
        elif part:
            extent = f"bytes {part.start}-{part.stop - 1}/{size}"
            self._send(HTTPStatus.PARTIAL_CONTENT, file, part, Content_Range=extent)
        else:
            status = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
            self._send_headers(status, 0, Content_Range=f"bytes */{size}")

    def _send(self, status: int, file: Path, part: range | None = None, **headers: str) -> None:
        part = part or range(file.stat().st_size)
        with file.open("rb") as body:
            headers = {"Content_Type": media_type(file), "Accept_Ranges": "bytes", **headers}
            self._send_headers(status, len(part), **headers)
            if part and self.command == "GET":
                self.connection.sendfile(body, part.start, len(part))

    def _send_headers(self, status: int, length: int, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content_Length": str(length), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        for name, value in self.site.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _refuse_method(self) -> None:
        self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _refuse_method

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingTCPServer):
    """Not an HTTPServer, which looks up its own name as it starts. On macOS, that can stall."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # where it would share a port that is in use
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A browser drops connections whenever it leaves a page.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serve(site: StaticSite, port: int = 0, max_age: int = 600) -> Iterator[str]:
    """Serve the site from a thread of this process, and yield its origin."""
    with _Server((LOOPBACK, port), partial(_Handler, site, max_age)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_address[1]}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serve(StaticSite.model_validate_json(sys.argv[1]), int(sys.argv[2])):
        threading.Event().wait()
