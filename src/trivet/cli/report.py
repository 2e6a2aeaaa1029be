"""`trivet report` merges the reports of a site's shards."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.outputs import Format, HtmlFile, JsonFile, JunitFile, Outputs


def report(
    files: Annotated[list[Path], typer.Argument(help="The JSON report of each shard.")],
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    style: Format = "text",
) -> None:
    """Merge the reports of `trivet docs --shard` into the one that a single run would give.

    Example: trivet report shard-*.json --json docs.json
    """
    from trivet.report.json_report import merge_reports

    outputs = Outputs("trivet docs", style, json, junit, html)
    # A merge that fails must not remove one of its own inputs.
    is_an_input = json is not None and json.resolve() in [file.resolve() for file in files]
    with replace(outputs, json=None) if is_an_input else outputs:
        result = merge_reports(files)
    outputs.finish(result, Path.cwd())
