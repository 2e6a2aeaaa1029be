"""The `Finding` type that every check returns, and the registry of finding codes."""

from trivet.findings.codes import Code, Severity
from trivet.findings.finding import Finding, Source

__all__ = ["Code", "Finding", "Severity", "Source"]
