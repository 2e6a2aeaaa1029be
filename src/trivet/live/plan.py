"""Chooses a live suite's surface and driver, loads the user's code and starts the deployment."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from trivet.config.live import ForgeSettings, LiveSuite
from trivet.config.project import Project
from trivet.errors import ConfigError
from trivet.hosting.deployment import Deployment, deploy, prepare
from trivet.hosting.readiness import wait_for_response
from trivet.live.drivers import stack_class, user_driver
from trivet.live.drivers.user_driver import Driver
from trivet.live.leases.pool import Pool, defines
from trivet.live.surface import Surface
from trivet.live.user_code import UserCode
from trivet.run.run import Run
from trivet.support.text import did_you_mean

_COMMON_ARGUMENTS = ("api", "base_url", "services", "surface")
DISCOVER_ARGUMENTS = ("gate", *_COMMON_ARGUMENTS)
LOGIN_ARGUMENTS = ("page", "context", *_COMMON_ARGUMENTS)
POOL_ARGUMENTS = ("keys", "forge", *_COMMON_ARGUMENTS)


@dataclass(frozen=True)
class Plan:
    suite: LiveSuite
    """The suite's settings, with the surface's applied."""
    surface: Surface
    forge: str | None = None
    """The code host that this run uses, if the suite has any."""

    @classmethod
    def choose(
        cls,
        suite: LiveSuite,
        surface: str | None,
        url: str | None,
        driver: str | None = None,
        forge: str | None = None,
    ) -> Self:
        """Apply --surface and --base-url. `driver` and `forge` default to their variables."""
        chosen = surface_of(suite, surface)
        driver = driver or os.environ.get("TRIVET_DRIVER")
        return cls(suite.on(chosen.name, driver, url), chosen, _forge_of(suite, forge))

    def check(self, *, prerequisites: bool = True) -> None:
        """Raise for any mistake in the user's code that can be found without a deployment."""
        if self.suite.discover:
            self.discover().wants(DISCOVER_ARGUMENTS, "base_url")
        for role in self.suite.login:
            code = self.login(role)
            if not self.suite.fixture:
                code.wants(LOGIN_ARGUMENTS, "page")
        for pool in self.suite.pools:
            if "forge" in self.pool(pool).wants(POOL_ARGUMENTS).values():
                self.require_forge()
        if prerequisites and self.forge and self.suite.forges[self.forge].token:
            self.suite.forges[self.forge].read_token(f"{self.suite.heading} forges.{self.forge}")
        if self.suite.driver_class:
            code = self._load(self.suite.driver_class, "driver", Driver)
            code.wants(user_driver.ARGUMENTS)
            if prerequisites:
                with code.explaining_errors():
                    code.target.check()  # type: ignore[attr-defined]
        containers = stack_class(self.suite.driver)
        if prerequisites and containers:
            containers.check_prerequisites(self.suite)

    def discover(self) -> UserCode:
        if self.suite.discover is None:
            raise ConfigError(
                f'{self.suite.heading} has no keys. Add discover = "module:function" to it.'
            )
        return self._load(self.suite.discover, "discover")

    def login(self, role: str) -> UserCode:
        if role not in self.suite.login:
            advice = did_you_mean(str(role), self.suite.login)
            raise ConfigError(f"{self.suite.heading} login has no role {role!r}. {advice}")
        return self._load(self.suite.login[role], f"login.{role}")

    def pool(self, name: str) -> UserCode:
        if name not in self.suite.pools:
            advice = did_you_mean(str(name), self.suite.pools)
            raise ConfigError(f"{self.suite.heading} has no pool {name!r}. {advice}")
        code = self._load(self.suite.pools[name].slots, f"pools.{name}", Pool)
        missing = " and ".join(one for one in ("find", "delete") if not defines(code.target, one))
        if not missing:
            return code
        problem = f"{code.setting}: {self.suite.pools[name].slots} must define {missing}"
        for method in ("find", "delete", "cleanup_steps", "deploy_shared"):
            if defines(code.target, method):
                raise ConfigError(f"{problem}, because it defines {method}.")
        if not self.starts_the_server:
            raise ConfigError(f"{problem}, because this run does not start the server.")
        return code

    @property
    def starts_the_server(self) -> bool:
        suite = self.suite
        return bool(suite.start or suite.serve or suite.driver_class or stack_class(suite.driver))

    def require_forge(self) -> tuple[str, ForgeSettings]:
        if self.forge is None:
            example = 'forges.gitea.owner = "ORGANISATION"'
            raise ConfigError(f"{self.suite.heading} has no code host. Add one, as in {example}.")
        return self.forge, self.suite.forges[self.forge]

    def deploy(self, run: Run) -> Deployment:
        """Start the surface with its driver. Call this inside `run.once`."""
        suite = self.suite
        containers = stack_class(suite.driver)
        if containers:
            return containers.deploy(run, suite, prepare(suite, run, self.surface.name))
        if not suite.driver_class:
            return deploy(suite, run, self.surface.name)
        stack = prepare(suite, run, self.surface.name)
        name = f"{suite.name}'s driver"
        spec = user_driver.DriverSpec(
            reference=suite.driver_class,
            setting=f"{suite.heading} driver",
            root=suite.root,
            port=stack.port,
            run_id=run.id,
            workdir=run.workdir,
            surface=self.surface,
            news_file=run.file(f"{name}.news"),
        )
        url, driver = user_driver.start(run, name, spec, stack.env, suite.ready_timeout)
        deployment = stack.deployment(url, driver)
        wait_for_response(stack.ready_url(url), suite.ready_timeout, deployment.processes)
        return deployment

    def _load(self, reference: str, key: str, base: type | None = None) -> UserCode:
        return UserCode.load(reference, f"{self.suite.heading} {key}", self.suite.root, base)


