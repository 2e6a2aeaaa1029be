"""A private certificate authority, a server that echoes, and a company's proxy, all on loopback."""

import base64
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"


def make_certificates(folder):
    """Write ca.pem, and server.pem with server.key for 127.0.0.1 and shop.test."""
    commands = [
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=shop -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1,DNS:shop.test -addext basicConstraints=CA:FALSE",
    ]
    for command in commands:
        subprocess.run(f"{_NEW} {command}".split(), cwd=folder, check=True, capture_output=True)
    return folder


def server_tls(folder):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.pem", folder / "server.key")
    return tls


@contextmanager
def serving(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen, server.handle_error = [], lambda *_: None
        server.address = f"127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Echo(BaseHTTPRequestHandler):
    """Responds with the request's headers and certificate. `/private` needs a password."""

    def do_GET(self):
        needs_password = self.path == "/private" and "Authorization" not in self.headers
        self.send_response(401 if needs_password else 200)
        self.send_header("WWW-Authenticate", "Basic")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        peer = isinstance(self.connection, ssl.SSLSocket) and self.connection.getpeercert()
        name = peer["subject"][0][0][1] if peer else ""
        self.wfile.write(f"<title>echo</title><pre>{self.headers}Certificate: {name}".encode())

    def log_message(self, *_):
        pass


class CompanyProxy(BaseHTTPRequestHandler):
    """Takes every host for 127.0.0.1, so that a name such as shop.test works only through it."""

    USER_IN_A_URL = "me:p%40ss-word"
    rbufsize = 0

    def do_CONNECT(self):
        if self.is_let_in():
            self.wfile.write(b"HTTP/1.1 200 OK\r\nVia: company\r\n\r\n")
            self.relay(urlsplit(f"//{self.path}").port, b"")

    def do_GET(self):
        if self.is_let_in():
            url = urlsplit(self.path)
            self.relay(url.port, f"GET {url.path} HTTP/1.0\r\n\r\n".encode())

    def is_let_in(self):
        expected = f"Basic {base64.b64encode(b'me:p@ss-word').decode()}"
        if self.headers["Proxy-Authorization"] != expected:
            self.send_error(407)
            return False
        self.server.seen.append(f"{self.command} {self.path}")
        return True

    def relay(self, port, first):
        def upload():
            with suppress(OSError, ValueError):
                while data := self.connection.recv(65536):
                    server.sendall(data)

        with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
            server.sendall(first)
            if not first:
                threading.Thread(target=upload, daemon=True).start()
            with server.makefile("rb", buffering=0) as response:
                shutil.copyfileobj(response, self.wfile)

    def log_message(self, *_):
        pass
