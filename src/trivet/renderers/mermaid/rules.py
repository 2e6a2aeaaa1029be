"""Decides whether diagrams are drawn correctly, and whether they match their declarations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from trivet.findings import Code
from trivet.renderers.mermaid.syntax_errors import hint_for, summary_of

# An empty graph, or one laid out while hidden, is nothing but Mermaid's padding: 16 by 16.
_PADDING = 20
# Mermaid reports these errors by drawing an ordinary diagram with the notice as a label.
_NOTICES = {
    "Maximum text size in diagram exceeded": "Split the diagram, or raise `maxTextSize`.",
    "Unsupported markdown": "A label is read as Markdown. Reword one that begins like a list "
    "item or heading (`1. `, `- `, `# `) or contains a link or code.",
    "MathML is unsupported in this environment": "Set `legacyMathML` in `mermaid.initialize`.",
    "Katex is not supported in @mermaid-js/tiny": "Load the full Mermaid library.",
}
_DRAW_WHEN_SHOWN = (
    "Mermaid cannot measure text inside a closed tab or details. Draw it when it is revealed, "
    "or leave the drawing to the theme."
)

_NESTED_BY_INDENTATION = re.compile(r"\s*(---|mindmap|kanban|treemap|ishikawa|treeView)")


class Diagram(BaseModel, frozen=True):
    state: Literal["drawn", "refused", "undrawn", "code"]
    source: str | None = None
    error: str | None = None
    was_hidden: bool = False
    size: tuple[float, float] = (0, 0)
    view_box: tuple[float, float] | None = None
    labels: tuple[tuple[str, ...], ...] = ()
    """The lines of each label. There are several only if Mermaid draws each line separately."""
    has_nodes: bool = False

    @property
    def texts(self) -> list[str]:
        """Each distinct label, in the order drawn."""
        return list(dict.fromkeys(" ".join(lines) for lines in self.labels))

    @property
    def subject(self) -> str:
        """What identifies the diagram among known findings, wherever it moves on its page."""
        return (self.source or "").strip() or " ".join(self.texts) or "a diagram"

    def shows(self, label: str) -> bool:
        wanted = " ".join(label.split())
        return any(wanted in lines or wanted == " ".join(lines) for lines in self.labels)


@dataclass(frozen=True)
class DiagramProblem:
    code: Code
    message: str
    hint: str = ""
    diagram: int | None = None
    """The index of the diagram on its page."""


def problems_in(diagrams: Sequence[Diagram]) -> list[DiagramProblem]:
    found = enumerate(map(problem_in, diagrams))
    return [replace(problem, diagram=index) for index, problem in found if problem]


def problem_in(diagram: Diagram) -> DiagramProblem | None:
    match diagram.state:
        case "code":
            message = "readers see a diagram's source as a code block"
            return DiagramProblem(Code.DIAGRAM_SHOWN_AS_CODE, message)
        case "undrawn":
            return DiagramProblem(Code.DIAGRAM_NOT_RENDERED, "Mermaid never drew this diagram")
        case "refused" if diagram.error:
            message = summary_of(diagram.error)
            return DiagramProblem(Code.DIAGRAM_SYNTAX, message, hint_for(diagram.error))
        case "refused" if diagram.was_hidden:
            message = "Mermaid failed to draw this diagram while it was hidden"
            return DiagramProblem(Code.DIAGRAM_DEGENERATE, message, _DRAW_WHEN_SHOWN)
        case "refused":
            message = "Mermaid drew its error image in place of this diagram"
            hint = "Check the diagram's values, such as dates and the names that it refers to."
            return DiagramProblem(Code.DIAGRAM_SYNTAX, message, hint)
    degenerate = _degeneracy(diagram)
    if degenerate:
        return DiagramProblem(Code.DIAGRAM_DEGENERATE, *degenerate)
    return None


def _degeneracy(diagram: Diagram) -> tuple[str, str] | None:
    for notice, hint in _NOTICES.items():
        shown = next((text for text in diagram.texts if notice in text), None)
        if shown and notice not in (diagram.source or ""):
            return f"Mermaid drew a notice in this diagram: '{shown}'", hint
    width, height = _drawn_size(diagram)
    is_shown = min(width, height) >= 2 and max(width, height) > _PADDING
    box = diagram.view_box
    is_laid_out = not box or (min(box) > 0 and max(box) > _PADDING)
    if not (diagram.labels or diagram.has_nodes) and (is_shown or not is_laid_out):
        return "the diagram is drawn empty", "Give it some content, or remove it."
    if not is_laid_out:
        return "the diagram is collapsed: it was laid out with no size", _DRAW_WHEN_SHOWN
    if not is_shown:
        message = f"the diagram is collapsed to {width:.0f} by {height:.0f} pixels"
        return message, "Look for a style rule that hides or shrinks it."
    return None


def _drawn_size(diagram: Diagram) -> tuple[float, float]:
    """Return the size of the drawing, which keeps its proportions inside the SVG element's box."""
    width, height = diagram.size
    box = diagram.view_box
    if not box or min(box) <= 0:
        return width, height
    scale = min(width / box[0], height / box[1])
    return box[0] * scale, box[1] * scale


