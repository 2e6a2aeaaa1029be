"""Collects the requests of one context that did not bring what the page asked for."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar
from urllib.parse import urldefrag, urlsplit
from weakref import WeakSet

from playwright.sync_api import Download, Error, Request, Response

from trivet.browser.guard.guard import Guard
from trivet.browser.image_files import is_undecodable, media_type
from trivet.browser.recording import CausedBy, ErrorResponse, FailedLoad, Recording

Found = TypeVar("Found", ErrorResponse, FailedLoad)
# In the words of Chromium, Firefox and WebKit. Chromium asks again for what its cache lacked.
_CANCELLED = re.compile(
    r"ERR_ABORTED|ERR_CACHE_MISS|NS_BINDING_(ABORTED|CANCELLED)|NS_ERROR_ABORT|cancell?ed"
    r"|closed before the connection is established|Back-Forward Cache|load interrupted"
)
_OFFLINE = re.compile(r"ERR_INTERNET_DISCONNECTED|NS_ERROR_OFFLINE")
_REFUSED_BY_POLICY = ("csp", "net::ERR_BLOCKED_BY_CSP")
_NEVER_HTML = (".csv", ".docx", ".gz", ".ics", ".jpg", ".json", ".pdf", ".png", ".xlsx", ".zip")
_HTML = re.compile(rb"\W*<(!doctype )?html\b", re.IGNORECASE)
_TYPE_MATTERS = ("script", "stylesheet", "image", "media", "texttrack")


class LoadFaults:
    def __init__(self, guard: Guard | None) -> None:
        self.is_tests_doing: Callable[[Request | Download], bool] = lambda _: False
        """Whether the test supplied the response, aborted the request or cancelled the download."""
        self.is_closing = False
        """Closing a context cancels its downloads."""
        self._guard = guard
        self._responses: list[ErrorResponse] = []
        self._failures: list[FailedLoad] = []
        self._complaints: dict[str, FailedLoad] = {}
        """By URL, what the page could not use. It counts only if nothing else explains it."""
        self._explained: set[str] = set()
        self._waived: set[tuple[str, ...]] = set()
        self._refused: WeakSet[Request] = WeakSet()
        self._supplied_to_workers: set[str] = set()
        self._scripts_typed_as_html: set[str] = set()

    def take_into(self, recording: Recording) -> None:
        """Call it once the recording has its errors."""
        for error in recording.errors:
            url = error.location[0]
            if url in self._scripts_typed_as_html and error.text.startswith("SyntaxError"):
                self.complain(FailedLoad(url, "script", "it is HTML", True, page=error.page))
        for violation in recording.violations:
            self._explained.add(violation.refused)
            if violation.refused.startswith(("data", "blob")):  # browsers shorten such a URL
                scheme = violation.refused[:4]
                self._explained.update(url for url in self._complaints if url.startswith(scheme))
        recording.error_responses = self._once_each(self._responses)
        recording.failed_loads = self._once_each(self._failures)
        self._responses, self._failures = [], []
        thrown_in = {error.location[0] for error in recording.errors}
        for url, complaint in self._complaints.items():
            # A worker's own error says better why it did not start.
            has_thrown = complaint.resource_type == "worker" and url in thrown_in
            if url not in self._explained and not has_thrown:
                recording.failed_loads.append(complaint)
        self._complaints = {}

    def _once_each(self, found: list[Found]) -> list[Found]:
        """A service worker that passes a request on makes it again, for no page."""
        of_pages = {(one.url, one.caused_by) for one in found if one.page}
        found = [one for one in found if one.page or (one.url, one.caused_by) not in of_pages]
        return list(filter(None, map(self._beside_complaint, found)))

    def _beside_complaint(self, found: Found) -> Found | None:
        complaint = self._complaints.get(found.url)
        if not complaint or found.caused_by:
            return found
        if complaint.has_arrived:
            return replace(found, page=found.page or complaint.page)
        # A worker's events are often lost with it, and the finding must be the same either way.
        self._explained.discard(found.url)
        return None

    def waive_integrity(self, url: str) -> None:
        """The browser may check a file that it preloads before the page's hash is removed."""
        self._waived.add(urlsplit(url)[1:3])

    def complain(self, complaint: FailedLoad) -> None:
        if "integrity" in complaint.reason and urlsplit(complaint.url)[1:3] in self._waived:
            return
        url = urldefrag(complaint.url).url
        self._complaints.setdefault(url, replace(complaint, url=url))

    def add_response(self, response: Response, page: str) -> ErrorResponse | None:
        request, status = response.request, response.status
        is_supplied = self._is_supplied(request)
        if status >= 400 or status == 204 or is_supplied:
            self._explained.update(_urls_of(request))
        elif self._explained:
            self._explained.discard(request.url)
        if status < 400:
            return None
        self._refused.add(request)
        self._explain_importer(request)
        caused_by: CausedBy = "test" if is_supplied else ""
        found = ErrorResponse(
            status, request.url, _type_of(request), request.method, page, caused_by
        )
        self._responses.append(found)
        return found

    def has_doubtful_type(self, response: Response, page: str) -> bool:
        """The browser says nothing of most files that have the wrong type."""
        kind = _type_of(response.request)
        if kind not in _TYPE_MATTERS or response.status != 200:
            return False
        # `src="#"` is a placeholder, as an empty one is.
        if response.url == urldefrag(page).url or response.url in self._explained:
            return False
        if response.headers.get("content-length") == "0":
            return False
        sent = media_type(response)
        if kind == "stylesheet":
            return sent not in ("text/css", "") and not re.search("xml|xsl", sent)  # as for XSLT
        if kind == "script" and sent == "text/html":
            self._scripts_typed_as_html.add(response.url)  # it runs, unless it really is HTML
            return False
        return sent == "text/html"

    def doubt(self, response: Response, page: str) -> FailedLoad:
        reason = f"its type is '{media_type(response)}'"
        complaint = FailedLoad(response.url, _type_of(response.request), reason, True, page=page)
        self.complain(complaint)
        return complaint

    def withdraw_if_used(self, response: Response, complaint: FailedLoad) -> None:
        """An image is used whatever its type, and so is a style sheet in quirks mode."""
        is_style = complaint.resource_type == "stylesheet"
        if is_style and response.frame.evaluate("document.compatMode") != "BackCompat":
            return
        is_html = response.body().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        if not is_html and self._complaints.get(complaint.url) == complaint:
            del self._complaints[complaint.url]

    def check_image(self, response: Response, page: str) -> None:
        if response.url not in self._explained and is_undecodable(response):
            url = list(_urls_of(response.request))[-1]  # as the page knows it
            self.complain(FailedLoad(url, "image", "it cannot be decoded", True, page=page))

    def add_failure(self, request: Request, page: str, may_be_stopped: bool) -> FailedLoad | None:
        """`may_be_stopped` says that the test's fixtures may have stopped the server by now."""
        reason = request.failure or ""
        is_supplied = self._is_supplied(request)
        if request in self._refused:
            return None
        if _CANCELLED.search(reason) and not is_supplied:
            # The browser also cancels an image that it cannot decode, but only once that has begun.
            if request.resource_type == "image" and request.timing["responseStart"] < 0:
                self._explained.update(_urls_of(request))
            return None
        complaint = self._complaints.pop(request.url, None)
        self._explained.update(_urls_of(request))
        self._explain_importer(request)
        if reason in _REFUSED_BY_POLICY:
            return None
        caused_by = self._cause_of(request.url, reason, is_supplied or may_be_stopped)
        if caused_by and _is_of_a_service_worker(request):
            self._pass_on_to_pages(request.url)
        if complaint and reason == "net::ERR_FAILED":
            reason = complaint.reason
        found = FailedLoad(
            request.url, _type_of(request), reason, False, request.method, page, caused_by
        )
        self._failures.append(found)
        return found

    def add_bare(self, found: ErrorResponse | FailedLoad) -> ErrorResponse | FailedLoad | None:
        """Add what has no `Request`: a download, a handshake or a shared worker's request."""
        if isinstance(found, ErrorResponse):
            self._responses.append(found)
            return found
        if _CANCELLED.search(found.reason):
            return None
        caused_by = self._cause_of(found.url, found.reason, found.caused_by == "test")
        self._failures.append(replace(found, caused_by=caused_by))
        return self._failures[-1]

    def follow_download(self, download: Download, page: str) -> None:
        """Wait for its end. Chromium calls every download that it could not finish "canceled"."""
        failure = download.failure()
        if failure == "canceled" and not self.is_closing:
            caused_by: CausedBy = "test" if self.is_tests_doing(download) else ""
            reason = "an error status, or a broken connection"
            url = download.url
            self.add_bare(FailedLoad(url, "download", reason, page=page, caused_by=caused_by))
        elif not failure and urlsplit(download.url).path.lower().endswith(_NEVER_HTML):
            with suppress(OSError), download.path().open("rb") as file:  # a test may delete it
                if _HTML.match(file.read(1000)):
                    self.complain(
                        FailedLoad(download.url, "download", "it is HTML", True, page=page)
                    )

    def _explain_importer(self, request: Request) -> None:
        """A module worker does not start without what it imports."""
        if request.resource_type == "script" and "referer" in request.headers:
            self._explained.add(request.headers["referer"])

    def _cause_of(self, url: str, reason: str, is_tests: bool) -> CausedBy:
        if is_tests or _OFFLINE.search(reason):
            return "test"
        return "guard" if self._is_stopped(url) else ""

    def _is_stopped(self, url: str) -> bool:
        return bool(self._guard and self._guard.if_external(url, ""))

    def _is_supplied(self, request: Request) -> bool:
        """A service worker passes on to the page what the test did to the worker's own request."""
        is_supplied = self.is_tests_doing(request)
        if not _is_of_a_service_worker(request):
            return is_supplied or request.url in self._supplied_to_workers
        self._supplied_to_workers.discard(request.url)
        if is_supplied:
            self._pass_on_to_pages(request.url)
        return is_supplied

    def _pass_on_to_pages(self, url: str) -> None:
        """The page's event may come before the worker's."""
        self._supplied_to_workers.add(url)
        self._responses = [_put_down_to_test(one, url) for one in self._responses]
        self._failures = [_put_down_to_test(one, url) for one in self._failures]


def _put_down_to_test(found: Found, url: str) -> Found:
    if found.page and found.url == url:
        return replace(found, caused_by="test")
    return found


def _is_of_a_service_worker(request: Request) -> bool:
    return bool(getattr(request, "service_worker", None))  # older versions of Playwright lack it


def _urls_of(request: Request | None) -> Iterator[str]:
    while request:
        yield request.url
        request = request.redirected_from


def _type_of(request: Request) -> str:
    """A form that is posted in a frame is a navigation like any other."""
    if request.resource_type == "other" and urlsplit(request.url).path.endswith(".svg"):
        return "image"  # a sprite
    with suppress(Error):
        if request.resource_type == "document" and request.method == "GET":
            return "frame" if request.frame.parent_frame else "document"
    return request.resource_type
