"""The self-contained HTML report."""

from trivet.report.html.from_scan import write_scan

__all__ = ["write_scan"]
