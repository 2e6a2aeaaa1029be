"""Compares what a scan drew with the suite's declarations, or updates them from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.observation import Observation
from trivet.docs.result import DocsFinding
from trivet.docs.rules.diagrams import diagram_findings
from trivet.docs.site import declarations
from trivet.docs.site.declarations import PageDeclaration, declared_in, page_key
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Code
from trivet.redaction.docs_scan import without_secret_labels
from trivet.redaction.masking import Secrets
from trivet.text import did_you_mean

_MAX_SUGGESTIONS = 20


@dataclass
class DeclaredDiagrams:
    suite: DocsSuite
    sources: SourceFinder
    entries: dict[str, PageDeclaration]

    def with_count(self, page: SitePage) -> SitePage:
        entry = self.entries.get(page_key(page.path))
        return replace(page, declared_diagrams=len(entry.diagrams)) if entry else page

    def update(
        self, seen: Mapping[SitePage, Observation], shown: Sequence[SitePage], secrets: Secrets
    ) -> None:
        assert self.suite.declarations
        drawn = {
            page.path: [without_secret_labels(diagram, secrets) for diagram in one.diagrams]
            for page, one in seen.items()
            if not one.failure
        }
        # The user may have edited the file during the scan.
        current = declared_in(self.suite, may_be_absent=True)
        fresh = declarations.updated(current, drawn, [page.path for page in shown])
        declarations.write_declarations(self.suite.root / self.suite.declarations, fresh)
        self.entries = declared_in(self.suite)

    def findings_on(self, page: SitePage, seen: Observation) -> Iterator[DocsFinding]:
        entry = self.entries.get(page_key(page.path))
        expected = (entry.diagrams, self._place_of(entry)) if entry else (None, None)
        yield from diagram_findings(page, seen, self.sources, *expected)

    def absent_pages(self, shown: Sequence[SitePage]) -> Iterator[DocsFinding]:
        paths = {page_key(page.path): page.path for page in shown}
        absent = [(name, entry) for name, entry in self.entries.items() if name not in paths]
        for count, (name, entry) in enumerate(absent):
            path = f"/{name}/" if name and not name.endswith(".html") else f"/{name}"
            if self.suite.includes(path):
                candidates = list(paths.values()) if count < _MAX_SUGGESTIONS else []
                yield self._place_of(entry).on(_no_such_page(path, candidates))

    def empty_file(self, seen: Mapping[SitePage, Observation]) -> Iterator[DocsFinding]:
        if self.entries or not self.suite.declarations:
            return
        file = self.suite.root / self.suite.declarations
        has_diagrams = any(one.diagrams for one in seen.values())
        # For a site without diagrams, --update writes `{}`.
        if file.exists() and (has_diagrams or b"{}" not in file.read_bytes()):
            message = f"{file.name} is empty, so no page's diagrams were compared with it"
            finding = DocsFinding(code=Code.DECLARATIONS_EMPTY, message=message)
            yield self.sources.place(file, 1).on(finding)

    def _place_of(self, entry: PageDeclaration) -> SourceLine:
        return self.sources.place(self.suite.root / (self.suite.declarations or ""), entry.line)


def _no_such_page(path: str, paths: list[str]) -> DocsFinding:
    message = f"{path} is declared, but the site has no such page"
    hint = did_you_mean(path, paths, "Correct its path, or remove its declaration.")
    return DocsFinding(code=Code.DIAGRAM_MISSING, pages=(path,), message=message, hint=hint)