def differences(
    diagrams: Sequence[Diagram], declared: Sequence[Sequence[str]]
) -> list[DiagramProblem]:
    """Compare a page's diagrams with its declaration. A broken diagram's labels are not checked."""
    pairs = align(diagrams, declared)
    problems = []
    for index, diagram in enumerate(diagrams):
        shown = _listed(diagram.texts)
        if index not in pairs:
            message = f"diagram {index + 1} is not declared"
            if diagram.texts:
                message += f": {shown}"
            problems.append(DiagramProblem(Code.DIAGRAM_UNDECLARED, message, diagram=index))
        elif absent := _missing_labels(diagram, declared[pairs[index]]):
            message = f"diagram {index + 1} does not show {_listed(absent)}; it shows {shown}"
            problems.append(DiagramProblem(Code.DIAGRAM_LABEL, message, diagram=index))
    for position, labels in enumerate(declared):
        if position not in pairs.values():
            message = f"declared diagram {position + 1} is not on the page: {_listed(labels)}"
            problems.append(DiagramProblem(Code.DIAGRAM_MISSING, message))
    return problems


def align(diagrams: Sequence[Diagram], declared: Sequence[Sequence[str]]) -> dict[int, int]:
    """Map diagram indexes to declaration indexes, keeping their order and matching labels best.

    A diagram added at the top of a page then gives one finding, not one for each diagram below it.
    """

    def fit(index: int, position: int) -> float:
        diagram, labels = diagrams[index], declared[position]
        if problem_in(diagram):
            return sum(label in (diagram.source or "") for label in labels) / (len(labels) or 1)
        return 1 - len(_missing_labels(diagram, labels)) / (len(labels) or 1)

    has_extra = len(diagrams) > len(declared)
    spare = abs(len(diagrams) - len(declared))
    # best[skipped]: the best pairing so far that skips that many entries of the longer list.
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (spare + 1)
    for step in range(min(len(diagrams), len(declared))):
        leader = best[0]
        for skipped in range(spare + 1):
            leader = max(leader, best[skipped], key=lambda pairing: pairing[0])
            pair = (step + skipped, step) if has_extra else (step, step + skipped)
            best[skipped] = (leader[0] + fit(*pair), (*leader[1], pair))
    return dict(max(best, key=lambda pairing: pairing[0])[1])


def _missing_labels(diagram: Diagram, labels: Sequence[str]) -> list[str]:
    if problem_in(diagram):
        return []
    return [label for label in labels if not diagram.shows(label)]


def _listed(labels: Sequence[str]) -> str:
    if len(labels) > 8:
        labels = [*labels[:8], "…"]
    return f"[{', '.join(labels)}]"


def alteration(written: str, received: str, *, is_drawn: bool) -> str | None:
    """Say what the build did to `written`, if it matters. The texts differ only in white space."""
    before, after = _lines(written), _lines(received)
    if len(after) < len(before):
        # A semicolon ends a statement too, so such lines can be joined.
        is_harmless = is_drawn and "%%" not in written
        if is_harmless and all(line.endswith(";") for line in before[1:-1]):
            return None
        return f"joined this diagram's {len(before)} lines into {len(after)}"
    is_flattened = len(_depths(after[1:])) < len(_depths(before[1:]))
    if is_flattened and _NESTED_BY_INDENTATION.match(written):
        return "removed the indentation that nests this diagram's lines"
    return None


def _lines(text: str) -> list[str]:
    """Return the lines that have content. A line of nothing but tags may not reach Mermaid."""
    return [line.rstrip() for line in text.split("\n") if re.sub(r"<[^<>]*>", "", line).strip()]


def _depths(lines: list[str]) -> set[int]:
    spaced = (line.expandtabs(4) for line in lines)
    return {len(line) - len(line.lstrip()) for line in spaced}
