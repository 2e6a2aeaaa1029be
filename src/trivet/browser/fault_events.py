"""Takes each event that may tell of a fault to the collector for its kind."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any

from playwright.sync_api import (
    BrowserContext,
    ConsoleMessage,
    Download,
    Error,
    Page,
    Request,
    Response,
    WebError,
    WebSocket,
)

from trivet.browser import firefox_log, image_files
from trivet.browser.background import Background
from trivet.browser.chromium_log import read_entry, read_handshake, read_issue
from trivet.browser.guard.guard import Guard
from trivet.browser.load_faults import LoadFaults
from trivet.browser.recording import (
    ASKED_BY_SCRIPTS,
    Crash,
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
    Recording,
)
from trivet.browser.script_faults import ScriptFaults, url_of
from trivet.browser.worker_faults import WorkerFaults
from trivet.browser.worker_sessions import (
    WorkerSessions,
    audit_dedicated_workers,
    worker_sessions_of,
)

_SCRIPT = files(__package__).joinpath("report_faults.js").read_text(encoding="utf-8")
_REPORT = "trivet-fault "


class FaultEvents:
    def __init__(self, context: BrowserContext, guard: Guard | None) -> None:
        self._context = context
        self.loads, self.scripts = LoadFaults(guard), ScriptFaults()
        self._in_workers = WorkerFaults(self.scripts, self.loads, guard)
        self._workers: WorkerSessions | None = None
        self._of_ended_tests: dict[Page | None, bool] = {}
        """The tabs whose server may stop with their test, and whether its teardown has begun."""
        self._downloads_to_come = 0
        self._firefox_downloads: dict[str, Download] = {}
        """By URL. One that the test cancels goes on, and its request may fail much later."""
        self._is_chromium = not context.browser or context.browser.browser_type.name == "chromium"
        self._crashes: list[Crash] = []
        self._about_to_log: set[Page] = set()
        """The tabs whose next error in the console has been reported by the page's script."""
        self._questions: set[Callable[[], None]] = set()
        self._unread_images: dict[Request, Callable[[], None]] = {}
        self._with_made_up_data: set[Page | None] = set()
        self._with_workers: set[Page] = set()
        self._unaudited: set[str] = set()
        self._worklets: set[str] = set()
        self._background = Background(context)

    def begin(self) -> None:
        """Have the pages and the workers report what Playwright does not."""
        self._context.add_init_script(_SCRIPT)
        if self._context.browser and self._is_chromium:
            self._workers = worker_sessions_of(self._context.browser)
            self._workers.listeners[self._context] = self._on_worker_event

    def settle(self, wait_while: Callable[[Callable[[], object]], None]) -> None:
        """Wait for what the browser has still to say. A healthy page needs no call for this."""
        wait_while(lambda: self._questions or self._downloads_to_come or self.scripts.unheard())
        wait_while(lambda: self._unaudited)
        self.scripts.add_unheard()
        # A long download must not hold up every later test.
        self._questions.clear()
        self._unaudited.clear()
        self._downloads_to_come = 0
        if self._workers:
            self._workers.ask_workers_of(self._context)
            wait_while(self._workers.has_questions)
            self._workers.stop_asking()

    def take_into(self, recording: Recording) -> None:
        self.scripts.take_into(recording)
        self.loads.take_into(recording)
        recording.crashes, self._crashes = self._crashes, []

    def on_new_document(self, tab: Page) -> None:
        self.scripts.forget_document(tab)
        self._of_ended_tests.pop(tab, None)
        self._with_made_up_data.discard(tab)

    def expect_servers_to_stop(self, *, is_tearing_down: bool) -> None:
        """A test's body may stop its own server as it ends, and so may its fixtures after that."""
        self._of_ended_tests |= dict.fromkeys(self._context.pages, is_tearing_down)

    def on_response(self, response: Response, page: str) -> None:
        request, found = response.request, self.loads.add_response(response, page)
        if request.resource_type in ASKED_BY_SCRIPTS:
            self.scripts.is_latest_data_made_up = self.loads.is_tests_doing(request)
            if self.scripts.is_latest_data_made_up:
                self._with_made_up_data.add(_tab_of(request))
        if found:
            self._note_setback(_tab_of(request), found)
        elif self.loads.has_doubtful_type(response, page):
            complaint = self.loads.doubt(response, page)
            self._ask(partial(self.loads.withdraw_if_used, response, complaint))
        elif request.resource_type == "image" and image_files.is_worth_reading(response):
            self._unread_images[request] = partial(self.loads.check_image, response, page)

    def on_finished(self, request: Request) -> None:
        if self._unread_images and request in self._unread_images:
            self._ask(self._unread_images.pop(request))

    def on_worker(self, tab: Page) -> None:
        """Playwright drops what is logged of a dedicated worker or a worklet. It is replayed."""

        def listen() -> None:
            session = self._context.new_cdp_session(tab)
            session.on("Log.entryAdded", lambda event: self._on_worker_entry(tab, event["entry"]))
            session.send("Log.enable")
            audit_dedicated_workers(session, self._unaudited, partial(self._on_worker_issue, tab))

        if self._is_chromium and tab not in self._with_workers:
            self._with_workers.add(tab)
            self._ask(listen)

    def on_failure(self, request: Request, page: str) -> None:
        self._unread_images.pop(request, None)
        download = self._firefox_downloads.pop(request.url, None)
        if download and self.loads.is_tests_doing(download):
            return
        tab = _tab_of(request)
        may_be_stopped = self._is_from_a_stop(tab, request.failure or "")
        may_be_stopped = may_be_stopped and not request.is_navigation_request()
        self._note_setback(tab, self.loads.add_failure(request, page, may_be_stopped))

    def on_socket(self, tab: Page, socket: WebSocket) -> None:
        page = url_of(tab)

        def on_error(reason: str) -> None:
            socket.remove_listener("socketerror", on_error)  # Playwright may say it a second time
            found = read_handshake(socket.url, reason, page)
            if isinstance(found, FailedLoad) and self._is_from_a_stop(tab, reason):
                found = replace(found, caused_by="test")
            self._note_setback(tab, self.loads.add_bare(found))

        socket.on("socketerror", on_error)

    def on_download(self, download: Download) -> None:
        self._downloads_to_come = max(self._downloads_to_come - 1, 0)
        if not self._is_chromium:
            self._firefox_downloads[download.url] = download
        self._ask(partial(self.loads.follow_download, download, url_of(download.page)))

    def on_crash(self, tab: Page) -> None:
        self._crashes.append(Crash(url_of(tab)))

    def on_error(self, event: WebError) -> None:
        error = event.error
        text = ": ".join(filter(None, (error.name, error.message)))
        if event.page and not self._is_chromium and firefox_log.is_own_message(text):
            self._on_log_entry(event.page, firefox_log.read_entry(text))
            return
        where = getattr(event, "location", None)  # older versions of Playwright lack it
        place = f"{where['url']}:{where['line'] + 1}:{where['column'] + 1}" if where else ""
        self.scripts.add_error(event.page, PageError(text, error.stack or ""), place)

    def on_console(self, message: ConsoleMessage) -> None:
        tab, level = message.page, message.type
        if not tab or level not in ("error", "assert", "warning", "debug"):
            return
        where = message.location
        url, line = where["url"], where["lineNumber"] + 1
        if level == "debug":
            if message.text.startswith(_REPORT):
                self._on_report(tab, message.text.removeprefix(_REPORT))
        elif level == "error" and tab in self._about_to_log:
            self._about_to_log.remove(tab)
        elif message.args:
            if level != "warning":
                place = f"{url}:{line}:{where['columnNumber'] + 1}"
                question = self.scripts.add_console_error(message, place)
                if question:
                    self._ask(question)
        elif self._is_chromium and message.text:
            self._on_log_entry(tab, read_entry(level, message.text, url, line))

    def on_close(self) -> None:
        if self._workers:
            self._workers.forget(self._context)

    def _on_worker_event(self, kind: str, method: str, params: dict[str, Any]) -> None:
        latest_tab = next(reversed(self._context.pages), None)
        self._in_workers.read(kind, method, params, url_of(latest_tab))

    def _on_worker_entry(self, tab: Page, entry: dict[str, Any]) -> None:
        if entry["source"] != "worker":
            return
        text, url, line = entry["text"], entry.get("url", ""), entry.get("lineNumber", 0) + 1
        found = read_entry(entry["level"], text, url, line)
        if isinstance(found, PolicyViolation):
            self.scripts.add_violation(tab, found)
        elif url in self._worklets and text.startswith("Uncaught "):
            self.scripts.add_error(
                tab, PageError(text.removeprefix("Uncaught ")), f"{url}:{line}:1"
            )

    def _on_worker_issue(self, tab: Page, issue: dict[str, Any]) -> None:
        self._on_log_entry(tab, read_issue(issue))

    def _on_log_entry(
        self, tab: Page, entry: FailedLoad | PolicyViolation | LoggedError | None
    ) -> None:
        if isinstance(entry, FailedLoad):
            self.loads.complain(replace(entry, page=url_of(tab)))
        elif isinstance(entry, PolicyViolation):
            self.scripts.add_violation(tab, entry)
        elif entry:
            self.scripts.add_logged(tab, entry)

    def _on_report(self, tab: Page, text: str) -> None:
        with suppress(ValueError):  # the page itself may log anything
            report = json.loads(text)
            match report:
                case {"kind": "thrown", "text": str()}:
                    self.scripts.add_details(report)
                case {"kind": "unusable", "url": str(url), "type": kind, "reason": reason}:
                    # A page may make a `data:` or `blob:` image of what a test's route supplied.
                    if url.startswith("http") or tab not in self._with_made_up_data:
                        self.loads.complain(FailedLoad(url, kind, reason, True, page=url_of(tab)))
                case {"kind": "logged", "text": str(text), "stack": str(stack), "at": int(at)}:
                    error = LoggedError(text, stack, kind="exception")
                    self.scripts.add_logged(tab, error, logged_at=at / 1000)
                    self._about_to_log.add(tab)
                case {"kind": "silenced", "text": str(text), "stack": str(stack), "at": int(at)}:
                    error = LoggedError(text, stack, kind="exception", is_silenced=True)
                    self.scripts.add_logged(tab, error, logged_at=at / 1000)
                case {"kind": "worklet", "url": str(url)}:
                    self._worklets.add(url)
                    self.on_worker(tab)
                case {"kind": "input"}:
                    self.scripts.note_input(tab)
                case {"kind": "worker-error", "text": str(text)}:
                    self.scripts.expect_from_a_worker(tab, text)
                case {"kind": "worker-error-handled", "text": str(text)}:
                    self.scripts.withdraw_expected(tab, text)
                case {"kind": "download"}:
                    self._downloads_to_come += 1
                case {"kind": "no-worker", "url": str(url)}:
                    reason = "its worker did not start"
                    self.loads.complain(FailedLoad(url, "worker", reason, page=url_of(tab)))
                case {"kind": "violation", "directive": directive, "refused": refused}:
                    # Chromium logs every other kind itself. A test's own script has no place.
                    is_pages_eval = refused in ("eval", "wasm-eval") and report.get("place")
                    if is_pages_eval or not self._is_chromium:
                        violation = PolicyViolation(directive, refused, report.get("place", ""))
                        self.scripts.add_violation(tab, violation)

    def _is_from_a_stop(self, tab: Page | None, reason: str) -> bool:
        """Before the teardown, a server that hangs up on a request has more likely crashed."""
        if tab not in self._of_ended_tests:
            return False
        return self._of_ended_tests[tab] or "ERR_EMPTY_RESPONSE" not in reason

    def _note_setback(self, tab: Page | None, found: ErrorResponse | FailedLoad | None) -> None:
        if found and found.resource_type in ASKED_BY_SCRIPTS:
            self.scripts.note_setback(tab, found)

    def _ask(self, question: Callable[[], None]) -> None:
        """Not in the listener itself, as the test's own listeners for the event come after it."""
        self._questions.add(question)
        self._background.start(question, then=partial(self._questions.discard, question))


def _tab_of(request: Request) -> Page | None:
    with suppress(Error):
        return request.frame.page
    return None
