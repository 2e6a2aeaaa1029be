"""Serves `site`, and a few responses that change although they may be cached."""

import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

VISITS = count()
NEXT_VISIT = threading.Condition()


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, *args):
        super().__init__(*args, directory="site")

    def do_GET(self):
        if self.path == "/cookies.txt":
            self.reply(f"{self.headers['Cookie']} {self.headers['X-Team']}", "no-store")
        elif self.path == "/visits.txt":
            self.reply(str(next(VISITS)), "max-age=600, immutable")
        else:
            if self.path == "/":
                with NEXT_VISIT:
                    NEXT_VISIT.notify_all()
            super().do_GET()

    def do_POST(self):
        if self.path == "/late":
            with NEXT_VISIT:
                NEXT_VISIT.wait()
        self.reply("", "no-store", cookie="session=1; HttpOnly")

    def reply(self, text, caching, cookie=None):
        self.send_response(200)
        self.send_header("Cache-Control", caching)
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
