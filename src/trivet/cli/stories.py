"""`trivet stories`: checks or lists the stories without running them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trivet.support.text import printable

if TYPE_CHECKING:
    from trivet.stories.model import Story

stories = typer.Typer(
    help="Check or list the Gherkin stories.\n\nExample: trivet stories check",
    no_args_is_help=True,
)


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"


@stories.command()
def check() -> None:
    """Check every .feature file in the suites' folders. No server or browser is started.

    Example: trivet stories check
    """
    found = _valid_stories(to_stderr=False)
    rules = sum(len(story.rules) for story in found)
    cases = sum(1 for story in found for _ in story.cases())
    typer.echo(f"The catalog is valid. Stories: {len(found)}, rules: {rules}, cases: {cases}.")


@stories.command("list")
def list_stories(
    output: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="The output format.")
    ] = Format.MARKDOWN,
) -> None:
    """Print every story, with its rules, cases and steps.

    Example: trivet stories list --format json
    """
    from trivet.stories.model import Listing, as_markdown

    found = _valid_stories(to_stderr=True)
    if output is Format.JSON:
        typer.echo(Listing(stories=found).model_dump_json(indent=2))
    else:
        typer.echo(printable(as_markdown(found)), nl=False)


def _valid_stories(*, to_stderr: bool) -> list["Story"]:
    from trivet.config.project import require_project
    from trivet.stories.find_files import require_stories

    project = require_project(Path.cwd())
    require_stories(project)

    from trivet.stories.catalog import Catalog

    catalog = Catalog(project)
    if catalog.findings:
        for line in [*map(str, catalog.findings), f"Errors: {len(catalog.findings)}."]:
            typer.echo(line, err=to_stderr)
        raise typer.Exit(1)
    return list(catalog.stories.values())
