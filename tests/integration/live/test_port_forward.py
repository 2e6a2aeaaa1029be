"""The port-forward of the driver `kind`, with a stand-in for kubectl."""

import json
import socket
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from support.network import serving
from support.waiting import wait_until

from trivet.hosting import processes, readiness
from trivet.run.cleanup import Command
from trivet.run.run import Run

STAND_IN = Path(__file__).parents[2] / "support/containers/node_commands.py"


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


class Pod(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        if self.path == "/large":
            self.wfile.write(bytes(30_000_000))
            self.server.has_sent.set()

    def do_POST(self):
        self.rfile.close()
        reset(self.connection)

    def log_message(self, *_):
        pass


@pytest.fixture
def forward(tmp_path):
    with serving(Pod) as pod, Run.begin(tmp_path) as run:
        pod.has_sent = threading.Event()
        (tmp_path / "settings.json").write_text(json.dumps({"pod_port": pod.server_port}))
        port = readiness.free_port()
        kubectl = [sys.executable, str(STAND_IN), str(tmp_path), "kubectl", "port-forward"]
        words = [sys.executable, "-m", "trivet.live.drivers.port_forward", str(port), *kubectl]
        command = Command.without_shell([*words, "--address", "127.0.0.1", ":80"], str(tmp_path))
        process = processes.start(run, "port-forward", command)
        readiness.wait_for_response(f"http://127.0.0.1:{port}", 60, [process])
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
            yield SimpleNamespace(pod=pod, port=port, process=process, http=http)


def test_the_next_request_waits_for_a_new_tunnel_after_the_pod_resets_a_connection(forward):
    with pytest.raises(httpx.TransportError):
        forward.http.post("/")

    assert forward.http.get("/").is_success
    assert forward.process.output().count("Forwarding from") == 2


def test_a_client_that_leaves_in_mid_response_does_not_disturb_the_tunnel(forward):
    client = socket.create_connection(("127.0.0.1", forward.port))
    client.sendall(b"GET /large HTTP/1.0\r\n\r\n")
    assert client.recv(4) == b"HTTP"
    reset(client)

    assert forward.pod.has_sent.wait(30)
    assert forward.http.get("/").is_success
    assert forward.process.output().count("Forwarding from") == 1


def test_it_ends_when_the_pod_no_longer_listens(forward):
    forward.pod.shutdown()
    forward.pod.server_close()
    with pytest.raises(httpx.TransportError):
        forward.http.get("/")

    wait_until(forward.process.has_died, "the port-forward to end")
    assert "lost connection to pod" in forward.process.output()
