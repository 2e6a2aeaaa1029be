"""Runs one scan of a site, for `trivet docs` or for a docs suite."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import urlsplit

from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.browser.system_certificates import browser_environment
from trivet.config.docs import DocsSuite, page_matches
from trivet.docs.cache import identity
from trivet.docs.cache.ports import Ports
from trivet.docs.cache.responses import Responses
from trivet.docs.cache.store import Store
from trivet.docs.cache.visits import CachedVisits, Visits
from trivet.docs.crawl.instant_navigation import check_navigation
from trivet.docs.crawl.lanes import Lanes, Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.optional_checks import Pictures, inspect_page, inspect_without_unrequested
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.crawl.tab import Tab
from trivet.docs.result import (
    Counts,
    DiagramImage,
    DocsFinding,
    ExternalLink,
    ScanResult,
    Shard,
    grouped,
    grouped_links,
)
from trivet.docs.rules.build_warnings import BuildWarnings
from trivet.docs.rules.diagrams import altered_diagrams, diagram_findings, unresponsive
from trivet.docs.rules.drawings import drawing_findings
from trivet.docs.rules.known_findings import Coverage, apply_known
from trivet.docs.rules.links import LinkRules
from trivet.docs.rules.requests_and_errors import RequestAndErrorRules
from trivet.docs.site import declarations
from trivet.docs.site.build import Build, build_site
from trivet.docs.site.declarations import PageDeclaration, page_key
from trivet.docs.site.link_targets import LinkTargets
from trivet.docs.site.pages import SitePage, list_pages, published_at
from trivet.docs.site.server import ServedSite, serve_for_scan
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.docs.site.url_lines import UrlFinder
from trivet.errors import ConfigError, SetupError
from trivet.findings import Code
from trivet.findings.known_file import read_known
from trivet.redaction import docs_scan
from trivet.redaction.masking import Secrets
from trivet.redaction.run_secrets import add_secrets, secrets_of
from trivet.renderers.mermaid.rules import problem_in
from trivet.run.run import Run
from trivet.text import did_you_mean

_MAX_LANES = 4
_MAX_SUGGESTIONS = 20


@dataclass(frozen=True)
class ScanOptions:
    """The options of one scan that are not among the suite's settings."""

    update: bool = False
    shard: Shard | None = None
    pictures: Pictures = "none"
    progress: Callable[[int, int], None] = lambda done, total: None
    repeat: Callable[[str | None], str] = lambda page: ""
    """Returns the command that checks a page again, or the whole site for None."""
    accept: Callable[[str], bool] | None = None
    """Says of each page whether today's findings replace its known ones."""
    notify: Callable[[str], None] = lambda line: None
    """Tells the user something that is not a finding, such as why the cache was ignored."""


@contextmanager
def open_lanes(suite: DocsSuite, run: Run) -> Iterator[Lanes]:
    """Start the browsers now, so that they are ready when the build is."""
    count = suite.jobs or min(os.cpu_count() or 1, _MAX_LANES)
    with Lanes(count, suite.page_timeout, browser_environment(run, suite.allow)) as lanes:
        # The others start when there turn out to be pages for them.
        lanes.start(1 if suite.only or suite.cache else min(count, _MAX_LANES))
        yield lanes


def check_site(suite: DocsSuite, options: ScanOptions, lanes: Lanes | None = None) -> ScanResult:
    """Start a run, then build and scan the site."""
    declared_in(suite, may_be_absent=options.update)  # report a mistake there before the build
    if suite.known:
        read_known(suite.root / suite.known)
    elif options.accept:
        raise ConfigError("--accept needs a file to write: add --known FILE.")
    with Run.begin(suite.root) as run:
        add_secrets(run, *suite.secret_values())
        try:
            with nullcontext(lanes) if lanes else open_lanes(suite, run) as ready:
                return scan(suite, build_site(suite, run), run, options, ready)
        except (ConfigError, SetupError) as error:
            raise type(error)(secrets_of(run).hide(str(error))) from None


