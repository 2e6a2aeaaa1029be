"""The token flow of hosted registries, against a loopback mock."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from trivet.config.containers import Artifact
from trivet.errors import SetupError
from trivet.live.drivers.compose_artifact import Registry, stored_login


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        authorization, port = self.headers["Authorization"], self.server.server_port
        self.server.seen.append((self.path, authorization))
        if self.path.startswith("/token"):
            self.reply(200, b'{"access_token": "granted"}')
        elif self.path == "/storage":
            self.reply(200, b"content")
        elif authorization != "Bearer granted":
            realm = f"http://127.0.0.1:{port}/token"
            challenge = f'Bearer realm="{realm}",service="own",scope="repository:shop:pull"'
            self.reply(401, b"", {"WWW-Authenticate": challenge})
        elif self.path.endswith("/huge"):
            self.reply(200, bytes(4 * 1024 * 1024 + 1))
        else:
            self.reply(307, b"", {"Location": f"http://localhost:{port}/storage"})

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def test_a_login_buys_a_token_that_goes_to_the_registry_alone(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        (tmp_path / "config.json").write_text(
            json.dumps({"auths": {address: {"auth": "bWU6cHc="}}})
        )
        with Registry(Artifact(address, "shop", "x"), {"DOCKER_CONFIG": str(tmp_path)}) as registry:
            assert registry.get("blobs/one") == b"content"
            assert server.seen == [
                ("/v2/shop/blobs/one", None),
                ("/token?service=own&scope=repository%3Ashop%3Apull", "Basic bWU6cHc="),
                ("/v2/shop/blobs/one", "Bearer granted"),
                ("/storage", None),
            ]
            with pytest.raises(SetupError, match="larger than the limit of 4 MiB"):
                registry.get("blobs/huge")
        server.shutdown()


@pytest.mark.parametrize("key", ["registry.test", "https://registry.test/v2/"])
def test_a_login_is_found_under_a_host_or_a_url(tmp_path, key):
    auths = {"registry.test:5000": {"auth": "other"}, key: {"auth": "own"}}
    (tmp_path / "config.json").write_text(json.dumps({"auths": auths}))
    assert stored_login("registry.test", {"DOCKER_CONFIG": str(tmp_path)}) == "own"
