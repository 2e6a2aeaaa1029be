"""Creates the findings about one page's formulas and charts."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from trivet.browser.network_guard.allowed_origins import ExternalRequest
from trivet.browser.page_errors import PageError
from trivet.docs.crawl.observation import Observation
from trivet.docs.result import DocsFinding
from trivet.docs.rules.ignored_errors import explained_by, is_standalone
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine, read_source
from trivet.renderers.registry import DRAWING_RENDERERS
from trivet.renderers.renderer import Drawing, DrawingRenderer, Problem

_LOADER = re.compile(r"require(js|\.js|\.min\.js)")
_DATA = re.compile(r"\.(json|[ct]sv)(\?|$)")
_FAILED_TO_LOAD = re.compile(r"\b(fetch|load(ing)?)\b", re.IGNORECASE)


def drawing_findings(
    page: SitePage, seen: Observation, sources: SourceFinder, checks: tuple[str, ...]
) -> Iterator[DocsFinding]:
    for renderer in DRAWING_RENDERERS.values():
        drawings = [drawing for drawing in seen.drawings if drawing.kind == renderer.name]
        any_is_drawn = any(drawing.state == "drawn" for drawing in drawings)
        reported = set()
        for position, drawing in enumerate(drawings, 1):
            if drawing.state == "drawn":
                continue
            problem = renderer.problem_in(drawing, position, any_is_drawn)
            if obstacle := _obstacle(renderer, drawing, seen):
                if renderer.name not in checks:
                    continue  # the request has a finding of its own
                problem = _unchecked(renderer, obstacle)
            if problem.subject not in reported:
                reported.add(problem.subject)
                yield _finding(renderer, problem, page, drawing, sources)


def lost_drawings(
    page: SitePage, direct: Observation, arrived: Observation, sources: SourceFinder
) -> Iterator[DocsFinding]:
    """Report each kind that is drawn when the page is loaded, but not when a click leads to it."""
    before, after = direct.drawn_counts(), arrived.drawn_counts()
    faulty = {(one.kind, one.source) for one in direct.drawings if one.state != "drawn"}
    for kind, count in before.items():
        renderer = DRAWING_RENDERERS[kind]
        undrawn = [one for one in arrived.drawings if one.kind == kind and one.state != "drawn"]
        was_faulty = sum(one.kind == kind and one.state != "drawn" for one in direct.drawings)
        if after[kind] < count or len(undrawn) > was_faulty:
            lost = next((one for one in undrawn if (kind, one.source) not in faulty), None)
            if lost and _obstacle(renderer, lost, arrived):
                continue
            message = (
                f"a {renderer.noun} is drawn on a direct load, but not after instant navigation"
            )
            problem = Problem(message, renderer.redraw, "lost on navigation", is_site_wide=True)
            yield _finding(renderer, problem, page, lost, sources)


def _obstacle(
    renderer: DrawingRenderer, drawing: Drawing, seen: Observation
) -> ExternalRequest | None:
    """Return an aborted request without which a reader's page may differ from the scan's."""
    scripts = [attempt for attempt in seen.blocked if attempt.kind == "script"]
    names = re.compile("|".join(renderer.url_words), re.IGNORECASE)
    found = [attempt for attempt in scripts if names.search(attempt.url)]
    if drawing.state == "undrawn" or _FAILED_TO_LOAD.search(drawing.error):
        found += [attempt for attempt in scripts if _LOADER.search(attempt.url)]
        found += [a for a in seen.blocked if renderer.fetches_data and _DATA.search(a.url)]
        needed = [attempt for attempt in seen.blocked if not is_standalone(attempt)]
        errors = [*seen.errors, PageError(drawing.error)]
        found += filter(None, (explained_by(error, needed) for error in errors))
    return next(iter(found), None)


def _unchecked(renderer: DrawingRenderer, obstacle: ExternalRequest) -> Problem:
    message = f"a {renderer.noun} could not be checked, because {obstacle.url} was aborted"
    hint = f'List that URL in `stand_in` if it is on npm, or set allow = ["{obstacle.origin}"].'
    return Problem(message, hint, f"needs {obstacle.origin.host}", is_site_wide=True)


def _finding(
    renderer: DrawingRenderer,
    problem: Problem,
    page: SitePage,
    drawing: Drawing | None,
    sources: SourceFinder,
) -> DocsFinding:
    place = _place(renderer, drawing.source, page, sources) if drawing else SourceLine()
    own = f"{place.source or page.path} {problem.subject} {problem.message}"
    finding = DocsFinding(
        code=renderer.code,
        pages=(page.path,),
        cause=problem.subject if problem.is_site_wide else own,
        message=problem.message,
        hint=problem.hint,
        subject=problem.subject,
    )
    return place.on(finding)


def _place(
    renderer: DrawingRenderer, source: str, page: SitePage, sources: SourceFinder
) -> SourceLine:
    text = r"\s*".join(map(re.escape, "".join(source.split())))
    readers: list[Callable[[Path], str]] = [sources.prose, read_source]
    for read, pattern in zip(readers, renderer.written_as, strict=True):
        for file in page.written.files if text else ():
            written = read(file)
            if match := re.search(pattern.replace("TEXT", text), written, re.MULTILINE):
                return sources.place(file, written.count("\n", 0, match.start()) + 1)
    return SourceLine()
