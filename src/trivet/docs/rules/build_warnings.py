"""Relates a strict build's warnings about links to what the browser then saw."""

from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from trivet.docs.result import DocsFinding
from trivet.docs.rules.links import LinkRules, subject_of
from trivet.docs.site.build import Build, warned_link
from trivet.docs.site.link_targets import LinkTargets
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code

_ANCHOR_WORKS = (
    "This anchor works in the browser, although MkDocs cannot see it. To have only Trivet check "
    "anchors, set `validation.links.anchors: info` and use --check links."
)


class BuildWarnings:
    def __init__(self, build: Build, lines: UrlFinder, targets: LinkTargets) -> None:
        self._failures = build.failures
        self.urls: dict[str, str] = {}
        """For each warning about a link, the URL that the link has in the built page."""
        self._reported: set[tuple[str, str, str]] = set()
        for failure in build.failures:
            file, written = warned_link(failure.message)
            page = lines.page_of(build.docs_dir / file) if build.docs_dir and file else None
            url = lines.resolve(page, written) if page else ""
            if page and (target := targets.of(url)):
                self.urls[failure.message] = url
                code = Code.DEAD_ANCHOR if target.exists else Code.DEAD_LINK
                self._reported.add((code, subject_of(target), page.path))
                self._reported.add((Code.MISSING_RESOURCE, unquote(urlsplit(url).path), page.path))

    def already_report(self, finding: DocsFinding, page: str) -> bool:
        return (finding.code, finding.subject, page) in self._reported

    def findings(self, links: LinkRules) -> Iterator[DocsFinding]:
        for failure in self._failures:
            url = self.urls.get(failure.message)
            works = url and "anchor" in failure.message and links.has_working_anchor(url)
            yield failure.model_copy(update={"hint": _ANCHOR_WORKS}) if works else failure
