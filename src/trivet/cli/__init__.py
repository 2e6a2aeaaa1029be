"""The `trivet` command. Each subcommand imports what it needs when it runs, for a fast start."""

import gc
import sys

import typer

from trivet.cli.claims import claims
from trivet.cli.clean import clean
from trivet.cli.docs import docs
from trivet.cli.doctor import doctor
from trivet.cli.explain import explain
from trivet.cli.init import init
from trivet.cli.install_browser import install_browser
from trivet.cli.mermaid import mermaid
from trivet.cli.ready import ready
from trivet.cli.report import report
from trivet.cli.serve import serve
from trivet.cli.show import show
from trivet.cli.stories import stories
from trivet.errors import TrivetError
from trivet.support.text import printable

app = typer.Typer(
    help="Browser acceptance testing that cannot pass by accident.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (init, docs, mermaid, report, show, explain, claims, doctor, ready, serve, clean):
    app.command()(command)
app.command()(install_browser)
app.add_typer(stories, name="stories")


def main() -> None:
    # At the default of 700, a command spends up to a third of its time looking for garbage.
    gc.set_threshold(50_000)
    try:
        app()
    except TrivetError as error:
        print(f"trivet: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
