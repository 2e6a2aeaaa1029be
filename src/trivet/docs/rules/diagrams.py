"""Creates the findings about one page's diagrams."""

from collections.abc import Iterator, Sequence

from trivet.docs.crawl.observation import Observation
from trivet.docs.result import DocsFinding
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Code
from trivet.findings.codes import Group
from trivet.renderers.mermaid import syntax_errors
from trivet.renderers.mermaid.altered_source import alteration
from trivet.renderers.mermaid.rules import DiagramProblem, differences, problem_in, problems_in


def unresponsive(page: SitePage, how: str) -> DocsFinding:
    path, message = page.path, f"the page {how}, so it was not checked"
    return DocsFinding(code=Code.PAGE_UNRESPONSIVE, pages=(path,), cause=path, message=message)


def diagram_findings(
    page: SitePage,
    seen: Observation,
    sources: SourceFinder,
    declared: Sequence[Sequence[str]] | None = None,
    declared_at: SourceLine | None = None,
) -> Iterator[DocsFinding]:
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
        finding = DocsFinding(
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
