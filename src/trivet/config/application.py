"""The settings that say how an application is built, started and reached."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from trivet.config.base import PLACEHOLDERS, Name, Section, SuiteBase, check_placeholders, matching
from trivet.support.text import did_you_mean

APP = "app"
"""The name that stands for the application itself in `{app.url}` and `{app.port}`."""
OWN_SERVERS_ADVICE = "If your tests or fixtures start their servers, set own_servers = true"
_NEEDS_ONE_SERVER = (
    "build services setup serve start url fixture driver surfaces discover login pools"
)


def _as_text(value: Any) -> Any:
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return value


_variable = matching("[^=]+", "{text} cannot be the name of an environment variable.")
Env = dict[Annotated[str, AfterValidator(_variable)], Annotated[str, BeforeValidator(_as_text)]]


class ServiceSettings(Section):
    start: str = Field(description="The command that starts it. `{port}` is this service's port.")
    stop: str | None = Field(None, description="A command that runs once at the end.")
    url: str = Field("http://127.0.0.1:{port}", pattern=r"^https?://[^/\s]", description="Its URL.")
    ready: str | Literal[False] | None = Field(
        None,
        description="The path that responds once it is up. By default its port must accept a "
        "connection; `false` is for a service that has no port.",
    )
    ready_timeout: float = Field(60, gt=0, description="Seconds to wait for `ready`.")
    cwd: str = Field(".", description="The folder that its commands run in.")
    env: Env = Field({}, description="Environment variables for its commands.")


def _by_name(services: Any) -> Any:
    """Convert a `[[services]]` list, with a `name` in each entry, to the `[services.NAME]` form."""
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


Services = Annotated[dict[Name, ServiceSettings], BeforeValidator(_by_name)]


class AppSuite(SuiteBase):
    build: str | None = Field(None, description="A command that runs once, before the server.")
    services: Services = Field({}, description="Processes that start, in order, after `build`.")
    setup: str | None = Field(
        None, description="A command that runs once, after the services and before the server."
    )
    serve: str | None = Field(None, description="A folder of static files for Trivet to serve.")
    fallback: str | None = Field(
        None,
        description="With `serve`: the file to serve when a page's path does not exist, such as "
        "`index.html` for the client-side routes of a single-page app (SPA).",
    )
    start: str | None = Field(None, description="A command that starts the server on `{port}`.")
    stop: str | None = Field(None, description="With `start`: a command that runs once at the end.")
    url: str | None = Field(
        None, description="The URL of a running deployment, or of the server that `start` runs."
    )
    fixture: str | None = Field(
        None, description="A session-scoped pytest fixture that returns the server's URL."
    )
    own_servers: bool = Field(
        False, description="The tests and their fixtures start their servers, on any loopback port."
    )
    env: Env = Field({}, description="Environment variables for the suite's own commands.")
    ready: str = Field("/", description="The path that responds once the server is up.")
    ready_timeout: float = Field(60, gt=0, description="Seconds to wait for `ready`.")
    ignore_https_errors: bool = Field(False, description="Pages and `api` accept any certificate.")
    pending_requests_timeout: float = Field(
        5, ge=0, le=600, description="Seconds that a test's last requests may take after it ends."
    )
    long_polls: tuple[str, ...] = Field(
        (), description="Globs for the paths of requests that the end of a test never waits for."
    )

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        if not (self.serve or self.start or self.url or self.fixture or self.own_servers):
            raise ValueError(
                f"needs one of 'serve', 'start' or 'url', or a 'fixture'. {OWN_SERVERS_ADVICE}."
            )
        self._check_conflicts()
        return self

    @model_validator(mode="after")
    def _check_own_servers(self) -> Self:
        for key in _NEEDS_ONE_SERVER.split():
            if self.own_servers and getattr(self, key, None):
                raise ValueError(
                    f"with 'own_servers', Trivet starts nothing and knows no URL: remove '{key}', "
                    "or 'own_servers'."
                )
        return self

    def _check_conflicts(self) -> None:
        self._check_placeholders()
        if self.serve and (self.start or self.url):
            raise ValueError("'serve' starts its own server: remove 'start' and 'url', or 'serve'.")
        if self.fixture and (self.serve or self.start or self.url):
            raise ValueError("'fixture' provides the URL: remove 'serve', 'start' and 'url'.")
        if self.url and not re.match(r"https?://|\{[\w-]+\.url\}", self.url, re.IGNORECASE):
            raise ValueError(f"'url' must begin with http:// or https://, not {self.url!r}.")
        if self.stop and not self.start:
            raise ValueError("'stop' needs 'start': add 'start', or remove 'stop'.")
        if self.fallback and not self.serve:
            raise ValueError("'fallback' needs 'serve': add 'serve', or remove 'fallback'.")

    def _check_placeholders(self) -> None:
        servers = list(self.services)
        if not self.fixture:
            servers.insert(0, APP)
        known = [f"{name}.{part}" for name in servers for part in ("url", "port")]
        texts = [self.build, self.setup, self.serve, self.start, self.stop, self.url, self.ready]
        texts += self.env.values()
        for service in self.services.values():
            texts += [service.start, service.stop, service.url, service.cwd, *service.env.values()]
            texts.append(service.ready or None)
        for text in filter(None, texts):
            check_placeholders(text, [*PLACEHOLDERS, "surface", *known])
            for name in re.findall(r"(?<!\$)\{([\w-]+\.(?:url|port))\}", text):
                if name not in known:
                    raise ValueError(f"{{{name}}} names no service. {did_you_mean(name, known)}")
