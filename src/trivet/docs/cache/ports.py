"""Takes this run's ports out of what is stored or compared, and puts them back in."""

import re

from trivet.hosting import LOOPBACK

# In a URL, in a URL that is a parameter of another, and in a stored `Origin`.
_BEFORE_PORT = rf'{re.escape(LOOPBACK)}(?::|%(?:25)*3[Aa]|","port":)'


class Ports:
    def __init__(self, **ports: int) -> None:
        # JSON never holds a raw NUL, so no page's own text can be mistaken for a mark.
        self._marks = {b"%d" % port: b"\0%s\0" % name.encode() for name, port in ports.items()}
        numbers = "|".join(map(str, ports.values()))
        self._pattern = re.compile(rf"({_BEFORE_PORT})({numbers})(?!\d)".encode())

    def removed(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: found[1] + self._marks[found[2]], data)

    def restored(self, data: bytes) -> bytes:
        for port, mark in self._marks.items():
            data = data.replace(mark, port)
        return data
