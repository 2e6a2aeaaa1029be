"""Finds a free loopback port, and finds out which process is listening on a port."""

import socket

import psutil

from trivet.hosting import LOOPBACK
from trivet.hosting.processes import Process
from trivet.origins import Origin
from trivet.run import operating_system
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
        listeners = operating_system.listening_pids(origin.port)
        supervisor = ours.supervisor()
        descendants = operating_system.started_by(supervisor) if supervisor else set()
        if not listeners or listeners & {process.pid for process in descendants}:
            return None
        other = psutil.Process(min(listeners))
        is_forwarder = any(name in other.name().lower() for name in _FORWARDERS)
        # Our command may have asked a service manager for it, or have left it without a parent.
        may_be_untraced = ours.has_stop or not operating_system.LISTS_ORPHANS
        may_be_ours = may_be_untraced and identify(other.pid)["started"] >= ours.started
        return None if is_forwarder or may_be_ours else f"{other.name()} (pid {other.pid})"
    except psutil.Error:
        return None
