"""Gives a finding a subject that tells it from others, and is the same from one run to the next."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from trivet.findings.causes import REQUEST_CODES, SCRIPT_CODES
from trivet.findings.codes import Code
from trivet.findings.finding import Finding
from trivet.findings.varying_parts import (
    ids_in_query,
    stable_message,
    stable_path,
    stable_query,
    without_varying_parts,
)
from trivet.support.text import printable, shortened

_LONGEST = 300
_OF_REQUESTS = set(REQUEST_CODES) - {Code.EXTERNAL_REQUEST}
_OF_ELEMENTS = (Code.ACCESSIBILITY, Code.SIDEWAYS_SCROLL)
_OF_SOURCE_CODE = (Code.CHECK_DISCARDED, Code.FLAKY_TEST)

_REQUEST = re.compile(r"(?:(?P<method>[A-Za-z-]+) )?(?P<url>[^?#]*)\??(?P<query>[^#]*)")
_STATUS = re.compile(r" \(status \d+\)$")
_FRAME = re.compile(
    r"(?P<url>(?:blob:)?[a-z-]+://[^\s?#]*?)(?:[?#]\S*?)?(?P<line>(:\d+){1,2})(?=\)|$)"
)
_SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|wasm)$")
_THROWN_IN = re.compile(r" \(in (?P<file>(?:(?! \(in ).)+?)\)(?P<number> \(\d+\))?$")

F = TypeVar("F", bound=Finding)
Numbers = dict[object, dict[object, int]]
"""For each subject, the number of each problem that has it."""


def with_stable_subjects(
    findings: Iterable[F], hide: Callable[[str], str], of_a_test: Numbers | None = None
) -> Iterator[F]:
    """Give each finding its stable subject. `hide` removes secrets, and names of this run.

    Different problems that get the same subject are numbered, so a known one cannot hide a new one.
    Each page has its own numbers, unless `of_a_test` holds those that a test has used so far.
    """
    is_scan = of_a_test is None
    numbers = {} if of_a_test is None else of_a_test
    occurrences: Counter[object] = Counter()
    for finding in findings:
        subject, problem = _stable(finding, hide(finding.subject), is_scan)
        key = (finding.code, subject, finding.pages)
        occurrences[key] += 1
        same = numbers.setdefault(key if is_scan else key[:2], {})
        number = same.setdefault(problem or (finding.pages, occurrences[key]), len(same) + 1)
        if subject and number > 1:
            subject = f"{subject} ({number})"
        yield finding.model_copy(update={"subject": subject})


def _stable(finding: Finding, raw: str, is_scan: bool) -> tuple[str, object]:
    """Return the subject, and what repeats have in common if a page may repeat the fault."""
    if not raw:
        return "", None
    is_violation = finding.code == Code.CSP_VIOLATION
    # A policy's directive stands where a request's method does.
    if finding.code in _OF_REQUESTS or (is_violation and " (at " not in raw):
        return _of_request(raw, is_scan)
    if finding.code in SCRIPT_CODES or is_violation:
        return _of_script(raw, finding)
    # A scan's other subjects come from the built files, so they are the same in every run.
    if finding.code in _OF_ELEMENTS or not (is_scan or finding.code in _OF_SOURCE_CODE):
        raw = without_varying_parts(raw)
    return _one_line(raw), finding.subject if finding.code == Code.EXTERNAL_REQUEST else None


def _of_request(raw: str, is_scan: bool) -> tuple[str, object]:
    status = "".join(_STATUS.findall(raw))
    request = _REQUEST.match(raw.removesuffix(status))
    assert request  # every part is optional
    subject = f"{request['method'] or 'GET'} {stable_path(request['url'], is_built=is_scan)}"
    query = stable_query(request["query"])
    if query:
        subject += f"?{query}"
    return _one_line(subject) + status, (request["url"], query, *ids_in_query(request["query"]))


def _of_script(raw: str, finding: Finding) -> tuple[str, object]:
    text, _, place = raw.rpartition(" (at ")
    frame = _FRAME.search(place)
    whole_text = stable_message(finding.message.partition(" (at ")[0])
    if not text or not frame:
        return f"{_one_line(stable_message(raw))} (in an unknown file)", whole_text
    file, script = stable_path(frame["url"]), frame["url"]
    if not _SCRIPT.search(file):
        # An inline script is in a page, whose path may name any data that the test made.
        file, script = re.sub(r"(?<=/)[^/]*[\d*][^/]*(?<!\.html)(?![^/])", "*", file), ""
    subject = f"{_one_line(stable_message(text))} (in {_one_line(file)})"
    return subject, (script, frame["line"], whole_text)


def _one_line(text: str) -> str:
    text = shortened(printable(" ".join(text.split())), _LONGEST)
    return text.encode(errors="backslashreplace").decode()


def on_any_page(subject: str) -> str:
    """One template may put an inline script on every page, so an entry for many names no page."""
    place = _THROWN_IN.search(subject)
    if not place or not place["file"].startswith("/") or _SCRIPT.search(place["file"]):
        return subject
    return f"{subject[: place.start()]} (in the page){place['number'] or ''}"


def is_short(code: str, subject: str) -> bool:
    """Whether the subject has only a request's path, or only an error's message."""
    if code in _OF_REQUESTS:
        return not re.match(r"[A-Z-]+ ", subject)
    return code in SCRIPT_CODES and not _THROWN_IN.search(subject)


def short_form(code: str, subject: str, *, is_scan: bool) -> str:
    """Return a key that a short subject shares with each whole subject that it could stand for."""
    subject = re.sub(r" \(\d+\)$", "", subject)
    if code in _OF_REQUESTS:
        path = re.sub(r"^([A-Z-]+ )?([a-z]+://[^/]*)?|\?.*", "", _STATUS.sub("", subject))
        return stable_path(path, is_built=is_scan)[: _LONGEST // 2]
    text = re.sub(r"^([\w$]+) \{.*", r"\1", _THROWN_IN.sub("", subject))  # a thrown object's class
    return without_varying_parts(stable_message(text))[: _LONGEST // 2]
