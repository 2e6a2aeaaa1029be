"""Formats findings as GitHub Actions annotations."""

import os
from pathlib import Path

from trivet.findings import Finding
from trivet.support.text import printable


def _escape_data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")


def annotation(finding: Finding, base: Path) -> str:
    """Return the workflow command for a finding whose file path is relative to `base`."""
    properties = {}
    if source := finding.source:
        workspace = os.environ.get("GITHUB_WORKSPACE") or Path.cwd()
        if not base.resolve().is_relative_to(workspace):
            workspace = Path.cwd()
        file = Path(os.path.relpath(base / source.file, workspace)).as_posix()
        properties = {"file": file, "line": str(source.line)}
    properties["title"] = finding.code
    pages = f"Pages: {', '.join(finding.pages[:10])}" if finding.pages else ""
    repeat = f"Repeat: {finding.repeat}" if finding.repeat else ""
    message = "\n".join(filter(None, (finding.message, pages, finding.hint, repeat)))
    listed = ",".join(f"{name}={_escape_property(value)}" for name, value in properties.items())
    return f"::{finding.severity} {listed}::{_escape_data(message)}"
