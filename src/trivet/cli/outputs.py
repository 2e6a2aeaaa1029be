"""The output options that `docs`, `mermaid` and `report` share."""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, Self

import typer
from typer import Option

from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.text import did_you_mean, printable

if TYPE_CHECKING:
    from trivet.docs.result import DocsFinding, ScanResult
    from trivet.report.html.model import Report

_FORMATS = ("text", "github")

Format = Annotated[str, Option("--format", metavar="NAME", help="text, or github for annotations.")]
JsonFile = Annotated[Path | None, Option("--json", metavar="FILE", help="Write the JSON report.")]
JunitFile = Annotated[Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML.")]
HtmlFile = Annotated[Path | None, Option("--html", metavar="FILE", help="Write an HTML report.")]
Offline = Annotated[bool, Option("--offline", help="Never download Mermaid or another stand-in.")]
MermaidPath = Annotated[
    Path | None, Option("--mermaid", metavar="PATH", help="A local Mermaid script or package.")
]


@dataclass(frozen=True)
class Outputs:
    """Where a command's results go. An error in its `with` block is reported there too."""

    command: str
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Leave no earlier report behind, since it would be taken for this run's."""
        if error is None:
            return
        from trivet.report.html.model import could_not_start

        reason = str(error) if isinstance(error, TrivetError) else repr(error)
        with suppress(SetupError, OSError):  # the error that stopped the run is the one to show
            for file in filter(None, (self.json, self.junit)):
                if file.is_file() and not file.is_symlink():  # which /dev/stdout is
                    file.unlink()
            self._write_report(could_not_start(self.command, reason))

    def finish(self, result: "ScanResult", base: Path, last_line: str | None = None) -> NoReturn:
        """Print and write the reports, then exit. The findings' files are relative to `base`."""
        from trivet.files import write_file
        from trivet.report import json_report, junit, terminal

        self._begin_output([*result.errors, *result.warnings], base)
        terminal.show(result, last_line)
        if self.json:
            write_file(self.json, json_report.as_json(result))
        if self.junit:
            write_file(self.junit, junit.as_junit(result))
        if self.html or os.environ.get("GITHUB_STEP_SUMMARY"):
            from trivet.report.html.from_scan import report_of_scan

            self._write_report(report_of_scan(result, self.command))
        raise typer.Exit(1 if result.errors else 0)

    def finish_tests(self, report: "Report") -> NoReturn:
        """Print and write the reports of a pytest run whose shards were joined, then exit."""
        from trivet.files import write_file
        from trivet.report import joined_run

        self._begin_output(joined_run.errors_of(report), Path.cwd())
        joined_run.show(report)
        if self.json:
            write_file(self.json, joined_run.as_json(report))
        if self.junit:
            write_file(self.junit, joined_run.as_junit(report))
        self._write_report(report)
        raise typer.Exit(0 if report.verdict == "Passed" else 1)

    def _begin_output(self, findings: Iterable["DocsFinding"], base: Path) -> None:
        from trivet.report.github_annotations import annotation

        if isinstance(sys.stdout, io.TextIOWrapper):  # a page's text may not fit the locale
            sys.stdout.reconfigure(errors="backslashreplace")
        for finding in findings if self.style.lower() == "github" else ():
            typer.echo(annotation(finding, base))

    def _write_report(self, report: "Report") -> None:
        from trivet.report.step_summary import append_summary

        append_summary(report)
        if self.html:
            from trivet.report.html.folder import how_to_open, write_report

            write_report(report, self.html)
            if report.verdict != "Could not start":
                typer.echo(printable(f"Wrote the HTML report. {how_to_open(self.html)}"), err=True)
