"""Bringing up what a suite tests."""

import shlex
import sys
from collections.abc import Mapping

from pydantic import BaseModel

from trivet.config.application import AppSuite
from trivet.config.origins import Origin
from trivet.config.placeholders import expand, expand_command
from trivet.errors import SetupError
from trivet.hosting import ports, processes
from trivet.hosting.processes import Process
from trivet.hosting.readiness import await_answer
from trivet.hosting.site import ALIVE_PATH, StaticSite
from trivet.run.command import Command
from trivet.run.run import Run


class Deployment(BaseModel, frozen=True):
    url: str
    origins: tuple[str, ...] = ()
    """Further origins that belong to it, such as its services'."""
    processes: tuple[Process, ...] = ()

    def cause_of_death(self, *, knock: bool = False) -> str | None:
        """With `knock`, also try its port: a launcher can outlive the server that it began."""
        for process in self.processes:
            if process.has_died():
                return process.describe()
        origin = Origin.of(self.url)
        if knock and self.processes and origin and not ports.is_listening(origin):
            return f"nothing listens at {self.url} any more. {self.processes[-1].describe()}"
        return None


def deploy(suite: AppSuite, run: Run) -> Deployment:
    """Build, start and await the application. Call it under `run.once`."""
    port = ports.free_port()
    values = {"port": str(port), "run_id": run.id, "workdir": str(run.workdir)}
    if suite.build:
        processes.run_to_end(run, f"{suite.name}'s build", _command(suite, suite.build, values))
    name = f"{suite.name}'s server"
    if suite.serve:
        site = _site(suite, expand(suite.serve, values))
        return host_folder(run, name, site, port)
    url = expand(suite.url or f"http://{ports.LOOPBACK}:{port}", values)
    if not suite.start:
        return attach(url, suite.ready, suite.ready_timeout)
    start = _command(suite, suite.start, values)
    stop = _command(suite, suite.stop, values) if suite.stop else None
    server = start_server(run, name, start, stop, ready_url(url, suite.ready), suite.ready_timeout)
    return Deployment(url=url, processes=(server,))


def attach(url: str, ready: str, timeout: float) -> Deployment:
    await_answer(ready_url(url, ready), timeout)
    return Deployment(url=url)


def ready_url(url: str, ready: str) -> str:
    return f"{url.rstrip('/')}/{ready.lstrip('/')}"


def start_server(
    run: Run, name: str, start: Command, stop: Command | None, ready: str, timeout: float
) -> Process:
    """Start a command and wait until it, and no stranger, answers at the URL `ready`."""
    origin = Origin.of(ready)
    if origin is None:
        raise SetupError(f"{name} cannot be awaited at {ready}: that is not a URL.")
    advice = "Trivet tests only a server that it started: free the port, or use {port}."
    if ports.is_listening(origin):
        raise SetupError(f"{origin.address} is already in use, before {name} began. {advice}")
    server = processes.start(run, name, start, stop)
    await_answer(ready, timeout, [server])
    if stranger := ports.stranger_on(origin, server):
        raise SetupError(f"{origin.address} is in use by {stranger}, not by {name}. {advice}")
    return server


def host_folder(run: Run, name: str, site: StaticSite, port: int) -> Deployment:
    """Serve a folder from a process of its own, which outlives the worker that asked."""
    words = [sys.executable, "-P", "-m", "trivet.hosting.static", site.model_dump_json(), str(port)]
    origin = f"http://{ports.LOOPBACK}:{port}"
    command = Command(shlex.join(words), str(run.workdir))
    server = start_server(run, name, command, None, origin + ALIVE_PATH, timeout=60)
    return Deployment(url=origin + site.prefix * (site.prefix != "/"), processes=(server,))


def _command(suite: AppSuite, line: str, values: Mapping[str, str]) -> Command:
    return Command(expand_command(line, values), str(suite.root))


def _site(suite: AppSuite, folder: str) -> StaticSite:
    site = StaticSite(root=suite.root / folder, fallback=suite.fallback)
    if not site.root.is_dir():
        raise SetupError(f"{suite.heading} serve: there is no folder {site.root}.")
    if suite.fallback and not site.file(suite.fallback):
        raise SetupError(f"{suite.heading} fallback: {site.root} has no {suite.fallback}.")
    return site
