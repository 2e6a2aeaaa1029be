"""The output options that `docs`, `mermaid` and `report` share."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from trivet.errors import ConfigError
from trivet.text import did_you_mean

if TYPE_CHECKING:
    from trivet.docs.result import ScanResult

_FORMATS = ("text", "github")

Format = Annotated[
    str, typer.Option("--format", metavar="NAME", help="text, or github to add annotations.")
]
JsonFile = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Write the JSON report.")
]
JunitFile = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Write a self-contained HTML report.")
]
Offline = Annotated[bool, typer.Option("--offline", help="Download no copy of Mermaid.")]
MermaidPath = Annotated[
    Path | None,
    typer.Option("--mermaid", metavar="PATH", help="A copy of Mermaid: a script or its package."),
]


@dataclass(frozen=True)
class Outputs:
    style: str
    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        if self.style.lower() not in _FORMATS:
            raise ConfigError(
                f"--format: unknown value '{self.style}'. {did_you_mean(self.style, _FORMATS)}"
            )
        for file in filter(None, (self.json, self.junit, self.html)):
            if file.is_dir():
                raise ConfigError(f"Cannot write a report to {file}: it is a folder.")

    def finish(self, result: "ScanResult", base: Path, last_line: str | None = None) -> NoReturn:
        """`base` is the folder that the findings' files are relative to."""
        from trivet.files import write_file
        from trivet.report import github_annotations, json_report, junit, terminal

        if isinstance(sys.stdout, io.TextIOWrapper):  # a page's text may not fit the locale
            sys.stdout.reconfigure(errors="backslashreplace")
        for finding in result.findings if self.style.lower() == "github" else ():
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
