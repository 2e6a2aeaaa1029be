"""The page errors and error responses that a test expects. Any others become findings."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from trivet.browser.page_errors import ErrorResponse, PageError, is_error_status
from trivet.findings import Code, Finding

PageProblem = PageError | ErrorResponse


class Faults:
    """The page errors and error responses that a test expects. Each must happen; no other may."""

    def __init__(self) -> None:
        self._expected: list[tuple[str, Callable[[PageProblem], bool]]] = []

    def expect_page_error(self, text: str = "") -> None:
        """Expect an uncaught error or rejection whose text contains `text`."""

        def matches(seen: PageProblem) -> bool:
            return isinstance(seen, PageError) and text in seen.text

        self._expected.append((f"a page error containing {text!r}", matches))

    def expect_status(self, status: int, path: str = "*") -> None:
        """Expect a 404 or 5xx response from the suite's server, for a path that matches a glob."""
        if not isinstance(status, int) or not is_error_status(status):
            raise ValueError(f"only a 404 or 5xx status can be expected, not {status!r}")

        def matches(seen: PageProblem) -> bool:
            if not isinstance(seen, ErrorResponse) or seen.status != status:
                return False
            return any(p == path or fnmatchcase(p, path) for p in (seen.path, unquote(seen.path)))

        self._expected.append((f"a {status} response for {path!r}", matches))


def unexpected_problems(faults: Faults, seen: Sequence[PageProblem]) -> list[Finding]:
    others = (each for each in seen if not any(matches(each) for _, matches in faults._expected))
    return list(dict.fromkeys(map(_finding, dict.fromkeys(others))))


def unmet_expectations(faults: Faults, seen: Sequence[PageProblem]) -> list[Finding]:
    missed = (what for what, matches in faults._expected if not any(map(matches, seen)))
    messages = (f"The test expected {what}, which never happened." for what in missed)
    return [Finding(code=Code.EXPECTED_FAULT_ABSENT, message=message) for message in messages]


def _finding(seen: PageProblem) -> Finding:
    if isinstance(seen, ErrorResponse):
        code = Code.MISSING_RESOURCE if seen.status == 404 else Code.SERVER_ERROR
        message = f"The server responded with {seen.status} for {seen.url}"
        marker = f"expect_status({seen.status}, {seen.path!r})"
        subject = unquote(seen.path)
    else:
        frames = [line.strip() for line in seen.stack.splitlines() if line.strip()[:3] == "at "]
        code = Code.PAGE_ERROR
        message = f"The page threw {seen.text}" + (f" ({frames[0]})" if frames else "")
        first_line = seen.text.partition("\n")[0]
        marker = f"expect_page_error({first_line[:80]!r})"
        subject = seen.subject
    hint = f"If this is intended, mark the test with @pytest.mark.{marker}"
    return Finding(code=code, message=message, hint=hint, subject=subject)
