"""From what was seen on one page to findings about its diagrams."""

from collections.abc import Iterator, Sequence

from trivet.docs.crawl.observation import Observation
from trivet.docs.result import DocsFinding
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Code
from trivet.renderers.mermaid import syntax_errors
from trivet.renderers.mermaid.rules import DiagramProblem, differences, problems_in


def unresponsive(page: SitePage, how: str) -> DocsFinding:
    return DocsFinding(
        code=Code.PAGE_UNRESPONSIVE,
        pages=(page.path,),
        cause=page.path,
        message=f"the page {how}, so it was not checked",
    )


def diagram_findings(
    page: SitePage,
    seen: Observation,
    sources: SourceFinder,
    declared: Sequence[Sequence[str]] | None = None,
    declared_at: SourceLine | None = None,
) -> Iterator[DocsFinding]:
    problems = problems_in(seen.diagrams) + [_faint(*entry) for entry in seen.unreadable.items()]
    if declared is not None:
        problems += differences(seen.diagrams, declared)
    texts = [diagram.source for diagram in seen.diagrams]
    for problem in problems:
        place, identity = declared_at or SourceLine(), page.path
        if problem.diagram is not None:
            diagram = seen.diagrams[problem.diagram]
            is_syntax = problem.code == Code.DIAGRAM_SYNTAX
            line = (
                syntax_errors.line_of(diagram.error or "", diagram.source or "")
                if is_syntax
                else None
            )
            place = sources.diagram(page.written, texts, problem.diagram, line)
            identity = diagram.source or f"{page.path} {problem.diagram}"
        finding = DocsFinding(
            code=problem.code,
            pages=(page.path,),
            cause=_shared_cause(problem, page, seen)
            or f"{place.source} {identity} {problem.message}",
            message=problem.message,
            hint=(problem.hint or problem.code.fix) + _caveat(problem, seen),
            picture=seen.diagram_pictures.get(-1 if problem.diagram is None else problem.diagram),
        )
        yield place.on(finding)


def _caveat(problem: DiagramProblem, seen: Observation) -> str:
    aborted = [attempt for attempt in seen.blocked if attempt.kind == "script"]
    if problem.code != Code.DIAGRAM_NOT_RENDERED or not aborted:
        return ""
    return f" If drawing needs {aborted[0].url}, which was aborted, `allow` its origin."


def _shared_cause(problem: DiagramProblem, page: SitePage, seen: Observation) -> str | None:
    """A fault of the site's set-up shows in every diagram, and is mended once."""
    if problem.code == Code.DIAGRAM_NOT_RENDERED and not seen.has_mermaid:
        return "Mermaid is not loaded"
    if problem.code == Code.DIAGRAM_SHOWN_AS_CODE and not page.written.has_custom_fence:
        return "the fence is not configured"
    if problem.code == Code.DIAGRAM_SYNTAX and "<code> tag" in problem.hint:
        return "the fence has the wrong format"
    return None


def _faint(index: int, labels: list[str]) -> DiagramProblem:
    message = f"labels are unreadable in the dark palette: {', '.join(labels[:5])}"
    return DiagramProblem(Code.DIAGRAM_UNREADABLE, message, diagram=index)
