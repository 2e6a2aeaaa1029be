"""The base class for a driver that the user writes, and the separate process that runs it."""

import os
import signal
import sys
import threading
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from trivet.errors import SetupError, TrivetError
from trivet.hosting import processes
from trivet.hosting.processes import Process
from trivet.hosting.readiness import wait_until_ready
from trivet.live.surface import Surface
from trivet.live.user_code import UserCode
from trivet.run import operating_system
from trivet.run.cleanup import Command
from trivet.run.record import Journal
from trivet.run.run import Run

ARGUMENTS = ("port", "run_id", "workdir", "surface")
_POLL_SECONDS = 0.1


class Driver(ABC):
    """Starts and stops one deployment, in a process of its own that outlives any worker.

    The constructor may ask for `port`, `run_id`, `workdir` and `surface` by name.
    """

    @classmethod
    def check(cls) -> None:
        """Raise if something that `start` needs is missing. It runs before any test."""
        return

    @abstractmethod
    def start(self) -> str:
        """Deploy, and return the base URL. Trivet then waits for the suite's `ready` path."""

    @abstractmethod
    def stop(self) -> None:
        """Undo `start`, even one that failed half-way. It runs once, however the run ends."""


class DriverSpec(BaseModel):
    reference: str
    setting: str
    root: Path
    port: int
    run_id: str
    workdir: Path
    surface: Surface
    news_file: Path
    stops_by_signal: bool = operating_system.HAS_SIGNALS

    def report(self, **status: object) -> None:
        Journal(self.news_file).append(status)

    def reported(self, key: str) -> Any:
        lines = Journal(self.news_file).read()
        return next((line[key] for line in lines if key in line), None)


def start(
    run: Run, name: str, spec: DriverSpec, env: dict[str, str], timeout: float
) -> tuple[str, Process]:
    """Start the driver's process, and wait for the URL that `Driver.start` returns."""
    spec_file = run.file(f"{name}.order")
    spec_file.write_text(spec.model_dump_json(), encoding="utf-8")

    def command(verb: str) -> Command:
        words = [sys.executable, "-P", "-m", __name__, verb, str(spec_file)]
        return Command.without_shell(words, str(spec.root), env)

    process = processes.start(run, name, command("hold"), command("stop"))

    def why_not_ready(_: float) -> str | None:
        if process.exit_code() == 0:  # which the wait allows, for a command that has a `stop`
            raise SetupError(f"{spec.reference} exited before its start() returned a URL.")
        if not spec.reported("url"):
            return "its start() has not returned"
        return None

    wait_until_ready(f"{spec.reference} to start", why_not_ready, timeout, [process])
    return str(spec.reported("url")), process


def _hold(spec: DriverSpec) -> None:
    code = UserCode.load(spec.reference, spec.setting, spec.root)
    driver = code.call({name: getattr(spec, name) for name in ARGUMENTS})
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        if not spec.stops_by_signal:
            threading.Thread(target=_signal_self_when_asked, args=[spec], daemon=True).start()
        spec.report(process=operating_system.identify(os.getpid()))
        with code.explaining_errors():
            url = driver.start()
        if not str(url).startswith(("http://", "https://")):
            raise SetupError(f"{spec.setting}: start() must return a URL, not {url!r}.")
        spec.report(url=str(url))
        while True:
            time.sleep(_POLL_SECONDS)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            with code.explaining_errors():
                driver.stop()
        except TrivetError as error:
            spec.report(stop_failed=str(error))


def _signal_self_when_asked(spec: DriverSpec) -> None:
    while not spec.reported("should_stop"):
        time.sleep(_POLL_SECONDS)
    signal.raise_signal(signal.SIGTERM)


def _stop(spec: DriverSpec) -> None:
    # This runs as a `stop` command, since a process that is only signalled gets just a few seconds.
    identity = spec.reported("process")
    process = identity and operating_system.find(identity)
    if process:
        if spec.stops_by_signal:
            process.terminate()
        else:
            spec.report(should_stop=True)
        while operating_system.is_running(process):
            time.sleep(0.02)
    reason = spec.reported("stop_failed")
    if reason:
        raise SetupError(str(reason))


if __name__ == "__main__":
    action, spec_file = sys.argv[1:]
    spec = DriverSpec.model_validate_json(Path(spec_file).read_bytes())
    try:
        {"hold": _hold, "stop": _stop}[action](spec)
    except TrivetError as error:
        sys.exit(str(error))
