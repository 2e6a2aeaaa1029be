"""What the browser recorded on one page. The rules turn this into findings."""

import sys
from collections import Counter
from dataclasses import dataclass, field, fields
from zlib import crc32

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import Recording
from trivet.dependencies.cdn_urls import PackageFile
from trivet.findings import Finding
from trivet.renderers.markup.prose import PageProse
from trivet.renderers.mermaid.rules import Diagram
from trivet.renderers.registry import Drawing

Blocks = tuple[str, ...]
_LINES_PER_BLOCK = 64  # on average


def to_blocks(text: str) -> Blocks:
    """Store links or anchors so that pages share the memory for what they have in common.

    A site's navigation may list every page on every page. The lines are sorted and cut into blocks
    at points that depend only on the lines themselves, so most blocks are equal on all pages.
    """
    lines = sorted(set(text.split("\n")) - {""})
    cuts = [i for i, line in enumerate(lines) if i and crc32(line.encode()) % _LINES_PER_BLOCK == 0]
    spans = zip([0, *cuts], [*cuts, len(lines)], strict=True)
    return tuple(sys.intern("\n".join(lines[start:end])) for start, end in spans if start < end)


def lines_of(*blocks: str) -> list[str]:
    return [line for block in blocks for line in block.split("\n")]


@dataclass(frozen=True)
class StoodIn:
    """A request to another origin for which a stand-in was served."""

    request: ExternalRequest
    purpose: str
    """The name of the renderer that it is for, `stand_in` if the settings list it, or else the
    package and its version."""


@dataclass(frozen=True)
class ErrorEvidence:
    """What the page itself saw at the moment of one uncaught error."""

    message: str
    """Empty if the browser hid it from the page, as it does for a script from another origin."""
    failed_request: str = ""
    """The URL whose failure the page was handling."""
    missing_scripts: list[str] = field(default_factory=list)
    """The blocking scripts that had failed to load by then."""


@dataclass(frozen=True)
class Search:
    word: str
    """Empty if the index has no word to search for."""
    has_result: bool | None
    """None if the page has no search that Trivet can operate."""


@dataclass
class Observation(Recording):
    diagrams: list[Diagram] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    """The charts, the formulas that are not typeset, and one formula for all that are."""
    prose: PageProse = field(default_factory=PageProse)
    mermaid_files: dict[str, PackageFile] = field(default_factory=dict)
    """The Mermaid files that the page requested from other origins, by URL."""
    stood_in: list[StoodIn] = field(default_factory=list)
    """The other files that came from the package cache."""
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why each of these URLs was aborted, although a stand-in should have been served."""
    evidence: list[ErrorEvidence] = field(default_factory=list)
    missing_scripts: list[str] = field(default_factory=list)
    """The blocking scripts that failed to load."""
    unfinished: list[str] = field(default_factory=list)
    """The URLs of the responses and workers that the scan stopped waiting for."""
    may_draw_more: bool = False
    """Whether the page has a Mermaid module, and no declaration made the scan wait for more."""
    has_instant_navigation: bool = False
    scripts: str = ""
    """A key that is equal for pages with the same scripts and kinds of diagram container."""
    links: Blocks = ()
    """Each link as the browser resolved it. One to the test server is only a path and fragment."""
    anchors: Blocks = ()
    redirected_to: str = ""
    search: Search | None = None
    clicked_from: str = ""
    """The page with drawings of its own from which a second click led here."""
    failure: str = ""
    """How the page hung or crashed."""
    optional_findings: list[Finding] = field(default_factory=list)
    unreadable: dict[int, list[str]] = field(default_factory=dict)
    """By diagram, the labels with too little dark-palette contrast; none if it was not drawn."""
    screenshot: bytes | None = None
    diagram_screenshots: dict[int, bytes] = field(default_factory=dict)
    place_screenshots: dict[str, bytes] = field(default_factory=dict)
    """By a finding's `locator`."""
    shown_text: str = ""
    """The text in the screenshots. It is read only in a scan that has secrets."""

    def add_earlier(self, earlier: "Observation") -> None:
        """Add what was recorded in an earlier reading of the same document."""
        for name in (*(one.name for one in fields(Recording)), "stood_in"):
            setattr(self, name, getattr(earlier, name) + getattr(self, name))

    def drawn_counts(self) -> Counter[str]:
        return Counter(drawing.kind for drawing in self.drawings if drawing.state == "drawn")
