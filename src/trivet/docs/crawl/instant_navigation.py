"""Checks that diagrams, math and charts are still drawn after instant navigation."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from urllib.parse import unquote, urljoin, urlsplit

from trivet.docs.cache.visits import Visits
from trivet.docs.crawl.lanes import Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.tab import Tab
from trivet.docs.rules.diagrams import unresponsive
from trivet.docs.rules.drawings import lost_drawings, lost_kinds
from trivet.docs.rules.requests_and_errors import RequestAndErrorRules, while_doing
from trivet.docs.site.pages import LOCATION, SitePage, page_path, sitemap_of
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder
from trivet.findings import Code, Finding
from trivet.renderers.mermaid.rules import problem_in
from trivet.renderers.registry import CHARTS, DIAGRAMS, MATH

_CONTAINER = re.compile(rb"class=[\"']?[^\"'>]*\bmermaid\b")
_WRITTEN_AS = {
    DIAGRAMS.name: _CONTAINER,
    MATH.name: re.compile(rb"class=[\"']?[^\"'>]*\b(arithmatex|math|katex)\b|\$\$"),
    CHARTS.name: re.compile(rb"<(div|vegachart)[^>]*(vega|plotly|altair)"),
}
_ROUTED = re.compile(rb"navigation\.instant|__docusaurus|__VP_HASH_MAP__")
_ENTRY_SCRIPT = re.compile(rb"<script[^>]* src=\"?([^\s\">]*/assets/(?:js/main|app)\.[\w-]+\.js)")
_MAX_START_PAGES = 50
_NO_START = "has no page to click from"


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


def _kinds_drawn(seen: Observation) -> frozenset[str]:
    kinds = set(seen.drawn_counts())
    if any(not problem_in(diagram) for diagram in seen.diagrams):
        kinds.add(DIAGRAMS.name)
    return frozenset(kinds)


class NavigationCheck:
    """Clicks to a page from one without drawings, and then from another page that has some."""

    def __init__(
        self,
        served: ServedSite,
        sources: SourceFinder,
        site: Sequence[SitePage],
        seen: dict[SitePage, Observation],
    ) -> None:
        self.served, self.sources, self.site, self.seen = served, sources, site, seen
        self._starts: list[SitePage] = []
        self._listed: dict[str, str] = {}
        self._arrivals: dict[SitePage, Observation | Unresponsive | None] = {}
        self._application = cache(_application)
        self._pages_with = cache(self._find_pages_with)

    def click(self, visits: Visits, *, everywhere: bool) -> None:
        seen = self.seen
        instant = [page for page in seen if seen[page].has_instant_navigation]
        if not instant:
            return
        responsive = [page for page in self.site if page not in seen or not seen[page].failure]
        self._starts = _start_pages(responsive)
        self._listed = _sitemap_urls(self.served, self.site)
        reachable = [p for p in instant if p.path in self._listed and self._starts_for(p)]
        targets = sorted(reachable, key=lambda page: page.path)
        groups: dict[object, list[SitePage]] = {}
        for page in targets:
            kinds = _kinds_drawn(seen[page])
            if kinds:
                key = page.path if everywhere else (seen[page].scripts, kinds)
                groups.setdefault(key, []).append(page)
        self._try(visits, [group[0] for group in groups.values()] or targets[-1:])
        if any(_has_lost(seen[page], arrived) for page, arrived in self._arrivals.items()):
            self._try(visits, [page for group in groups.values() for page in group[1:]])

    def findings(self, rules: RequestAndErrorRules) -> Iterator[Finding]:
        """Call this after the tabs have closed, since a page can make requests as it is left."""
        for page, arrived in self._arrivals.items():
            if arrived is None:
                yield _reload_finding(self.sources, self.served)
            elif isinstance(arrived, Unresponsive):
                yield unresponsive(page, f"{arrived.reason} after instant navigation")
            elif arrived.failure == _NO_START:
                yield _no_start(page)
            elif arrived.failure:
                yield unresponsive(page, f"{arrived.failure} after instant navigation")
            else:
                yield from self._losses(page, arrived)
                for fault in rules.new_findings(page, self.seen[page], arrived):
                    yield while_doing("after instant navigation", fault)

    def _try(self, visits: Visits, pages: Sequence[SitePage]) -> None:
        self._arrivals.update(visits.each("click", self._click_to, pages, self._inputs))

    def _starts_for(self, page: SitePage) -> list[SitePage]:
        return [start for start in self._starts if self._can_click(start, page)]

    def _can_click(self, one: SitePage, other: SitePage) -> bool:
        return one != other and self._application(one) == self._application(other)

    def _partner_of(self, page: SitePage) -> SitePage | None:
        """Return another page with the same kinds of drawing, or at least with one of them."""
        kinds = _kinds_drawn(self.seen[page])
        for wanted in (kinds, *(frozenset([kind]) for kind in sorted(kinds))):
            for other in self._pages_with(wanted):
                if self._can_click(other, page):
                    return other
        return None

    def _find_pages_with(self, kinds: frozenset[str]) -> list[SitePage]:
        """A page that this scan leaves out, as with --only, is judged by its HTML."""

        def has_them(page: SitePage) -> bool:
            seen = self.seen.get(page)
            if seen:
                return seen.has_instant_navigation and kinds <= _kinds_drawn(seen)
            markup = page.file.read_bytes()
            return all(_WRITTEN_AS[kind].search(markup) for kind in kinds)

        listed = (page for page in self.site if kinds and page.path in self._listed)
        return list(islice(filter(has_them, listed), _MAX_START_PAGES))

    def _inputs(self, page: SitePage) -> object:
        seen, partner = self.seen[page], self._partner_of(page)
        diagrams = [bool(problem_in(diagram)) for diagram in seen.diagrams]
        drawings = [drawing.model_dump() for drawing in seen.drawings]
        urls = [self._listed[one.path] for one in (page, partner) if one]
        return [start.path for start in self._starts_for(page)], urls, diagrams, drawings

    def _click_to(self, tab: Tab, page: SitePage) -> Observation | None:
        starts = map(tab.visit, self._starts_for(page))
        start = next((seen for seen in starts if seen.has_instant_navigation), None)
        if not start:
            return Observation(failure=_NO_START)
        direct, url, partner = self.seen[page], self._listed[page.path], self._partner_of(page)
        first = tab.click_to(page, url, direct)
        if not (first and partner) or first.failure or _has_lost(direct, first):
            return first
        if _kinds_drawn(direct) <= _kinds_drawn(start):  # that click came from such a page already
            return first
        between = tab.click_to(partner, self._listed[partner.path], Observation())
        if not between:
            return None
        if between.failure:
            return Observation(failure=f"could not be left for {partner.path}")
        second = tab.click_to(page, url, direct)
        if second:
            second.add_earlier(first)
            second.clicked_from = partner.path
        return second

    def _losses(self, page: SitePage, arrived: Observation) -> Iterator[Finding]:
        direct = self.seen[page]
        lost = [_lost(self.sources, page, direct, i) for i in _lost_diagrams(direct, arrived)[:1]]
        for finding in (*lost, *lost_drawings(page, direct, arrived, self.sources)):
            if arrived.clicked_from:
                yield while_doing(f"on a click from {arrived.clicked_from}", finding)
            else:
                yield finding


def _has_lost(direct: Observation, arrived: Observation | Unresponsive | None) -> bool:
    if not isinstance(arrived, Observation) or arrived.failure:
        return False
    return bool(_lost_diagrams(direct, arrived) or lost_kinds(direct, arrived))


def _no_start(page: SitePage) -> Finding:
    message = "instant navigation was not checked, because no other page loaded with it"
    code, subject = Code.NOT_FULLY_CHECKED, "instant navigation"
    return Finding(code=code, pages=(page.path,), message=message, subject=subject)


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
