"""Creates the findings about one page's formulas and charts."""

import re
from collections.abc import Iterator

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import PageError
from trivet.docs.crawl.observation import Observation
from trivet.docs.rules.aborted_requests import (
    aborted_scripts,
    request_behind,
    scripts_that_may_define,
)
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.findings import Finding
from trivet.renderers.registry import DRAWING_RENDERERS, Drawing, DrawingRenderer, Problem

_DATA = re.compile(r"\.(json|[ct]sv)(\?|$)")


def drawing_findings(page: SitePage, seen: Observation, sources: SourceFinder) -> Iterator[Finding]:
    for renderer in DRAWING_RENDERERS.values():
        drawings = [drawing for drawing in seen.drawings if drawing.kind == renderer.name]
        any_is_drawn = any(drawing.state == "drawn" for drawing in drawings)
        reported = set()
        for position, drawing in enumerate(drawings, 1):
            if drawing.state == "drawn":
                continue
            problem = renderer.problem_in(drawing, position, any_is_drawn)
            obstacle = _obstacle(renderer, drawing, seen)
            if obstacle:
                problem = _unchecked(renderer, obstacle)
            if problem.subject not in reported:
                reported.add(problem.subject)
                place = _place(drawing, drawings, page, sources)
                finding = _finding(renderer, problem, page, place)
                index = sum(one.state != "drawn" for one in drawings[: position - 1])
                yield finding.model_copy(update={"locator": _locator_of(drawing, index)})


def lost_kinds(direct: Observation, arrived: Observation) -> list[str]:
    """Return each kind that is drawn when the page is loaded, but not when a click leads to it."""
    before, after = direct.drawn_counts(), arrived.drawn_counts()
    return [
        kind
        for kind, count in before.items()
        if after[kind] < count or len(_faulty(arrived, kind)) > len(_faulty(direct, kind))
    ]


def lost_drawings(
    page: SitePage, direct: Observation, arrived: Observation, sources: SourceFinder
) -> Iterator[Finding]:
    for kind in lost_kinds(direct, arrived):
        renderer = DRAWING_RENDERERS[kind]
        known = {one.source for one in _faulty(direct, kind)}
        lost = next((one for one in _faulty(arrived, kind) if one.source not in known), None)
        message = f"a {renderer.noun} is drawn on a direct load, but not after instant navigation"
        problem = Problem(message, renderer.redraw, "lost on navigation", is_site_wide=True)
        obstacle = lost and _obstacle(renderer, lost, arrived)
        if obstacle:
            problem = _unchecked(renderer, obstacle)
        place = _place(lost, arrived.drawings, page, sources) if lost else SourceLine()
        yield _finding(renderer, problem, page, place)


def _locator_of(drawing: Drawing, index: int) -> str:
    """Name a formula's TeX if readers see it, since its element may be a whole paragraph."""
    element = f"drawing {drawing.kind} {index}"
    if drawing.kind != "math" or drawing.state == "refused":
        return element
    tex = " ".join(drawing.source.split())
    spellings = [f"$${tex}$$", f"${tex}$", rf"\({tex}\)", rf"\[{tex}\]"]
    return "\n".join([*(f"text {one}" for one in spellings), element])


def _faulty(seen: Observation, kind: str) -> list[Drawing]:
    return [one for one in seen.drawings if one.kind == kind and one.state != "drawn"]


def _obstacle(
    renderer: DrawingRenderer, drawing: Drawing, seen: Observation
) -> ExternalRequest | None:
    """Return an aborted request that the drawing may need. It is an error with or without one."""
    names = re.compile("|".join(renderer.url_words), re.IGNORECASE)
    found = [script for script in aborted_scripts(seen) if names.search(script.url)]
    if drawing.error:
        found += filter(None, [request_behind(PageError(drawing.error), seen)])
    elif drawing.state == "undrawn":
        found += [a for a in seen.blocked if renderer.fetches_data and _DATA.search(a.url)]
        if drawing.has_library:
            found += [one for error in seen.errors for one in scripts_that_may_define(error, seen)]
    return next(iter(found), None)


def _unchecked(renderer: DrawingRenderer, obstacle: ExternalRequest) -> Problem:
    message = f"a {renderer.noun} could not be checked, because {obstacle.url} was aborted"
    hint = f"Pass --allow {obstacle.origin}, or add that origin to `allow` in the settings."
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
