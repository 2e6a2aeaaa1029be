"""Decides which parts of a recording are faults, and describes them, for tests and scans alike."""

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.recording import ErrorResponse, PageError, Recording
from trivet.findings import Code, Finding
from trivet.support.origins import Origin

Fault = PageError | ErrorResponse | ExternalRequest
# Themes request these in case they exist. mike writes versions.json only when it deploys.
_OPTIONAL_IN_DOCS = ("favicon.ico", "sitemap.xml", "versions.json")


def is_error_status(status: int) -> bool:
    return status == 404 or 500 <= status <= 599


def faults_in(recording: Recording, policy: OriginPolicy, own: OriginPolicy | None) -> list[Fault]:
    """`policy` says which origins are blocked quietly. See `is_failure` for `own`."""
    return [
        *(request for request in recording.blocked if not policy.blocks_quietly(request.origin)),
        *(response for response in recording.error_responses if is_failure(response, own)),
        *recording.errors,
    ]


def is_failure(response: ErrorResponse, own: OriginPolicy | None = None) -> bool:
    """A test answers for the origins in `own`. A scan gives none, as a reader sees them all."""
    if not is_error_status(response.status):
        return False
    if own is None:
        name = response.path.rpartition("/")[2]
        return response.resource_type == "image" or name not in _OPTIONAL_IN_DOCS
    origin = Origin.of(response.url)
    is_favicon = response.resource_type == "other" and response.path == "/favicon.ico"
    return origin is not None and own.allows(origin) and not is_favicon


def code_of(response: ErrorResponse) -> Code:
    return Code.MISSING_RESOURCE if response.status == 404 else Code.SERVER_ERROR


def finding_for(fault: Fault) -> Finding:
    """Describe a fault. A test or a scan then adds the advice and the place that suit it."""
    if isinstance(fault, ExternalRequest):
        message = f"A request to another origin was aborted: {fault.url}"
        if fault.origin.address not in fault.url:
            message += f" ({fault.origin.address})"
        return Finding(code=Code.EXTERNAL_REQUEST, message=message, subject=fault.origin.host)
    if isinstance(fault, ErrorResponse):
        message = f"The server responded with {fault.status} for {fault.url}"
        return Finding(code=code_of(fault), message=message, subject=unquote(fault.path))
    message = f"The page threw {fault.text}"
    frames = [line.strip() for line in fault.stack.splitlines() if line.strip().startswith("at ")]
    if frames:
        message += f" ({frames[0]})"
    subject = fault.text.strip().partition("\n")[0] or "an error with no message"
    return Finding(code=Code.PAGE_ERROR, message=message, subject=subject)


class Faults:
    """The page errors and error responses that a test expects. Each must happen; no other may."""

    def __init__(self) -> None:
        self._expected: list[tuple[str, Callable[[Fault], bool]]] = []

    def expect_page_error(self, text: str = "") -> None:
        """Expect an uncaught error or rejection whose text contains `text`."""

        def matches(seen: Fault) -> bool:
            return isinstance(seen, PageError) and text in seen.text

        self._expected.append((f"a page error containing {text!r}", matches))

    def expect_status(self, status: int, path: str = "*") -> None:
        """Expect a 404 or 5xx response from the suite's server, for a path that matches a glob."""
        if not isinstance(status, int) or not is_error_status(status):
            raise ValueError(f"only a 404 or 5xx status can be expected, not {status!r}")

        def matches(seen: Fault) -> bool:
            if not isinstance(seen, ErrorResponse) or seen.status != status:
                return False
            return any(p == path or fnmatchcase(p, path) for p in (seen.path, unquote(seen.path)))

        self._expected.append((f"a {status} response for {path!r}", matches))


def unexpected(expected: Faults, seen: Iterable[Fault]) -> list[Fault]:
    distinct = dict.fromkeys(seen)
    return [one for one in distinct if not any(matches(one) for _, matches in expected._expected)]


def unmet_expectations(expected: Faults, seen: Sequence[Fault]) -> list[Finding]:
    missed = (what for what, matches in expected._expected if not any(map(matches, seen)))
    messages = (f"The test expected {what}, which never happened." for what in missed)
    return [Finding(code=Code.EXPECTED_FAULT_ABSENT, message=message) for message in messages]


def marker_for(fault: PageError | ErrorResponse) -> str:
    """Return the marker with which a test expects this fault."""
    if isinstance(fault, ErrorResponse):
        return f"@pytest.mark.expect_status({fault.status}, {fault.path!r})"
    first_line = fault.text.partition("\n")[0]
    return f"@pytest.mark.expect_page_error({first_line[:80]!r})"
