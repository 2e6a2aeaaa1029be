"""Groups findings by their cause, so that a fault which repeats is described once."""

import re
from collections import Counter
from collections.abc import Iterable

from trivet.findings.codes import Code
from trivet.findings.finding import Finding

CAUSES_PER_CODE = 15
"""How many causes of one code the terminal describes for one test or page."""
REQUEST_CODES = (
    Code.EXTERNAL_REQUEST,
    Code.MISSING_RESOURCE,
    Code.SERVER_ERROR,
    Code.REQUEST_FAILED,
    Code.RESOURCE_UNUSABLE,
)
SCRIPT_CODES = (Code.PAGE_ERROR, Code.LOGGED_EXCEPTION, Code.CONSOLE_ERROR, Code.BROWSER_ERROR)
PAGE_FAULT_CODES = (*REQUEST_CODES, Code.CSP_VIOLATION, *SCRIPT_CODES, Code.PAGE_UNRESPONSIVE)
_MAX_SIMILAR_IN_SCAN = 100
_URL = re.compile(r"(?P<origin>\b[a-z]+://[^/\s]+)(?P<path>[^\s?#]*)\S*")
_LOOPBACK_PORT = re.compile(r"(?<=127\.0\.0\.1):\d+|(?<=localhost):\d+")
# A count, a time or an id, in decimal or hexadecimal.
_NUMBER = re.compile(r"\b[0-9a-f]{8}[0-9a-f-]*\b|\d+(\.\d+)?")
_SCRIPT_LINE = re.compile(r"([^/\s(]+\.m?js)(?:\?[^\s:]*)?(:\d+)")


def url_in(finding: Finding) -> str:
    """Return the URL whose request a test's finding is about, if it is about one."""
    url = _URL.search(finding.message)
    if url and finding.code in REQUEST_CODES:
        return url[0]
    return ""


def without_ports(text: str) -> str:
    """Remove the ports of loopback servers, which differ from run to run."""
    return _LOOPBACK_PORT.sub("", text)


def without_numbers(text: str) -> str:
    return _NUMBER.sub("#", text)


def cause_of(finding: Finding) -> str:
    """Return a key that is equal for the findings that one fix would remove."""
    message = without_ports(finding.message)
    url = _URL.fullmatch(url_in(finding))
    if finding.code in SCRIPT_CODES:
        # An inline script's place is its page, but one template may put it on many pages.
        scripts = _SCRIPT_LINE.findall(message)
        message = without_numbers(message.partition(" (at ")[0])
        if scripts:
            message += "".join(scripts[-1])
    elif url and finding.code == Code.EXTERNAL_REQUEST:
        message = url["origin"]
    elif url:
        message = without_numbers(url["path"])
    return f"{finding.code} {finding.source or ''} {message}"


def by_cause(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(cause_of(finding), []).append(finding)
    return groups


def one_per_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Merge a test's findings that have the same cause, in the order in which they occurred."""
    groups = by_cause(findings).items()
    return [_merged(group).model_copy(update={"cause": cause}) for cause, group in groups]


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    """Merge a scan's findings by `cause`, keeping the wording of the page that sorts first."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.pages[:1]):
        key = (finding.code, finding.severity, finding.cause or finding.message)
        groups.setdefault(key, []).append(finding)
    merged = []
    for one in map(_merged, groups.values()):
        parts = {"pages": tuple(sorted(one.pages)), "similar": one.similar[:_MAX_SIMILAR_IN_SCAN]}
        merged.append(one.model_copy(update=parts))
    return sorted(merged, key=_reading_order)


def _merged(group: list[Finding]) -> Finding:
    messages = dict.fromkeys(text for one in group for text in (one.message, *one.similar))
    parts = {
        "pages": tuple(dict.fromkeys(page for one in group for page in one.pages)),
        "count": sum(one.count for one in group),
        "similar": tuple(messages)[1:],
    }
    return group[0].model_copy(update=parts)


def _reading_order(finding: Finding) -> tuple[object, ...]:
    place = (finding.source.file, finding.source.line) if finding.source else ("~", 0)
    return finding.severity, place, finding.pages, finding.code, finding.message, finding.cause


def cause_once_merged(finding: Finding) -> str:
    # A whole site's JSON report has no `cause`, and its findings must not be merged again.
    return finding.cause or str((finding.source, finding.pages[:1], finding.message))


def entry_key(finding: Finding) -> str:
    """Return a key that is equal for the merged findings that are one entry of a report."""
    return f"{finding.severity} {finding.code} {cause_once_merged(finding)}"


def summarise(findings: Iterable[Finding]) -> str:
    """Describe each cause once, with a count. The text stays short however many there are."""
    lines = []
    shown: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    for first, *others in by_cause(findings).values():
        shown[first.code] += 1
        if shown[first.code] > CAUSES_PER_CODE:
            left_out[first.code] += 1 + len(others)
            continue
        lines.append(str(first))
        if others:
            lines.append(f"  and {len(others):,} more like it ({len(others) + 1:,} in all)")
    for code, count in left_out.items():
        lines.append(f"{code}: {count:,} more are not shown. --trivet-html FILE lists them all.")
    return "\n".join(lines)
