"""`trivet report` joins the reports of a run's shards, or of a site's."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.outputs import Format, HtmlFile, JsonFile, JunitFile, Outputs
from trivet.errors import ConfigError


def report(
    files: Annotated[
        list[Path],
        typer.Argument(help="The JSON report of each shard, or a folder of pytest's shards."),
    ],
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    style: Format = "text",
    save_durations: Annotated[
        bool,
        typer.Option("--save-durations", help="Record the tests' durations, to balance shards."),
    ] = False,
) -> None:
    """Join the reports of `pytest --trivet-shard`, or of `trivet docs --shard`, into one.

    Example: trivet report reports/shards --html reports/tests.html
    """
    from trivet.config.project import require_project
    from trivet.report import split
    from trivet.report.join import durations_in, join_run, join_scan, require_one_run
    from trivet.report.json_report import is_shard_of_site
    from trivet.report.shard_file import is_shard_of_tests, read_shard

    named, files = files, [file for path in files for file in _reports_at(path)]
    is_of_tests = not files or any(map(is_shard_of_tests, files))
    is_an_input = json is not None and json.resolve() in [file.resolve() for file in files]
    # In `trivet report --json 1.json 2.json`, a shard has taken the output's place.
    keeps_json = is_an_input or (json is not None and is_shard_of_site(json))
    command = "pytest" if is_of_tests else "trivet docs"
    with Outputs(command, style, json, junit, html, keeps_json) as outputs:
        if not files:
            raise ConfigError(f"There is no shard-K-of-N.json in {', '.join(map(str, named))}.")
        if keeps_json:
            raise ConfigError(f"--json: {json} is a report to join. Name another file.")
        if is_of_tests:
            parts = [read_shard(file) for file in files]
            require_one_run(files, parts)
            if save_durations:
                split.save_durations(require_project(Path.cwd()).root, durations_in(parts))
            result = join_run(parts)
        elif save_durations:
            raise ConfigError("--save-durations needs the reports of `pytest --trivet-shard`.")
        else:
            result = join_scan(files)
    outputs.finish(result, Path.cwd())


def _reports_at(path: Path) -> list[Path]:
    # CI systems download each shard's artifact into a folder of its own.
    if path.is_dir():
        return sorted(path.rglob("shard-*-of-*.json"))
    return [path]
