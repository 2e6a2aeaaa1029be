"""Loading axe-core into a frame."""

from functools import cache
from importlib.resources import files

from playwright.sync_api import Frame

from trivet.checks.scripts import script


def load_axe(frame: Frame) -> None:
    """Evaluated, not added as a script element, so that no Content Security Policy applies."""
    if not frame.evaluate(script("axe", call="hasAxe")):
        frame.evaluate(_loader())


@cache
def _loader() -> str:
    source = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
    return f"({script('axe', call='installAxe')})((define, module, setTimeout) => {{{source}\n}})"
