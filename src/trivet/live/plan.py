"""What a run will do with a live suite: which surface, which driver, and whose code."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from trivet.config.live import LiveSuite
from trivet.config.placeholders import expand
from trivet.config.project import Project
from trivet.errors import ConfigError
from trivet.hosting.deployment import Deployment, deploy, prepare, ready_url
from trivet.hosting.readiness import wait_for_response
from trivet.live.drivers import process
from trivet.live.drivers.base import Driver
from trivet.live.leases.pool import Pool
from trivet.live.surface import Surface
from trivet.live.user_code import UserCode
from trivet.run.run import Run
from trivet.text import did_you_mean

_FOR_ALL = ("api", "base_url", "services", "surface")
DISCOVER_ARGUMENTS = ("gate", *_FOR_ALL)
LOGIN_ARGUMENTS = ("page", "context", *_FOR_ALL)
POOL_ARGUMENTS = ("keys", *_FOR_ALL)


@dataclass(frozen=True)
class Plan:
    suite: LiveSuite
    """With the surface's keys filled in."""
    surface: Surface

    @classmethod
    def choose(
        cls, suite: LiveSuite, surface: str | None, url: str | None, driver: str | None = None
    ) -> Self:
        """`surface` and `url` come from flags, and TRIVET_DRIVER from the environment."""
        chosen = surface_of(suite, surface)
        driver = driver or os.environ.get("TRIVET_DRIVER")
        return cls(suite.on(chosen.name, driver, url), chosen)

    def check(self, *, prerequisites: bool = True) -> None:
        """Find the mistakes in the user's code that need no deployment to be seen."""
        if self.suite.discover:
            self.discover().wants(DISCOVER_ARGUMENTS, "base_url")
        for role in self.suite.login:
            code = self.login(role)
            if not self.suite.fixture:
                code.wants(LOGIN_ARGUMENTS, "page")
        for pool in self.suite.pools:
            self.pool(pool).wants(POOL_ARGUMENTS)
        if self.suite.driver_class:
            code = self._load(self.suite.driver_class, "driver", Driver)
            code.wants(process.ARGUMENTS)
            if prerequisites:
                with code.blamed():
                    code.target.check()  # type: ignore[attr-defined]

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
        return self._load(self.suite.pools[name].slots, f"pools.{name}", Pool)

    def deploy(self, run: Run) -> Deployment:
        """Bring the surface up with its driver. Call it under `run.once`."""
        suite = self.suite
        if not suite.driver_class:
            return deploy(suite, run, self.surface.name)
        stack = prepare(suite, run, self.surface.name)
        spec = process.DriverSpec(
            reference=suite.driver_class,
            setting=f"{suite.heading} driver",
            root=suite.root,
            port=stack.port,
            run_id=run.id,
            workdir=run.workdir,
            surface=self.surface,
            news_file=run.file(f"{suite.name}'s driver.news"),
        )
        url, holder = process.start(
            run, f"{suite.name}'s driver", spec, stack.env, suite.ready_timeout
        )
        deployment = stack.deployment(url, holder)
        ready = ready_url(url, expand(suite.ready, stack.values))
        wait_for_response(ready, suite.ready_timeout, deployment.processes)
        return deployment

    def _load(self, reference: str, key: str, base: type | None = None) -> UserCode:
        return UserCode.load(reference, f"{self.suite.heading} {key}", self.suite.root, base)


def surface_of(suite: LiveSuite, name: str | None) -> Surface:
    """The named surface, or else the first. A suite that lists none has only its default."""
    if not suite.surfaces:
        return Surface()
    name = name or next(iter(suite.surfaces))
    if name not in suite.surfaces:
        raise ConfigError(
            f"{suite.heading} has no surface '{name}'. {did_you_mean(name, suite.surfaces)}"
        )
    provided = frozenset(suite.surfaces[name].capabilities)
    known = {each for table in suite.surfaces.values() for each in table.capabilities}
    return Surface(name, provided, frozenset(known - provided))


def check_surface_is_known(name: str | None, suites: Iterable[LiveSuite]) -> None:
    known = {surface for suite in suites for surface in suite.surfaces}
    if name and name not in known:
        raise ConfigError(f"Unknown surface '{name}'. {did_you_mean(name, known)}")


def live_suites(project: Project) -> list[LiveSuite]:
    return [suite for suite in project.suites.values() if isinstance(suite, LiveSuite)]


def live_suite(project: Project, name: str | None) -> LiveSuite:
    """The live suite of that name; with no name, the project's only one."""
    suites = {suite.name: suite for suite in live_suites(project)}
    if name is None and len(suites) == 1:
        [name] = suites
    if name not in suites:
        trouble = f"has no live suite '{name}'" if name else f"has {len(suites)} live suites"
        raise ConfigError(f"{project.file} {trouble}. {did_you_mean(name or '', suites)}")
    return suites[name]
