"""Waiting until a server answers. It does without httpx, which a fixed suite need not load."""

import ssl
import string
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

from trivet.errors import SetupError
from trivet.hosting.processes import Process
from trivet.origins import Origin
from trivet.text import printable


def wait_for_response(url: str, timeout: float, processes: Sequence[Process] = ()) -> None:
    """Any status below 400 will do, and so will a request to sign in."""
    if (origin := Origin.of(url)) is None:
        raise SetupError(f"{url} is not a URL.")
    deadline = time.monotonic() + timeout
    while True:
        if dead := [process for process in processes if process.has_died()]:
            raise SetupError(f"While {url} was awaited, {dead[0].describe()}")
        try:
            status = _status(origin, url, patience=max(0.5, deadline - time.monotonic()))
            if status < 400 or status in (401, 403):
                return
            last = f"HTTP {status}"
        except (OSError, HTTPException, UnicodeError) as error:
            last = printable(f"{type(error).__name__}: {error}")
        if time.monotonic() > deadline:
            headline = f"Waited {timeout:g} s for {url} to answer (last: {last})."
            raise SetupError("\n".join([headline, *(p.describe() for p in processes)]))
        time.sleep(0.05)


def _status(origin: Origin, url: str, patience: float) -> int:
    if origin.scheme == "https":
        # The question is whether it is up; the browser judges its certificate.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        server: HTTPConnection = HTTPSConnection(origin.address, timeout=patience, context=tls)
    else:
        server = HTTPConnection(origin.address, timeout=patience)
    parts = urlsplit(url)
    target = quote(parts.path + f"?{parts.query}" * bool(parts.query), safe=string.punctuation)
    with closing(server):
        server.request("GET", target, headers={"Accept": "*/*", "User-Agent": "trivet"})
        with server.getresponse() as answer:
            return answer.status
