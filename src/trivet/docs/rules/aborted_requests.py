"""Decides, by evidence alone, which errors of a scanned page an aborted request accounts for."""

import re

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import PageError
from trivet.docs.crawl.observation import ErrorEvidence, Observation

_UNDEFINED_GLOBAL = re.compile(r"ReferenceError: \S+ is not defined")
_FAILED_FETCH = "TypeError: Failed to fetch"
_URL = re.compile(r"""//[^\s"'<>]*[^\s"'<>.,:;)]""")


def request_behind(error: PageError, seen: Observation) -> ExternalRequest | None:
    """Return the aborted request whose failure the error names, or was thrown in handling."""
    aborted = {_bare(request.url): request for request in seen.blocked}
    for url in _URL.findall(error.text):
        if _bare(url) in aborted:
            return aborted[_bare(url)]
    handled = [aborted.get(_bare(one.failed_request)) for one in _evidence_for(error, seen)]
    if handled and all(handled):
        return handled[0]
    # A worker leaves no evidence. A fetch that failed in any other way is a finding of its own.
    if not handled and error.text == _FAILED_FETCH:
        return next((request for request in seen.blocked if request.kind == "fetch"), None)
    return None


def scripts_that_may_define(error: PageError, seen: Observation) -> list[ExternalRequest]:
    """If a global is not defined, return the aborted scripts that would have run before then."""
    evidence = _evidence_for(error, seen)
    if not evidence or not _UNDEFINED_GLOBAL.fullmatch(error.text):
        return []
    earlier = set.intersection(*(set(map(_bare, one.missing_scripts)) for one in evidence))
    return [script for script in aborted_scripts(seen) if _bare(script.url) in earlier]


def aborted_scripts(seen: Observation) -> list[ExternalRequest]:
    scripts = {request.url: request for request in seen.blocked if request.kind == "script"}
    return [scripts[url] for url in sorted(scripts)]


def _evidence_for(error: PageError, seen: Observation) -> list[ErrorEvidence]:
    found = [one for one in seen.evidence if one.message and error.text.endswith(one.message)]
    from_other_origins = {_bare(one.request.url) for one in seen.stood_in}
    if not found and _bare(error.location[0]) in from_other_origins:
        return [one for one in seen.evidence if not one.message]
    return found


def _bare(url: str) -> str:
    """A page may leave out the scheme, and a request has no fragment."""
    return url.partition("//")[2].partition("#")[0]
