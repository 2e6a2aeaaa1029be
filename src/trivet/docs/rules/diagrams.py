"""Creates the findings about one page's diagrams."""

from collections.abc import Iterator, Sequence

from trivet.docs.crawl.observation import Observation
from trivet.docs.result import DocsFinding
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Code
from trivet.findings.codes import Group
from trivet.renderers.mermaid import syntax_errors
from trivet.renderers.mermaid.rules import DiagramProblem, differences, problems_in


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
            screenshot = seen.diagram_screenshots.get(problem.diagram)
            # A declaration is the user's own assertion, so a difference from it is never known.
            subject = diagram.subject if problem.code.group != Group.COMPARE else ""
        finding = DocsFinding(
            code=problem.code,
            pages=(page.path,),
            cause=_shared_cause(problem, page, seen)
            or f"{place.source} {identity} {problem.message}",
            message=problem.message,
            hint=(problem.hint or problem.code.fix) + _blocked_script_hint(problem, seen),
            subject=subject,
            picture=screenshot,
        )
        yield place.on(finding)


def _blocked_script_hint(problem: DiagramProblem, seen: Observation) -> str:
    aborted = [attempt for attempt in seen.blocked if attempt.kind == "script"]
    if problem.code != Code.DIAGRAM_NOT_RENDERED or not aborted:
        return ""
    return f" If drawing needs {aborted[0].url}, which was aborted, add its origin to `allow`."


def _shared_cause(problem: DiagramProblem, page: SitePage, seen: Observation) -> str | None:
    """Return a common cause if the site's set-up breaks every diagram, so it is reported once."""
    if problem.code == Code.DIAGRAM_NOT_RENDERED and not seen.has_mermaid:
        return "Mermaid is not loaded"
    if problem.code == Code.DIAGRAM_SHOWN_AS_CODE and not page.written.has_custom_fence:
        return "the fence is not configured"
    if problem.code == Code.DIAGRAM_SYNTAX and "<code> tag" in problem.hint:
        return "the fence has the wrong format"
    return None
