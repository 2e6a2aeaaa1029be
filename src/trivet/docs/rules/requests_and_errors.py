"""Words the faults of one page for a scan, with their source lines and the advice for a site."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from urllib.parse import unquote, urljoin, urlsplit

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.recording import ErrorResponse, PageError
from trivet.browser.rules import code_of, faults_in, finding_for
from trivet.dependencies.cdn_urls import package_file_at
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.stand_ins import LISTED
from trivet.docs.rules.aborted_requests import (
    aborted_scripts,
    request_behind,
    scripts_that_may_define,
)
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code, Finding, Severity
from trivet.findings.causes import without_numbers
from trivet.renderers.mermaid.library import mermaid_file_at
from trivet.support.origins import Origin
from trivet.support.text import shortened

_FONTS_HINT = "Set `theme.font: false`, or use the `privacy` plugin to copy the fonts."
_HOST_HINTS = {
    "fonts.googleapis.com": _FONTS_HINT,
    "fonts.gstatic.com": _FONTS_HINT,
    "api.github.com": "The theme fetches the stars of `repo_url`. Remove it, or `block` this host.",
}

_PARSE_ERROR = re.compile(
    r"(Parse|Lexical|Lexer) error on line|No diagram type detected|Parsing failed"
    r"|Error at line \d+, column"
)
_MAX_NAMED = 5


@dataclass(frozen=True)
class RequestAndErrorRules:
    served: ServedSite
    sources: SourceFinder
    lines: UrlFinder
    policy: OriginPolicy
    self_contained: bool

    def findings(self, page: SitePage, seen: Observation) -> Iterator[Finding]:
        faults = Counter(faults_in(seen, self.policy, own=None))
        for response in sorted(one for one in faults if isinstance(one, ErrorResponse)):
            picture = {"picture": seen.place_screenshots.get(response.url)}
            yield self._failed(page, response).model_copy(update=picture)
        place_of = cache(partial(self._place_of_script, page))
        for error in (one for one in faults if isinstance(one, PageError)):
            has_own_finding = is_mermaid_parse_error(error, seen) or is_drawing_error(error, seen)
            if not (has_own_finding or request_behind(error, seen)):
                thrown = self._thrown(error, faults[error], seen)
                yield self._finding(page, place_of(*error.location), thrown)
        aborted = [one for one in faults.elements() if isinstance(one, ExternalRequest)]
        yield from self._external(page, seen, aborted)
        for url in seen.unfinished:
            shown = self._display_url(url)
            message = (
                f"the scan stopped waiting for {shown}, so it did not see what follows from it"
            )
            finding = Finding(code=Code.NOT_FULLY_CHECKED, message=message, subject=shown)
            yield self._finding(page, self.lines.load(page, url), finding)

    def new_findings(
        self, page: SitePage, direct: Observation, later: Observation
    ) -> list[Finding]:
        """Return what a page has after a click or a search, and not when it is only loaded."""
        before = {(one.code, one.cause or one.message) for one in self.findings(page, direct)}
        # Only a library's first file is reported, and the direct load has that.
        after = self.findings(page, replace(later, stood_in=direct.stood_in + later.stood_in))
        return [one for one in after if (one.code, one.cause or one.message) not in before]

    def of_redirect(self, page: SitePage) -> Iterator[Finding]:
        target = self.served.local(urljoin(page.url(self.served.url), page.redirect))
        if target and not self.served.site.locate(urlsplit(target).path):
            yield self._failed(page, ErrorResponse(404, target, "document"))

    def _finding(self, page: SitePage, place: SourceLine, finding: Finding) -> Finding:
        return place.on(finding.model_copy(update={"pages": (page.path,)}))

    def _display_url(self, url: str) -> str:
        """Return the URL to show in a message: only the path, if it is on the test server."""
        if Origin.of(url) == Origin.of(self.served.url):
            return unquote(urlsplit(url).path)
        return url

    def _failed(self, page: SitePage, response: ErrorResponse) -> Finding:
        path, prefix = self._display_url(response.url), self.served.site.prefix
        hint = ""
        if path.startswith("/") and not path.startswith(prefix):
            hint = f"This path is outside the site's root, {prefix}. Use a relative URL."
        elif not path.startswith("/"):
            hint = "Correct the URL, or check that its server is working."
        finding = Finding(
            code=code_of(response),
            message=f"{response.status} for {path}",
            hint=hint,
            subject=path.partition("?")[0],
        )
        return self._finding(page, self.lines.load(page, response.url), finding)

    def _place_of_script(self, page: SitePage, url: str, line: int) -> SourceLine:
        if not url:
            return SourceLine()
        if self._display_url(url) != self._display_url(page.url(self.served.url)):
            return self.lines.load(page, url)
        lines = page.file.read_text(encoding="utf-8", errors="replace").split("\n")
        return self.sources.script_line(page.written, "".join(lines[line - 1 : line]))

    def _thrown(self, error: PageError, count: int, seen: Observation) -> Finding:
        url, line = error.location
        text = shortened(error.text.replace("/".join(self.served.url.split("/")[:3]), ""), 500)
        is_script = urlsplit(url).path.endswith((".js", ".mjs"))
        where = f" ({self._display_url(url)}:{line})" if is_script else ""
        finding = Finding(
            code=Code.PAGE_ERROR,
            message=f"the page threw {text}{where}",
            subject=finding_for(error).subject,
            cause=without_numbers(text) + where,
            count=count,
        )
        earlier, aborted = scripts_that_may_define(error, seen), aborted_scripts(seen)
        if earlier:
            hint = f"The page was not fully checked. If it needs {_how_to_allow(earlier)}"
            return finding.model_copy(update={"severity": "warning", "hint": hint})
        if aborted:
            hint = f"{finding.hint} If it needs {_how_to_allow(aborted)}"
            return finding.model_copy(update={"hint": hint})
        return finding

    def _external(
        self, page: SitePage, seen: Observation, aborted: list[ExternalRequest]
    ) -> Iterator[Finding]:
        severity: Severity = "error" if self.self_contained else "warning"

        def finding(code: Code, cause: str, url: str, message: str, hint: str = "") -> Finding:
            made = Finding(
                code=code,
                severity=severity,
                cause=cause,
                message=message,
                hint=hint,
                subject=urlsplit(url).hostname or cause,
            )
            return self._finding(page, self.lines.load(page, url), made)

        first_urls: dict[str, str] = {}
        for url, wanted in seen.mermaid_files.items():
            first_urls.setdefault(wanted.spec, url)
        for spec, url in first_urls.items():
            if (origin := Origin.of(url)) and self._is_reported(origin):
                yield finding(Code.EXTERNAL_RUNTIME, spec, url, f"Mermaid comes from {url}")
        for request in self._reported_stand_ins(seen):
            url, origin = request.url, request.origin
            hint = f'Copy it into the site, or set block = ["{origin}"] in the suite\'s settings.'
            if request.kind == "script":
                message = f"a script comes from {url}"
                yield finding(Code.EXTERNAL_SCRIPT, url.partition("?")[0], url, message, hint)
            else:
                yield finding(
                    Code.EXTERNAL_REQUEST, origin.host, url, f"a file comes from {url}", hint
                )
        # A preconnect to a host is not reported if a request to that host is.
        requested = {a.origin.host for a in seen.blocked if a.kind not in ("", "preconnect")}
        requested |= {urlsplit(url).hostname or "" for url in seen.mermaid_files}
        requested |= {one.request.origin.host for one in seen.stood_in}
        consequences = {request_behind(error, seen): error for error in seen.errors}
        for attempt in sorted(aborted, key=lambda attempt: attempt.url):
            url, origin, bare = attempt.url, attempt.origin, attempt.url.partition("?")[0]
            if attempt.kind in ("", "preconnect") and origin.host in requested:
                continue
            hint = f'Copy it into the site, or set block = ["{origin}"] in the suite\'s settings.'
            if reason := seen.unavailable.get(url):
                hint = f"It has no stand-in, so it did not run. {reason}"
            elif package_file_at(url) and not self.self_contained:
                hint = f'{hint} To serve it from the package cache, set stand_in = ["{bare}"].'
            if attempt in consequences:
                hint += f" Without it, the page threw {shortened(consequences[attempt].text, 200)}"
            if attempt.kind == "script":
                message = f"a script comes from {url}"
                yield finding(Code.EXTERNAL_SCRIPT, bare, url, message, hint)
            else:
                message = f"a request to {origin.host} was aborted: {shortened(url, 200)}"
                hint = _HOST_HINTS.get(origin.host, hint)
                yield finding(Code.EXTERNAL_REQUEST, origin.host, url, message, hint)

    def _reported_stand_ins(self, seen: Observation) -> list[ExternalRequest]:
        """Return the first script and style sheet of each library. The rest follow from those."""
        first: dict[tuple[str, str], ExternalRequest] = {}
        for one in seen.stood_in:
            is_new = all(purpose != one.purpose for purpose, _ in first)
            is_wanted = one.purpose != LISTED or self.self_contained
            if is_wanted and (is_new or one.request.kind in ("script", "stylesheet")):
                first.setdefault((one.purpose, one.request.kind), one.request)
        return [request for request in first.values() if self._is_reported(request.origin)]

    def _is_reported(self, origin: Origin) -> bool:
        return not (self.policy.allows(origin) or self.policy.blocks_quietly(origin))


def while_doing(when: str, finding: Finding) -> Finding:
    """Say in a finding's message when it happened, and keep its cause."""
    parts = {"message": f"{when}, {finding.message}", "cause": finding.cause or finding.message}
    return finding.model_copy(update=parts)