def _forge_of(suite: LiveSuite, name: str | None) -> str | None:
    if not suite.forges:
        return None
    name = name or os.environ.get("TRIVET_FORGE", "").strip().lower() or suite.forge
    if name and name not in suite.forges:
        advice = did_you_mean(name, suite.forges)
        raise ConfigError(f"TRIVET_FORGE: {suite.heading} has no forges.{name}. {advice}")
    return name or next(iter(suite.forges))


def surface_of(suite: LiveSuite, name: str | None) -> Surface:
    """Return the named surface, or else the first. A suite that lists none has a default one."""
    if not suite.surfaces:
        return Surface()
    name = name or next(iter(suite.surfaces))
    if name not in suite.surfaces:
        advice = did_you_mean(name, suite.surfaces)
        raise ConfigError(f"{suite.heading} has no surface '{name}'. {advice}")
    provided = frozenset(suite.surfaces[name].capabilities)
    known = {each for surface in suite.surfaces.values() for each in surface.capabilities}
    return Surface(name, provided, frozenset(known - provided))


def check_surface_is_known(name: str | None, suites: Iterable[LiveSuite]) -> None:
    known = {surface for suite in suites for surface in suite.surfaces}
    if name and name not in known:
        raise ConfigError(f"Unknown surface '{name}'. {did_you_mean(name, known)}")


def live_suites(project: Project) -> list[LiveSuite]:
    return [suite for suite in project.suites.values() if isinstance(suite, LiveSuite)]


def live_suite(project: Project, name: str | None) -> LiveSuite:
    """Return the named live suite or, if `name` is None, the project's only one."""
    suites = {suite.name: suite for suite in live_suites(project)}
    if name is None and len(suites) == 1:
        [name] = suites
    if name not in suites:
        problem = f"has no live suite '{name}'" if name else f"has {len(suites)} live suites"
        raise ConfigError(f"{project.file} {problem}. {did_you_mean(name or '', suites)}")
    return suites[name]
