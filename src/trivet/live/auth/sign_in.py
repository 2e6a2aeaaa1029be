"""Runs a role's login function, in a browser context that no trace or video records."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from trivet.browser.expected_errors import Faults, unexpected_problems
from trivet.browser.launch import launch, unpatched_new_context
from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.browser.network_guard.guard import Guard
from trivet.browser.older_playwright import storage_state
from trivet.browser.page_errors import PageErrorListener
from trivet.browser.stand_ins import StandIns
from trivet.errors import SetupError
from trivet.live.api import Api
from trivet.live.auth.cookies import BrowserJar, browser_cookies
from trivet.live.auth.credentials import Credentials, read_session_storage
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
        if self.policy is None:
            with unpatched_new_context(browser, **self.context_args) as context:
                return self._call_and_watch(context)
        guard = Guard(self.policy)
        try:
            with closing(guard), guard.new_context(browser, **self.context_args) as context:
                credentials = self._call_and_watch(context)
        except SetupError as error:
            raise SetupError(
                "\n".join([str(error), *_aborted_origins(guard, self.stand_ins)])
            ) from None
        if aborted := _aborted_origins(guard, self.stand_ins):
            headline = f"{self.code.setting} tried to reach another origin."
            raise SetupError("\n".join([headline, *aborted]))
        return credentials

    def _call_and_watch(self, context: BrowserContext) -> Credentials:
        if self.stand_ins.listed:
            self.stand_ins.add_route(context)
        listener = PageErrorListener(context, self.own_origins)

        def errors() -> list[str]:
            return [finding.message for finding in unexpected_problems(Faults(), listener.take())]

        try:
            credentials = self._call(context)
        except SetupError as error:
            raise SetupError("\n".join([str(error), *errors()])) from None
        self.errors.extend(errors())
        return credentials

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


def _aborted_origins(guard: Guard, stand_ins: StandIns) -> list[str]:
    aborted = [one for one in guard.take() if not guard.policy.blocks_quietly(one.origin)]
    origins = {str(request.origin) for request in aborted}
    advice = "add it to `allow`, or to `block`"
    lines = [f"Requests to {origin} were aborted: {advice}." for origin in sorted(origins)]
    if setting := stand_ins.setting_for(request.url for request in aborted):
        lines.append(f"To serve the npm files from the package cache, set {setting}.")
    return lines
