"""Builds and starts the application that a suite tests, and its services."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from trivet.config.application import APP, AppSuite
from trivet.config.base import expand, expand_command
from trivet.errors import SetupError
from trivet.hosting import LOOPBACK, processes, readiness
from trivet.hosting.processes import Process
from trivet.hosting.readiness import origin_of, wait_for_connection, wait_for_response
from trivet.hosting.static_site import StaticSite
from trivet.run.cleanup import Command
from trivet.run.run import Run
from trivet.support.origins import Origin


class Deployment(BaseModel, frozen=True):
    url: str
    origins: tuple[str, ...] = ()
    """The application's other origins, such as those of its services."""
    services: dict[str, str] = {}
    """The URL of each service, by name."""
    processes: tuple[Process, ...] = ()
    site: StaticSite | None = None
    """The files, if Trivet's own server serves them."""

    def why_it_died(self, *, check_port: bool = False) -> str | None:
        """Say what died, if anything. `check_port` detects a launcher that outlived its server."""
        for process in self.processes:
            if process.has_died():
                return process.describe()
        origin = Origin.of(self.url)
        if check_port and self.processes and origin and not readiness.is_listening(origin):
            return f"nothing is listening at {self.url} any more. {self.processes[-1].describe()}"
        return None


@dataclass
class PreparedSuite:
    """A suite whose build, services and set-up are done, but whose application has not started."""

    suite: AppSuite
    port: int
    values: dict[str, str]
    """The value of each placeholder, by name."""
    services: list[Process] = field(default_factory=list)

    @property
    def env(self) -> dict[str, str]:
        return _expand_all(self.suite.env, self.values)

    def command(self, line: str) -> Command:
        return Command(expand_command(line, self.values), str(self.suite.root), self.env)

    def ready_url(self, url: str) -> str:
        return ready_url(url, expand(self.suite.ready, self.values))

    def deployment(self, url: str, *own: Process) -> Deployment:
        services = {name: self.values[f"{name}.url"] for name in self.suite.services}
        origins = tuple(str(Origin.of(each)) for each in services.values())
        processes = (*self.services, *own)
        return Deployment(url=url, origins=origins, services=services, processes=processes)


def deploy(suite: AppSuite, run: Run, surface: str = "default") -> Deployment:
    """Build and start the application, and wait until it is ready. Call this in `run.once`."""
    prepared = prepare(suite, run, surface)
    name = f"{suite.name}'s server"
    if suite.serve:
        site = _site(suite, expand(suite.serve, prepared.values))
        hosted = host_folder(run, name, site, prepared.port)
        return prepared.deployment(hosted.url, *hosted.processes).model_copy(update={"site": site})
    url = _app_url(suite, prepared.values)
    ready = prepared.ready_url(url)
    if not suite.start:
        wait_for_response(ready, suite.ready_timeout, prepared.services)
        return prepared.deployment(url)
    start = prepared.command(suite.start)
    stop = prepared.command(suite.stop) if suite.stop else None
    server = start_server(run, name, start, stop, ready, suite.ready_timeout)
    return prepared.deployment(url, server)


def prepare(suite: AppSuite, run: Run, surface: str = "default") -> PreparedSuite:
    """Choose every port and URL, then run `build`, the services in order, and `setup`."""
    port, *service_ports = _free_ports(1 + len(suite.services))
    values = {"port": str(port), "run_id": run.id, "workdir": str(run.workdir), "surface": surface}
    for (name, service), own in zip(suite.services.items(), service_ports, strict=True):
        values |= _url_placeholders(name, expand(service.url, {**values, "port": str(own)}))
    prepared = PreparedSuite(suite, port, _url_placeholders(APP, _app_url(suite, values)) | values)
    if suite.build:
        processes.run_to_end(run, f"{suite.name}'s build", prepared.command(suite.build))
    for name in suite.services:
        prepared.services.append(_start_service(run, prepared, name))
    if suite.setup:
        processes.run_to_end(run, f"{suite.name}'s setup", prepared.command(suite.setup))
    return prepared


