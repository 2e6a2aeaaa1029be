"""The output options that `docs`, `mermaid` and `report` share."""

import io
import re
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, Self

import typer
from typer import Option

from trivet.errors import ConfigError, TrivetError
from trivet.support.text import did_you_mean, printable

if TYPE_CHECKING:
    from trivet.report.model import Result

_FORMATS = ("text", "github")
# How the JSON and JUnit files that these commands write begin.
_OWN_JSON = re.compile(rb'\{\s+"version": \d+,\s+"(pages|kind)"')
_OWN_JUNIT = re.compile(rb'<\?xml [^>]*>\s+<testsuites>\s+<testsuite name="(trivet docs|pytest)"')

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
        with self:
            if self.style.lower() not in _FORMATS:
                advice = did_you_mean(self.style, _FORMATS)
                raise ConfigError(f"--format: unknown value '{self.style}'. {advice}")
            for file in filter(None, (self.json, self.junit, self.html)):
                if file.is_dir():
                    raise ConfigError(f"Cannot write a report to {file}: it is a folder.")
        if self.html and self.html.is_file():  # in case this run is killed
            from trivet.report.html.page import write_no_verdict
            from trivet.report.model import did_not_finish

            write_no_verdict(did_not_finish(self.command), self.html)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Leave no earlier report behind, since it would be taken for this run's."""
        if error is None:
            return
        from trivet.report.github import append_summary
        from trivet.report.html.page import write_no_verdict
        from trivet.report.model import could_not_start

        if self.json and not self.keeps_json:
            _remove_if_own(self.json, _OWN_JSON)
        if self.junit:
            _remove_if_own(self.junit, _OWN_JUNIT)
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
                writes.callback(write_file, self.junit, junit.as_junit(result))
            if self.json:
                writes.callback(write_file, self.json, json_report.as_json(result))
        raise typer.Exit(0 if result.verdict == "Passed" else 1)


def _write_html(result: "Result", file: Path) -> None:
    from trivet.report.html.page import how_to_open, write_report

    write_report(result, file)
    typer.echo(printable(f"Wrote the HTML report. {how_to_open(file)}"), err=True)


def _remove_if_own(file: Path, beginning: re.Pattern[bytes]) -> None:
    """The flag may have taken the name of an input, as in `trivet mermaid --json README.md`."""
    with suppress(OSError):  # the error that stopped the run is the one to show
        is_plain_file = file.is_file() and not file.is_symlink()  # which /dev/stdout is
        if is_plain_file and beginning.match(file.read_bytes()):
            file.unlink()
