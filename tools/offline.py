"""Run a command in a network namespace that has only loopback: `python tools/offline.py COMMAND…`.

Exits 2 where namespaces are not allowed, or where the isolation cannot be shown.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from typing import NoReturn

import psutil

UNSHARE = ["unshare", "--map-root-user", "--net"]
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1


def stop(reason: str) -> NoReturn:
    print(f"offline: {reason}", file=sys.stderr)
    sys.exit(2)


def reaches(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex(("127.0.0.1", port)) == 0


def outside(command: list[str]) -> int:
    if not shutil.which(UNSHARE[0]):
        stop("network namespaces are not allowed here: there is no `unshare`.")
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True, check=False)
    if trial.returncode:
        stop(f"network namespaces are not allowed here: {trial.stderr.strip()}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        if not reaches(port):
            stop("the listener cannot be reached even from outside the namespace.")
        print(f"offline: before, the listener on port {port} can be reached.", flush=True)
        return subprocess.call(
            [*UNSHARE, sys.executable, __file__, "--inside", str(port), *command]
        )


def inside(port: int, command: list[str]) -> NoReturn:
    if not psutil.net_if_stats()["lo"].isup:
        # As `ip link set lo up` does, which is not on every machine.
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    if reaches(port):
        stop("the listener outside can still be reached from inside the namespace.")
    if others := [
        name for name, link in psutil.net_if_stats().items() if link.isup and name != "lo"
    ]:
        stop(f"the namespace has more than loopback: {', '.join(others)}.")
    print("offline: inside, it cannot, and loopback is the only interface.", flush=True)
    os.execvp(command[0], command)


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        inside(int(sys.argv[2]), sys.argv[3:])
    sys.exit(outside(sys.argv[1:]))
