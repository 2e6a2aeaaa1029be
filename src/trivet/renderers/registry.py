"""The renderers of charts and math, and the list of all the renderers that a scan uses."""

import re

from trivet.findings import Code
from trivet.renderers.mermaid.library import DIAGRAMS
from trivet.renderers.renderer import Drawing, DrawingRenderer, Problem, files_of
from trivet.support.text import shortened


def _problem_in_chart(chart: Drawing, position: int, others_are_drawn: bool) -> Problem:
    name = f"chart {position}"  # Plotly and Altair give a container a new id in every build
    if chart.state == "refused":
        reason = shortened(chart.error.strip().partition("\n")[0], 200)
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
