"""The codes of the findings that a documentation site can have."""

from typing import NamedTuple


class Code(NamedTuple):
    stage: str
    meaning: str
    is_warning: bool = False
    """Unless the site must be self-contained."""


CODES = {
    "build-failed": Code("Build", "The strict build failed"),
    "no-pages": Code("Build", "There was nothing to check"),
    "external-runtime": Code("Load", "Mermaid comes from another origin", True),
    "external-script": Code("Load", "Another script comes from another origin", True),
    "external-request": Code("Load", "Any other cross-origin attempt, one finding a host", True),
    "missing-resource": Code("Load", "The site answered 404 for something that a page loads"),
    "page-error": Code("Load", "The page threw (a warning where a blocked script explains it)"),
    "page-unresponsive": Code("Load", "The page hung for `page_timeout`, or crashed its tab"),
    "diagram-syntax": Code("Draw", "Mermaid refused the source"),
    "diagram-not-rendered": Code("Draw", "A container never became a diagram"),
    "diagram-shown-as-code": Code("Draw", "A diagram fence reached the page as a code block"),
    "diagram-degenerate": Code("Draw", "Drawn empty, collapsed, or as one of Mermaid's notices"),
    "diagram-undeclared": Code("Compare", "The page has a diagram that is not declared"),
    "diagram-missing": Code("Compare", "A declared diagram, or its page, is not there"),
    "diagram-label": Code("Compare", "A diagram does not paint a declared label"),
    "diagram-lost-on-navigation": Code("Navigate", "Drawn on a load, not after instant navigation"),
    "instant-navigation-inert": Code("Navigate", "Switched on, but a click reloads the document"),
    "accessibility": Code("Opt in", "axe found a violation"),
    "sideways-scroll": Code("Opt in", "Content overflows sideways at phone width"),
    "diagram-unreadable": Code("Opt in", "A label has too little contrast in the dark palette"),
}
