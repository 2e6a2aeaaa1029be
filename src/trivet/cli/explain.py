"""`trivet explain` prints what a finding's code means, and the usual fix."""

from textwrap import fill
from typing import Annotated

import typer

from trivet.errors import ConfigError
from trivet.support.text import did_you_mean


def explain(
    code: Annotated[
        str | None, typer.Argument(help="A finding's code. Without one, every code is listed.")
    ] = None,
) -> None:
    """Say what a finding's code means, and how to fix the problem.

    Example: trivet explain page-error
    """
    from trivet.findings import Code

    if code is None:
        width = max(map(len, Code))
        typer.echo("\n".join(f"{each:<{width}}  {each.meaning}" for each in Code))
        return
    found = Code.__members__.get(code.strip().upper().replace("-", "_"))
    if not found:
        advice = did_you_mean(code, map(str, Code), "`trivet explain` lists them all.")
        raise ConfigError(f"There is no code '{code}'. {advice}")
    paragraphs = (f"{found} ({found.severity} by default)", found.meaning, f"Fix: {found.fix}")
    typer.echo("\n\n".join(fill(text, 88, break_on_hyphens=False) for text in paragraphs))
