"""The process that holds a user's `Driver` from its `start` to its `stop`."""

from __future__ import annotations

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
from trivet.live.driver import Driver
from trivet.live.surface import Surface
from trivet.live.user_code import UserCode
from trivet.run import identity
from trivet.run.command import Command
from trivet.run.journal import Journal
from trivet.run.run import Run

ARGUMENTS = ("port", "run_id", "workdir", "surface")


class Order(BaseModel):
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
    run: Run, name: str, order: Order, env: dict[str, str], timeout: float
) -> tuple[str, Process]:
    """Start the driver's process, and wait for the URL that it gives."""
    order_file = run.file(f"{name}.order")
    order_file.write_text(order.model_dump_json())

    def command(verb: str) -> Command:
        words = [sys.executable, "-P", "-m", __name__, verb, str(order_file)]
        return Command(shlex.join(words), str(order.root), env)

    process = processes.start(run, name, command("hold"), command("stop"))
    deadline = time.monotonic() + timeout
    while (url := order.news("url")) is None:
        if process.exit_code() is not None:
            raise SetupError(
                f"{order.reference} did not start. Its last output:\n{process.output()}"
            )
        if time.monotonic() > deadline:
            raise SetupError(
                f"Waited {timeout:g} s (`ready_timeout`) for {order.reference} to start. "
                f"Its last output:\n{process.output()}"
            )
        time.sleep(0.02)
    return str(url), process


def _hold(order: Order) -> None:
    code = UserCode.load(order.reference, order.setting, order.root, Driver)
    driver = code.call({name: getattr(order, name) for name in ARGUMENTS})
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        order.tell(process=identity.identify(os.getpid()))
        with code.blamed():
            url = driver.start()
        if not str(url).startswith(("http://", "https://")):
            raise SetupError(f"{order.setting}: start() must return a URL, not {url!r}.")
        order.tell(url=str(url))
        while True:
            signal.pause()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            with code.blamed():
                driver.stop()
        except TrivetError as error:
            order.tell(stop_failed=str(error))


def _stop(order: Order) -> None:
    # The run gives a stop command time, and would give the holder itself only a few seconds.
    if (who := order.news("process")) and (holder := identity.find(who)):
        holder.terminate()
        while identity.is_running(holder):
            time.sleep(0.02)
    if reason := order.news("stop_failed"):
        raise SetupError(str(reason))


if __name__ == "__main__":
    try:
        {"hold": _hold, "stop": _stop}[sys.argv[1]](
            Order.model_validate_json(Path(sys.argv[2]).read_bytes())
        )
    except TrivetError as error:
        sys.exit(str(error))
