"""Decides, by evidence alone, which errors of a scanned page an aborted request accounts for."""

import re

from trivet.browser.consequences import cause_of
from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import FailedLoad, LoggedError, PageError
from trivet.docs.crawl.observation import ErrorEvidence, Observation

_UNDEFINED_GLOBAL = re.compile(r"ReferenceError: \S+ is not defined")


def request_behind(error: PageError, seen: Observation) -> ExternalRequest | None:
    """Return the aborted request whose failure the error names, or was thrown in handling."""
    aborted = {_bare(request.url): request for request in seen.blocked}
    cause = cause_of(error, seen.blocked)
    if isinstance(cause, ExternalRequest | FailedLoad) and _bare(cause.url) in aborted:
        return aborted[_bare(cause.url)]
    handled = [aborted.get(_bare(one.failed_request)) for one in _evidence_for(error, seen)]
    if handled and all(handled):
        return handled[0]
    return None


def scripts_that_may_define(error: PageError, seen: Observation) -> list[ExternalRequest]:
    """If a global is not defined, return the aborted scripts that would have run before then."""
    if not _UNDEFINED_GLOBAL.fullmatch(error.text):
        return []
    missing = [one.missing_scripts for one in _evidence_for(error, seen)]
    if isinstance(error, LoggedError):  # the page does not see what it logs
        missing = [seen.missing_scripts]
    return [
        script
        for script in aborted_scripts(seen)
        if missing and all(_bare(script.url) in map(_bare, urls) for urls in missing)
    ]


def aborted_scripts(seen: Observation) -> list[ExternalRequest]:
    scripts = {request.url: request for request in seen.blocked if request.kind == "script"}
    return [scripts[url] for url in sorted(scripts)]


def _evidence_for(error: PageError, seen: Observation) -> list[ErrorEvidence]:
    if isinstance(error, LoggedError):
        return []
    found = [one for one in seen.evidence if one.message and error.text.endswith(one.message)]
    from_other_origins = {_bare(one.request.url) for one in seen.stood_in}
    if not found and _bare(error.location[0]) in from_other_origins:
        return [one for one in seen.evidence if not one.message]
    return found


def _bare(url: str) -> str:
    return url.partition("#")[0]
