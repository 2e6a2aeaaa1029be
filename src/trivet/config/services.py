"""`services.NAME`: a process that the application needs, such as its API or its database."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from trivet.config.base import Table
from trivet.config.references import Name


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _variable(name: str) -> str:
    if not name or "=" in name:
        raise ValueError(f"{name!r} cannot be the name of an environment variable.")
    return name


Env = dict[Annotated[str, AfterValidator(_variable)], Annotated[str, BeforeValidator(_as_text)]]


class ServiceTable(Table):
    start: str = Field(description="A command. In it, `{port}` is this service's own.")
    stop: str | None = Field(None, description="A command that runs once at the end.")
    url: str = Field(
        "http://127.0.0.1:{port}", pattern=r"^https?://[^/\s]", description="Its address."
    )
    ready: str | Literal[False] | None = Field(
        None,
        description="The path that answers once it is up. By default its port must accept a "
        "connection; `false` is for a service that has no port.",
    )
    ready_timeout: float = Field(60, gt=0, description="Seconds to wait for `ready`.")
    cwd: str = Field(".", description="The folder that its commands run in.")
    env: Env = Field({}, description="Environment variables for its commands.")


def _by_name(services: Any) -> Any:
    """`[[services]]` with a `name` in each says the same as `[services.NAME]`."""
    if not isinstance(services, list):
        return services
    named = {}
    for service in services:
        if not isinstance(service, dict) or not isinstance(service.get("name"), str):
            raise ValueError("each service in a list must be a table with a 'name'.")
        if service["name"] in named:
            raise ValueError(f"two services are named '{service['name']}'.")
        named[service["name"]] = {key: value for key, value in service.items() if key != "name"}
    return named


Services = Annotated[dict[Name, ServiceTable], BeforeValidator(_by_name)]
