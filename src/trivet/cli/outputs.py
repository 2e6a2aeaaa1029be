"""The output options that `docs`, `mermaid` and `report` share."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Option

from trivet.errors import ConfigError
from trivet.text import did_you_mean

if TYPE_CHECKING:
    from trivet.docs.result import ScanResult

_FORMATS = ("text", "github")

Format = Annotated[str, Option("--format", metavar="NAME", help="text, or github for annotations.")]
JsonFile = Annotated[Path | None, Option("--json", metavar="FILE", help="Write the JSON report.")]
JunitFile = Annotated[Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML.")]
HtmlFile = Annotated[
    Path | None, Option("--html", metavar="FILE", help="Write a self-contained HTML report.")
]
Offline = Annotated[bool, Option("--offline", help="Never download Mermaid.")]
MermaidPath = Annotated[
    Path | None, Option("--mermaid", metavar="PATH", help="A local Mermaid script or package.")
]


@dataclass(frozen=True)
class Outputs:
    style: str
    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        if self.style.lower() not in _FORMATS:
            advice = did_you_mean(self.style, _FORMATS)
            raise ConfigError(f"--format: unknown value '{self.style}'. {advice}")
        for file in filter(None, (self.json, self.junit, self.html)):
            if file.is_dir():
                raise ConfigError(f"Cannot write a report to {file}: it is a folder.")

    def finish(self, result: "ScanResult", base: Path, last_line: str | None = None) -> NoReturn:
        """Print and write the reports, then exit. The findings' files are relative to `base`."""
        from trivet.files import write_file
        from trivet.report import github_annotations, json_report, junit, terminal

        if isinstance(sys.stdout, io.TextIOWrapper):  # a page's text may not fit the locale
            sys.stdout.reconfigure(errors="backslashreplace")
        for finding in (*result.errors, *result.warnings) if self.style.lower() == "github" else ():
            typer.echo(github_annotations.annotation(finding, base))
        terminal.show(result, last_line)
        if self.json:
            write_file(self.json, json_report.as_json(result))
        if self.junit:
            write_file(self.junit, junit.as_junit(result))
        if self.html:
            from trivet.report.html.from_scan import write_scan

            write_scan(result, self.html)
        raise typer.Exit(1 if result.errors else 0)
