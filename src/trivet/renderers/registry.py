"""The renderers that a scan uses. A new kind is a module, its script, and an entry here."""

from trivet.renderers.charts import CHARTS
from trivet.renderers.math import MATH
from trivet.renderers.mermaid.renderer import DIAGRAMS

DRAWING_RENDERERS = {renderer.name: renderer for renderer in (MATH, CHARTS)}
RENDERERS = (DIAGRAMS, *DRAWING_RENDERERS.values())
