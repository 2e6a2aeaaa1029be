"""Brings up a Compose project under the run's own name, and removes it by that name."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from trivet.config.base import expand
from trivet.config.containers import Artifact, ComposeSettings
from trivet.config.live import LiveSuite
from trivet.errors import ConfigError, SetupError
from trivet.hosting import LOOPBACK, processes
from trivet.hosting.deployment import Deployment, PreparedSuite, ready_url
from trivet.hosting.readiness import origin_of, wait_for_response, wait_until_ready
from trivet.live.drivers.compose_artifact import download
from trivet.live.drivers.stack import Stack, choose, is_older, quoted
from trivet.run.run import Run
from trivet.support.origins import bracketed

PROJECT_LABEL = "com.docker.compose.project"
_OLDEST = (2, 20)


class Resource(NamedTuple):
    kind: str
    """`container`, `volume` or `network`."""
    name: str
    project: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def conflicts(project: str, config: Any, existing: Iterable[Resource]) -> list[Resource]:
    """Return what Compose would take over, or remove at the end, although it did not create it."""
    named = {("container", each.get("container_name")) for each in config["services"].values()}
    for kind in ("volume", "network"):
        declared = config.get(f"{kind}s", {}).values()
        named |= {(kind, each["name"]) for each in declared if not each.get("external")}
    return [
        each
        for each in existing
        if project in (each.project, each.name)
        or (each.kind, each.name) in named
        # Another suite of this run may have a project whose name begins with this one's.
        or (each.name.startswith((f"{project}-", f"{project}_")) and not each.project)
    ]


def container_ports(config: Any) -> dict[str, list[int]]:
    """Return the TCP ports that each service publishes, for the services that have any."""
    ports = {
        name: [p["target"] for p in service.get("ports", ()) if p.get("protocol", "tcp") == "tcp"]
        for name, service in config["services"].items()
    }
    return {name: targets for name, targets in ports.items() if targets}


def application(heading: str, settings: ComposeSettings, config: Any) -> tuple[str, int]:
    """Return the service that tests open, and its port inside the container."""
    ports = container_ports(config)
    what = "service that publishes a port under `ports:`"
    name = choose(f"{heading} compose.service", settings.service, {n: n for n in ports}, what)
    targets = {str(target): target for target in ports[name]}
    what = f"container port that {name} publishes"
    return name, choose(f"{heading} compose.port", settings.port, targets, what)


def service_of(container: Any) -> str:
    return str(container["Config"]["Labels"]["com.docker.compose.service"])


def why_it_failed(container: Any) -> str | None:
    """A container that exited with 0, such as a migration, has done its job."""
    state = container["State"]
    if state["Status"] in ("exited", "dead") and (state["ExitCode"] or state["Status"] == "dead"):
        cause = ", out of memory" if state.get("OOMKilled") else ""
        return f"Service {service_of(container)} exited with {state['ExitCode']}{cause}."
    health = state.get("Health") or {}
    if state["Status"] == "running" and health.get("Status") == "unhealthy":
        reason = f"Service {service_of(container)} is unhealthy."
        if health.get("Log") and health["Log"][-1]["Output"].strip():
            reason += f" Its last health check said:{quoted(health['Log'][-1]['Output'])}"
        return reason
    return None


def still_starting(containers: Iterable[Any]) -> Iterator[str]:
    for container in containers:
        state = container["State"]
        health = state.get("Health") or {}
        if state["Status"] not in ("running", "exited"):
            yield f"{service_of(container)} is {state['Status']}"
        elif state["Status"] == "running" and health.get("Status") == "starting":
            yield f"{service_of(container)} has not passed its health check"


def published(container: Any, engine: str) -> Mapping[int, str]:
    """Return the URL on the host for each of a container's published TCP ports."""
    address = urlsplit(engine)
    engine_host = LOOPBACK
    if address.scheme in ("tcp", "ssh") and address.hostname:
        engine_host = address.hostname
    urls = {}
    for port, bindings in (container["NetworkSettings"].get("Ports") or {}).items():
        number, _, protocol = port.partition("/")
        if protocol == "tcp" and bindings:
            binding = min(bindings, key=lambda each: ":" in each["HostIp"])  # IPv4 first
            host = binding["HostIp"]
            if host in ("", "0.0.0.0", "::"):
                host = engine_host
            urls[int(number)] = f"http://{bracketed(host)}:{binding['HostPort']}"
    return urls


