"""`trivet mermaid` checks the syntax of the diagrams in Markdown files."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from trivet.cli.outputs import Format, JsonFile, JunitFile, MermaidPath, Offline, Outputs
from trivet.errors import ConfigError
from trivet.support.text import counted, printable


def mermaid(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders. By default, all here that git does not ignore."),
    ] = None,
    version: Annotated[
        str | None,
        Option("--mermaid-version", metavar="VERSION", help="The Mermaid version to parse with."),
    ] = None,
    offline: Offline = False,
    mermaid: MermaidPath = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    style: Format = "text",
) -> None:
    """Run Mermaid's parser over every diagram in Markdown files, with no build.

    Example: trivet mermaid README.md docs
    """
    from trivet.docs.mermaid_syntax_check import check_syntax, markdown_files
    from trivet.renderers.mermaid.library import MermaidLibrary

    with Outputs("trivet mermaid", style, json, junit) as outputs:
        if version and not re.fullmatch(r"latest|\d+(\.\d+){0,2}(-[\w.]+)?", version):
            reason = f"'{version}' is not a version such as 11 or 10.9.1."
            raise ConfigError(f"--mermaid-version: {reason}")
        library = MermaidLibrary(offline, mermaid)
        syntax = check_syntax(markdown_files(files or ()), library, version, Path.cwd())
    if syntax.notice:
        typer.echo(printable(syntax.notice), err=True)
    for place in syntax.unparsed:
        note = "not parsed: a snippet fills this diagram, which `trivet docs` checks"
        typer.echo(printable(f"{place.file}:{place.line}: {note}"))
    result = syntax.result
    parser = "".join(f" with Mermaid {used.version}" for used in result.mermaid)
    parsed = f"{counted(result.diagrams.found, 'diagram')} in {counted(result.pages, 'file')}"
    last_line = f"Parsed {parsed}{parser}: {counted(len(result.errors), 'error')}."
    outputs.finish(result, Path.cwd(), last_line)
