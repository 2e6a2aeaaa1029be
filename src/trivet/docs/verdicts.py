"""From what was seen on one page to findings about its diagrams."""

from collections.abc import Iterator, Sequence

from trivet.docs.observation import Observation
from trivet.docs.pages import SitePage
from trivet.docs.result import DocsFinding
from trivet.docs.sources import Place, Sources
from trivet.mermaid import syntax
from trivet.mermaid.judge import Fault, differences, faults_in


def unresponsive(page: SitePage, how: str) -> DocsFinding:
    return DocsFinding(
        code="page-unresponsive",
        pages=(page.path,),
        cause=page.path,
        message=f"the page {how}, so it was not checked",
        hint="Look for a script that never ends. If the page is only slow, raise --page-timeout.",
    )


def diagram_findings(
    page: SitePage,
    seen: Observation,
    sources: Sources,
    declared: Sequence[Sequence[str]] | None = None,
    declared_at: Place | None = None,
) -> Iterator[DocsFinding]:
    faults = faults_in(seen.diagrams) + [_faint(*entry) for entry in seen.unreadable.items()]
    if declared is not None:
        faults += differences(seen.diagrams, declared)
    texts = [diagram.source for diagram in seen.diagrams]
    for fault in faults:
        place, identity = declared_at or Place(), page.path
        if fault.diagram is not None:
            diagram = seen.diagrams[fault.diagram]
            is_syntax = fault.code == "diagram-syntax"
            line = syntax.line_of(diagram.error or "", diagram.source or "") if is_syntax else None
            place = sources.diagram(page.written, texts, fault.diagram, line)
            identity = diagram.source or f"{page.path} {fault.diagram}"
        finding = DocsFinding(
            code=fault.code,
            pages=(page.path,),
            cause=_shared_cause(fault, page, seen) or f"{place.source} {identity} {fault.message}",
            message=fault.message,
            hint=fault.hint + _caveat(fault, seen),
            picture=seen.diagram_pictures.get(-1 if fault.diagram is None else fault.diagram),
        )
        yield place.on(finding)


def _caveat(fault: Fault, seen: Observation) -> str:
    aborted = [attempt for attempt in seen.blocked if attempt.kind == "script"]
    if fault.code != "diagram-not-rendered" or not aborted:
        return ""
    return f" If drawing needs {aborted[0].url}, which was aborted, `allow` its origin."


def _shared_cause(fault: Fault, page: SitePage, seen: Observation) -> str | None:
    """A fault of the site's set-up shows in every diagram, and is mended once."""
    if fault.code == "diagram-not-rendered" and not seen.has_mermaid:
        return "Mermaid is not loaded"
    if fault.code == "diagram-shown-as-code" and not page.written.has_custom_fence:
        return "the fence is not configured"
    if fault.code == "diagram-syntax" and "<code> tag" in fault.hint:
        return "the fence has the wrong format"
    return None


def _faint(index: int, labels: list[str]) -> Fault:
    return Fault(
        "diagram-unreadable",
        f"labels are unreadable in the dark palette: {', '.join(labels[:5])}",
        "Where a style sets `fill`, set `color` too; or give Mermaid a dark theme to match.",
        index,
    )
