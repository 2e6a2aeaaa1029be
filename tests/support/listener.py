"""A second loopback server, which records any contact by TCP or UDP."""

import select
import socket


class Listener:
    def __init__(self):
        while True:
            self._tcp = socket.create_server(("127.0.0.1", 0), backlog=64)
            self._udp = socket.socket(type=socket.SOCK_DGRAM)
            self.port = self._tcp.getsockname()[1]
            try:
                self._udp.bind(("127.0.0.1", self.port))
                return
            except OSError:  # free for TCP only
                self.close()

    def was_reached(self):
        return bool(select.select([self._tcp, self._udp], [], [], 0)[0])

    def close(self):
        self._tcp.close()
        self._udp.close()
