"""The faults that a test says must happen."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from trivet.browser.recording import ErrorResponse, FailedLoad, LoggedError, PageError
from trivet.browser.rules import Fault, finding_for
from trivet.findings import Code, Finding
from trivet.findings.causes import PAGE_FAULT_CODES
from trivet.support.text import did_you_mean

MARKERS = ("expect_page_error", "expect_status", "expect_finding")
_EXPECTABLE = [code for code in PAGE_FAULT_CODES if code != Code.EXTERNAL_REQUEST]


class Faults:
    """The faults that a test expects in its pages. Each must happen; no other may."""

    def __init__(self) -> None:
        self._expected: list[tuple[str, Callable[[Fault], bool]]] = []

    def expect_page_error(self, text: str = "") -> None:
        """Expect an error that contains `text`: an uncaught one, or an exception that is logged."""

        def matches(seen: Fault) -> bool:
            if isinstance(seen, LoggedError) and seen.kind != "exception":
                return False
            return isinstance(seen, PageError) and text in seen.whole_text

        self._expected.append((f"a page error containing {text!r}", matches))

    def expect_status(self, status: int, path: str = "*") -> None:
        """Expect a 4xx or 5xx response, for a path that matches a glob."""
        if not isinstance(status, int) or not 400 <= status <= 599:
            raise ValueError(f"only a 4xx or 5xx status can be expected, not {status!r}")

        def matches(seen: Fault) -> bool:
            if not isinstance(seen, ErrorResponse) or seen.status != status:
                return False
            return any(p == path or fnmatchcase(p, path) for p in (seen.path, unquote(seen.path)))

        self._expected.append((f"a {status} response for {path!r}", matches))

    def expect_finding(self, code: str, text: str = "") -> None:
        """Expect a finding about a page, such as `csp-violation`, whose message contains `text`."""
        if code not in _EXPECTABLE:
            advice = did_you_mean(str(code), _EXPECTABLE)
            raise ValueError(f"{code!r} is not the code of a fault in a page. {advice}")
        if not isinstance(text, str):
            raise ValueError(f"the text must be a string, not {text!r}")

        def matches(seen: Fault) -> bool:
            finding = finding_for(seen)
            return finding.code == code and text in finding.message

        self._expected.append((f"{code} containing {text!r}" if text else code, matches))


def is_expected(expected: Faults, seen: Fault) -> bool:
    return any(matches(seen) for _, matches in expected._expected)


def unmet_expectations(expected: Faults, seen: Sequence[Fault]) -> list[Finding]:
    missed = (what for what, matches in expected._expected if not any(map(matches, seen)))
    messages = (f"The test expected {what}, which never happened." for what in missed)
    return [Finding(code=Code.EXPECTED_FAULT_ABSENT, message=message) for message in messages]


def marker_for(fault: Fault) -> str:
    """Return the marker with which a test expects this fault."""
    if isinstance(fault, ErrorResponse):
        return f"@pytest.mark.expect_status({fault.status}, {fault.path!r})"
    code, text = finding_for(fault).code, getattr(fault, "directive", "")
    if isinstance(fault, FailedLoad):
        text = urlsplit(fault.url).path
    elif isinstance(fault, PageError):
        text = fault.whole_text.partition("\n")[0][:80]
    if code in (Code.PAGE_ERROR, Code.LOGGED_EXCEPTION):
        return f"@pytest.mark.expect_page_error({text!r})"
    arguments = ", ".join(map(repr, filter(None, (code, text))))
    return f"@pytest.mark.expect_finding({arguments})"
