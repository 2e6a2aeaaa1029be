"""A browser tab behind the network guard, which loads each page as a first-time visitor would."""

import json
import time
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Browser, Error

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.older_playwright import fail_calls_on_disconnect
from trivet.browser.rules import is_failure
from trivet.browser.watched_context import WatchedContext
from trivet.docs.crawl.observation import ErrorEvidence, Observation, to_blocks
from trivet.docs.crawl.page_loads import Dependencies, PageLoads
from trivet.docs.crawl.page_timeout import Watchdog
from trivet.docs.crawl.stand_ins import SiteStandIns, TabStandIns
from trivet.docs.crawl.workers import Workers
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.renderers.markup.prose import PageProse
from trivet.renderers.mermaid.rules import Diagram
from trivet.renderers.registry import RENDERERS, Drawing
from trivet.support.origins import Origin

_STORAGE_TYPES = "cookies,indexeddb,cache_storage,service_workers,file_systems"
_SEARCH_WORKERS = ("assets/javascripts/workers/search.*.min.js", "search/worker.js")
_ATTEMPTS = 4
_MAX_POLLS = 400
_OVERDUE_POLL_MS = 500


class Navigated(Exception):
    """The document was replaced while it was being read."""


class _NeverFinished(Exception):
    """The message completes the sentence "The page ..."."""


@cache
def _script() -> str:
    names = (
        "error_evidence.js",
        "pending_work.js",
        "wait_for_page.js",
        "wait_for_drawings.js",
        "client_routers.js",
        "read_links.js",
        "dark_mode.js",
        "search.js",
    )
    own = (files(__package__) / name for name in names)
    readers = (renderer.script() for renderer in RENDERERS)
    prose = files("trivet.renderers.markup") / "read_prose.js"
    return "\n".join([*readers, *(file.read_text(encoding="utf-8") for file in (prose, *own))])


def search_workers(served: ServedSite) -> list[str]:
    found = sorted(file for glob in _SEARCH_WORKERS for file in served.site.root.glob(glob))
    return [served.url + file.relative_to(served.site.root).as_posix() for file in found]


def _search_script(served: ServedSite) -> str:
    workers = search_workers(served)
    function = (files(__package__) / "skip_search_worker.js").read_text(encoding="utf-8")
    return f"({function})({json.dumps({'page': served.url, 'workers': workers})})"


