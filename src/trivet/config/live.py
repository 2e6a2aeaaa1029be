"""The settings of a live suite (`kind = "live"`): its code hosts, pools and surfaces."""

import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from trivet.config.application import OWN_SERVERS_ADVICE, AppSuite, Env, Services
from trivet.config.base import (
    PLACEHOLDERS,
    Name,
    Reference,
    Section,
    VariableName,
    as_config_error,
    check_placeholders,
    check_reference,
    matching,
)
from trivet.config.containers import ClusterSettings, ComposeSettings
from trivet.errors import ConfigError
from trivet.support.text import did_you_mean

FORGES = ("gitea", "github", "gitlab")
_owner = matching(r"(?a)[\w.-]+(/[\w.-]+)*", "{text} is not the name of an organisation or group.")
# This message does not quote the value, since it may contain a password.
_url = matching(
    r"(https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?|\{[\w-]+\.url\})(/[^\s?#]*)?",
    "should be the root of the API, such as 'https://api.github.com', with no user or query.",
)

ATTACH, COMMANDS, COMPOSE, KIND = _BUILT_IN = ("attach", "commands", "compose", "kind")
_SERVER_KEYS = {"driver", "start", "stop", "url", "serve", "fallback", "fixture"}
_START_UP_KEYS = (_SERVER_KEYS - {"driver", "url"}) | {"build", "setup", "services", "env"}


def check_forge(text: str) -> str:
    name = text.strip().lower()
    if name not in FORGES:
        raise ValueError(f"unknown code host {text!r}. {did_you_mean(text, FORGES)}")
    return name


ForgeName = Annotated[str, AfterValidator(check_forge)]


