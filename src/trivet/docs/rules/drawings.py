"""Creates the findings about one page's formulas and charts."""

import re
from collections.abc import Iterator

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import PageError
from trivet.docs.crawl.observation import Observation
from trivet.docs.rules.requests_and_errors import explained_by, is_standalone
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Finding
from trivet.renderers.registry import DRAWING_RENDERERS, Drawing, DrawingRenderer, Problem

_LOADER = re.compile(r"require(js|\.js|\.min\.js)")
_DATA = re.compile(r"\.(json|[ct]sv)(\?|$)")
_FAILED_TO_LOAD = re.compile(r"\b(fetch|load(ing)?)\b", re.IGNORECASE)


def drawing_findings(page: SitePage, seen: Observation, sources: SourceFinder) -> Iterator[Finding]:
    for renderer in DRAWING_RENDERERS.values():
        drawings = [drawing for drawing in seen.drawings if drawing.kind == renderer.name]
        any_is_drawn = any(drawing.state == "drawn" for drawing in drawings)
        reported = set()
        for position, drawing in enumerate(drawings, 1):
            if drawing.state == "drawn":
                continue
            problem = renderer.problem_in(drawing, position, any_is_drawn)
            if obstacle := _obstacle(renderer, drawing, seen):
                problem = _unchecked(renderer, obstacle)
            if problem.subject not in reported:
                reported.add(problem.subject)
                place = _place(drawing, drawings, page, sources)
                yield _finding(renderer, problem, page, place)


def lost_drawings(
    page: SitePage, direct: Observation, arrived: Observation, sources: SourceFinder
) -> Iterator[Finding]:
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
            place = _place(lost, arrived.drawings, page, sources) if lost else SourceLine()
            yield _finding(renderer, problem, page, place)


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
    renderer: DrawingRenderer, problem: Problem, page: SitePage, place: SourceLine
) -> Finding:
    own = f"{place.source or page.path} {problem.subject} {problem.message}"
    finding = Finding(
        code=renderer.code,
        pages=(page.path,),
        cause=problem.subject if problem.is_site_wide else own,
        message=problem.message,
        hint=problem.hint,
        subject=problem.subject,
    )
    return place.on(finding)


def _place(
    drawing: Drawing, drawings: list[Drawing], page: SitePage, sources: SourceFinder
) -> SourceLine:
    """Locate one of a page's `drawings`, which may have the same text as others."""
    text = r"\s*".join(map(re.escape, "".join(drawing.source.split())))
    files = page.written.files if text else ()
    in_prose, in_block = DRAWING_RENDERERS[drawing.kind].written_as
    places = [
        *sources.matches(files, in_prose.replace("TEXT", text)),
        *sources.blocks(files, in_block.replace("TEXT", text)),
    ]
    places.sort(key=lambda place: place.source.line if place.source else 0)
    of_kind = [one for one in drawings if one.kind == drawing.kind]
    twins = [id(one) for one in of_kind if one.source == drawing.source]
    if len(places) == len(twins):
        return places[twins.index(id(drawing))]
    # A copy that is drawn has the same text, unless the text itself is what the library refused.
    has_healthy_copy = drawing.state == "undrawn" and any(one.state == "drawn" for one in of_kind)
    is_ambiguous = len(places) > len(twins) and has_healthy_copy
    return places[0] if places and not is_ambiguous else SourceLine()
