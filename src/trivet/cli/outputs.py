"""The output options that `docs`, `mermaid` and `report` share."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, Self

import typer
from typer import Option

from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.support.text import did_you_mean, printable

if TYPE_CHECKING:
    from trivet.report.model import Result
    from trivet.support.files import FileKind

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
    keeps_json: bool = False
    """Whether `json` may be one of the command's inputs, which a failure must not remove."""

    def __post_init__(self) -> None:
        from trivet.support.files import check_distinct, check_output

        with self:
            if self.style.lower() not in _FORMATS:
                advice = did_you_mean(self.style, _FORMATS)
                raise ConfigError(f"--format: unknown value '{self.style}'. {advice}")
            for flag, file, kind in self._files():
                try:
                    check_output(file, kind)
                except SetupError as error:
                    raise ConfigError(f"{flag}: {error}") from None
            check_distinct({flag: file for flag, file, _ in self._files()})
        if self.html and self.html.is_file():  # in case this run is killed
            from trivet.report.html.page import write_no_verdict
            from trivet.report.model import did_not_finish

            write_no_verdict(did_not_finish(self.command), self.html)

    def _files(self) -> Iterator[tuple[str, Path, "FileKind"]]:
        if self.json:
            from trivet.report.json_report import JSON_REPORT

            yield "--json", self.json, JSON_REPORT
        if self.junit:
            from trivet.report.junit import JUNIT_REPORT

            yield "--junit", self.junit, JUNIT_REPORT
        if self.html:
            from trivet.report.html.page import HTML_REPORT

            yield "--html", self.html, HTML_REPORT

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Leave no earlier report behind, since it would be taken for this run's."""
        if error is None:
            return
        from trivet.report.github import append_summary
        from trivet.report.html.page import write_no_verdict
        from trivet.report.model import could_not_start
        from trivet.support.files import remove_output

        for flag, file, kind in self._files():
            if flag == "--junit" or (flag == "--json" and not self.keeps_json):
                with suppress(SetupError):  # the error that stopped the run is the one to show
                    remove_output(file, kind)
        reason = str(error) if isinstance(error, TrivetError) else repr(error)
        result = could_not_start(self.command, reason)
        append_summary(result)
        if self.html:
            write_no_verdict(result, self.html)

    def finish(self, result: "Result", base: Path, last_line: str | None = None) -> NoReturn:
        """Print and write the reports, then exit. The findings' files are relative to `base`."""
        from trivet.report import github, json_report, junit, terminal
        from trivet.support.files import write_file

        result.subject = result.subject or self.command
        if isinstance(sys.stdout, io.TextIOWrapper):  # a page's text may not fit the locale
            sys.stdout.reconfigure(errors="backslashreplace")
        if self.style.lower() == "github":
            for line in github.annotations(result, base):
                typer.echo(line)
        terminal.show(result, last_line)
        github.append_summary(result)
        with ExitStack() as writes:  # one that fails must not leave the others stale
            if self.html:
                writes.callback(_write_html, result, self.html)
            if self.junit:
                writes.callback(write_file, self.junit, junit.as_junit(result), junit.JUNIT_REPORT)
            if self.json:
                text = json_report.as_json(result)
                writes.callback(write_file, self.json, text, json_report.JSON_REPORT)
        raise typer.Exit(0 if result.verdict == "Passed" else 1)


def _write_html(result: "Result", file: Path) -> None:
    from trivet.report.html.page import how_to_open, write_report

    write_report(result, file)
    typer.echo(printable(f"Wrote the HTML report. {how_to_open(file)}"), err=True)
