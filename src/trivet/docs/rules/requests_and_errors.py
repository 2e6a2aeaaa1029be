"""From what one page requested and threw to findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename
from urllib.parse import unquote, urljoin, urlsplit

from trivet.browser.network_guard.allowed_origins import ExternalRequest, OriginPolicy
from trivet.browser.page_errors import PageError
from trivet.docs.crawl.observation import Observation
from trivet.docs.result import DocsFinding
from trivet.docs.rules.ignored_errors import explained_by, is_mermaid_parse_error
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder
from trivet.findings import Code, Severity
from trivet.origins import Origin
from trivet.text import shortened

_HOST_HINTS = {
    "fonts.googleapis.com": "Set `theme.font: false`, or have the `privacy` plugin copy the fonts.",
    "fonts.gstatic.com": "Set `theme.font: false`, or have the `privacy` plugin copy the fonts.",
    "api.github.com": "The theme asks for the stars of `repo_url`. Remove that, or block the host.",
}


@dataclass(frozen=True)
class RequestAndErrorRules:
    served: ServedSite
    sources: SourceFinder
    policy: OriginPolicy
    self_contained: bool

    def findings(self, page: SitePage, seen: Observation) -> Iterator[DocsFinding]:
        for response in sorted(seen.missing):
            if not response.is_optional(in_docs=True):
                yield self._missing(page, response.url)
        blocked = [attempt for attempt in seen.blocked if not self.policy.allows(attempt.origin)]
        for error in seen.errors:
            if not is_mermaid_parse_error(error, seen):
                yield self._thrown(page, error, explained_by(error, blocked))
        yield from self._external(page, seen)

    def of_redirect(self, page: SitePage) -> Iterator[DocsFinding]:
        target = self.served.local(urljoin(page.url(self.served.url), page.redirect))
        if target and not self.served.site.locate(urlsplit(target).path):
            yield self._missing(page, target)

    def _finding(self, page: SitePage, mentions: list[str], finding: DocsFinding) -> DocsFinding:
        place = self.sources.mention([*page.written.files, self.sources.config], mentions)
        return place.on(finding.model_copy(update={"pages": (page.path,)}))

    def _shown(self, url: str) -> str:
        """As the site's author knows it: with no trace of the test server."""
        is_own = Origin.of(url) == Origin.of(self.served.url)
        return unquote(urlsplit(url).path) if is_own else url

    def _missing(self, page: SitePage, url: str) -> DocsFinding:
        path, prefix = self._shown(url), self.served.site.prefix
        hint = ""
        if path.startswith("/") and not path.startswith(prefix):
            hint = f"The site lives under {prefix}, and this is outside it. Use a relative address."
        finding = DocsFinding(code=Code.MISSING_RESOURCE, message=f"404 for {path}", hint=hint)
        parts = path.split("/")
        return self._finding(page, ["/".join(parts[i:]) for i in range(len(parts))], finding)

    def _thrown(
        self, page: SitePage, error: PageError, blocked: ExternalRequest | None
    ) -> DocsFinding:
        url, line = error.location
        text = shortened(error.text.replace("/".join(self.served.url.split("/")[:3]), ""), 500)
        is_inline = self._shown(url) == self._shown(page.url(self.served.url))
        is_script = urlsplit(url).path.endswith((".js", ".mjs"))
        where = f" ({self._shown(url)}:{line})" if is_script else ""
        mentions = [basename(self._shown(url))]
        if is_inline:
            lines = page.file.read_text(encoding="utf-8", errors="replace").split("\n")
            code = "".join(lines[line - 1 : line]).strip()
            mentions = [code, *re.findall(r"<script[^>]*>(.+?)(?:</script>|$)", code)]
        finding = DocsFinding(
            code=Code.PAGE_ERROR,
            severity="warning" if blocked else "error",
            message=f"the page threw {text}{where}",
            hint=f"Probably only because the request for {blocked.url} was aborted."
            if blocked
            else "",
        )
        return self._finding(page, mentions, finding)

    def _external(self, page: SitePage, seen: Observation) -> Iterator[DocsFinding]:
        severity: Severity = "error" if self.self_contained else "warning"

        def finding(code: Code, cause: str, url: str, message: str, hint: str = "") -> DocsFinding:
            bare = url.partition("://")[2].partition("?")[0]
            made = DocsFinding(
                code=code, severity=severity, cause=cause, message=message, hint=hint
            )
            return self._finding(page, [f'src="{url}', f"({url}", bare], made)

        entries: dict[str, str] = {}
        for url, wanted in seen.runtimes.items():
            entries.setdefault(wanted.spec, url)
        for spec, url in entries.items():
            if self._counts(Origin.of(url)):
                yield finding(Code.EXTERNAL_RUNTIME, spec, url, f"Mermaid comes from {url}")
        # A connection made ahead for a script is part of that script's finding.
        requested = {a.origin.host for a in seen.blocked if a.kind not in ("", "preconnect")}
        requested |= {urlsplit(url).hostname or "" for url in seen.runtimes}
        for attempt in sorted(seen.blocked, key=lambda attempt: attempt.url):
            url, origin = attempt.url, attempt.origin
            is_ahead = attempt.kind in ("", "preconnect") and origin.host in requested
            if is_ahead or not self._counts(origin):
                continue
            hint = f'Copy it into the site, or accept it with block = ["{origin}"] in the table.'
            if attempt.kind == "script":
                message = f"a script comes from {url}"
                yield finding(Code.EXTERNAL_SCRIPT, url.partition("?")[0], url, message, hint)
            else:
                message = f"a request to {origin.host} was aborted: {shortened(url, 200)}"
                hint = _HOST_HINTS.get(origin.host, hint)
                yield finding(Code.EXTERNAL_REQUEST, origin.host, url, message, hint)

    def _counts(self, origin: Origin | None) -> bool:
        return bool(
            origin and not self.policy.allows(origin) and not self.policy.blocks_quietly(origin)
        )
