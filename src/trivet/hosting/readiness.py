"""Finds a server a free port, and waits until that server, and no other, responds on it."""

import re
import secrets
import socket
import string
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote, urlsplit

import psutil

from trivet.errors import SetupError
from trivet.hosting import LOOPBACK
from trivet.hosting.processes import Process
from trivet.run import operating_system
from trivet.support.connections import proxy_url_for, trusting_ssl_context
from trivet.support.origins import Origin
from trivet.support.text import printable

# Below the ports that systems hand out themselves, and below Kubernetes' node ports.
_PORTS = range(20_000, 30_000)
# These listen on behalf of a container, and are not children of the command that started it.
_FORWARDER = re.compile(
    r"(?i)docker|rootless(port|kit)|gvproxy|vpnkit|conmon|orbstack|limactl|^ssh(\.exe)?$"
)


def free_port() -> int:
    """Return a port that the system will not give to another process before ours binds it."""
    for _ in range(100):
        with socket.socket() as probe, suppress(OSError):
            probe.bind((LOOPBACK, secrets.choice(_PORTS)))
            return int(probe.getsockname()[1])
    raise SetupError(f"Trivet found no free port from {_PORTS[0]} to {_PORTS[-1]} on {LOOPBACK}.")


def is_listening(origin: Origin) -> bool:
    try:
        socket.create_connection(origin.socket_address, timeout=2).close()
    except OSError:
        return False
    return True


def other_listener(origin: Origin, ours: Process) -> str | None:
    """Name the process that listens at `origin`, if it is known not to belong to `ours`."""
    try:
        listeners = operating_system.listening_pids(origin.port)
        supervisor = ours.supervisor()
        descendants = operating_system.started_by(supervisor) if supervisor else set()
        if not listeners or listeners & {process.pid for process in descendants}:
            return None
        other = psutil.Process(min(listeners))
        is_forwarder = _FORWARDER.search(other.name())
        # Our command may have asked a service manager for it, or have left it without a parent.
        may_be_untraced = ours.has_stop or not operating_system.LISTS_ORPHANS
        is_newer = operating_system.identify(other.pid)["started"] >= ours.started
        if is_forwarder or (may_be_untraced and is_newer):
            return None
        return f"{other.name()} (pid {other.pid})"
    except psutil.Error:
        return None


def wait_until_ready(
    what: str, why_not: Callable[[float], str | None], timeout: float, processes: Sequence[Process]
) -> None:
    """Call `why_not` with the seconds left until it returns None. Fail if a process dies."""
    deadline = time.monotonic() + timeout
    while True:
        for process in processes:
            if process.has_died():
                raise SetupError(f"While Trivet waited for {what}, {process.describe()}")
        reason = why_not(deadline - time.monotonic())
        if reason is None:
            return
        if time.monotonic() > deadline:
            headline = f"Waited {timeout:g} s for {what} ({reason}). The limit is `ready_timeout`."
            raise SetupError("\n".join([headline, *(p.describe() for p in processes)]))
        time.sleep(0.05)


def wait_for_response(url: str, timeout: float, processes: Sequence[Process] = ()) -> None:
    """Wait until `url` responds with a status below 400, or asks the client to sign in."""

    def why_not(seconds_left: float) -> str | None:
        try:
            status = _status(url, timeout=max(0.5, seconds_left))
        except (OSError, HTTPException, UnicodeError) as error:
            return printable(f"last error: {type(error).__name__}: {error}")
        if status < 400 or status in (401, 403):
            return None
        return f"last status: HTTP {status}"

    wait_until_ready(f"{url} to respond", why_not, timeout, processes)


def wait_for_connection(url: str, timeout: float, processes: Sequence[Process]) -> None:
    """Wait until a server that does not speak HTTP, such as a database, accepts a connection."""
    origin = origin_of(url)
    what = f"{origin.address} to accept a connection"
    wait_until_ready(
        what, lambda _: None if is_listening(origin) else "refused", timeout, processes
    )


def origin_of(url: str) -> Origin:
    origin = Origin.of(url)
    if origin is None:
        raise SetupError(f"Trivet cannot wait for {url}, because it is not a URL.")
    return origin


def _status_through(proxy: str, url: str, timeout: float) -> int:
    import httpx  # slow to import, and a server on loopback does not need it

    from trivet.support.http_client import new_client

    try:
        with new_client(verify=False, timeout=timeout) as http, http.stream("GET", url) as response:
            return response.status_code
    except httpx.HTTPError as error:
        raise ConnectionError(f"through the proxy {Origin.of(proxy)}: {error}") from None


def _status(url: str, timeout: float) -> int:
    proxy = proxy_url_for(url)
    if proxy:
        return _status_through(proxy, url, timeout)
    origin = origin_of(url)
    parts = urlsplit(url)
    target = quote(f"{parts.path}?{parts.query}" if parts.query else parts.path, string.punctuation)
    host = str(origin).partition("://")[2]  # without a default port, as a browser sends it
    with closing(HTTPConnection(origin.address)) as server:
        server.sock = socket.create_connection(origin.socket_address, timeout)
        if origin.scheme == "https":
            # This only checks that the server is up. The browser verifies its certificate.
            tls = trusting_ssl_context()
            server.sock = tls.wrap_socket(server.sock, server_hostname=origin.host)
        headers = {"Host": host, "Accept": "*/*", "User-Agent": "trivet"}
        server.request("GET", target, headers=headers)
        with server.getresponse() as response:
            return response.status
