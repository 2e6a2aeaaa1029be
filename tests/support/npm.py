"""An npm registry on loopback, with the packages that a test publishes to it."""

import base64
import hashlib
import io
import json
import os
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


def digest(content):
    return "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()


def forget_npm_settings(monkeypatch, folder):
    for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("npm_config_userconfig", str(folder / "user.npmrc"))
    monkeypatch.setenv("npm_config_cache", str(folder / "npm-cache"))
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Registry:
    def __init__(self, url):
        self.url, self.token = url, None
        self.listings, self.tarballs, self.requests = {}, {}, []

    def publish(self, name, version, files, **about):
        manifest = {"name": name, "version": version, **about}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for path, text in {"package.json": json.dumps(manifest), **files}.items():
                member = tarfile.TarInfo(f"package/{path}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        path = f"{name}/-/{version}.tgz"
        self.tarballs[path] = packed.getvalue()
        dist = {"tarball": self.url + path, "integrity": digest(packed.getvalue())}
        listing = self.listings.setdefault(name, {"name": name, "versions": {}})
        listing["versions"][version] = {**manifest, "dist": dist}
        listing["dist-tags"] = {"latest": version}


@contextmanager
def registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path[1:])
            served.requests.append(path)
            body = served.tarballs.get(path) or json.dumps(served.listings.get(path, {})).encode()
            status = 404 if body == b"{}" else 200
            if served.token and self.headers["Authorization"] != f"Bearer {served.token}":
                status, body = 401, b"{}"
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        served = Registry(f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield served
        server.shutdown()
