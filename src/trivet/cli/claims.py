"""`trivet claims`: lists the assertions that a change removed or altered."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.errors import SetupError


def claims(
    base: Annotated[str, typer.Option(metavar="REF", help="The git revision to compare with.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="List only the assertions that were in these files or folders."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if anything is listed.")
    ] = False,
) -> None:
    """List the assertions that a change removed or altered, as a Markdown checklist.

    It compares the working tree with the merge base. Moved or reformatted ones are not listed.

    Example: trivet claims --base origin/main
    """
    from trivet.claims.review import checklist, review_repository

    merge_base, review = review_repository(Path.cwd(), base, paths or [])
    typer.echo(checklist(review, merge_base))
    if review.unreadable_after:
        path, why = next(iter(review.unreadable_after.items()))
        raise SetupError(f"The list is incomplete until {path} can be parsed: {why}")
    if check and (review.losses or review.unreadable_before):
        raise typer.Exit(1)
