"""A live suite's running deployment, with its API clients, sign-ins, keys and code host."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from playwright.sync_api import Browser

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.stand_ins import StandIns
from trivet.browser.system_certificates import browser_environment
from trivet.config.base import expand
from trivet.dependencies.npm_cache import PackageCache
from trivet.errors import ConfigError, SetupError
from trivet.hosting.deployment import Deployment
from trivet.live.api import Api
from trivet.live.credentials import Credentials
from trivet.live.gate import Discovery, Gate
from trivet.live.plan import Plan
from trivet.live.sign_in import SignIn
from trivet.redaction.credentials import add_secrets, client_hooks, in_model, in_sign_in
from trivet.run.run import Run
from trivet.support.connections import log
from trivet.support.http_client import connection_args, new_client
from trivet.support.text import did_you_mean

if TYPE_CHECKING:
    from trivet.forge.host import Forge


@dataclass(frozen=True)
class DeployedApp:
    plan: Plan
    run: Run
    deployment: Deployment
    warn: Callable[[str], None] = log.warning

    def api(self, credentials: Credentials) -> Api:
        return Api(base_url=self.deployment.url, **self._client_args(credentials))

    def credentials(self, role: str | None, browser: Browser | None = None) -> Credentials:
        """Return a role's credentials. Each role signs in only once per run."""
        if role is None:
            return Credentials()
        self.plan.login(role)  # rejects an unknown role
        shared = self._once(f"login.{role}", lambda: self.sign_in(role, browser).model_dump())
        return Credentials.model_validate(shared)

    def sign_in(
        self, role: str, browser: Browser | None, extras: Mapping[str, object] | None = None
    ) -> Credentials:
        """Sign in again. The login function may also ask for anything in `extras`."""
        suite, deployment = self.plan.suite, self.deployment
        policy = OriginPolicy.of(deployment.url, [*deployment.origins, *suite.allow], suite.block)
        args = {"base_url": deployment.url, "ignore_https_errors": suite.ignore_https_errors}
        offered = {**(extras or {}), **self.arguments()}
        own = OriginPolicy.of(deployment.url, deployment.origins)
        env = partial(browser_environment, self.run, [deployment.url, *suite.allow])
        stand_ins = StandIns(suite.stand_in, PackageCache(project=suite.root))
        with self.api(Credentials()) as api:
            code = self.plan.login(role)
            engine = browser.browser_type.name if browser else "chromium"
            guarded = policy if suite.guards(engine) else None
            signing_in = SignIn(
                code, api, guarded, args, offered, own, env, stand_ins, suite.timeouts
            )
            credentials = signing_in.run(browser)
        add_secrets(self.run, *in_sign_in(**credentials.model_dump()))
        if signing_in.errors and suite.fail_on_login_errors:
            headline = f"{code.setting} had errors."
            raise SetupError("\n".join([headline, *signing_in.errors]))
        for error in signing_in.errors:
            self.warn(f"{code.setting}: {error} (fail_on_login_errors = true makes this fail)")
        return credentials

    def discover(
        self,
        progress: Callable[[str], None] = lambda line: None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Discovery:
        """Call the suite's `discover` function, once per run, and return its result."""

        def work() -> Any:
            code = self.plan.discover()
            gate = Gate(
                self.deployment.url,
                self.plan.surface,
                lambda role: self._client_args(self.credentials(role)),
                progress,
                self._check_alive,
                meanwhile,
            )
            with self.api(Credentials()) as api:
                keys = code.call({**self.arguments(), "gate": gate, "api": api}, "base_url")
            add_secrets(self.run, *in_model(keys))
            return Discovery.of(keys, gate, code.setting).model_dump()

        return Discovery.model_validate(self._once("discover", work))

    @contextmanager
    def forge(self) -> Iterator["Forge"]:
        """Connect a driver to the code host that the suite's settings name."""
        # Imported here, so that a suite with no code host loads none of this.
        from trivet.forge.client import Client
        from trivet.forge.host import driver_for

        suite = self.plan.suite
        kind, settings = self.plan.require_forge()
        driver, place = driver_for(kind), f"{suite.heading} forges.{kind}"
        servers = {**self.deployment.services, "app": self.deployment.url}
        urls = {f"{name}.url": url.rstrip("/") for name, url in servers.items()}
        url = expand(settings.url or f"{{app.url}}/{driver.api_path}", urls)
        if url.startswith("{"):
            advice = did_you_mean(url[1 : url.index("}")], urls)
            raise ConfigError(f"{place}.url: this run has no such service. {advice}")
        if settings.token:
            headers = {"Authorization": f"Bearer {settings.read_token(place)}"}
        else:
            headers = self.credentials(settings.role or suite.default_role).headers
        is_own = any(url.startswith(f"{own}/") for own in urls.values())
        with new_client(verify=not (is_own and suite.ignore_https_errors)) as http:
            yield driver(Client(http, url, headers, settings.rate_limit_wait), settings.owner)

    def arguments(self) -> dict[str, object]:
        """Return the arguments that `discover`, login functions and pools may all ask for."""
        return {
            "base_url": self.deployment.url,
            "services": self.deployment.services,
            "surface": self.plan.surface,
        }

    def _check_alive(self) -> None:
        cause = self.deployment.why_it_died()
        if cause:
            raise SetupError(f"While the gate waited, {cause}")

    def _once(self, setting: str, work: Callable[[], Any]) -> Any:
        # A fixture gives each worker a server of its own, with keys of its own.
        suite = self.plan.suite
        where = f" at {self.deployment.url}" if suite.fixture else ""
        return self.run.once(f"{suite.heading} {setting}{where}", work)

    def _client_args(self, credentials: Credentials) -> dict[str, Any]:
        return {
            "headers": credentials.headers,
            "cookies": credentials.jar(),
            "event_hooks": client_hooks(self.run),
            **connection_args(verify=not self.plan.suite.ignore_https_errors),
        }
