"""Charts, which Vega, Vega-Lite or Plotly draws."""

from trivet.findings import Code
from trivet.renderers.renderer import Drawing, DrawingRenderer, Problem, files_of
from trivet.text import shortened


def _problem_in(chart: Drawing, position: int, others_are_drawn: bool) -> Problem:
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
    problem_in=_problem_in,
    written_as=(
        # A container's id, or else the specification or the file that it holds.
        r"""(?:\sid=["']?|[="'>]\s*(?=[\[{]|[^\s"'<>]+\.json))TEXT\s*(?:["'<>]|$)""",
        r"[`~]{3} ?(?:vega|plotly)\S*\s*TEXT",
    ),
    redraw="Draw after each navigation: in Material or Zensical, in `document$.subscribe(...)`.",
    fetches_data=True,
)
