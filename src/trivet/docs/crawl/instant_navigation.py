"""Instant navigation: which pages to reach by a click, and what arriving there showed."""

import html
import re
from collections.abc import Sequence
from urllib.parse import unquote, urljoin, urlsplit

from trivet.docs.crawl.lanes import Lanes, Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.tab import Tab
from trivet.docs.result import DocsFinding
from trivet.docs.rules.diagrams import unresponsive
from trivet.docs.site.pages import LOCATION, SitePage, page_path, sitemap_of
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder
from trivet.findings import Code
from trivet.renderers.mermaid.rules import problem_in

_CONTAINER = re.compile(rb"class=[\"']?[^\"'>]*\bmermaid\b")
_STARTS_TRIED = 50


def lost(loaded: Observation, arrived: Observation) -> list[int]:
    """The diagrams that are sound on a direct load, and not after the click."""
    sound = [i for i, diagram in enumerate(loaded.diagrams) if not problem_in(diagram)]
    still = [i for i, diagram in enumerate(arrived.diagrams) if not problem_in(diagram)]
    return [i for i in sound if i not in still] if len(still) < len(sound) else []


def _starts(pages: Sequence[SitePage]) -> list[SitePage]:
    """Best is a page with no diagram, where a reader arrives before Mermaid has loaded."""
    ranked: list[tuple[bool, int, SitePage]] = []
    for page in sorted(pages, key=lambda page: page.path.count("/"))[:_STARTS_TRIED]:
        text = page.file.read_bytes()
        if b"navigation.instant" in text:
            ranked.append((bool(_CONTAINER.search(text)), len(ranked), page))
    return [page for *_, page in sorted(ranked)]


def _listed(served: ServedSite, pages: Sequence[SitePage]) -> dict[str, str]:
    """Each page's address as the sitemap spells it. A theme loads afresh what that leaves out."""
    every = {page.path: page.url(served.url) for page in pages}
    listed = {}
    for url in LOCATION.findall(sitemap_of(served.site.root)):
        spelled = urlsplit(html.unescape(url).strip()).path
        if (path := page_path(unquote(spelled).removeprefix(served.site.prefix))) in every:
            listed[path] = urljoin(served.url, spelled)
    return listed or every


def check_navigation(
    lanes: Lanes,
    served: ServedSite,
    sources: SourceFinder,
    site: Sequence[SitePage],
    seen: dict[SitePage, Observation],
    everywhere: bool,
) -> list[DocsFinding]:
    instant = [page for page in seen if seen[page].is_instant]
    answering = [page for page in site if page not in seen or not seen[page].failure]
    starts = _starts(answering) if instant else []
    listed = _listed(served, site)
    targets = [
        page
        for page in sorted(instant, key=lambda page: page.path)
        if page.path in listed and any(start != page for start in starts)
    ]
    groups: dict[str, list[SitePage]] = {}
    for page in targets:
        if any(not problem_in(diagram) for diagram in seen[page].diagrams):
            groups.setdefault(page.path if everywhere else seen[page].scripts, []).append(page)
    sample = [group[0] for group in groups.values()] or targets[-1:]
    findings: list[DocsFinding] = []

    def click_to(tab: Tab, page: SitePage) -> Observation | None:
        # A start may turn out to be a redirect. With none to click from, nothing can be lost.
        if not any(start != page and tab.visit(start).is_instant for start in starts):
            return seen[page]
        return tab.click_to(page, listed[page.path], len(seen[page].diagrams))

    def try_all(pages: Sequence[SitePage]) -> set[SitePage]:
        failed = set()
        for page, arrived in lanes.each(click_to, pages):
            if arrived is None:
                findings.append(_inert(sources, served))
            elif isinstance(arrived, Unresponsive):
                findings.append(unresponsive(page, f"{arrived.reason} after instant navigation"))
            elif gone := lost(seen[page], arrived):
                findings.append(_lost(sources, page, seen[page], gone[0]))
                failed.add(page)
        return failed

    if try_all(sample):
        try_all([page for group in groups.values() for page in group[1:]])
    return findings


def _inert(sources: SourceFinder, served: ServedSite) -> DocsFinding:
    message = "navigation.instant is switched on, but a click reloads the document"
    no_url = "Set `site_url`. The theme needs the links in sitemap.xml, which is empty without it."
    hint = "" if served.published_root else no_url
    finding = DocsFinding(code=Code.INSTANT_NAVIGATION_INERT, message=message, hint=hint)
    return sources.mention([sources.config], ["navigation.instant"]).on(finding)


def _lost(sources: SourceFinder, page: SitePage, loaded: Observation, index: int) -> DocsFinding:
    finding = DocsFinding(
        code=Code.DIAGRAM_LOST_ON_NAVIGATION,
        pages=(page.path,),
        message="a diagram is drawn on a direct load, but not after instant navigation",
    )
    texts = [diagram.source for diagram in loaded.diagrams]
    return sources.diagram(page.written, texts, index).on(finding)
