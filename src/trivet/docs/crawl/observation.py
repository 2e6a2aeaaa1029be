"""What the browser recorded on one page. The rules turn this into findings."""

from dataclasses import dataclass, field

from trivet.browser.network_guard.allowed_origins import ExternalRequest
from trivet.browser.page_errors import ErrorResponse, PageError
from trivet.dependencies.package_file import PackageFile
from trivet.docs.crawl.shared_lines import Blocks
from trivet.findings import Finding
from trivet.renderers.mermaid.diagram import Diagram


@dataclass
class Observation:
    diagrams: list[Diagram] = field(default_factory=list)
    errors: list[PageError] = field(default_factory=list)
    missing: set[ErrorResponse] = field(default_factory=set)
    blocked: list[ExternalRequest] = field(default_factory=list)
    mermaid_files: dict[str, PackageFile] = field(default_factory=dict)
    """The Mermaid files that the page requested from other origins, by URL."""
    has_mermaid: bool = False
    has_instant_navigation: bool = False
    scripts: str = ""
    """A key that is equal for pages with the same scripts and kinds of diagram container."""
    links: Blocks = ()
    """Each link as the browser resolved it. One to the test server is only a path and fragment."""
    anchors: Blocks = ()
    redirected_to: str = ""
    failure: str = ""
    """How the page hung or crashed."""
    optional_findings: list[Finding] = field(default_factory=list)
    unreadable: dict[int, list[str]] = field(default_factory=dict)
    """By diagram, the labels with too little dark-palette contrast; none if it was not drawn."""
    screenshot: bytes | None = None
    diagram_screenshots: dict[int, bytes] = field(default_factory=dict)
