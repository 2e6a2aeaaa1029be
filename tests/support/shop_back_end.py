"""`python shop_back_end.py PORT`: a back end with each kind of response that a recording keeps."""

import gzip
import json
import os
import secrets
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ITEMS, POLLS = [], []
TOKEN, SESSION = f"t0{secrets.token_hex(12)}", f"s0{secrets.token_hex(12)}"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        own = f"http://{self.headers['Host']}"
        match self.path.partition("?")[0].removeprefix("/api/"):
            case "basket":
                self.send({os.environ.get("FIELD", "items"): ITEMS, "pid": os.getpid()})
            case "job":
                POLLS.append(1)
                self.send({"state": "done" if len(POLLS) > 2 else "running"})
            case "me":
                has_token = self.headers["Authorization"] == f"Bearer {TOKEN}"
                is_known = has_token and SESSION in self.headers["Cookie"]
                self.send({"name": os.environ["SHOP_USER"]}, 200 if is_known else 401)
            case "old":
                self.send({}, 302, Location=f"{own}/api/link")
            case "link":
                self.send({"self": f"{own}/api/link"})
            case "away":
                self.send({}, 302, Location=f"{os.environ['MAPS']}/tiles/1")
            case "bytes":
                self.send(bytes(range(256)))
            case "large":
                self.send(gzip.compress(b"tea\r\n" * 4000), **{"Content-Encoding": "gzip"})
            case "gone" if "FIELD" not in os.environ:
                self.send({}, 410)
            case "gone":
                self.send({})
            case _:
                self.send({}, 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/sign-in":
            with Path("issued.txt").open("a") as issued:
                print(TOKEN, SESSION, file=issued)
            cookie = f"session={SESSION}; Path=/; HttpOnly"
            self.send({"access_token": TOKEN}, **{"Set-Cookie": cookie})
        elif self.headers["Origin"] not in (None, f"http://{self.headers['Host']}"):
            self.send({}, 403)
        else:
            ITEMS.append("tea" if b"tea" in body else "other")
            self.send({}, 201)

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Cache-Control": "max-age=600", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Api).serve_forever()
