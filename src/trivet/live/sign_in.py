"""Runs a role's login function, in a browser context that no trace or video records."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.launch import launch
from trivet.browser.older_playwright import storage_state
from trivet.browser.rules import faults_in, finding_for
from trivet.browser.stand_ins import StandIns
from trivet.browser.watched_context import WatchedContext
from trivet.config.timeouts import Timeouts
from trivet.errors import SetupError
from trivet.live.api import Api
from trivet.live.cookies import BrowserJar, browser_cookies
from trivet.live.credentials import Credentials, read_session_storage
from trivet.live.user_code import UserCode


@dataclass(frozen=True)
class SignIn:
    code: UserCode
    api: Api
    policy: OriginPolicy | None
    """None where the suite runs unguarded."""
    context_args: Mapping[str, Any]
    offered: Mapping[str, object]
    """What the function may ask for beside `page`, `context` and `api`."""
    own_origins: OriginPolicy
    """The origins whose 404 and 5xx responses are errors."""
    browser_env: Callable[[], Mapping[str, str] | None]
    """Gives the environment of a browser that has to be launched for this sign-in."""
    stand_ins: StandIns
    timeouts: Timeouts
    errors: list[str] = field(default_factory=list)
    """After `run`, a description of each error in its pages, and of each faulty cookie."""

    def run(self, browser: Browser | None) -> Credentials:
        """Call the login function. If it asks for a page and `browser` is None, launch one."""
        wanted = self.code.wants(["page", "context", "api", *self.offered], "page")
        if not {"page", "context"} & set(wanted.values()):
            return self._call(None)
        if browser:
            return self._in_browser(browser)
        # Where Playwright or asyncio already runs, another Playwright needs a thread of its own.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._in_own_browser).result()

    def _in_own_browser(self) -> Credentials:
        with sync_playwright() as playwright, launch(playwright, env=self.browser_env()) as browser:
            return self._in_browser(browser)

    def _in_browser(self, browser: Browser) -> Credentials:
        watched = WatchedContext.open(browser, self.policy, **self.context_args)
        try:
            with watched:
                self.timeouts.apply_to(watched.context)
                if self.stand_ins.listed:
                    self.stand_ins.add_route(watched.context)
                credentials = self._call(watched.context)
        except SetupError as error:
            errors, aborted = self._describe_faults(watched)
            raise SetupError("\n".join([str(error), *errors, *aborted])) from None
        errors, aborted = self._describe_faults(watched)
        if aborted:
            headline = f"{self.code.setting} tried to reach another origin."
            raise SetupError("\n".join([headline, *aborted]))
        self.errors.extend(errors)
        return credentials

    def _describe_faults(self, watched: WatchedContext) -> tuple[list[str], list[str]]:
        """Return lines about the errors in the pages, and lines about the aborted requests."""
        policy = self.policy or self.own_origins
        faults = faults_in(watched.recorder.take(), policy, self.own_origins)
        aborted = [one for one in faults if isinstance(one, ExternalRequest)]
        findings = (finding_for(one) for one in faults if one not in aborted)
        errors = (finding.message for finding in findings if finding.severity == "error")
        origins = sorted({str(request.origin) for request in aborted})
        advice = "add it to `allow`, or to `block`"
        lines = [f"Requests to {origin} were aborted: {advice}." for origin in origins]
        if setting := self.stand_ins.setting_for(request.url for request in aborted):
            lines.append(f"To serve the npm files from the package cache, set {setting}.")
        return list(dict.fromkeys(errors)), lines

    def _call(self, context: BrowserContext | None) -> Credentials:
        offered = {**self.offered, "api": self.api}
        if context:
            offered |= {"context": context, "page": context.new_page()}
        headers = self.code.call(offered, "page")
        if headers is not None and not isinstance(headers, Mapping):
            raise SetupError(
                f"{self.code.setting} must return None, or headers for the API, "
                f"not {type(headers).__name__}."
            )
        if isinstance(jar := self.api.cookies.jar, BrowserJar):
            self.errors.extend(jar.faults)
        session_storage = {}
        state: Any = {}
        if context:
            session_storage, state = read_session_storage(context), storage_state(context)
        with self.code.explaining_errors():
            from_api = browser_cookies(jar, str(self.api.base_url))
            credentials = Credentials(
                cookies=[*from_api, *state.get("cookies", ())],
                origins=state.get("origins", []),
                session_storage=session_storage,
                headers=dict(headers or {}),
            )
        if credentials == Credentials():
            raise SetupError(
                f"{self.code.setting} left no cookie, storage or header, so nobody is signed in. "
                "End it by waiting for something that only a signed-in user sees."
            )
        return credentials
