"""What a scan needs to know about each thing that a page draws: diagrams, math and charts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

from trivet.dependencies.cdn_urls import PackageFile, package_file_at
from trivet.findings import Code
from trivet.renderers.mermaid.library import mermaid_file_at
from trivet.support.text import first_line, shortened


class Drawing(BaseModel, frozen=True):
    """One formula or chart, as a page showed it."""

    kind: str
    """The name of its renderer."""
    state: Literal["drawn", "refused", "undrawn"]
    source: str = ""
    """Text that the author wrote for it."""
    error: str = ""
    has_library: bool = True
    count: int = 1
    """How many it stands for."""


@dataclass(frozen=True)
class Problem:
    message: str
    hint: str
    subject: str
    is_site_wide: bool = False
    """Whether the site's set-up causes it, so that all pages share one finding."""


@dataclass(frozen=True, kw_only=True)
class Renderer:
    name: str
    url_words: tuple[str, ...]
    """Every URL of its libraries contains one of these, in this letter case."""
    file_at: Callable[[str], PackageFile | None]
    """Returns the file of its libraries that a URL requests, for which a stand-in is served."""
    scripts: tuple[str, ...]
    """The files in this package that read the page. They run before the page's own scripts."""

    def script(self) -> str:
        folder = files(__package__)
        return "\n".join(folder.joinpath(name).read_text("utf-8") for name in self.scripts)


@dataclass(frozen=True, kw_only=True)
class DrawingRenderer(Renderer):
    """A renderer whose script reports `Drawing`s."""

    code: Code
    noun: str
    problem_in: Callable[[Drawing, int, bool], Problem]
    """Describes one that is not drawn, given its position and whether any other on the page is."""
    written_as: tuple[str, str]
    """The patterns of its source in prose and in a block. `TEXT` stands for `Drawing.source`."""
    redraw: str
    """How to draw again after client-side navigation."""
    fetches_data: bool = False


def files_of(packages: str) -> Callable[[str], PackageFile | None]:
    """Return a `file_at` for the npm packages whose names match a pattern."""

    def file_at(url: str) -> PackageFile | None:
        wanted = package_file_at(url)
        return wanted if wanted and re.fullmatch(packages, wanted.package) else None

    return file_at


DIAGRAMS = Renderer(
    name="diagrams",
    url_words=("mermaid",),
    file_at=mermaid_file_at,
    scripts=("mermaid/record_sources.js", "mermaid/measure_svg.js", "mermaid/find_diagrams.js"),
)


def _problem_in_chart(chart: Drawing, position: int, others_are_drawn: bool) -> Problem:
    name = f"chart {position}"  # Plotly and Altair give a container a new id in every build
    if chart.state == "refused":
        reason = shortened(first_line(chart.error), 200)
        hint = "Correct the chart's specification: check its marks, fields and the URLs in it."
        return Problem(f"{name} failed to draw: {reason}", hint, name)
    if not chart.has_library:
        hint = "Load Vega (with Vega-Embed) or Plotly on this page. Nothing on it draws charts."
        return Problem("a chart stays empty", hint, "no chart library", is_site_wide=True)
    hint = "Draw the chart once both its container and its library exist."
    return Problem(f"{name} stays empty", hint, name)


CHARTS = DrawingRenderer(
    name="charts",
    url_words=("vega", "plotly"),
    file_at=files_of(r"(vega|plotly\.js)(-[\w-]+)?"),
    scripts=("charts.js",),
    code=Code.CHART_NOT_RENDERED,
    noun="chart",
    problem_in=_problem_in_chart,
    written_as=(
        # A container's id, or else the specification or the file that it holds.
        r"""(?:\sid=["']?|[="'>]\s*(?=[\[{]|[^\s"'<>]+\.json))TEXT\s*(?:["'<>]|$)""",
        r"[`~]{3} ?(?:vega|plotly)\S*\s*TEXT",
    ),
    redraw="Draw after each navigation: in Material or Zensical, in `document$.subscribe(...)`.",
    fetches_data=True,
)


def _problem_in_formula(formula: Drawing, position: int, others_are_drawn: bool) -> Problem:
    tex = shortened(" ".join(formula.source.split()), 80)
    if formula.state == "refused":
        # KaTeX goes on to quote the formula, with the place underlined by combining characters.
        reason = re.sub(
            r"^.*?parse error: | at (position \d+|end of input):(?s:.*)", "", formula.error
        )
        hint = "Correct the TeX, or define the macro in the renderer's configuration."
        return Problem(f"a formula has an error: {shortened(reason, 200)}", hint, tex or reason)
    message = f"readers see TeX source: {tex}"
    if not formula.has_library:
        hint = "Load KaTeX or MathJax on this page. Nothing on it typesets formulas."
        return Problem(message, hint, "no math renderer", is_site_wide=True)
    hint = "Check that the renderer is set up for these delimiters, and runs on this element."
    if not others_are_drawn:
        return Problem(message, hint, "no formula is typeset", is_site_wide=True)
    return Problem(message, f"{hint} In Markdown, put blank lines around a $$ block.", tex)


MATH = DrawingRenderer(
    name="math",
    url_words=("katex", "KaTeX", "mathjax", "MathJax"),
    file_at=files_of(r"katex|mathjax|@mathjax/.+"),
    scripts=("math.js",),
    code=Code.MATH_NOT_RENDERED,
    noun="formula",
    problem_in=_problem_in_formula,
    written_as=(
        r"(?:\$|\\[(\[])\s*TEXT\s*(?:\$|\\[)\]])|^[ \t]*(?=\\begin)TEXT",
        r"(?::math:|\{math\})`TEXT`|(?:math::|[`~]{3} ?\{?math\}?)\s*(?::\w+:.*\s*)*TEXT\s*$",
    ),
    redraw="Typeset after each navigation: in Material or Zensical, call MathJax.typesetPromise() "
    "or renderMathInElement() in `document$.subscribe(...)`.",
)


DRAWING_RENDERERS = {renderer.name: renderer for renderer in (MATH, CHARTS)}
RENDERERS = (DIAGRAMS, *DRAWING_RENDERERS.values())
