"""Decides which parts of a recording are faults, and describes them, for tests and scans alike.

Whatever the browser reports as an error is a fault, unless a rule here says why it is not.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from trivet.browser.consequences import Cause, cause_of, is_about_the_network
from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.recording import (
    Crash,
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
    Recording,
)
from trivet.findings import Code, Finding
from trivet.support.origins import Origin, decoded_path
from trivet.support.text import first_line, shortened

Fault = Cause | Crash | PageError
# Themes request these in case they exist. mike writes versions.json only when it deploys.
_OPTIONAL_IN_DOCS = ("favicon.ico", "sitemap.xml", "versions.json")
# Only an asset can be unusable, so one whose type is not known is one too.
_ASSETS = [
    "script",
    "worker",
    "stylesheet",
    "font",
    "image",
    "media",
    "texttrack",
    "frame",
    "download",
    "unknown",
]
_LOGGED = {
    "exception": (Code.LOGGED_EXCEPTION, "The page caught and logged"),
    "message": (Code.CONSOLE_ERROR, "The console shows the error"),
    "browser": (Code.BROWSER_ERROR, "The browser reported"),
}


def everything_in(recording: Recording) -> list[Fault]:
    """Return all that a test can expect, with each possible cause before what may follow."""
    return [*_causes_in(recording), *recording.crashes, *recording.errors, *recording.logged]


def _causes_in(recording: Recording) -> list[Cause]:
    requests: list[Cause] = [*recording.error_responses, *recording.failed_loads]
    return [*recording.blocked, *requests, *recording.violations]


def faults_in(
    recording: Recording,
    policy: OriginPolicy,
    own: OriginPolicy | None,
    is_expected: Callable[[Fault], bool] = lambda _: False,
) -> list[Fault]:
    """Return the faults, in the order of `everything_in`. What follows from one is part of it.

    `policy` says which origins are blocked quietly. A scan gives no `own`: see `is_failure`.
    """

    def counts(cause: Cause) -> bool:
        return _counts(cause, policy, own) and not is_expected(cause)

    causes = _causes_in(recording)
    distinct = list(dict.fromkeys(causes))
    led_to: defaultdict[Cause, list[Finding]] = defaultdict(list)
    errors: list[PageError] = []
    for error in _errors_in(recording):
        if is_expected(error):
            continue
        cause = None
        if not isinstance(error, LoggedError) or error.kind != "message":
            cause = _as_reported(cause_of(error, distinct))
        # In a test, an uncaught error is a fault even if an excused request led to it.
        if cause and (counts(cause) or (own is None and isinstance(cause, ExternalRequest))):
            led_to[_same_as(cause, distinct)].append(_as_consequence(error))
        elif isinstance(error, LoggedError) and error.kind == "exception":
            is_excused = cause or is_about_the_network(error)
            errors.append(replace(error, kind="message") if is_excused else error)
        else:
            errors.append(error)
    found = [replace(one, led_to=tuple(dict.fromkeys(led_to[one]))) for one in causes]
    crashes = (crash for crash in recording.crashes if not is_expected(crash))
    return [*filter(counts, found), *crashes, *errors]


def _as_consequence(error: PageError) -> Finding:
    """A page that logs that a request failed has no fault but that request."""
    if isinstance(error, LoggedError) and is_about_the_network(error):
        error = replace(error, kind="message")
    return finding_for(error)


def _errors_in(recording: Recording) -> Iterator[PageError]:
    """A framework may log an exception and then throw it on, which is one fault."""
    yield from (error for error in recording.errors if not _is_echo(error, recording.errors))
    thrown = {(error.text, error.location) for error in recording.errors}
    logged = {(one.text, one.location) for one in recording.logged if not one.is_silenced}
    for error in recording.logged:
        key = (error.text, error.location)
        if key not in thrown and not (error.is_silenced and key in logged):
            yield error


def _is_echo(error: PageError, errors: list[PageError]) -> bool:
    """The page hears once more of an error in a nested worker, or in a service worker's start."""
    if error.text == "null":
        return any(one.text != "null" and one.location == error.location for one in errors)
    if error.text.endswith("ServiceWorker script evaluation failed"):
        return any(f"script ('{one.location[0]}')" in error.text for one in errors)
    return False


def _as_reported(cause: Cause | None) -> Cause | None:
    """A request that failed at the guard is reported as a request to another origin."""
    if isinstance(cause, FailedLoad) and cause.caused_by == "guard":
        origin = Origin.of(cause.url)
        if origin:
            return ExternalRequest(origin, cause.url, cause.resource_type)
    return cause


def _same_as(cause: Cause, causes: list[Cause]) -> Cause:
    if not isinstance(cause, ExternalRequest):
        return cause
    aborted = (one for one in causes if isinstance(one, ExternalRequest))
    return next((one for one in aborted if one.url == cause.url), cause)


