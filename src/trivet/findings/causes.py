"""Groups findings by their cause, so that a fault which repeats is described once."""

import re
from collections import Counter
from collections.abc import Iterable

from trivet.findings.codes import Code
from trivet.findings.finding import Finding

CAUSES_PER_CODE = 15
"""How many causes of one code the terminal describes for one test or page."""
_URL = re.compile(r"(?P<origin>\b[a-z]+://[^/\s]+)(?P<path>[^\s?#]*)\S*")
_LOOPBACK_PORT = re.compile(r"(?<=127\.0\.0\.1):\d+|(?<=localhost):\d+")
# A count, a time or an id, in decimal or hexadecimal.
_NUMBER = re.compile(r"\b[0-9a-f]{8}[0-9a-f-]*\b|\d+(\.\d+)?")
_SCRIPT_LINE = re.compile(r"([^/\s(]+\.m?js)(?:\?[^\s:]*)?(:\d+)")


def url_in(finding: Finding) -> str:
    """Return the URL whose request a test's finding is about, if it is about one."""
    codes = (Code.EXTERNAL_REQUEST, Code.MISSING_RESOURCE, Code.SERVER_ERROR)
    url = _URL.search(finding.message) if finding.code in codes else None
    return url[0] if url else ""


def without_ports(text: str) -> str:
    """Remove the ports of loopback servers, which differ from run to run."""
    return _LOOPBACK_PORT.sub("", text)


def without_numbers(text: str) -> str:
    return _NUMBER.sub("#", text)


def cause_of(finding: Finding) -> str:
    """Return a key that is equal for the findings that one fix would remove."""
    message = without_ports(finding.message)
    if finding.code == Code.PAGE_ERROR:
        # An inline script's place is its page, but one template may put it on many pages.
        place = "".join(script[0]) if (script := _SCRIPT_LINE.findall(message)[-1:]) else ""
        message = without_numbers(message.partition(" (at ")[0]) + place
    elif url := _URL.fullmatch(url_in(finding)):
        is_external = finding.code == Code.EXTERNAL_REQUEST
        message = url["origin"] if is_external else without_numbers(url["path"])
    return f"{finding.code} {finding.source or ''} {message}"


def by_cause(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(cause_of(finding), []).append(finding)
    return groups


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
