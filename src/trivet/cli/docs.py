"""`trivet docs` checks a documentation site in a browser, without any test files."""

import atexit
import gc
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Option

from trivet.cli.outputs import Format, HtmlFile, JsonFile, JunitFile, MermaidPath, Offline, Outputs
from trivet.errors import ConfigError
from trivet.support.text import printable

if TYPE_CHECKING:
    from trivet.docs.crawl.optional_checks import Pictures

_NOT_ACCEPTED = "The errors below cannot be known findings, so they were not accepted."
_UPDATE_WITH_SHARD = "--update writes one file for the whole site, so it takes no --shard."
_WATCH_AND_WRITE = "--watch would approve every save, so it takes no --update or --accept."
_CACHE_AND_NONE = "--no-cache cannot be used with --cache or --watch."
_NOTHING_ACCEPTED = "Nothing was accepted, because the build failed or no page was checked."


def docs(
    path: Annotated[
        Path | None,
        typer.Argument(
            help="A MkDocs, ProperDocs or Zensical configuration, its folder, or a built site. "
            "By default, the project's docs suite or the nearest configuration."
        ),
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Check only these pages. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="CODE[:GLOB]", help="Ignore a code or a glob of codes. Repeatable."),
    ] = None,
    check: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Add a check: axe, overflow or dark. Repeatable. "
            "links, math and charts are always on.",
        ),
    ] = None,
    self_contained: Annotated[
        bool | None,
        Option("--self-contained/--no-self-contained", help="Fail on requests to other origins."),
    ] = None,
    allow: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="Let pages reach this origin. Repeatable.")
    ] = None,
    block: Annotated[
        list[str] | None,
        Option(metavar="ORIGIN", help="Abort requests to this origin quietly. Repeatable."),
    ] = None,
    stand_in: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Serve this CDN file from the package cache. Repeatable."),
    ] = None,
    generator: Annotated[
        str | None,
        Option(metavar="NAME", help="mkdocs, properdocs or zensical. By default, the project's."),
    ] = None,
    strict: Annotated[
        bool | None, Option("--strict/--no-strict", help="Fail on build warnings (the default).")
    ] = None,
    sources: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where a built site's sources are, so findings have lines."),
    ] = None,
    declarations: Annotated[
        Path | None, Option(metavar="FILE", help="Compare the diagrams with those declared here.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Declare the diagrams that the site renders.")
    ] = False,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="Findings listed here fail nothing.")
    ] = None,
    accept: Annotated[
        bool, Option("--accept", help="Write today's findings into the file of known findings.")
    ] = False,
    navigation: Annotated[
        str | None,
        Option(metavar="sample|all", help="Which diagram pages to reach by instant navigation."),
    ] = None,
    jobs: Annotated[
        int | None,
        Option(metavar="N", help="Pages to check at once. By default one per core, up to four."),
    ] = None,
    shard: Annotated[
        str | None,
        Option(metavar="K/N", help="Check part K of N. `trivet report` merges the parts."),
    ] = None,
    page_timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="When an unresponsive page counts as hung. By default, 30."),
    ] = None,
    cache: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep results here, and reuse those of unchanged pages."),
    ] = None,
    no_cache: Annotated[
        bool, Option("--no-cache", help="Load every page, although the suite has a cache.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Build and check again whenever a file is saved.")
    ] = False,
    offline: Offline = False,
    mermaid: MermaidPath = None,
    site_url: Annotated[
        str | None, Option(metavar="URL", help="Where a built site is published.")
    ] = None,
    suite: Annotated[
        str | None, Option(metavar="NAME", help="Use this docs suite's settings.")
    ] = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    style: Format = "text",
) -> None:
    """Build a documentation site, and check each page and diagram in a browser.

    Example: trivet docs mkdocs.yml --self-contained --json docs.json
    """
    from trivet.config.docs import DocsSuite
    from trivet.docs import command_settings
    from trivet.docs.crawl.lanes import Lanes
    from trivet.docs.scan import ScanOptions, check_site
    from trivet.docs.site.generators import generator_notice
    from trivet.report.model import parse_shard
    from trivet.report.terminal import progress

    atexit.register(gc.freeze)  # or Python would free every object, one by one, as it exits
    options = {
        "only": only,
        "ignore": ignore,
        "checks": check,
        "self_contained": self_contained,
        "allow": allow,
        "block": block,
        "stand_in": stand_in,
        "generator": generator,
        "strict": strict,
        "sources": sources,
        "declarations": declarations,
        "known": known,
        "navigation": navigation,
        "jobs": jobs,
        "page_timeout": page_timeout,
        "offline": offline or None,
        "mermaid": mermaid,
        "site_url": site_url,
    }
    flags = {key: value for key, value in options.items() if value is not None}
    outputs = Outputs("trivet docs", style, json, junit, html)

    def read_settings() -> DocsSuite:
        with outputs:
            if update and shard:
                raise ConfigError(_UPDATE_WITH_SHARD)
            if watch and (update or accept):
                raise ConfigError(_WATCH_AND_WRITE)
            if no_cache and (cache or watch):
                raise ConfigError(_CACHE_AND_NONE)
            # The command that repeats a finding leaves the cache out.
            caching = {}
            if cache or no_cache:
                caching["cache"] = cache or False
            return command_settings.settings_for(path, suite, flags | caching)

    def check_once(settings: DocsSuite, lanes: Lanes | None = None) -> NoReturn:
        with outputs:
            part = None
            if shard is not None:
                part = parse_shard(shard)
            repeat = partial(command_settings.repeat_command, path, suite, flags)
            accepts = (lambda page: True) if accept else None
            pictures: Pictures = "none"
            if html:
                pictures = "all"
            elif part and json:  # for the HTML report that `trivet report` writes
                pictures = "faults"
            notice = generator_notice(settings)
            if notice:
                _say(notice)
            with progress() as report:
                how = ScanOptions(update, part, pictures, report, repeat, accepts, _say)
                result = check_site(settings, how, lanes)
        if accept and result.errors and result.can_be_accepted:
            _say(_NOT_ACCEPTED)
        elif accept and result.errors:
            _say(_NOTHING_ACCEPTED)
        if update and result.pages:
            _say(f"The declarations in {settings.declarations} are up to date.")
        outputs.finish(result, command_settings.base_folder(settings))

    if not watch:
        check_once(read_settings())

    from trivet.docs.watch import watch_site

    status = 2

    def begin_check() -> DocsSuite:
        nonlocal status
        status = 2  # unless the check gets as far as a verdict
        return read_settings()

    def check_and_go_on(settings: DocsSuite, lanes: Lanes) -> None:
        nonlocal status
        try:
            check_once(settings, lanes)
        except typer.Exit as verdict:
            status = verdict.exit_code

    with suppress(KeyboardInterrupt):
        watch_site(begin_check, check_and_go_on, [*filter(None, (json, junit, html))], _say)
    raise typer.Exit(status)


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
