"""Runs one scan of a site, for `trivet docs` or for a docs suite.

It imports little, so that the browsers can start while Python loads the rest.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trivet.browser.system_certificates import browser_environment
from trivet.config.docs import DocsSuite
from trivet.dependencies.npm_cache import caching_driver_code
from trivet.docs.crawl.lanes import Lanes
from trivet.docs.site.build import Build, build_site
from trivet.docs.site.declarations import declared_in
from trivet.errors import ConfigError, SetupError
from trivet.findings.known_file import read_known
from trivet.redaction.credentials import add_secrets, secrets_of
from trivet.run.run import Run

if TYPE_CHECKING:
    from trivet.docs.crawl.optional_checks import Pictures
    from trivet.report.model import Result, Shard

_MAX_LANES = 4


@dataclass(frozen=True)
class ScanOptions:
    update: bool = False
    shard: Shard | None = None
    pictures: Pictures = "none"
    progress: Callable[[int, int], None] = lambda done, total: None
    repeat: Callable[[str | None], str] = lambda page: ""
    """Returns the command that checks a page again, or the whole site for None."""
    accept: Callable[[str], bool] | None = None
    """Says of each page whether today's findings replace its known ones."""
    notify: Callable[[str], None] = lambda line: None
    """Tells the user something that is not a finding, such as why the cache was ignored."""


@contextmanager
def open_lanes(suite: DocsSuite, run: Run) -> Iterator[Lanes]:
    """Start the browsers now, so that they are ready when the build is."""
    count = suite.jobs or min(os.cpu_count() or 1, _MAX_LANES)
    with (
        run.temporary_files_inside(),
        caching_driver_code(),
        Lanes(count, suite.page_timeout, browser_environment(run, suite.allow)) as lanes,
    ):
        # The others start when there turn out to be pages for them.
        lanes.start(1 if suite.only or suite.cache else min(count, _MAX_LANES))
        yield lanes


def check_site(suite: DocsSuite, options: ScanOptions, lanes: Lanes | None = None) -> Result:
    """Start a run, then build and scan the site."""
    declared_in(suite, may_be_absent=options.update)  # report a mistake there before the build
    if suite.known:
        read_known(suite.root / suite.known)
    elif options.accept:
        raise ConfigError("--accept needs a file to write: add --known FILE.")
    with Run.begin(suite.root) as run:
        add_secrets(run, *suite.secret_values())
        try:
            with nullcontext(lanes) if lanes else open_lanes(suite, run) as ready:
                return scan(suite, build_site(suite, run), run, options, ready)
        except (ConfigError, SetupError) as error:
            raise type(error)(secrets_of(run).hide(str(error))) from None


def scan(suite: DocsSuite, build: Build, run: Run, options: ScanOptions, lanes: Lanes) -> Result:
    from trivet.docs.result_builder import ResultBuilder
    from trivet.docs.scanner import Scanner

    found = ResultBuilder(suite, options, build.sources(), secrets_of(run))
    if not build.is_built:
        return found.of_failed_build(build.failures)
    return Scanner(build, lanes, found).run(run)
