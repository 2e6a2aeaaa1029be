"""Finds a free loopback port, and finds out which process is listening on a port."""

import socket

import psutil

from trivet.hosting import LOOPBACK
from trivet.hosting.processes import Process
from trivet.origins import Origin
from trivet.run.process_identity import identify

# These listen on behalf of a container, and are not children of the command that started it.
_FORWARDERS = ("docker", "rootlessport", "rootlesskit", "gvproxy", "vpnkit", "conmon", "orbstack")


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(origin: Origin) -> bool:
    try:
        socket.create_connection(origin.socket_address, timeout=2).close()
    except OSError:
        return False
    return True


def other_listener(origin: Origin, ours: Process) -> str | None:
    """Name the process that listens at `origin`, if it is known not to belong to `ours`."""
    try:
        listeners = {
            connection.pid
            for connection in psutil.net_connections("tcp")
            if connection.status == psutil.CONN_LISTEN
            and connection.laddr
            and connection.laddr.port == origin.port
            and connection.pid
        }
        supervisor = ours.supervisor()
        descendants = {child.pid for child in supervisor.children(True)} if supervisor else set()
        if not listeners or listeners & descendants:
            return None
        other = psutil.Process(min(listeners))
        is_forwarder = any(name in other.name().lower() for name in _FORWARDERS)
        # Our command may have asked a service manager for it, unless it is older than ours.
        is_delegated = ours.has_stop and identify(other.pid)["started"] >= ours.started
        return None if is_forwarder or is_delegated else f"{other.name()} (pid {other.pid})"
    except psutil.Error:
        return None
