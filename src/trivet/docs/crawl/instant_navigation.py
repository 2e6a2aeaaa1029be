"""Checks that diagrams, math and charts are still drawn after instant navigation."""

import html
import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import unquote, urljoin, urlsplit

from trivet.docs.cache.visits import Visits
from trivet.docs.crawl.lanes import Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.tab import Tab
from trivet.docs.rules.diagrams import unresponsive
from trivet.docs.rules.drawings import lost_drawings
from trivet.docs.site.pages import LOCATION, SitePage, page_path, sitemap_of
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder
from trivet.findings import Code, Finding
from trivet.renderers.mermaid.rules import problem_in

_CONTAINER = re.compile(rb"class=[\"']?[^\"'>]*\bmermaid\b")
_ROUTED = re.compile(rb"navigation\.instant|__docusaurus|__VP_HASH_MAP__")
_ENTRY_SCRIPT = re.compile(rb"<script[^>]* src=\"?([^\s\">]*/assets/(?:js/main|app)\.[\w-]+\.js)")
_MAX_START_PAGES = 50


def _lost_diagrams(direct: Observation, arrived: Observation) -> list[int]:
    """Return the indexes of the diagrams that are valid on a direct load but not after a click."""
    before = [i for i, diagram in enumerate(direct.diagrams) if not problem_in(diagram)]
    after = [i for i, diagram in enumerate(arrived.diagrams) if not problem_in(diagram)]
    if len(after) >= len(before):
        return []
    return [i for i in before if i not in after]


def _start_pages(pages: Sequence[SitePage]) -> list[SitePage]:
    """Return pages to click from, starting with those that have no diagram to load Mermaid for."""
    nearest = sorted(pages, key=lambda page: page.path.count("/"))[:_MAX_START_PAGES]
    texts = {page: page.file.read_bytes() for page in nearest}
    instant = [page for page in nearest if _ROUTED.search(texts[page])]
    return sorted(instant, key=lambda page: bool(_CONTAINER.search(texts[page])))


def _application(page: SitePage) -> list[bytes]:
    """Return the script that routes a page. Docusaurus has one for each language."""
    return _ENTRY_SCRIPT.findall(page.file.read_bytes())[:1]


def _sitemap_urls(served: ServedSite, pages: Sequence[SitePage]) -> dict[str, str]:
    """Map page paths to URLs as the sitemap spells them. For other links, a theme reloads."""
    every = {page.path: page.url(served.url) for page in pages}
    # Docusaurus and VitePress leave out the slash or the `.html` at the end.
    paths = {path.removesuffix(".html").rstrip("/"): path for path in every}
    listed = {}
    for url in LOCATION.findall(sitemap_of(served.site.root)):
        spelled = urlsplit(html.unescape(url).strip()).path
        named = page_path(unquote(spelled).removeprefix(served.site.prefix))
        path = named if named in every else paths.get(named)
        if path:
            listed[path] = urljoin(served.url, spelled)
    return listed or every


def check_navigation(
    visits: Visits,
    served: ServedSite,
    sources: SourceFinder,
    site: Sequence[SitePage],
    seen: dict[SitePage, Observation],
    everywhere: bool,
) -> list[Finding]:
    instant = [page for page in seen if seen[page].has_instant_navigation]
    if not instant:
        return []
    responsive = [page for page in site if page not in seen or not seen[page].failure]
    starts = _start_pages(responsive)
    listed = _sitemap_urls(served, site)
    reachable = [p for p in instant if p.path in listed and any(start != p for start in starts)]
    targets = sorted(reachable, key=lambda page: page.path)
    groups: dict[object, list[SitePage]] = {}
    for page in targets:
        kinds = frozenset(seen[page].drawn_counts())
        if kinds or any(not problem_in(diagram) for diagram in seen[page].diagrams):
            key = page.path if everywhere else (seen[page].scripts, kinds)
            groups.setdefault(key, []).append(page)
    sample = [group[0] for group in groups.values()] or targets[-1:]
    findings: list[Finding] = []
    application = cache(_application)

    def starts_for(page: SitePage) -> list[SitePage]:
        return [s for s in starts if s != page and application(s) == application(page)]

    def given(page: SitePage) -> object:
        diagrams = [bool(problem_in(diagram)) for diagram in seen[page].diagrams]
        drawings = [drawing.model_dump() for drawing in seen[page].drawings]
        return [start.path for start in starts_for(page)], listed[page.path], diagrams, drawings

    def click_to(tab: Tab, page: SitePage) -> Observation | None:
        # A start page may turn out to be a redirect. If all are, there is no click to check.
        if not any(tab.visit(start).has_instant_navigation for start in starts_for(page)):
            return seen[page]
        return tab.click_to(page, listed[page.path], seen[page])

    def try_all(pages: Sequence[SitePage]) -> set[SitePage]:
        failed = set()
        for page, arrived in visits.each("click", click_to, pages, given):
            if arrived is None:
                findings.append(_reload_finding(sources, served))
            elif isinstance(arrived, Unresponsive):
                findings.append(unresponsive(page, f"{arrived.reason} after instant navigation"))
            else:
                lost = [
                    _lost(sources, page, seen[page], i)
                    for i in _lost_diagrams(seen[page], arrived)[:1]
                ]
                lost += lost_drawings(page, seen[page], arrived, sources)
                findings.extend(lost)
                if lost:
                    failed.add(page)
        return failed

    if try_all(sample):
        try_all([page for group in groups.values() for page in group[1:]])
    return findings


def _reload_finding(sources: SourceFinder, served: ServedSite) -> Finding:
    message = "navigation.instant is switched on, but a click reloads the whole page"
    no_url = "Set `site_url`. The theme needs the links in sitemap.xml, which is empty without it."
    hint = "" if served.published_root else no_url
    code, subject = Code.INSTANT_NAVIGATION_INERT, "navigation.instant"
    finding = Finding(code=code, message=message, hint=hint, subject=subject)
    return sources.mention([sources.config], ["navigation.instant"]).on(finding)


def _lost(sources: SourceFinder, page: SitePage, direct: Observation, index: int) -> Finding:
    message = "a diagram is drawn on a direct load, but not after instant navigation"
    code, subject = Code.DIAGRAM_LOST_ON_NAVIGATION, direct.diagrams[index].subject
    finding = Finding(code=code, pages=(page.path,), message=message, subject=subject)
    texts = [diagram.source for diagram in direct.diagrams]
    return sources.diagram(page.written, texts, index).on(finding)
