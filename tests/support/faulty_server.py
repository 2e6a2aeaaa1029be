"""A server that fails in the way that the first part of a path names. It runs as a script."""

import base64
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
TYPES = {
    "js": "text/javascript",
    "css": "text/css",
    "png": "image/png",
    "woff2": "font/woff2",
    "webm": "video/webm",
    "csv": "text/csv",
}
FILES = {}
"""What the tests have PUT, by path."""
HANG_UP = threading.Event()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_PUT(self):
        FILES[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200)

    def do_GET(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        url = urlsplit(self.path)
        way, kind = url.path.split("/")[1], TYPES.get(url.path.rpartition(".")[2], "text/html")
        self.close_connection = way in ("dropped", "cut", "endless", "held")
        if url.path in FILES:
            self.reply(200, FILES[url.path], kind)
        elif way.isdigit():
            self.reply(int(way))
        elif way in ("cut", "endless", "held"):
            self.reply(200, b"/*" + b" " * 2000, kind, length=99999)
        elif way == "loop":
            self.reply(302, Location=self.path)
        elif way == "redirect":
            self.reply(302, Location=unquote(url.query))
        elif way == "html":
            self.reply(200, b"<!doctype html><h1>Home</h1>")
        elif way == "junk":
            self.reply(200, b"/* junk junk junk */", kind)
        elif way == "plain":
            self.reply(200, b"/* fine */", "text/plain")
        elif way == "mislabelled":
            self.reply(200, PNG if kind == "image/png" else b"/* fine */")
        elif way == "hang-up":
            HANG_UP.set()
            self.reply(200)
        elif not way:
            self.reply(200)
        if way in ("never", "endless"):
            threading.Event().wait(60)
        elif way == "held":
            HANG_UP.wait(60)

    do_POST = do_GET

    def reply(self, status, body=b"", kind="text/html", length=None, **headers):
        self.send_response(status)
        headers |= {"Content-Type": kind, "Content-Length": length or len(body)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