def declared_in(suite: DocsSuite, *, may_be_absent: bool = False) -> dict[str, PageDeclaration]:
    if not suite.declarations:
        if may_be_absent:
            raise ConfigError("--update needs a file to write: add --declarations FILE.")
        return {}
    file = suite.root / suite.declarations
    return {} if may_be_absent and not file.exists() else declarations.read_declarations(file)


def scan(
    suite: DocsSuite, build: Build, run: Run, options: ScanOptions, lanes: Lanes
) -> ScanResult:
    return _Scan(suite, build, options, build.sources(), secrets_of(run)).run(run, lanes)


@dataclass
class _Scan:
    suite: DocsSuite
    build: Build
    options: ScanOptions
    sources: SourceFinder
    secrets: Secrets
    seen: dict[SitePage, Observation] = field(default_factory=dict)
    redirects: list[SitePage] = field(default_factory=list)
    findings: list[DocsFinding] = field(default_factory=list)
    external_links: list[ExternalLink] = field(default_factory=list)
    build_warnings: BuildWarnings | None = None

    def run(self, run: Run, lanes: Lanes) -> ScanResult:
        if not self.build.is_built:
            return ScanResult(findings=self._finish(self.build.failures), shard=self.options.shard)
        site = self._with_declared_counts(list_pages(self.build))
        shown = [page for page in site if not page.redirect]
        chosen = [page for page in site if self._is_chosen(page.path)]
        shard = self.options.shard
        is_empty = all(page.redirect for page in chosen)
        paths = [page.path for page in site]
        unmatched = [g for g in self.suite.only if not any(page_matches(p, g) for p in paths)]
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
            visits = self._visits(lanes, served, stand_ins, policy)
            with lanes.tabs(open_tab):
                self._visit(visits, [page for page in chosen if not page.redirect])
                if stand_ins.has_served_unrequested:
                    self._retry_without_unrequested(lanes)
                everywhere = self.suite.navigation == "all"
                self.findings += check_navigation(
                    visits, served, self.sources, shown, self.seen, everywhere
                )
                self._check_links(visits, LinkTargets(served, [*site, *self.redirects]), lines)
            visits.save(site)
        # Some pages turn out to be redirects only when their scripts run.
        unvisited = {page for page in chosen if page not in self.seen}
        shown = [page for page in shown if page not in unvisited]
        if is_empty or unmatched or not shown:
            self.findings.append(self._no_pages(shown, unmatched or self.suite.only))
        rules = RequestAndErrorRules(served, self.sources, lines, policy, self.suite.self_contained)
        for page in (*chosen, *self.redirects):
            self.findings += rules.of_redirect(page) if page.redirect else ()
        self.findings += self._check(rules, shown)
        mermaid, others = (stand_ins.versions(of_mermaid=each) for each in (True, False))
        reused = len(visits.reused & self.seen.keys())
        parts = {"mermaid": mermaid, "stand_ins": others, "shard": shard, "reused": reused}
        return self._result().model_copy(update=parts)

    def _visits(
        self, lanes: Lanes, served: ServedSite, stand_ins: SiteStandIns, policy: OriginPolicy
    ) -> Visits:
        if not (folder := self.suite.cache_folder):
            return Visits(lanes)
        ports = Ports(scan=urlsplit(served.url).port or 0, build=self.build.port)
        published = ports.removed(served.published.encode()).decode()
        settings = identity.settings_digest(self.suite, self.options.pictures, published)
        store = Store(folder, settings, identity.versions(lanes.browser_version()))
        responses = Responses(served, stand_ins, policy, ports)

        def notify(line: str) -> None:
            self.options.notify(self.secrets.hide(line))

        return CachedVisits(lanes, store, served, responses, ports, self.secrets, notify)

    def _with_declared_counts(self, site: list[SitePage]) -> list[SitePage]:
        declared = declared_in(self.suite, may_be_absent=self.options.update)
        counts = {name: len(entry.diagrams) for name, entry in declared.items()}
        return [replace(p, declared_diagrams=counts.get(page_key(p.path), 0)) for p in site]

    def _is_chosen(self, path: str) -> bool:
        return not self.suite.only or any(page_matches(path, glob) for glob in self.suite.only)

    def _is_ignored(self, finding: DocsFinding) -> bool:
        return not self._is_wanted(finding, next(iter(finding.pages), None))

    def _is_wanted(self, finding: DocsFinding, page: str | None) -> bool:
        is_ignored = any(rule.covers(finding.code, page) for rule in self.suite.ignore)
        warnings = self.build_warnings
        return not (is_ignored or (page and warnings and warnings.already_report(finding, page)))

    def _with_severity(self, finding: DocsFinding) -> DocsFinding:
        is_error = self.suite.makes_an_error_of(finding.code)
        return finding.model_copy(update={"severity": "error"}) if is_error else finding

    def _with_known(self, findings: list[DocsFinding]) -> list[DocsFinding]:
        if not self.suite.known:
            return findings
        checked = {page.path for page, seen in self.seen.items() if not seen.failure}
        is_whole = not (self.suite.only or self.options.shard) and len(checked) == len(self.seen)
        coverage = Coverage(self.suite, checked, is_whole)
        marked = apply_known(findings, coverage, self.secrets, self.options.accept)
        return [finding for finding in marked if not self._is_ignored(finding)]

    def _visit(self, visits: Visits, pages: list[SitePage]) -> None:
        task = partial(inspect_page, suite=self.suite, pictures=self.options.pictures)
        self.options.progress(0, len(pages))
        for done, (page, seen) in enumerate(visits.each("check", task, pages), 1):
            if isinstance(seen, Unresponsive):
                seen = Observation(failure=seen.reason)
            if seen.redirected_to:
                self.redirects.append(replace(page, redirect=seen.redirected_to))
            else:
                self.seen[page] = seen
                if self.options.pictures != "none":
                    docs_scan.drop_screenshots_of_secrets(page.file, seen, self.secrets)
            self.options.progress(done, len(pages))
        self.seen = dict(sorted(self.seen.items(), key=lambda entry: entry[0].path))

    def _retry_without_unrequested(self, lanes: Lanes) -> None:
        """A page may hang only because it runs a library whose check the user has not asked for."""
        failed = [page for page, seen in self.seen.items() if seen.failure]
        for page, seen in lanes.each(
            partial(inspect_without_unrequested, suite=self.suite), failed
        ):
            if not isinstance(seen, Unresponsive) and not seen.redirected_to:
                self.seen[page] = seen

    def _check_links(self, visits: Visits, targets: LinkTargets, lines: UrlFinder) -> None:
        self.build_warnings = BuildWarnings(self.build, lines, targets)
        links = LinkRules(targets, self.seen, self.build_warnings.urls.values())
        # A page that is loaded for its anchors may turn out to redirect to yet another.
        while pages := links.pages_to_load():
            for page, seen in visits.each("anchors", Tab.visit, pages):
                if isinstance(seen, Unresponsive):
                    seen = Observation(failure=seen.reason)
                links.add(page, seen)
        self.findings += self.build_warnings.findings(links)
        self.findings += links.findings(lines, self._is_wanted)
        self.external_links += links.external_links()

    def _check(self, rules: RequestAndErrorRules, shown: list[SitePage]) -> Iterator[DocsFinding]:
        declared = self._declared(shown)
        if not declared and self.suite.declarations:
            yield from self._empty_declarations(self.suite.declarations)
        for page, seen in self.seen.items():
            if seen.failure:
                yield unresponsive(page, seen.failure)
                continue
            entry = declared.get(page_key(page.path))
            expected = (entry.diagrams, self._place_of(entry)) if entry else (None, None)
            yield from diagram_findings(page, seen, self.sources, *expected)
            yield from drawing_findings(page, seen, self.sources, self.suite.checks)
            yield from rules.findings(page, seen)
            for finding in seen.optional_findings:
                yield DocsFinding(**{**dict(finding), "pages": (page.path,)})
        paths = {page_key(page.path): page.path for page in shown}
        absent = [(name, entry) for name, entry in declared.items() if name not in paths]
        for count, (name, entry) in enumerate(absent):
            path = f"/{name}/" if name and not name.endswith(".html") else f"/{name}"
            if self._is_chosen(path):
                candidates = list(paths.values()) if count < _MAX_SUGGESTIONS else []
                yield self._place_of(entry).on(_no_such_page(path, candidates))

    def _declared(self, shown: list[SitePage]) -> dict[str, PageDeclaration]:
        declared = declared_in(self.suite, may_be_absent=self.options.update)
        if not (self.options.update and self.suite.declarations and self.seen):
            return declared
        drawn = {
            page.path: [docs_scan.without_secret_labels(d, self.secrets) for d in seen.diagrams]
            for page, seen in self.seen.items()
            if not seen.failure
        }
        fresh = declarations.updated(declared, drawn, [page.path for page in shown])
        declarations.write_declarations(self.suite.root / self.suite.declarations, fresh)
        return declared_in(self.suite)

    def _empty_declarations(self, name: str) -> Iterator[DocsFinding]:
        file = self.suite.root / name
        has_diagrams = any(seen.diagrams for seen in self.seen.values())
        # For a site without diagrams, --update writes `{}`.
        if file.exists() and (has_diagrams or b"{}" not in file.read_bytes()):
            message = f"{file.name} is empty, so no page's diagrams were compared with it"
            finding = DocsFinding(code=Code.DECLARATIONS_EMPTY, message=message)
            yield self.sources.place(file, 1).on(finding)

    def _place_of(self, entry: PageDeclaration) -> SourceLine:
        return self.sources.place(self.suite.root / (self.suite.declarations or ""), entry.line)

    def _no_pages(self, shown: list[SitePage], globs: Sequence[str]) -> DocsFinding:
        if not shown:
            return DocsFinding(code=Code.NO_PAGES, message="the site has no pages")
        message = f"no page matches {', '.join(globs)}"
        hint = f"Write a glob that matches a page's URL path, such as {shown[-1].path}."
        return DocsFinding(code=Code.NO_PAGES, message=message, hint=hint)

    def _finish(self, findings: Sequence[DocsFinding]) -> tuple[DocsFinding, ...]:
        final = []
        for finding in grouped(self._with_known(list(map(self._with_severity, findings)))):
            parts = {"repeat": self.options.repeat(next(iter(finding.pages), None))}
            final.append(docs_scan.hide_in_finding(finding.model_copy(update=parts), self.secrets))
        return tuple(final)

    def _result(self) -> ScanResult:
        diagrams = [diagram for seen in self.seen.values() for diagram in seen.diagrams]
        checked = tuple(page.path for page, seen in self.seen.items() if not seen.failure)
        altered = sum(
            not problem_in(seen.diagrams[index])
            for page, seen in self.seen.items()
            for index in altered_diagrams(page, seen, self.sources)
        )
        rendered = sum(not problem_in(diagram) for diagram in diagrams) - altered
        findings = self._finish([f for f in self.findings if not self._is_ignored(f)])
        pictured = {page for one in findings if not one.picture for page in one.pages[:1]}
        return ScanResult(
            pages=len(checked),
            diagrams=Counts(found=len(diagrams), rendered=rendered),
            external_links=grouped_links(
                link.model_copy(update={"url": self.secrets.hide(link.url)})
                for link in self.external_links
            ),
            findings=findings,
            checked=checked,
            gallery=tuple(
                DiagramImage(
                    page=page.path, position=i + 1, labels=(*seen.diagrams[i].texts,), png=png
                )
                for page, seen in self.seen.items()
                for i, png in seen.diagram_screenshots.items()
                if seen.diagrams[i].state == "drawn" and self.options.pictures == "all"
            ),
            screenshots={
                page.path: seen.screenshot
                for page, seen in self.seen.items()
                if seen.screenshot and page.path in pictured
            },
            blocked={
                page.path: tuple(sorted({self.secrets.hide(one.url) for one in seen.blocked}))
                for page, seen in self.seen.items()
                if seen.blocked
            },
        )


def _no_such_page(path: str, paths: list[str]) -> DocsFinding:
    message = f"{path} is declared, but the site has no such page"
    hint = did_you_mean(path, paths, "Correct its path, or remove its declaration.")
    return DocsFinding(code=Code.DIAGRAM_MISSING, pages=(path,), message=message, hint=hint)