class ForgeSettings(Section):
    owner: Annotated[str, AfterValidator(_owner)] = Field(
        description="The organisation, or GitLab group, that has the repositories."
    )
    url: Annotated[str, AfterValidator(_url)] | None = Field(
        None, description="The root of its API. By default, the deployment is the code host."
    )
    token: VariableName | None = Field(
        None, description="The environment variable that holds the token for `url`."
    )
    role: str | None = Field(
        None, description="The role whose headers are sent instead. By default, the first role."
    )
    rate_limit_wait: float = Field(
        300, ge=0, le=86_400, description="Seconds that a request may wait for a rate limit."
    )

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        # No credentials go to a server unless the settings name both together.
        if self.token and not self.url:
            raise ValueError("'token' needs the 'url' of the API that may receive it.")
        if self.url and bool(self.token) == bool(self.role):
            raise ValueError("'url' needs exactly one of 'token' and 'role'.")
        return self

    def read_token(self, place: str) -> str:
        token = os.environ.get(self.token or "", "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            problem = "has a space or a character that no token has" if token else "is not set"
            raise ConfigError(f"{place}.token: the environment variable {self.token} {problem}.")
        return token


class PoolSettings(Section):
    slots: Reference = Field(description="`module:Class`, a subclass of `trivet.Pool`.")
    size: int = Field(4, ge=1, le=1000, description="The number of slots, named from `NAME-1`.")
    wait: float = Field(120, ge=0, le=86_400, description="Seconds to wait for a free slot.")
    expires_after: float = Field(
        900, gt=0, le=31_536_000, description="Seconds after which any run may reclaim a slot."
    )
    group_size: int | None = Field(
        None, ge=1, description="How many slots share one resource. By default, all of them."
    )
    group_bytes: int = Field(
        5000, ge=1, description="The largest size of a group's `Pool.shared_value`, in bytes."
    )
    role: str | None = Field(None, description="The role that the pool's `api` is signed in as.")


def _driver(text: str) -> str:
    if ":" in text:
        return check_reference(text)
    if text.lower() not in _BUILT_IN:
        advice = did_you_mean(text, [*_BUILT_IN, "module:Class"])
        raise ValueError(f"unknown driver {text!r}. {advice}")
    return text.lower()


DriverName = Annotated[str, AfterValidator(_driver)]


class SurfaceSettings(Section):
    """One surface. Each setting other than `capabilities` overrides the suite's."""

    capabilities: tuple[Name, ...] = Field((), description="What this surface provides.")
    driver: DriverName | None = Field(None, description="This surface's driver.")
    build: str | None = Field(None, description="This surface's `build` command.")
    setup: str | None = Field(None, description="This surface's `setup` command.")
    start: str | None = Field(
        None, description="Its `start` command. The suite's `stop`, `url` and `driver` are ignored."
    )
    stop: str | None = Field(None, description="This surface's `stop` command.")
    url: str | None = Field(
        None, description="Its URL. The suite's `start`, `stop` and `driver` are ignored."
    )
    ready: str | None = Field(None, description="The path that responds once it is up.")
    ready_timeout: float | None = Field(None, gt=0, description="Seconds to wait for `ready`.")
    env: Env = Field({}, description="Added to the suite's `env`.")
    services: Services = Field({}, description="Replaces the suite's `services`.")
    compose: ComposeSettings | None = Field(None, description="Replaces the suite's `compose`.")
    cluster: ClusterSettings | None = Field(None, description="Replaces the suite's `cluster`.")


class LiveSuite(AppSuite):
    kind: Literal["live"] = "live"
    discover: Reference | None = Field(None, description="`module:function` that returns the keys.")
    login: dict[Name, Reference] = Field(
        {}, description="For each role, the function that signs in. The first is the default."
    )
    surfaces: dict[Name, SurfaceSettings] = Field(
        {}, description="The ways of deploying the application. The first is the default."
    )
    driver: DriverName | None = Field(
        None,
        description="`attach`, `commands`, `compose`, `kind` or `module:Class`. "
        "By default, it is `commands` if there is a `start`.",
    )
    compose: ComposeSettings = Field(
        default_factory=ComposeSettings, description="The settings of the driver `compose`."
    )
    cluster: ClusterSettings = Field(
        default_factory=ClusterSettings, description="The settings of the driver `kind`."
    )
    pools: dict[Name, PoolSettings] = Field({}, description="The pools of slots that tests lease.")
    forges: dict[ForgeName, ForgeSettings] = Field(
        {}, description="The code hosts that tests can use: `gitea`, `github` or `gitlab`."
    )
    forge: ForgeName | None = Field(
        None, description="The code host to use, unless TRIVET_FORGE is set. By default, the first."
    )
    fail_on_login_errors: bool = Field(
        False, description="A page's error or a faulty cookie fails the sign-in."
    )

    @property
    def driver_class(self) -> str | None:
        return None if self.driver in _BUILT_IN else self.driver

    @property
    def default_role(self) -> str | None:
        return next(iter(self.login), None)

    def secret_values(self) -> list[str]:
        tokens = (os.environ.get(forge.token or "", "").strip() for forge in self.forges.values())
        return [*super().secret_values(), *filter(None, tokens)]

    @model_validator(mode="after")
    def _check_forges(self) -> Self:
        if self.forge and self.forge not in self.forges:
            raise ValueError(f"forge = '{self.forge}' needs the settings 'forges.{self.forge}'.")
        for name, forge in self.forges.items():
            self._check_role(forge.role, f"forges.{name}")
        return self

    @model_validator(mode="after")
    def _check_pools(self) -> Self:
        for name, pool in self.pools.items():
            self._check_role(pool.role, f"pool '{name}'")
        if self.pools and self.fixture:
            raise ValueError("'pools' cannot go with 'fixture': each worker has its own server.")
        return self

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        if self.own_servers:
            return self
        if self.surfaces:
            return self  # `on` checks the settings after it has applied a surface's
        if self.driver == COMMANDS and not self.start:
            raise ValueError("the driver 'commands' needs 'start'.")
        if not self.driver and not (self.serve or self.start or self.url or self.fixture):
            keys = "'start', 'url', 'serve', 'fixture' or 'driver'"
            raise ValueError(f"needs one of {keys}. {OWN_SERVERS_ADVICE}.")
        self._check_conflicts()
        if self.driver in (COMPOSE, KIND):
            self._check_containers()
        return self

    def _check_role(self, role: str | None, user: str) -> None:
        if role and role not in self.login:
            advice = did_you_mean(role, self.login)
            raise ValueError(f"{user} names the unknown role '{role}'. {advice}")

    def _check_containers(self) -> None:
        driver = f"the driver '{self.driver}'"
        cluster = self.cluster
        if self.fixture:
            raise ValueError(f"{driver} provides the URL: remove 'fixture'.")
        if self.url and "{port}" not in self.url:
            # Otherwise the tests could pass on some other deployment.
            raise ValueError(f"{driver} finds the port: use {{port}} in 'url', or remove 'url'.")
        if self.driver == KIND and not cluster.manifests:
            raise ValueError(f"{driver} needs 'cluster.manifests'.")
        if cluster.name and cluster.config:
            raise ValueError("'cluster.config' is for a new cluster: remove it or 'cluster.name'.")
        for text in (*self.compose.file, *cluster.manifests, *cluster.images):
            check_placeholders(text, [*PLACEHOLDERS, "surface"])

    def on(self, surface: str | None, driver: str | None = None, url: str | None = None) -> Self:
        """Return this suite with a surface's settings applied. `driver` and `url` override them."""
        if self.own_servers:
            return self
        keys: dict[str, Any] = self.model_dump(exclude_unset=True, exclude={"surfaces"})
        if surface in self.surfaces:
            own = self.surfaces[surface].model_dump(exclude_unset=True, exclude={"capabilities"})
            if own.keys() & {"start", "url"} or own.get("driver") in (COMPOSE, KIND):
                # Another deployment: the suite's `stop` or `url` would not fit it.
                keys = _without(keys, _SERVER_KEYS)
            keys |= own | {"env": self.env | own.get("env", {})}
        cause = ""
        if url:
            keys |= {"driver": ATTACH, "url": url}
            cause = " with --base-url"
        elif driver:
            if driver.lower() in (COMPOSE, KIND) and driver.lower() != keys.get("driver"):
                keys = _without(keys, _SERVER_KEYS)
            keys["driver"] = driver
            cause = f" with TRIVET_DRIVER={driver}"
        place = self.heading
        if self.surfaces:
            place += f" on surface '{surface}'"
        if str(keys.get("driver")).lower() == ATTACH:
            keys = _without(keys, _START_UP_KEYS)
            if not keys.get("url"):
                message = "the driver 'attach' needs 'url', or the flag --base-url."
                raise ConfigError(f"{place}: {message}")
        try:
            return self.model_validate(keys, context={"name": self.name, "root": self.root})
        except ValidationError as error:
            raise as_config_error(error, place + cause, ["its settings"]) from None


def _without(settings: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}
