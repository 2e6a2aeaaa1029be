"""Creates the findings about diagrams, and compares what was drawn with the declarations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.observation import Observation
from trivet.docs.site import declarations
from trivet.docs.site.declarations import PageDeclaration, declared_in, page_key
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Code, Finding
from trivet.findings.codes import Group
from trivet.redaction.masking import Secrets
from trivet.renderers.mermaid import syntax_errors
from trivet.renderers.mermaid.rules import (
    Diagram,
    DiagramProblem,
    alteration,
    differences,
    problem_in,
    problems_in,
)
from trivet.support.text import did_you_mean

_MAX_SUGGESTIONS = 20


def unresponsive(page: SitePage, how: str) -> Finding:
    path, message = page.path, f"the page {how}, so it was not checked"
    return Finding(code=Code.PAGE_UNRESPONSIVE, pages=(path,), cause=path, message=message)


def diagram_findings(
    page: SitePage,
    seen: Observation,
    sources: SourceFinder,
    declared: Sequence[Sequence[str]] | None = None,
    declared_at: SourceLine | None = None,
) -> Iterator[Finding]:
    problems = problems_in(seen.diagrams)
    for index, labels in seen.unreadable.items():
        message, hint = f"labels are unreadable in the dark palette: {', '.join(labels[:5])}", ""
        if not labels:
            message = "the diagram is drawn in the light palette, but not in the dark one"
            hint = "Open the page in the dark palette, and check the script that redraws diagrams."
        problems.append(DiagramProblem(Code.DIAGRAM_UNREADABLE, message, hint, index))
    if declared is not None:
        problems += differences(seen.diagrams, declared)
    altered = altered_diagrams(page, seen, sources)
    # Whatever else is wrong with an altered diagram may be the result of that.
    problems = [p for p in problems if p.diagram not in altered] + list(altered.values())
    texts = [diagram.source for diagram in seen.diagrams]
    for problem in problems:
        place, identity, screenshot = declared_at or SourceLine(), page.path, None
        subject = ""
        if problem.diagram is not None:
            diagram = seen.diagrams[problem.diagram]
            line = None
            if problem.code == Code.DIAGRAM_SYNTAX:
                line = syntax_errors.line_of(diagram.error or "", diagram.source or "")
            place = sources.diagram(page.written, texts, problem.diagram, line)
            identity = diagram.source or f"{page.path} {problem.diagram}"
            identity += "" if place else f" {texts[: problem.diagram].count(diagram.source)}"
            screenshot = seen.diagram_screenshots.get(problem.diagram)
            # A declaration is the user's own assertion, so a difference from it is never known.
            subject = diagram.subject if problem.code.group != Group.COMPARE else ""
        finding = Finding(
            code=problem.code,
            pages=(page.path,),
            cause=f"{place.source} {identity} {problem.message}",
            message=problem.message,
            hint=(problem.hint or problem.code.fix) + _blocked_script_hint(problem, seen),
            subject=subject,
            picture=screenshot,
        )
        yield place.on(finding)


def altered_diagrams(
    page: SitePage, seen: Observation, sources: SourceFinder
) -> dict[int, DiagramProblem]:
    """Return, by index, the diagrams that did not reach the page as their author wrote them."""
    problems = {}
    for index, diagram in enumerate(seen.diagrams):
        if diagram.source and diagram.state in ("drawn", "refused"):
            is_drawn = not problem_in(diagram)
            written = sources.written_as(page.written, diagram.source)
            changes = [alteration(text, diagram.source, is_drawn=is_drawn) for text in written]
            if changes and all(changes):
                message = f"the build {changes[0]}, so Mermaid read something else"
                hint = f"{Code.DIAGRAM_ALTERED.fix}{_suspect(sources)}"
                problems[index] = DiagramProblem(Code.DIAGRAM_ALTERED, message, hint, index)
    return problems


def _suspect(sources: SourceFinder) -> str:
    place = sources.mention([sources.config], ["minify", "htmlmin", "hooks:"])
    if not place.source:
        return ""
    return f" See {place.source.file}:{place.source.line}: `{place.excerpt.strip()}`."


def _blocked_script_hint(problem: DiagramProblem, seen: Observation) -> str:
    aborted = [attempt for attempt in seen.blocked if attempt.kind == "script"]
    if problem.code != Code.DIAGRAM_NOT_RENDERED or not aborted:
        return ""
    return f" If drawing needs {aborted[0].url}, which was aborted, add its origin to `allow`."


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
            page.path: [_without_secret_labels(diagram, secrets) for diagram in one.diagrams]
            for page, one in seen.items()
            if not one.failure
        }
        # The user may have edited the file during the scan.
        current = declared_in(self.suite, may_be_absent=True)
        fresh = declarations.updated(current, drawn, [page.path for page in shown])
        declarations.write_declarations(self.suite.root / self.suite.declarations, fresh)
        self.entries = declared_in(self.suite)

    def findings_on(self, page: SitePage, seen: Observation) -> Iterator[Finding]:
        entry = self.entries.get(page_key(page.path))
        expected = (entry.diagrams, self._place_of(entry)) if entry else (None, None)
        yield from diagram_findings(page, seen, self.sources, *expected)

    def absent_pages(self, shown: Sequence[SitePage]) -> Iterator[Finding]:
        paths = {page_key(page.path): page.path for page in shown}
        absent = [(name, entry) for name, entry in self.entries.items() if name not in paths]
        for count, (name, entry) in enumerate(absent):
            path = f"/{name}/" if name and not name.endswith(".html") else f"/{name}"
            if self.suite.includes(path):
                candidates = list(paths.values()) if count < _MAX_SUGGESTIONS else []
                yield self._place_of(entry).on(_no_such_page(path, candidates))

    def empty_file(self, seen: Mapping[SitePage, Observation]) -> Iterator[Finding]:
        if self.entries or not self.suite.declarations:
            return
        file = self.suite.root / self.suite.declarations
        has_diagrams = any(one.diagrams for one in seen.values())
        # For a site without diagrams, --update writes `{}`.
        if file.exists() and (has_diagrams or b"{}" not in file.read_bytes()):
            message = f"{file.name} is empty, so no page's diagrams were compared with it"
            finding = Finding(code=Code.DECLARATIONS_EMPTY, message=message)
            yield self.sources.place(file, 1).on(finding)

    def _place_of(self, entry: PageDeclaration) -> SourceLine:
        return self.sources.place(self.suite.root / (self.suite.declarations or ""), entry.line)


def _no_such_page(path: str, paths: list[str]) -> Finding:
    message = f"{path} is declared, but the site has no such page"
    hint = did_you_mean(path, paths, "Correct its path, or remove its declaration.")
    return Finding(code=Code.DIAGRAM_MISSING, pages=(path,), message=message, hint=hint)


def _without_secret_labels(diagram: Diagram, secrets: Secrets) -> Diagram:
    labels = tuple(lines for lines in diagram.labels if not secrets.appear_in(" ".join(lines)))
    return diagram.model_copy(update={"labels": labels})
