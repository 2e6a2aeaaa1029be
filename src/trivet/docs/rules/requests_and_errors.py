"""Words the faults of one page for a scan, with their source lines and the advice for a site."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from urllib.parse import urljoin, urlsplit

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.place_screenshot import locator_of_file
from trivet.browser.recording import (
    Crash,
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
)
from trivet.browser.rules import Fault, faults_in, finding_for
from trivet.config.docs import DocsSuite
from trivet.docs.crawl.observation import Observation
from trivet.docs.rules.aborted_requests import (
    aborted_scripts,
    request_behind,
    scripts_that_may_define,
)
from trivet.docs.rules.other_origins import OtherOriginRules
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code, Finding
from trivet.findings.causes import without_numbers
from trivet.renderers.mermaid.library import mermaid_file_at
from trivet.renderers.registry import DRAWING_RENDERERS
from trivet.support.origins import Origin, decoded_path
from trivet.support.text import first_line, shortened

_PARSE_ERROR = re.compile(
    r"(Parse|Lexical|Lexer) error on line|No diagram type detected|Parsing failed"
    r"|Error at line \d+, column"
)
_MAX_NAMED = 5
_NEVER_SHOWN = ("script", "worker", "stylesheet", "font", "fetch", "xhr", "websocket")


@dataclass(frozen=True)
class RequestAndErrorRules:
    served: ServedSite
    sources: SourceFinder
    lines: UrlFinder
    policy: OriginPolicy
    suite: DocsSuite

    def findings(self, page: SitePage, seen: Observation) -> Iterator[Finding]:
        def is_part_of_another(fault: Fault) -> bool:
            if not isinstance(fault, PageError):
                return False
            is_drawings = is_mermaid_parse_error(fault, seen) or is_drawing_error(fault, seen)
            return is_drawings or bool(request_behind(fault, seen))

        faults = Counter(faults_in(seen, self.policy, None, is_part_of_another))
        place_of = cache(partial(self._place_of_script, page))
        for fault, count in faults.items():
            if isinstance(fault, ErrorResponse | FailedLoad):
                yield self._failed(page, fault)
            elif isinstance(fault, PageError):
                thrown = self._thrown(fault, count, seen)
                yield self._finding(page, place_of(*fault.location), thrown)
            elif isinstance(fault, PolicyViolation):
                place = self.lines.load(page, fault.refused) or place_of(*_split(fault.place))
                yield self._finding(page, place, self._refused(fault))
            elif isinstance(fault, Crash):  # of a popup, since the scan's own tab has no result
                yield self._finding(page, SourceLine(), finding_for(fault))
        aborted = [one for one in faults.elements() if isinstance(one, ExternalRequest)]
        other_origins = OtherOriginRules(self.lines, self.policy, self.suite.self_contained)
        yield from other_origins.findings(page, seen, aborted)
        for url in seen.unfinished:
            shown = self._display_url(url)
            message = f"the scan stopped waiting for {shown}, and did not see what follows from it"
            finding = Finding(code=Code.NOT_FULLY_CHECKED, message=message, subject=shown)
            yield self._finding(page, self.lines.load(page, url), finding)

    def new_findings(
        self, page: SitePage, direct: Observation, later: Observation
    ) -> list[Finding]:
        """Return what a page has after a click or a search, and not when it is only loaded."""
        before = {(one.code, one.cause or one.message) for one in self.findings(page, direct)}
        # Only a library's first file is reported, and the direct load has that.
        stood_in = direct.stood_in + later.stood_in
        # After a click, a diagram that Mermaid refuses again may show no sign of it.
        diagrams = direct.diagrams + later.diagrams
        after = self.findings(page, replace(later, stood_in=stood_in, diagrams=diagrams))
        return [one for one in after if (one.code, one.cause or one.message) not in before]

    def of_redirect(self, page: SitePage) -> Iterator[Finding]:
        target = self.served.local(urljoin(page.url(self.served.url), page.redirect))
        if target and not self.served.site.locate(urlsplit(target).path):
            yield self._failed(page, ErrorResponse(404, target, "document"))

    @property
    def _origin(self) -> str:
        return str(Origin.of(self.served.url))

    def _finding(self, page: SitePage, place: SourceLine, finding: Finding) -> Finding:
        # The port differs from run to run, and from shard to shard.
        subject = finding.subject.replace(self._origin, "http://localhost")
        return place.on(finding.model_copy(update={"pages": (page.path,), "subject": subject}))

    def _display_url(self, url: str) -> str:
        """Return the URL to show in a message: only the path, if it is on the test server."""
        if Origin.of(url) == Origin.of(self.served.url):
            return decoded_path(url)
        return url

    def _reworded(self, fault: Fault) -> Finding:
        """Describe a fault as for a test, but without the test server's origin."""
        return self._without_origin(finding_for(fault))

    def _without_origin(self, finding: Finding) -> Finding:
        message = finding.message.replace(self._origin, "")
        includes = tuple(map(self._without_origin, finding.includes))
        parts = {"message": message[0].lower() + message[1:], "includes": includes}
        return finding.model_copy(update=parts)

    def _failed(self, page: SitePage, load: ErrorResponse | FailedLoad) -> Finding:
        path, prefix = self._display_url(load.url), self.served.site.prefix
        finding = self._reworded(replace(load, url=path))
        if self.served.is_left_to_host(path):
            message = f"{path} was not checked, because only the site's host can serve it"
            finding = Finding(code=Code.NOT_FULLY_CHECKED, message=message, subject=path)
            return self._finding(page, self.lines.load(page, load.url), finding)
        message, mark, consequences = finding.message.partition("\n")
        message = message.removeprefix("the server responded with ")
        hint = self.served.why_refused(path) or finding.hint
        if path.startswith("/") and not path.startswith(prefix):
            hint = f"This path is outside the site's root, {prefix}. Use a relative URL."
        elif path.startswith(("data:", "blob:")):
            hint = "Correct the image's data, or the script that makes it."
        elif not path.startswith("/"):
            hint = "Correct the URL, or check that its server is working."
        elif finding.code == Code.RESOURCE_UNUSABLE:
            hint = "Replace the file with a sound one. If it is kept in Git LFS, fetch it."
        parts = {
            "message": message + mark + consequences,
            "cause": message,
            "hint": hint,
            "subject": finding_for(load).subject,
        }
        if load.resource_type not in _NEVER_SHOWN:
            parts["locator"] = locator_of_file(load.url)
        return self._finding(
            page, self.lines.load(page, load.url), finding.model_copy(update=parts)
        )

    def _refused(self, violation: PolicyViolation) -> Finding:
        # One template may put the same inline script on every page.
        cause = self._reworded(replace(violation, place="", led_to=())).message
        return self._reworded(violation).model_copy(update={"cause": cause})

    def _place_of_script(self, page: SitePage, url: str, line: int) -> SourceLine:
        if not url:
            return SourceLine()
        if self._display_url(url) != self._display_url(page.url(self.served.url)):
            return self.lines.load(page, url)
        lines = page.file.read_text(encoding="utf-8", errors="replace").split("\n")
        return self.sources.script_line(page.written, "".join(lines[line - 1 : line]))

    def _thrown(self, error: PageError, count: int, seen: Observation) -> Finding:
        url, line = error.location
        where = ""
        if urlsplit(url).path.endswith((".js", ".mjs")):
            where = f" ({self._display_url(url)}:{line})"
        finding = self._reworded(replace(error, text=shortened(error.text, 500), stack=""))
        parts = {
            "message": finding.message + where,
            "cause": without_numbers(finding.message) + where,
            "subject": finding_for(error).subject,
            "count": count,
        }
        finding = finding.model_copy(update=parts)
        if finding.code == Code.CONSOLE_ERROR:
            return finding.model_copy(update={"severity": self.suite.console_errors})
        earlier, aborted = scripts_that_may_define(error, seen), aborted_scripts(seen)
        if earlier:
            hint = f"The page was not fully checked. If it needs {_how_to_allow(earlier)}"
            return finding.model_copy(update={"severity": "warning", "hint": hint})
        if aborted:
            hint = f"{finding.hint} If it needs {_how_to_allow(aborted)}"
            return finding.model_copy(update={"hint": hint})
        return finding


