"""What a browser saw on one page. Nothing here is a verdict yet."""

from dataclasses import dataclass, field

from trivet.browser.network_guard.allowed_origins import ExternalRequest
from trivet.browser.page_errors import ErrorResponse, PageError
from trivet.dependencies.npm_download import PackageFile
from trivet.findings import Finding
from trivet.renderers.mermaid.diagram import Diagram


@dataclass
class Observation:
    diagrams: list[Diagram] = field(default_factory=list)
    errors: list[PageError] = field(default_factory=list)
    missing: set[ErrorResponse] = field(default_factory=set)
    blocked: list[ExternalRequest] = field(default_factory=list)
    runtimes: dict[str, PackageFile] = field(default_factory=dict)
    """The parts of Mermaid that it asked other origins for, by URL."""
    has_mermaid: bool = False
    is_instant: bool = False
    """Instant navigation is switched on."""
    scripts: str = ""
    """Equal for pages that load the same scripts and hold the same kinds of container."""
    moved_to: str = ""
    """Where a script of the page sent the reader."""
    failure: str = ""
    """How the page hung or crashed."""
    opted_in: list[Finding] = field(default_factory=list)
    unreadable: dict[int, list[str]] = field(default_factory=dict)
    """The labels that are too faint in the dark palette, by diagram."""
    picture: bytes | None = None
    diagram_pictures: dict[int, bytes] = field(default_factory=dict)