def _start_service(run: Run, prepared: PreparedSuite, name: str) -> Process:
    service = prepared.suite.services[name]
    values = {**prepared.values, "port": prepared.values[f"{name}.port"]}
    cwd = str(prepared.suite.root / expand(service.cwd, values))
    env = _expand_all(service.env, values)
    start = Command(expand_command(service.start, values), cwd, env)
    stop = Command(expand_command(service.stop, values), cwd, env) if service.stop else None
    title = f"{prepared.suite.name}'s service {name}"
    if service.ready is False:
        return processes.start(run, title, start, stop)
    ready = ready_url(values[f"{name}.url"], expand(service.ready or "", values))
    wait = wait_for_response if service.ready else wait_for_connection
    return start_server(run, title, start, stop, ready, service.ready_timeout, wait)


def attach(url: str, ready: str, timeout: float) -> Deployment:
    wait_for_response(ready_url(url, ready), timeout)
    return Deployment(url=url)


def ready_url(url: str, ready: str) -> str:
    """Return the URL to poll. `ready` is either a full URL or a path below `url`."""
    if ready.lower().startswith(("http://", "https://")):
        return ready
    return f"{url.rstrip('/')}/{ready.lstrip('/')}"


def start_server(
    run: Run,
    name: str,
    start: Command,
    stop: Command | None,
    ready: str,
    timeout: float,
    wait: Callable[[str, float, Sequence[Process]], None] = wait_for_response,
) -> Process:
    """Start a command, wait for the URL `ready`, and check that no other process serves it."""
    origin = origin_of(ready)
    advice = "Trivet tests only a server that it started. Free the port, or use {port}."
    if readiness.is_listening(origin):
        raise SetupError(f"{origin.address} is already in use, so {name} cannot start. {advice}")
    server = processes.start(run, name, start, stop)
    wait(ready, timeout, [server])
    other = readiness.other_listener(origin, server)
    if other:
        raise SetupError(f"{origin.address} is in use by {other}, not by {name}. {advice}")
    return server


def host_folder(run: Run, name: str, site: StaticSite, port: int) -> Deployment:
    """Serve a folder from a separate process, which outlives the worker that started it."""
    python = [sys.executable, "-P", "-m", "trivet.hosting.static_server"]
    command = Command.without_shell([*python, site.model_dump_json(), str(port)], str(run.workdir))
    origin = f"http://{LOOPBACK}:{port}"
    server = start_server(run, name, command, None, origin, timeout=60, wait=wait_for_connection)
    url = origin if site.prefix == "/" else origin + site.prefix
    return Deployment(url=url, processes=(server,))


def _free_ports(count: int) -> list[int]:
    found: set[int] = set()
    while len(found) < count:
        found.add(readiness.free_port())
    return list(found)


def _app_url(suite: AppSuite, values: Mapping[str, str]) -> str:
    return expand(suite.url or f"http://{LOOPBACK}:{{port}}", values)


def _url_placeholders(name: str, url: str) -> dict[str, str]:
    origin = Origin.of(url)
    if origin is None:
        raise SetupError(f"The `url` of {name} is not a valid URL: {url}")
    return {f"{name}.url": url.rstrip("/"), f"{name}.port": str(origin.port)}


def _expand_all(env: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    return {name: expand(value, values) for name, value in env.items()}


def _site(suite: AppSuite, folder: str) -> StaticSite:
    site = StaticSite(root=suite.root / folder, fallback=suite.fallback)
    if not site.root.is_dir():
        raise SetupError(f"{suite.heading} serve: there is no folder {site.root}.")
    if suite.fallback and not site.file(suite.fallback):
        raise SetupError(f"{suite.heading} fallback: {site.root} has no {suite.fallback}.")
    return site
