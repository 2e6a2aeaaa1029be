"""Creates the findings about a page's requests to other origins, aborted or stood in for."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.dependencies.cdn_urls import package_file_at
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.stand_ins import LISTED
from trivet.docs.rules.aborted_requests import request_behind
from trivet.docs.site.pages import SitePage
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code, Finding, Severity
from trivet.support.origins import Origin
from trivet.support.text import shortened

_FONTS_HINT = "Set `theme.font: false`, or use the `privacy` plugin to copy the fonts."
_HOST_HINTS = {
    "fonts.googleapis.com": _FONTS_HINT,
    "fonts.gstatic.com": _FONTS_HINT,
    "api.github.com": "The theme fetches the stars of `repo_url`. Remove it, or `block` this host.",
}


@dataclass(frozen=True)
class OtherOriginRules:
    lines: UrlFinder
    policy: OriginPolicy
    self_contained: bool

    def findings(
        self, page: SitePage, seen: Observation, aborted: list[ExternalRequest]
    ) -> Iterator[Finding]:
        severity: Severity = "error" if self.self_contained else "warning"

        def finding(code: Code, cause: str, url: str, message: str, hint: str = "") -> Finding:
            made = Finding(
                code=code,
                severity=severity,
                pages=(page.path,),
                cause=cause,
                message=message,
                hint=hint,
                subject=urlsplit(url).hostname or cause,
            )
            return self.lines.load(page, url).on(made)

        first_urls: dict[str, str] = {}
        for url, wanted in seen.mermaid_files.items():
            first_urls.setdefault(wanted.spec, url)
        for spec, url in first_urls.items():
            origin = Origin.of(url)
            if origin and self._is_reported(origin):
                yield finding(Code.EXTERNAL_RUNTIME, spec, url, f"Mermaid comes from {url}")
        for request in self._reported_stand_ins(seen):
            url, origin = request.url, request.origin
            hint = _how_to_avoid(origin)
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
        errors = (*seen.errors, *seen.logged)
        consequences = {request_behind(error, seen): error for error in errors}
        for attempt in sorted(aborted, key=lambda attempt: attempt.url):
            url, origin, bare = attempt.url, attempt.origin, attempt.url.partition("?")[0]
            if attempt.kind in ("", "preconnect") and origin.host in requested:
                continue
            hint = _how_to_avoid(origin)
            reason = seen.unavailable.get(url)
            if reason:
                hint = f"It has no stand-in, so it did not run. {reason}"
            elif package_file_at(url) and not self.self_contained:
                hint = f"{hint} To serve it from the package cache, pass --stand-in {bare}."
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


def _how_to_avoid(origin: Origin) -> str:
    return f"Copy it into the site, or pass --block {origin} (the setting `block`)."
