"""Run Fleet over the scenario, as real processes, until one of them ends or a signal arrives."""

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from scenario.projections import CLUSTER, new_domain, post_inputs, write_inputs
from scenario.surfaces import OPERATIONAL_TARGET, SURFACES


def up(port: int, surface: str, mermaid: Path, workdir: Path | None, domain: str | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # unwinds the stack below
    url, signing_key = f"http://127.0.0.1:{port}", secrets.token_hex()
    domain = domain or new_domain()
    processes: list[subprocess.Popen[bytes]] = []

    with ExitStack() as stack:

        def start(module: str, **options: object) -> None:
            flags = [f"--{name}={value}" for name, value in options.items()]
            environment = os.environ | {"FLEET_SIGNING_KEY": signing_key}
            process = subprocess.Popen([sys.executable, "-m", module, *flags], env=environment)
            processes.append(stack.enter_context(process))
            stack.callback(process.terminate)

        def pause() -> None:
            time.sleep(0.1)
            for process in processes:
                if process.poll() is not None:
                    sys.exit(f"{process.args!r} ended with status {process.returncode}")

        data = Path(stack.enter_context(TemporaryDirectory(prefix="fleet-", dir=workdir)))
        write_inputs(data, surface)
        start("fleet", port=port, data=data, domain=domain, mermaid=mermaid)
        with httpx.Client(base_url=url, trust_env=False, timeout=30) as fleet:
            while not _serves(fleet, domain):
                pause()
            if OPERATIONAL_TARGET in SURFACES[surface]:
                start("fleet.reconciler", url=url, cluster=data / CLUSTER)
            post_inputs(fleet, signing_key)
        print(f"Fleet ({surface}) is at {url}", flush=True)
        while True:
            pause()


def _serves(fleet: httpx.Client, domain: str) -> bool:
    """Whether this start's Fleet answers, and not something else that already had the port."""
    try:
        return domain in fleet.get("/api/session").text
    except httpx.TransportError:
        return False
