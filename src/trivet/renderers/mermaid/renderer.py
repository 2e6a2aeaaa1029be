"""Diagrams, as a renderer. They have rules of their own, for labels, sizes and declarations."""

from trivet.renderers.mermaid.cdn_urls import mermaid_file_at
from trivet.renderers.renderer import Renderer

DIAGRAMS = Renderer(
    name="diagrams",
    url_words=("mermaid",),
    file_at=mermaid_file_at,
    scripts=("mermaid/record_sources.js", "mermaid/measure_svg.js", "mermaid/find_diagrams.js"),
)
