"""Brings up a Compose project under the run's own name, and removes it by that name."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from trivet.config.containers import Artifact
from trivet.config.live import LiveSuite
from trivet.config.placeholders import expand
from trivet.errors import ConfigError, SetupError
from trivet.hosting import processes
from trivet.hosting.deployment import Deployment, PreparedSuite, ready_url
from trivet.hosting.readiness import origin_of, wait_for_response, wait_until_ready
from trivet.live.drivers.compose import decisions
from trivet.live.drivers.compose.artifact import download
from trivet.live.drivers.compose.decisions import PROJECT_LABEL, Resource
from trivet.live.drivers.stack import Stack, is_older, quoted
from trivet.run.run import Run

_OLDEST = (2, 20)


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

    def start(self, run: Run, prepared: PreparedSuite) -> Deployment:
        suite = prepared.suite
        assert isinstance(suite, LiveSuite)
        compose = [*self._compose(), *self._file_flags(suite, prepared)]
        config = self.read_json(*compose, "config", "--format", "json")
        service, port = decisions.application(suite.heading, suite.compose, config)
        if taken := decisions.conflicts(self.name, config, self._resources()):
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
        return self._deployment(run, prepared, config, service, port)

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
        if left := [str(each) for each in self._resources() if each.project == self.name]:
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
            file = download(artifact, self) if artifact else self.root / text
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
        found = self.read_json("docker", "container", "inspect", *ids) if ids else []
        return sorted(found, key=lambda container: container["Name"])

    def _why_not_ready(self, _: float) -> str | None:
        containers = self._containers()
        self._raise_for_failed(containers)
        return ", ".join(decisions.still_starting(containers)) or None

    def _raise_for_failed(self, containers: list[Any]) -> None:
        failures = [
            reason + self._last_lines(container["Id"])
            for container in containers
            if (reason := decisions.why_it_failed(container))
        ]
        if failures:
            raise SetupError("\n".join(failures)) from None

    def _last_lines(self, container_id: str) -> str:
        with suppress(SetupError):  # some logging drivers cannot be read
            lines = self.output("docker", "logs", "--tail", "20", container_id, with_stderr=True)
            return f"\nIts log ends with:{quoted(lines)}" if lines.strip() else ""
        return ""

    def _deployment(
        self, run: Run, prepared: PreparedSuite, config: Any, service: str, port: int
    ) -> Deployment:
        suite = prepared.suite
        assert isinstance(suite, LiveSuite)
        template = "{{.Endpoints.docker.Host}}"
        engine = self.output("docker", "context", "inspect", "--format", template).strip()
        # Of a service's replicas, the first is used.
        containers = {decisions.service_of(each): each for each in reversed(self._containers())}
        urls = {name: decisions.published(each, engine) for name, each in containers.items()}
        if port not in urls.get(service, {}):
            raise SetupError(
                f"Service {service} is not running with its port {port} published."
                + (self._last_lines(containers[service]["Id"]) if service in containers else "")
            )
        url = urls[service][port]
        values = prepared.values | {"port": str(origin_of(url).port)}
        url = expand(suite.url, values) if suite.url else url
        short_id = containers[service]["Id"][:12]
        watching = self.own_command(suite, "watch", short_id)
        watching = replace(watching, line=f"docker wait {short_id}")  # as messages show it
        watcher = processes.start(run, f"{suite.name}'s container {service}", watching)
        deployment = prepared.deployment(url, watcher)
        ready = ready_url(url, expand(suite.ready, values))
        wait_for_response(ready, suite.ready_timeout, deployment.processes)
        first_ports = {name: ports[0] for name, ports in decisions.container_ports(config).items()}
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
