"""Loopback ports: finding a free one, and telling whose a listener is."""

import socket

import psutil

from trivet.hosting import LOOPBACK
from trivet.hosting.processes import Process
from trivet.origins import Origin
from trivet.run.process_identity import identify

# These listen on behalf of a container, outside the tree of the command that asked for it.
_FORWARDERS = ("docker", "rootlessport", "rootlesskit", "gvproxy", "vpnkit", "conmon", "orbstack")


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(origin: Origin) -> bool:
    try:
        socket.create_connection((origin.host, origin.port), timeout=2).close()
    except OSError:
        return False
    return True


def other_listener(origin: Origin, ours: Process) -> str | None:
    """Who listens at `origin`, if that is known not to be `ours`."""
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
        family = {child.pid for child in supervisor.children(True)} if supervisor else set()
        if not listeners or listeners & family:
            return None
        holder = psutil.Process(min(listeners))
        is_forwarder = any(name in holder.name().lower() for name in _FORWARDERS)
        # A service manager that `start` talked to may have begun it, but not before `start`.
        is_delegated = ours.has_stop and identify(holder.pid)["started"] >= ours.started
        return None if is_forwarder or is_delegated else f"{holder.name()} (pid {holder.pid})"
    except psutil.Error:
        return None