def is_mermaid_parse_error(error: PageError, seen: Observation) -> bool:
    """Whether the error is Mermaid rejecting a diagram, which has a finding of its own."""
    refused = [diagram.error or "" for diagram in seen.diagrams if diagram.state == "refused"]
    first_lines = filter(None, (reason.strip().partition("\n")[0] for reason in refused))
    # `mermaid.run` rejects with a plain object, which has no message to match.
    is_bare = error.text.strip() in ("", "Object", "[object Object]")
    is_mermaids = is_bare or _PARSE_ERROR.search(error.text) or mermaid_file_at(error.location[0])
    return bool(refused and is_mermaids) or any(line in error.text for line in first_lines)


def is_drawing_error(error: PageError, seen: Observation) -> bool:
    """Whether the error is a library refusing a formula or chart, which has its own finding."""
    reasons = (drawing.error.strip().partition("\n")[0] for drawing in seen.drawings)
    return any(reason and reason in error.text for reason in reasons)


def _how_to_allow(scripts: Sequence[ExternalRequest]) -> str:
    urls = " or ".join(shortened(script.url, 200) for script in scripts[:_MAX_NAMED])
    origins = dict.fromkeys(str(script.origin) for script in scripts)
    flags = " ".join(f"--allow {origin}" for origin in origins)
    return f"{urls}, which the scan aborted, pass {flags}, or add that to `allow` in the settings."
