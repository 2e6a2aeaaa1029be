"""Creates the findings about what a build warned of or left out, with the pages that show it."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from trivet.browser.place_screenshot import locator_of_file
from trivet.docs.rules.links import LinkRules, locator_of, subject_of
from trivet.docs.site.build import Build
from trivet.docs.site.build_output import BuildWarning, place_of
from trivet.docs.site.link_targets import LinkTargets
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code, Finding
from trivet.support.origins import decoded_path

_HINT = "Fix the warning, or pass --no-strict to let the build warn."
_ANCHOR_WORKS = (
    "This anchor works in the browser, although the build cannot see it. To have only Trivet check "
    "anchors, set `validation.links.anchors: info`."
)
_EVERY_PAGE = "*"


class BuildWarnings:
    """`covered` holds the paths of the pages that the scan is responsible for."""

    def __init__(
        self, build: Build, lines: UrlFinder, targets: LinkTargets, covered: Collection[str]
    ) -> None:
        self._build, self._targets, self._covered = build, targets, covered
        self._sources = build.sources()
        self._pages: dict[BuildWarning, tuple[str, ...]] = {}
        self.urls: dict[BuildWarning, str] = {}
        """For each warning about a link, the URL that the link has in the built page."""
        self._locators: defaultdict[BuildWarning, list[str]] = defaultdict(list)
        self._causes: dict[tuple[str, str, str], str] = {}
        """The cause of the warning that reports each code and subject on a page."""
        for warning in build.warnings:
            page = lines.page_of(warning.file) if warning.file else None
            if page and page.path not in covered:
                continue
            self._pages[warning] = (page.path,) if page else ()
            if page and warning.link:
                self._add_link(warning, lines.if_it_existed(page, warning.link), page.path)
                self._add_link(warning, lines.resolve(page, warning.link), page.path)
            elif warning.link and not warning.file:
                self._add_link(warning, targets.served.url + warning.link, _EVERY_PAGE)

    def _add_link(self, warning: BuildWarning, url: str, page: str) -> None:
        target = self._targets.of(url)
        if target:
            self.urls[warning] = url
            self._locators[warning] += [locator_of(target), locator_of_file(url)]
            code = Code.DEAD_ANCHOR if target.exists else Code.DEAD_LINK
            path, cause = decoded_path(url), self._cause_of(warning)
            self._causes[code, subject_of(target), page] = cause
            self._causes[Code.MISSING_RESOURCE, path, page] = cause

    def cause_that_reports(self, finding: Finding, page: str) -> str | None:
        """Return the cause of the warning about what the browser found, if the build gave one."""
        key = (finding.code, finding.subject)
        if finding.code == Code.MISSING_RESOURCE:  # its subject is a method and a URL
            key = (finding.code, decoded_path(finding.subject.partition(" ")[2]))
        return self._causes.get((*key, page)) or self._causes.get((*key, _EVERY_PAGE))

    def findings(self, links: LinkRules) -> Iterator[Finding]:
        for warning, pages in self._pages.items():
            url = self.urls.get(warning)
            works = url and "anchor" in warning.message and links.has_working_anchor(url)
            finding = Finding(
                code=Code.BUILD_FAILED,
                pages=pages,
                message=warning.message,
                hint=_ANCHOR_WORKS if works else _HINT,
                cause=self._cause_of(warning),
                locator="\n".join(self._locators[warning]),
            )
            yield place_of(warning, self._sources).on(finding)
        for name in dict.fromkeys(self._build.missing_snippets):
            yield from _missing_snippet(name, self._sources, [*self._targets.pages], self._covered)

    def _cause_of(self, warning: BuildWarning) -> str:
        """All the links to one missing file have one cause, however each spells its path."""
        docs_dir = self._build.docs_dir
        if not (warning.link and docs_dir):
            return f"{warning.file and warning.file.name} {warning.line} {warning.message}"
        path, _, anchor = warning.link.partition("#")
        folder = warning.file.parent if warning.file else docs_dir
        file = folder / unquote(path) if path else warning.file
        name = os.path.relpath(file or folder, docs_dir)
        if "anchor" in warning.message:
            return f"{name}#{anchor}"
        return name


def _missing_snippet(
    name: str, sources: SourceFinder, site: Sequence[SitePage], covered: Collection[str]
) -> Iterator[Finding]:
    message = f"the snippet {name} does not exist, so readers see nothing in its place"
    finding = Finding(code=Code.MISSING_SNIPPET, message=message, subject=name, cause=name)
    line = rf"""^[ \t>]*(?:-+8<-+[ \t]+["'])?{re.escape(name)}(?::[\w:,-]*)?["']?[ \t]*$"""
    is_written = False
    for page in site:
        for place, is_shown in sources.includes(page.written.files, line):
            is_written = True
            if is_shown and page.path in covered:
                yield place.on(finding.model_copy(update={"pages": (page.path,)}))
    if not is_written:  # `auto_append` or a macro names it
        yield sources.setting([name]).on(finding)
