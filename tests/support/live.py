"""A small product for live suites to attach to, whose state a test can read and change."""

import itertools
import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

FORM = '<form method="post"><input name="user" aria-label="User"><button>Sign in</button></form>'

POOL = """
from trivet import Pool, Slot

class Slots(Pool):
    def __init__(self, api):
        self.api = api

    def create(self, name, stamp):
        return self.slot(self.api.put(f"/slots/{name}", content=stamp), unless=409)

    def find(self, name):
        return self.slot(self.api.get(f"/slots/{name}"), unless=404)

    def delete(self, slot):
        self.api.delete(f"/slots/{slot.name}").raise_for_status()

    def diagnose(self, slot):
        return f"Before release it had id {self.find(slot.name).identity}."

    def slot(self, answer, unless):
        if answer.status_code != unless:
            return Slot(**answer.raise_for_status().json(), value=None)

class Grouped(Slots):
    def deploy_shared(self, group):
        self.api.post("/events", content=f"deploy {group}")
        return {"group": group}

    def remove_shared(self, group):
        self.api.post("/events", content=f"remove {group}")
"""


class Product(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sessions, self.slots, self.events = {}, {}, []
        self.ids, self.lock = itertools.count(1), threading.Lock()
        self.refuses_deletes = False

    def table(self, *lines):
        heading = '[tool.trivet.suites.live]\nkind = "live"\ntests = "journeys"'
        return "\n".join([heading, f'url = "{self.url}"', *lines, ""])

    def sign_in(self, user):
        token = secrets.token_hex(12)
        self.sessions[token] = user
        return token


@contextmanager
def running_product():
    with Product() as product:
        threading.Thread(target=product.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield product
        finally:
            product.shutdown()


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        with self.server.lock:
            status, content, *headers = self.route(self.server, body)
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        is_page = isinstance(content, str)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((content if is_page else json.dumps(content)).encode())

    do_GET = do_POST = do_PUT = do_DELETE = handle_any

    def route(self, product, body):
        cookie = self.headers.get("Cookie", "").removeprefix("session=")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or cookie
        user = product.sessions.get(token)
        match self.command, self.path.split("/")[1:]:
            case "GET", [""]:
                return 200, f"<h1>{user or 'nobody'}</h1>"
            case "GET", ["login"]:
                return 200, FORM
            case "POST", ["login"]:
                session = product.sign_in(parse_qs(body)["user"][0])
                return 303, "", ("Location", "/"), ("Set-Cookie", f"session={session}; HttpOnly")
            case "POST", ["token"]:
                return 200, {"token": product.sign_in(body)}
            case "GET", ["me"]:
                return (200, {"user": user, "token": token}) if user else (401, {})
            case "POST", ["events"]:
                product.events.append(body)
                return 200, {}
            case "PUT", ["slots", name] if name not in product.slots:
                product.slots[name] = {"name": name, "identity": next(product.ids), "stamp": body}
                return 201, product.slots[name]
            case "PUT", ["slots", _]:
                return 409, {}
            case "GET", ["slots", name] if name in product.slots:
                return 200, product.slots[name]
            case "DELETE", ["slots", name]:
                return (503, {}) if product.refuses_deletes else (200, product.slots.pop(name))
        return 404, {}

    def log_message(self, *_):
        pass
