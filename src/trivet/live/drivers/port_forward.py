"""Holds a port, and relays it to a `kubectl port-forward` that a reset connection cannot end.

kubectl closes its whole tunnel when either side resets one connection, as a browser does when it
leaves a page. This script keeps the browser's resets from it, and starts it again after the pod's.
"""

import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from trivet.hosting import LOOPBACK

_LISTENING = re.compile(r"Forwarding from \S+:(\d+) ->")
_RESET = re.compile(r"(?i)error occurred forwarding.*(reset by peer|broken pipe)")


class PortForward:
    def __init__(self, kubectl: list[str]) -> None:
        self._kubectl = kubectl
        self._port: int | None = None
        """The one that kubectl has chosen, while it listens."""

    def run(self, listener: socket.socket) -> int:
        """Return kubectl's exit code, once it ends for any reason but a reset."""
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()
        while True:
            with subprocess.Popen(
                self._kubectl,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            ) as kubectl:
                if not self._follow_until_reset(kubectl):
                    return kubectl.wait()
                self._port = None
                kubectl.kill()

    def _follow_until_reset(self, kubectl: subprocess.Popen[str]) -> bool:
        for line in kubectl.stdout or ():
            if not line.startswith("Handling connection"):
                print(line, end="", flush=True)
            listening = _LISTENING.match(line)
            if listening:
                self._port = int(listening[1])
            if _RESET.search(line):
                return True
        return False

    def _accept(self, listener: socket.socket) -> None:
        while True:
            with suppress(ConnectionError):
                client, _ = listener.accept()
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with client, self._connect() as tunnel:
            upload = threading.Thread(target=_copy, args=[client, tunnel], daemon=True)
            upload.start()
            _copy(tunnel, client)
            upload.join()

    def _connect(self) -> socket.socket:
        while True:
            port = self._port
            if port:
                with suppress(ConnectionError):
                    return socket.create_connection((LOOPBACK, port))
            time.sleep(0.02)


def _copy(source: socket.socket, target: socket.socket) -> None:
    """Read to the end even if the target has gone, since closing on unread data is a reset."""
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(65536):
            with suppress(OSError):
                target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    port, *words = sys.argv[1:]
    try:
        sys.exit(PortForward(words).run(socket.create_server((LOOPBACK, int(port)))))
    except OSError as error:
        sys.exit(str(error))