def while_doing(when: str, finding: Finding) -> Finding:
    """Say in a finding's message when it happened, and keep its cause."""
    parts = {"message": f"{when}, {finding.message}", "cause": finding.cause or finding.message}
    return finding.model_copy(update=parts)


def is_mermaid_parse_error(error: PageError, seen: Observation) -> bool:
    """Whether the error is Mermaid rejecting a diagram, which has a finding of its own."""
    refused = [diagram.error or "" for diagram in seen.diagrams if diagram.state == "refused"]
    first_lines = filter(None, (first_line(reason) for reason in refused))
    # `mermaid.run` rejects with a plain object, which has no message to match.
    is_bare = error.text.strip() in ("", "Object", "[object Object]")
    is_mermaids = is_bare or _PARSE_ERROR.search(error.text) or mermaid_file_at(error.location[0])
    return bool(refused and is_mermaids) or any(line in error.text for line in first_lines)


def is_drawing_error(error: PageError, seen: Observation) -> bool:
    """Whether the error is a library refusing a formula or chart, which has its own finding."""
    for drawing in seen.drawings:
        reason = first_line(drawing.error)
        if reason and reason in error.text:
            return True
        # Vega only logs why a chart stays empty.
        words = DRAWING_RENDERERS[drawing.kind].url_words
        is_from_library = any(word in error.location[0] for word in words)
        if drawing.state != "drawn" and isinstance(error, LoggedError) and is_from_library:
            return True
    return False


def _split(place: str) -> tuple[str, int]:
    url, _, line = place.rpartition(":")
    return (url, int(line)) if line.isdigit() else ("", 0)


def _how_to_allow(scripts: Sequence[ExternalRequest]) -> str:
    urls = " or ".join(shortened(script.url, 200) for script in scripts[:_MAX_NAMED])
    origins = dict.fromkeys(str(script.origin) for script in scripts)
    flags = " ".join(f"--allow {origin}" for origin in origins)
    return f"{urls}, which the scan aborted, pass {flags}, or add that to `allow` in the settings."
