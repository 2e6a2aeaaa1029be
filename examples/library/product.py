"""`python product.py PORT`: a stand-in for your product. It answers before its books are in."""

import json
import secrets
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOOKS = {}


def import_books():
    BOOKS.update({secrets.token_hex(4): title for title in ("Emma", "Middlemarch")})


class Library(BaseHTTPRequestHandler):
    def do_GET(self):
        key = self.path.removeprefix("/books/")
        if self.path == "/api/books":
            books = [{"key": key, "title": title} for key, title in BOOKS.items()]
            self.answer(json.dumps(books), "application/json")
        elif self.path == "/":
            links = (f'<p><a href="/books/{key}">{title}</a>' for key, title in BOOKS.items())
            self.answer(f"<h1>Library</h1>{''.join(links)}")
        elif key in BOOKS:
            self.answer(f"<h1>{BOOKS[key]}</h1>")
        else:
            self.send_error(404)

    def answer(self, body, media_type="text/html"):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(body.encode())


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Library)
threading.Timer(1, import_books).start()
with suppress(KeyboardInterrupt):
    server.serve_forever()