def _counts(cause: Cause, policy: OriginPolicy, own: OriginPolicy | None) -> bool:
    if isinstance(cause, PolicyViolation):
        return True
    if isinstance(cause, ExternalRequest):
        return not policy.blocks_quietly(cause.origin)
    origin = Origin.of(cause.url)
    is_own = bool(own and origin and own.allows(origin))
    # Without the guard, nothing aborts such a request, but it still does not matter.
    is_unwanted = origin and not is_own and not policy.allows(origin)
    if origin and is_unwanted and own and policy.blocks_quietly(origin):
        return False
    return is_failure(cause, own)


def is_failure(request: ErrorResponse | FailedLoad, own: OriginPolicy | None = None) -> bool:
    """A page needs its assets from anywhere. A test answers for data only from the `own` origins.

    A scan gives none, as a reader sees them all.
    """
    if request.caused_by:
        return False
    path, is_asset = urlsplit(request.url).path, request.resource_type in _ASSETS
    # An application replies with any other 4xx on purpose.
    status = request.status if isinstance(request, ErrorResponse) else 0
    if not is_asset and 400 <= status < 500 and status not in (404, 405):
        return False
    if own is None:
        return request.resource_type == "image" or path.rpartition("/")[2] not in _OPTIONAL_IN_DOCS
    if is_asset:
        return True
    origin = Origin.of(request.url)
    is_favicon = request.resource_type == "other" and path == "/favicon.ico"
    return origin is not None and own.allows(origin) and not is_favicon


def code_of(response: ErrorResponse) -> Code:
    if response.status >= 500:
        return Code.SERVER_ERROR
    return Code.MISSING_RESOURCE if response.status == 404 else Code.REQUEST_FAILED


def finding_for(fault: Fault) -> Finding:
    """Describe a fault. A test or a scan then adds the advice and the place that suit it.

    The subject has all that tells the fault from another, still with its ports, lines and ids.
    """
    code, message, subject = _describe(fault)
    led_to = fault.led_to if isinstance(fault, Cause) else ()
    texts = list(dict.fromkeys(error.subject.partition(" (at ")[0] for error in led_to))
    message += "".join(f"\n  It led to {text}" for text in texts[:3])
    errors = tuple(error for error in led_to if error.code != Code.CONSOLE_ERROR)
    pages: tuple[str, ...] = ()
    if not isinstance(fault, ExternalRequest) and fault.page:
        pages = (decoded_path(fault.page),)
    return Finding(code=code, message=message, subject=subject, pages=pages, includes=errors)


def _describe(fault: Fault) -> tuple[Code, str, str]:
    match fault:
        case ExternalRequest(origin=origin, url=url):
            message = f"A request to another origin was aborted: {url}"
            if origin.address not in url:
                message += f" ({origin.address})"
            return Code.EXTERNAL_REQUEST, message, origin.host
        case ErrorResponse(status=status, method=method, url=url):
            request = f"{method} {url}"
            message = f"The server responded with {status} for {request.removeprefix('GET ')}"
            if status != 404:  # which has a code of its own
                request += f" (status {status})"
            return code_of(fault), message, request
        case FailedLoad(has_arrived=True, url=url):
            message = f"The page could not use {url} ({fault.reason})"
            return Code.RESOURCE_UNUSABLE, message, f"{fault.method} {url}"
        case FailedLoad(method=method, url=url):
            request = f"{method} {url}"
            what = "download of" if fault.resource_type == "download" else "request for"
            message = f"The {what} {request.removeprefix('GET ')} failed ({fault.reason})"
            return Code.REQUEST_FAILED, message, request
        case PolicyViolation(directive=directive, refused=refused):
            place = f" (at {fault.place})" if fault.place and "://" not in refused else ""
            role = f", in place of {fault.in_place_of}," if fault.in_place_of else ""
            message = f"The Content Security Policy's {directive}{role} refused {refused}{place}"
            return Code.CSP_VIOLATION, message, f"{directive} {refused}{place}"
        case Crash():
            return Code.PAGE_UNRESPONSIVE, "The tab crashed", "the tab crashed"
    code, words = Code.PAGE_ERROR, "The page threw"
    if isinstance(fault, LoggedError):
        code, words = _LOGGED[fault.kind]
        if fault.is_silenced:
            words = "The page threw, and its own listener silenced,"
    frame = first_line(fault.stack).removeprefix("at ")
    place = f" (at {frame})" if frame else ""
    subject = first_line(fault.whole_text) or "an error with no message"
    return code, f"{words} {shortened(fault.whole_text, 2000)}{place}", subject + place
