"""Formulas, which KaTeX or MathJax typesets."""

import re

from trivet.findings import Code
from trivet.renderers.renderer import Drawing, DrawingRenderer, Problem, files_of
from trivet.text import shortened


def _problem_in(formula: Drawing, position: int, others_are_drawn: bool) -> Problem:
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
    problem_in=_problem_in,
    written_as=(
        r"(?:\$|\\[(\[])\s*TEXT\s*(?:\$|\\[)\]])|^[ \t]*(?=\\begin)TEXT",
        r"(?::math:|\{math\})`TEXT`|(?:math::|[`~]{3} ?\{?math\}?)\s*(?::\w+:.*\s*)*TEXT\s*$",
    ),
    redraw="Typeset after each navigation: in Material or Zensical, call MathJax.typesetPromise() "
    "or renderMathInElement() in `document$.subscribe(...)`.",
)
