"""Takes a built site through its pages, its search, its clicks and its links, and judges them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from trivet.browser.guard.policy import OriginPolicy
from trivet.config.docs import page_matches
from trivet.docs.cache.responses import Ports, Responses
from trivet.docs.cache.store import Store, settings_digest, versions
from trivet.docs.cache.visits import CachedVisits, Outcomes, Visits
from trivet.docs.crawl.instant_navigation import NavigationCheck
from trivet.docs.crawl.lanes import Lanes, OpenTab, Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.optional_checks import inspect_page
from trivet.docs.crawl.search import SiteSearch
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.crawl.tab import Tab
from trivet.docs.pictures import chosen_places, drop_screenshots_of_secrets, take_places
from trivet.docs.result_builder import ResultBuilder
from trivet.docs.rules.build_warnings import BuildWarnings
from trivet.docs.rules.diagrams import DeclaredDiagrams, unresponsive
from trivet.docs.rules.drawings import drawing_findings
from trivet.docs.rules.links import LinkRules
from trivet.docs.rules.markup import prose_findings
from trivet.docs.rules.requests_and_errors import RequestAndErrorRules
from trivet.docs.rules.search import search_findings
from trivet.docs.site.build import Build
from trivet.docs.site.declarations import declared_in
from trivet.docs.site.link_targets import LinkTargets
from trivet.docs.site.pages import SitePage, list_pages, published_at
from trivet.docs.site.server import ServedSite, serve_for_scan
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code, Finding
from trivet.report.model import Result
from trivet.run.run import Run


class Scanner:
    def __init__(self, build: Build, lanes: Lanes, found: ResultBuilder) -> None:
        self.build, self.lanes, self.found = build, lanes, found
        self.suite, self.options, self.sources = found.suite, found.options, found.sources
        entries = declared_in(self.suite, may_be_absent=self.options.update)
        self.declared = DeclaredDiagrams(self.suite, self.sources, entries)
        self.redirects: list[SitePage] = []

    def run(self, run: Run) -> Result:
        found = self.found
        site = list(map(self.declared.with_count, list_pages(self.build)))
        shown = [page for page in site if not page.redirect]
        chosen = [page for page in site if self.suite.includes(page.path)]
        shard = self.options.shard
        is_empty = all(page.redirect for page in chosen)
        if shard:
            listing = "\n".join(page.path for page in chosen).encode(errors="replace")
            shard = shard.model_copy(update={"site": hashlib.sha256(listing).hexdigest()[:16]})
            chosen = chosen[shard.index - 1 :: shard.count]
        published = published_at(self.build, site)
        overlay = run.file(f"{self.suite.name}-scan")
        with serve_for_scan(self.build.folder, published, overlay) as served:
            policy = OriginPolicy.of(served.url, self.suite.allow, self.suite.block)
            stand_ins = SiteStandIns(self.suite, served)
            stand_ins.require_listed()
            open_tab = partial(Tab, served=served, stand_ins=stand_ins, policy=policy)
            lines = UrlFinder(served, self.sources, site, self.build.docs_dir)
            visits = self._visits(served, stand_ins, policy)
            with self.lanes.tabs(open_tab):
                self._visit(visits, [page for page in chosen if not page.redirect])
                # The search takes one lane while the clicks take another.
                searches = self._start_search(visits, served, shown)
                navigation = NavigationCheck(served, self.sources, shown, found.seen)
                navigation.click(visits, everywhere=self.suite.navigation == "all")
                searched = list(searches)
                self._check_links(visits, LinkTargets(served, [*site, *self.redirects]), lines)
            rules = RequestAndErrorRules(served, self.sources, lines, policy, self.suite)
            self._judge_pages(rules, site, chosen, is_empty)
            found.findings += navigation.findings(rules)
            for page, outcome in searched:
                found.findings += search_findings(page, found.seen[page], outcome, rules)
            findings = self._with_places(found.final_findings(), visits, open_tab)
            visits.save(site)
        mermaid, others = (stand_ins.versions(of_mermaid=each) for each in (True, False))
        reused = len(visits.reused & found.seen.keys())
        parts = {"mermaid": mermaid, "stand_ins": others, "shard": shard, "reused": reused}
        return found.result(findings).model_copy(update=parts)

    def _judge_pages(
        self,
        rules: RequestAndErrorRules,
        site: list[SitePage],
        chosen: list[SitePage],
        is_empty: bool,
    ) -> None:
        found = self.found
        # Some pages turn out to be redirects only when their scripts run.
        unvisited = {page for page in chosen if page not in found.seen}
        shown = [page for page in site if not page.redirect and page not in unvisited]
        paths = [page.path for page in site]
        unmatched = [g for g in self.suite.only if not any(page_matches(p, g) for p in paths)]
        is_empty = is_empty or not (found.seen or self.options.shard)
        if is_empty or unmatched or not shown:
            found.findings.append(_no_pages(shown, unmatched or self.suite.only))
        for page in (*chosen, *self.redirects):
            if page.redirect:
                found.findings += rules.of_redirect(page)
        if self.options.update and found.seen:
            self.declared.update(found.seen, shown, found.secrets)
        found.findings += self._check(rules, shown)

    def _with_places(
        self, findings: list[Finding], visits: Visits, open_tab: OpenTab
    ) -> list[Finding]:
        pages = {page.path: page for page, seen in self.found.seen.items() if not seen.failure}
        wanted = {pages[path]: places for path, places in chosen_places(findings, pages).items()}
        if self.options.pictures == "none" or not wanted:
            return findings
        with self.lanes.tabs(open_tab):
            pictures = take_places(visits, wanted, self.found.secrets)
        pictured = []
        for finding in findings:
            picture = pictures.get(("".join(finding.pages[:1]), finding.locator), finding.picture)
            pictured.append(finding.model_copy(update={"picture": picture}))
        return pictured

    def _visits(self, served: ServedSite, stand_ins: SiteStandIns, policy: OriginPolicy) -> Visits:
        lanes, secrets = self.lanes, self.found.secrets
        if not (folder := self.suite.cache_folder):
            return Visits(lanes)
        ports = Ports(scan=urlsplit(served.url).port or 0, build=self.build.port)
        published = ports.removed(served.published.encode()).decode()
        settings = settings_digest(self.suite, self.options.pictures, published)
        store = Store(folder, settings, versions(lanes.browser_version()))
        responses = Responses(served, stand_ins, policy, ports)

        def notify(line: str) -> None:
            self.options.notify(secrets.hide(line))

        return CachedVisits(lanes, store, served, responses, ports, secrets, notify)

    def _start_search(
        self, visits: Visits, served: ServedSite, shown: list[SitePage]
    ) -> Outcomes[Observation]:
        """Of several shards, only the one that has the search's page tries it."""
        redirected = {page.path for page in self.redirects}
        search = SiteSearch.of(served, [page for page in shown if page.path not in redirected])
        seen = self.found.seen
        if not search or search.page not in seen or seen[search.page].failure:
            return iter(())
        return visits.each("search", search.run, [search.page], search.inputs)

    def _visit(self, visits: Visits, pages: list[SitePage]) -> None:
        checks, pictures = self.suite.checks, self.options.pictures
        has_secrets = pictures != "none" and bool(self.found.secrets.values)
        task = partial(inspect_page, checks=checks, pictures=pictures, has_secrets=has_secrets)
        observations = {}
        self.options.progress(0, len(pages))
        outcomes = visits.each("check", task, pages, lambda _: has_secrets)
        for done, (page, seen) in enumerate(outcomes, 1):
            if isinstance(seen, Unresponsive):
                seen = Observation(failure=seen.reason)
            if seen.redirected_to:
                self.redirects.append(replace(page, redirect=seen.redirected_to))
            else:
                observations[page] = seen
                if pictures != "none":
                    drop_screenshots_of_secrets(page.file, seen, self.found.secrets)
            self.options.progress(done, len(pages))
        self.found.seen = dict(sorted(observations.items(), key=lambda entry: entry[0].path))

    def _check_links(self, visits: Visits, targets: LinkTargets, lines: UrlFinder) -> None:
        found = self.found
        pages = [*found.seen, *(page for page in targets.pages if page.redirect)]
        covered = {page.path for page in pages if self.suite.includes(page.path)}
        warnings = found.build_warnings = BuildWarnings(self.build, lines, targets, covered)
        links = LinkRules(targets, found.seen, warnings.urls.values())
        # A page that is loaded for its anchors may turn out to redirect to yet another.
        while pages := links.pages_to_load():
            for page, seen in visits.each("anchors", Tab.visit, pages):
                if isinstance(seen, Unresponsive):
                    seen = Observation(failure=seen.reason)
                links.add(page, seen)
        found.findings += warnings.findings(links)
        found.findings += links.findings(lines, found.is_wanted)
        found.links = links.count()
        found.external_links += links.external_links()

    def _check(self, rules: RequestAndErrorRules, shown: list[SitePage]) -> Iterator[Finding]:
        yield from self.declared.empty_file(self.found.seen)
        for page, seen in self.found.seen.items():
            if seen.failure:
                yield unresponsive(page, seen.failure)
                continue
            yield from self.declared.findings_on(page, seen)
            yield from drawing_findings(page, seen, self.sources)
            yield from prose_findings(page, seen.prose, self.sources)
            yield from rules.findings(page, seen)
            for finding in seen.optional_findings:
                yield Finding(**{**dict(finding), "pages": (page.path,)})
        yield from self.declared.absent_pages(shown)


def _no_pages(shown: list[SitePage], globs: Sequence[str]) -> Finding:
    if not shown:
        return Finding(code=Code.NO_PAGES, message="the site has no pages")
    message = f"no page matches {', '.join(globs)}"
    hint = f"Write a glob that matches a page's URL path, such as {shown[-1].path}."
    return Finding(code=Code.NO_PAGES, message=message, hint=hint)
