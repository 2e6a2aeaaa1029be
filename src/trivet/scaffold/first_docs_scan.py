"""Scans a site for the first time, to declare the diagrams that it has now."""

from dataclasses import dataclass

from trivet.config.docs import DocsSuite
from trivet.docs.scan import check_site
from trivet.docs.scan_options import ScanOptions
from trivet.errors import SetupError
from trivet.findings import Code


@dataclass(frozen=True)
class FirstScan:
    first_page: str
    summary: str
    notes: list[str]


def declare_diagrams(suite: DocsSuite) -> FirstScan:
    """Write the suite's declarations. Raises TrivetError if the site cannot be scanned."""
    notes = []
    result = check_site(suite.model_copy(update={"cache": False}), ScanOptions(update=True))
    if not result.built:
        notes.append(
            "The site's build prints warnings, which will fail the suite. Fix them, "
            f"or add `strict = false` to {suite.heading}."
        )
    if not result.checked:
        raise SetupError("\n".join(finding.message for finding in result.errors))
    if codes := ", ".join(sorted({error.code for error in result.errors} - {Code.BUILD_FAILED})):
        notes.append(f"The site has errors, which the suite will report: {codes}.")
    summary = f"pages: {result.pages}, diagrams: {result.diagrams.found}"
    return FirstScan(min(result.checked, key=len), summary, notes)
