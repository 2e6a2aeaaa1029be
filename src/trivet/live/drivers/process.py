"""The process that holds a user's `Driver` from its `start` to its `stop`."""

import os
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from trivet.errors import SetupError, TrivetError
from trivet.hosting import processes
from trivet.hosting.processes import Process
from trivet.hosting.readiness import wait_until_ready
from trivet.live.drivers.base import Driver
from trivet.live.surface import Surface
from trivet.live.user_code import UserCode
from trivet.run import process_identity
from trivet.run.command import Command
from trivet.run.journal import Journal
from trivet.run.run import Run

ARGUMENTS = ("port", "run_id", "workdir", "surface")


class DriverSpec(BaseModel):
    reference: str
    setting: str
    root: Path
    port: int
    run_id: str
    workdir: Path
    surface: Surface
    news_file: Path

    def tell(self, **news: object) -> None:
        Journal(self.news_file).append(news)

    def news(self, subject: str) -> Any:
        lines = Journal(self.news_file).read()
        return next((line[subject] for line in lines if subject in line), None)


def start(
    run: Run, name: str, spec: DriverSpec, env: dict[str, str], timeout: float
) -> tuple[str, Process]:
    """Start the driver's process, and wait for the URL that it gives."""
    spec_file = run.file(f"{name}.order")
    spec_file.write_text(spec.model_dump_json())

    def command(verb: str) -> Command:
        words = [sys.executable, "-P", "-m", "trivet.live.driver_process", verb, str(spec_file)]
        return Command(shlex.join(words), str(spec.root), env)

    process = processes.start(run, name, command("hold"), command("stop"))

    def why_not(_: float) -> str | None:
        return None if spec.news("url") else "its start() has not returned"

    wait_until_ready(f"{spec.reference} to start", why_not, timeout, [process])
    return str(spec.news("url")), process


def _hold(spec: DriverSpec) -> None:
    code = UserCode.load(spec.reference, spec.setting, spec.root, Driver)
    driver = code.call({name: getattr(spec, name) for name in ARGUMENTS})
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        spec.tell(process=process_identity.identify(os.getpid()))
        with code.blamed():
            url = driver.start()
        if not str(url).startswith(("http://", "https://")):
            raise SetupError(f"{spec.setting}: start() must return a URL, not {url!r}.")
        spec.tell(url=str(url))
        while True:
            signal.pause()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            with code.blamed():
                driver.stop()
        except TrivetError as error:
            spec.tell(stop_failed=str(error))


def _stop(spec: DriverSpec) -> None:
    # The run gives a stop command time, and would give the holder itself only a few seconds.
    if (who := spec.news("process")) and (holder := process_identity.find(who)):
        holder.terminate()
        while process_identity.is_running(holder):
            time.sleep(0.02)
    if reason := spec.news("stop_failed"):
        raise SetupError(str(reason))


def main(action: str, spec_file: str) -> None:
    spec = DriverSpec.model_validate_json(Path(spec_file).read_bytes())
    try:
        {"hold": _hold, "stop": _stop}[action](spec)
    except TrivetError as error:
        sys.exit(str(error))