class Tab:
    def __init__(
        self,
        browser: Browser,
        watchdog: Watchdog,
        served: ServedSite,
        stand_ins: SiteStandIns,
        policy: OriginPolicy,
    ) -> None:
        self.served, self.watchdog = served, watchdog
        self.visits = 0
        self.has_committed = False
        """Whether the page that was last requested has replaced the previous one."""
        self._came_from_blank = True
        self._idle_timers: set[str] = set()
        self._must_wait_for_timers = False
        self._intervals = "hurry"
        watched = WatchedContext.open(browser, policy, accept_downloads=False)
        self._context = watched.context
        self._context.add_init_script(_script() + _search_script(served))
        self.page = self._context.new_page()
        self.page.set_default_timeout(0)  # the watchdog enforces the timeout
        self.page.on("crash", lambda _: watchdog.kill_browser("crashed its tab"))
        self._session = self._context.new_cdp_session(self.page)
        fail_calls_on_disconnect(self._session, browser)
        # The page keeps its whole viewport, but Chromium draws that only for a screenshot.
        self._session.send("Emulation.setVisibleSize", {"width": 1, "height": 1})
        context_id = self._session.send("Target.getTargetInfo")["targetInfo"]["browserContextId"]
        self._workers = Workers(self.page, self._session, context_id)
        self._loads = PageLoads(watched, self.page, served, stand_ins, self._workers)
        # The browser's own session also intercepts the requests of popups and of shared workers.
        self._browser_session = browser.new_browser_cdp_session()
        fail_calls_on_disconnect(self._browser_session, browser)
        self.stand_ins = TabStandIns(
            self._context, self._browser_session, served, stand_ins, watchdog.paused
        )
        self.dependencies = Dependencies(watched, self.page, self._session, context_id)

    def close(self) -> None:
        with suppress(Error):
            self._session.send("Target.getTargetInfo")  # delivers the events that came before
        with suppress(Error):
            self._loads.close()
        with suppress(Error):
            self._browser_session.detach()

    def visit(self, page: SitePage, query: str = "") -> Observation:
        """Load the page directly, and wait until it has finished loading and drawing."""
        url = page.url(self.served.url) + query
        self._intervals = "hurry"
        for _ in range(_ATTEMPTS):
            self._load(url)
            seen, arrived_at = self._read_through_reloads(page, fast_forward=True)
            is_reliable = not (self.stand_ins.must_reload or self._must_wait_for_timers)
            if _same_page(arrived_at, url) and is_reliable:
                return seen
            # Trust a redirect only in a blank tab, since the previous page may have caused it.
            if not _same_page(arrived_at, url) and self._came_from_blank:
                break
            self._go_to_blank()
        if not _same_page(arrived_at, url):
            return Observation(redirected_to=arrived_at)
        return Observation(failure=f"did not load the same way in {_ATTEMPTS} attempts")

    def read_again(self, page: SitePage) -> Observation:
        return self._read_through_reloads(page)[0]

    def click_to(self, page: SitePage, url: str, direct: Observation) -> Observation | None:
        """Click a link to `page` and read it. Return None if the click caused a full load."""
        with suppress(Navigated):
            outcome = self.call("clickLink", url)
            if outcome == "stuck":
                return Observation(failure="did not appear")
            if outcome == "replaced":
                return self._read(page, direct)[0]
        return None

    def call(self, function: str, argument: object = None) -> Any:
        """Call a `__trivet` function over CDP, as `evaluate` injects a script into every page."""
        self.watchdog.restart()
        expression = f"__trivet.{function}({json.dumps(argument)})"
        params = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        try:
            reply = self._session.send("Runtime.evaluate", params)
        except Error as error:
            if self.watchdog.reason or self.page.is_closed():
                raise
            raise Navigated(error.message) from None
        if "exceptionDetails" in reply:
            details = reply["exceptionDetails"]
            raise Navigated(details.get("exception", {}).get("description", details["text"]))
        return reply["result"].get("value")

    def _go_to_blank(self) -> None:
        """Leave with scripts disabled, since a page that keeps navigating would interrupt that."""
        self._session.send("Emulation.setScriptExecutionDisabled", {"value": True})
        for _ in range(_ATTEMPTS):
            with suppress(Error):  # one navigation may be under way already
                self.page.goto("about:blank")
                break
        self._session.send("Emulation.setScriptExecutionDisabled", {"value": False})

    def _load(self, url: str) -> None:
        self.watchdog.restart()
        self.visits += 1
        self.has_committed = self._must_wait_for_timers = False
        self._came_from_blank = self.page.url == "about:blank"
        for popup in self._context.pages[1:]:
            popup.close()
        storage = {"origin": "/".join(url.split("/")[:3]), "storageTypes": _STORAGE_TYPES}
        self._session.send("Storage.clearDataForOrigin", storage)
        self.stand_ins.must_reload = False
        self._loads.begin()
        self._workers.begin()
        try:
            self.page.goto(url, wait_until="commit")
        except Error as error:
            if "interrupted" not in error.message and "ERR_ABORTED" not in error.message:
                raise
        self.has_committed = True

    def _read_through_reloads(
        self, page: SitePage, *, fast_forward: bool = False
    ) -> tuple[Observation, str]:
        for _ in range(_ATTEMPTS):
            try:
                return self._read(page, fast_forward=fast_forward)
            except Navigated as error:
                reason = str(error).partition("\n")[0]
        if not _same_page(self.page.url, page.url(self.served.url)):
            return Observation(), self.page.url
        return Observation(failure=f"could not be read ({reason})"), self.page.url

    def _read(
        self, page: SitePage, direct: Observation | None = None, *, fast_forward: bool = False
    ) -> tuple[Observation, str]:
        options = {
            "fences": page.written.fences,
            "atLeast": len(direct.diagrams) if direct else 0,
            "declared": page.declared_diagrams,
            "drawn": direct.drawn_counts() if direct else {},
            "idleTimers": list(self._idle_timers) if fast_forward else [],
            "intervals": self._intervals if fast_forward else "ignore",
        }
        try:
            reply = self._observe(options)
        except _NeverFinished as reason:
            return Observation(failure=str(reason)), self.page.url
        self.stand_ins.raise_if_failed()
        self._loads.add_to_previous_page(reply["previous_requests"])
        seen = self._loads.take(self.stand_ins.unavailable)
        seen.unfinished = sorted({*seen.unfinished, *reply["overdue_bodies"], *self._workers.busy})
        seen.missing_scripts = reply["missing_scripts"]
        seen.evidence = [ErrorEvidence(**one) for one in reply["evidence"]]
        seen.diagrams = [Diagram.model_validate(diagram) for diagram in reply["diagrams"]]
        seen.drawings = [Drawing.model_validate(drawing) for drawing in reply["drawings"]]
        seen.prose = PageProse.model_validate(reply["prose"])
        seen.may_draw_more = reply["may_draw_more"]
        seen.has_instant_navigation, seen.scripts = reply["is_instant"], reply["scripts"]
        seen.links, seen.anchors = to_blocks(reply["links"]), to_blocks(reply["anchors"])
        if not (_has_faults(seen) or reply["timers_had_effect"]):
            self._idle_timers.update(reply["timers"])
        elif reply["fast_forwarded"]:
            # Firing the timers early may have caused this, so visit again and wait for them.
            self._idle_timers.difference_update(reply["timers"])
            self._must_wait_for_timers, self._intervals = True, "await"
        return seen, reply["arrived_at"]

    def _observe(self, options: object) -> Any:
        """Return the page's report, once nothing is left that could change it."""
        timeout = self.watchdog.seconds
        overdue_since: dict[str, float] = {}
        for _ in range(_MAX_POLLS):
            reply = self.call("observe", options)
            self.stand_ins.raise_if_failed()
            if not reply:
                continue
            # A response or a worker's message may start more work, so read again after it.
            self._workers.scripts.update(one["script"] for one in reply["workers"]["started"])
            with self.watchdog.paused():  # a slow server is no fault of the page
                had_requests = self._loads.drain()
                had_work = self._workers.let_work(reply["workers"], had_requests=had_requests)
                # Only data from another server may be meant to never end.
                own = (one for one in reply["overdue_bodies"] if self._is_own(one))
                overdue = sorted({*own, *self._loads.overdue, *self._workers.overdue})
                if overdue:
                    self.page.wait_for_timeout(_OVERDUE_POLL_MS)
            if not (had_requests or had_work or overdue):
                return reply
            for name in overdue:
                if time.monotonic() - overdue_since.setdefault(name, time.monotonic()) > timeout:
                    origin = str(Origin.of(self.served.url))
                    shown = "a worker" if name.startswith("blob:") else name.removeprefix(origin)
                    raise _NeverFinished(f"was still waiting for {shown} after {timeout:g} s")
        raise _NeverFinished("never finished loading and drawing")

    def _is_own(self, name: str) -> bool:
        return "://" not in name or bool(self.served.local(name))


def _has_faults(seen: Observation) -> bool:
    """Whether it has any that the page does not count itself."""
    has_failures = any(map(is_failure, seen.error_responses + seen.failed_loads))
    return bool(has_failures or seen.logged or seen.violations)


def _same_page(one: str, other: str) -> bool:
    first, second = urlsplit(one), urlsplit(other)
    return (first.netloc, unquote(first.path)) == (second.netloc, unquote(second.path))
