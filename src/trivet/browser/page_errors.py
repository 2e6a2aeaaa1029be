"""What goes wrong in a page without failing any assertion, and a test's right to expect it."""

from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from playwright.sync_api import BrowserContext, Error, Response, WebError

from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.findings.finding import Finding
from trivet.origins import Origin


@dataclass(frozen=True)
class PageError:
    text: str
    place: str = ""

    def finding(self) -> Finding:
        excerpt = self.text.partition("\n")[0][:80]
        return Finding(
            code="page-error",
            message=f"The page threw {self.text}" + f" ({self.place})" * bool(self.place),
            hint=f"If it is meant to: @pytest.mark.expect_page_error({excerpt!r})",
        )


@dataclass(frozen=True)
class ErrorResponse:
    status: int
    url: str

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    def finding(self) -> Finding:
        return Finding(
            code="missing-resource" if self.status == 404 else "server-error",
            message=f"The server answered {self.status} for {self.url}",
            hint=f"If it is meant to: @pytest.mark.expect_status({self.status}, {self.path!r})",
        )


Fault = PageError | ErrorResponse


@dataclass(frozen=True)
class _ExpectedError:
    text: str

    def covers(self, fault: Fault) -> bool:
        return isinstance(fault, PageError) and self.text in fault.text

    def __str__(self) -> str:
        return f"a page error containing {self.text!r}"


@dataclass(frozen=True)
class _ExpectedStatus:
    status: int
    path: str

    def covers(self, fault: Fault) -> bool:
        if not isinstance(fault, ErrorResponse) or fault.status != self.status:
            return False
        spellings = (fault.path, unquote(fault.path))
        return any(path == self.path or fnmatchcase(path, self.path) for path in spellings)

    def __str__(self) -> str:
        return f"a {self.status} answer for {self.path!r}"


class Faults:
    """The faults that one test expects. Each of them must happen, and no other may."""

    def __init__(self) -> None:
        self._expected: list[_ExpectedError | _ExpectedStatus] = []

    def expect_page_error(self, text: str = "") -> None:
        """Expect an uncaught error or rejection whose text contains `text`."""
        self._expected.append(_ExpectedError(text))

    def expect_status(self, status: int, path: str = "*") -> None:
        """Expect the suite's server to answer 404 or 5xx for a path that matches a glob."""
        if not isinstance(status, int) or not is_fault(status):
            raise ValueError(f"only 404 and 5xx answers are faults to expect, not {status!r}")
        self._expected.append(_ExpectedStatus(status, path))


def unexpected(faults: Faults, seen: list[Fault]) -> list[Finding]:
    return [
        fault.finding()
        for fault in dict.fromkeys(seen)
        if not any(expected.covers(fault) for expected in faults._expected)
    ]


def absent(faults: Faults, seen: list[Fault]) -> list[Finding]:
    return [
        Finding(
            code="expected-fault-absent",
            message=f"The test expected {expected}, which never came.",
            hint="Wait for it before the test ends, or remove the expectation.",
        )
        for expected in faults._expected
        if not any(map(expected.covers, seen))
    ]


def is_fault(status: int) -> bool:
    return status == 404 or 500 <= status <= 599


class PageErrorListener:
    """Collects the faults of one context. Only answers from the origins in `own` can be faults."""

    def __init__(self, context: BrowserContext, own: OriginPolicy) -> None:
        self._own = own
        self._seen: list[Fault] = []
        context.on("weberror", self._on_error)
        context.on("response", self._on_response)

    def take(self) -> list[Fault]:
        seen, self._seen = self._seen, []
        return seen

    def _on_error(self, event: WebError) -> None:
        error = event.error
        frames = (line.strip() for line in (error.stack or "").splitlines())
        place = next((line for line in frames if line.startswith("at ")), "")
        self._seen.append(PageError(": ".join(filter(None, (error.name, error.message))), place))

    def _on_response(self, response: Response) -> None:
        if not is_fault(response.status):
            return
        origin = Origin.of(response.url)
        fault = ErrorResponse(response.status, response.url)
        is_probe = fault.path == "/favicon.ico" and response.request.resource_type == "other"
        if not origin or not self._own.allows(origin) or is_probe:
            return
        # Counted first: the question below takes a round trip, and the page may close meanwhile.
        self._seen.append(fault)
        with suppress(Error, ValueError):
            if not response.from_service_worker and not response.server_addr():
                self._seen.remove(fault)  # the test's own route gave this answer