class ComposeStack(Stack):
    program: tuple[str, ...] = ()
    built_images: tuple[str, ...] = ()
    """Images that Compose names after the project, which no later run can use."""

    def check(self) -> None:
        self.engine_version()
        for program in (("docker", "compose"), ("docker-compose",)):
            with suppress(SetupError):
                if not is_older(self.output(*program, "version", "--short"), _OLDEST):
                    self.program = program
                    return
        raise SetupError(
            "Neither `docker compose` nor `docker-compose` is Compose 2.20 or later. Install it."
        )

    def start(self, run: Run, suite: LiveSuite, prepared: PreparedSuite) -> Deployment:
        compose = [*self._compose(), *self._file_flags(suite, prepared)]
        config = self.read_json(*compose, "config", "--format", "json")
        service, port = application(suite.heading, suite.compose, config)
        taken = conflicts(self.name, config, self._resources())
        if taken:
            raise SetupError(
                f"{suite.heading} was not started, because Compose would take over what already "
                f"exists: {', '.join(map(str, taken))}. Remove it, or remove its `name` or "
                "`container_name` from the Compose file, or mark it `external: true`."
            )
        self.built_images = tuple(
            f"{self.name}-{name}"
            for name, each in config["services"].items()
            if "image" not in each
        )
        self.record(run, suite)
        try:
            # Without --build, Compose would run an image that was built from older code.
            limit = ["--wait-timeout", str(math.ceil(suite.ready_timeout))]  # for `depends_on`
            self.step(run, *compose, "up", "--detach", "--build", *limit)
        except SetupError:
            self._raise_for_failed(self._containers())
            raise
        # `up --wait` would fail on a service that finishes its job, such as a migration.
        wait_until_ready(
            "the services", self._why_not_ready, suite.ready_timeout, prepared.services
        )
        return self._deployment(run, suite, prepared, config, service, port)

    def watch(self, container_id: str) -> None:
        """Wait until a container ends, and then raise. This has a supervised process."""
        code = self.output("docker", "wait", container_id, wait=None).strip()
        raise SetupError(f"Its container exited with {code}.{self._last_lines(container_id)}")

    def logs(self) -> Iterator[tuple[str, str]]:
        for container in self._containers():
            name = container["Name"].lstrip("/").removeprefix(f"{self.name}-")
            yield name, self.log("docker", "logs", container["Id"])

    def remove(self) -> None:
        # With no file, Compose removes only what has this project's label.
        self.output(*self._compose(), "down", "--volumes", "--remove-orphans", "--timeout", "10")
        for image in self.built_images:
            if self.output("docker", "image", "ls", "--quiet", image).strip():
                self.output("docker", "image", "rm", image)
        left = [str(each) for each in self._resources() if each.project == self.name]
        if left:
            raise SetupError(f"Compose could not remove {', '.join(left)}.")

    def _compose(self) -> list[str]:
        return [*self.program, "--ansi", "never", "--project-name", self.name]

    def _file_flags(self, suite: LiveSuite, prepared: PreparedSuite) -> Iterator[str]:
        for text in (expand(each, prepared.values) for each in suite.compose.file):
            try:
                artifact = Artifact.parse(text)
            except ValueError as error:
                raise ConfigError(f"{suite.heading} compose.file: {error}") from None
            # Compose gets the bytes that were verified, instead of fetching them again.
            if artifact:
                file = download(artifact, self)
            else:
                file = self.root / text
            if not file.is_file():
                raise ConfigError(f"{suite.heading} compose.file: there is no file {file}.")
            yield from ("--file", str(file))

    def _resources(self) -> Iterator[Resource]:
        for kind, name, flags in [
            ("container", "Names", ["--all"]),
            ("volume", "Name", []),
            ("network", "Name", []),
        ]:
            columns = f'{{{{.{name}}}}} {{{{.Label "{PROJECT_LABEL}"}}}}'
            for line in self.output("docker", kind, "ls", *flags, "--format", columns).splitlines():
                yield Resource(kind, *line.split(" ", 1))

    def _containers(self) -> list[Any]:
        own = f"label={PROJECT_LABEL}={self.name}"
        ids = self.output("docker", "container", "ls", "--all", "--quiet", "--filter", own).split()
        if not ids:
            return []
        found = self.read_json("docker", "container", "inspect", *ids)
        return sorted(found, key=lambda container: container["Name"])

    def _why_not_ready(self, _: float) -> str | None:
        containers = self._containers()
        self._raise_for_failed(containers)
        return ", ".join(still_starting(containers)) or None

    def _raise_for_failed(self, containers: list[Any]) -> None:
        failures = []
        for container in containers:
            reason = why_it_failed(container)
            if reason:
                failures.append(reason + self._last_lines(container["Id"]))
        if failures:
            raise SetupError("\n".join(failures)) from None

    def _last_lines(self, container_id: str) -> str:
        with suppress(SetupError):  # some logging drivers cannot be read
            lines = self.output("docker", "logs", "--tail", "20", container_id, with_stderr=True)
            if lines.strip():
                return f"\nIts log ends with:{quoted(lines)}"
        return ""

    def _deployment(
        self,
        run: Run,
        suite: LiveSuite,
        prepared: PreparedSuite,
        config: Any,
        service: str,
        port: int,
    ) -> Deployment:
        template = "{{.Endpoints.docker.Host}}"
        engine = self.output("docker", "context", "inspect", "--format", template).strip()
        # Of a service's replicas, the first is used.
        containers = {service_of(each): each for each in reversed(self._containers())}
        urls = {name: published(each, engine) for name, each in containers.items()}
        if port not in urls.get(service, {}):
            reason = f"Service {service} is not running with its port {port} published."
            if service in containers:
                reason += self._last_lines(containers[service]["Id"])
            raise SetupError(reason)
        url = urls[service][port]
        values = prepared.values | {"port": str(origin_of(url).port)}
        if suite.url:
            url = expand(suite.url, values)
        short_id = containers[service]["Id"][:12]
        watching = self.own_command(suite, "watch", short_id)
        watching = replace(watching, line=f"docker wait {short_id}")  # as messages show it
        watcher = processes.start(run, f"{suite.name}'s container {service}", watching)
        deployment = prepared.deployment(url, watcher)
        ready = ready_url(url, expand(suite.ready, values))
        wait_for_response(ready, suite.ready_timeout, deployment.processes)
        first_ports = {name: ports[0] for name, ports in container_ports(config).items()}
        services = {
            name: urls[name][first]
            for name, first in first_ports.items()
            if first in urls.get(name, {})
        }
        origins = [each for own in urls.values() for each in own.values()]
        return deployment.model_copy(
            update={
                "services": services | {service: url} | deployment.services,
                "origins": (*deployment.origins, *origins),
            }
        )
