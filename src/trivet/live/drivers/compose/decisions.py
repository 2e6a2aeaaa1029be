"""Pure decisions about what `docker compose config` and `docker inspect` print."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from trivet.config.containers import ComposeSettings
from trivet.hosting import LOOPBACK
from trivet.live.drivers.stack import choose, quoted

PROJECT_LABEL = "com.docker.compose.project"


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
        last = quoted(health["Log"][-1]["Output"]) if health.get("Log") else ""
        advice = f" Its last health check said:{last}" if last else ""
        return f"Service {service_of(container)} is unhealthy.{advice}"
    return None


def still_starting(containers: Iterable[Any]) -> Iterator[str]:
    for container in containers:
        state = container["State"]
        if state["Status"] not in ("running", "exited"):
            yield f"{service_of(container)} is {state['Status']}"
        elif (
            state["Status"] == "running" and (state.get("Health") or {}).get("Status") == "starting"
        ):
            yield f"{service_of(container)} has not passed its health check"


def published(container: Any, engine: str) -> Mapping[int, str]:
    """Return the URL on the host for each of a container's published TCP ports."""
    address = urlsplit(engine)
    is_remote = address.scheme in ("tcp", "ssh")
    engine_host = (address.hostname if is_remote else None) or LOOPBACK
    urls = {}
    for port, bindings in (container["NetworkSettings"].get("Ports") or {}).items():
        number, _, protocol = port.partition("/")
        if protocol == "tcp" and bindings:
            binding = min(bindings, key=lambda each: ":" in each["HostIp"])  # IPv4 first
            host = engine_host if binding["HostIp"] in ("", "0.0.0.0", "::") else binding["HostIp"]
            host = f"[{host}]" if ":" in host else host
            urls[int(number)] = f"http://{host}:{binding['HostPort']}"
    return urls
