"""The entry point, loaded by every pytest run. The rest loads only in a project with suites."""

import os
from typing import Any

import pytest

from trivet.plugin import short_flags
from trivet.plugin.exit_status import pytest_cmdline_main  # noqa: F401
from trivet.plugin.short_flags import pytest_load_initial_conftests  # noqa: F401

pytest_plugins = ["trivet.plugin.step_aside", "trivet.plugin.unawaited"]

_NEED_A_SUITE = (
    "update-screenshots",
    "tags",
    "messages",
    "evidence",
    "html",
    "accept",
    "shard",
    "reuse",
    "record",
    "check-recordings",
)
_DRY_RUNS = (
    "collectonly",
    "setuponly",
    "setupplan",
    "showfixtures",
    "show_fixtures_per_test",
    "cacheshow",
    "markers",
    "help",
    "version",
)
_MARKERS = [
    "matrix(viewports, schemes): run this test for each named viewport and colour scheme",
    "login(role, fresh=False): sign in as this role; None is signed out",
    "needs(*capabilities): skip this test unless the surface provides all of these",
    "skip_forge(*forges): skip this test when the run uses one of these code hosts",
    "allow_origins(*origins): let this test's pages reach these origins",
    "block_origins(*origins): abort requests to these origins without failing this test",
    "expect_page_error(text): an error that contains this text must be thrown or logged",
    "expect_status(status, path): a 4xx or 5xx response for a path that matches must happen",
    "expect_finding(code, text): a page must have a finding of this code that contains this text",
]


def is_dry_run(options: object) -> bool:
    """Whether pytest was asked to run no test, so that the last run's outputs must stay."""
    return any(getattr(options, name, False) for name in _DRY_RUNS)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("trivet", "Trivet")

    def add_flag(flag: str, *, help: str, **details: Any) -> None:
        short = flag.replace("--trivet-", "--")
        if short in short_flags.SHORT_FLAGS:
            help += f" Also {short}, unless the project has a flag of that name."
        group.addoption(flag, help=help, **details)

    add_flag(
        "--trivet-surface",
        metavar="NAME",
        default=os.environ.get("TRIVET_SURFACE"),
        help="The surface that live suites test. By default, the first in the suite's settings.",
    )
    add_flag("--trivet-update-screenshots", action="store_true", help="Write screenshot baselines.")
    add_flag(
        "--trivet-record",
        action="store_true",
        help="Run against the back end in `replay`, and store each passing test's recording.",
    )
    add_flag(
        "--trivet-check-recordings",
        action="store_true",
        help="Run against the back end in `replay`, and fail where a recording is out of date.",
    )
    add_flag(
        "--trivet-tags",
        metavar="EXPRESSION",
        help="Run the stories that match a Cucumber tag expression. Write --trivet-tags=@a:b or "
        "--trivet-tags a:b, since pytest takes a lone @name for a file.",
    )
    add_flag(
        "--trivet-messages",
        metavar="FILE",
        help="Write the stories' run as Cucumber Messages (NDJSON).",
    )
    add_flag(
        "--trivet-evidence",
        metavar="FOLDER",
        help="Write the stories' captures and their manifest.",
    )
    add_flag(
        "--trivet-accept",
        action="store_true",
        help="Write today's findings into each suite's file of known findings.",
    )
    add_flag("--trivet-html", metavar="FILE", help="Write an HTML report.")
    add_flag(
        "--trivet-shard",
        metavar="K/N",
        help="Run the Kth of N parts of the tests, and write a report for `trivet report`.",
    )
    add_flag(
        "--trivet-shard-dir",
        metavar="FOLDER",
        default="reports/shards",
        help="Where a shard writes its report. By default, reports/shards.",
    )
    add_flag(
        "--trivet-reuse",
        action="store_true",
        help="Use the servers that `trivet serve` holds, and build and start nothing.",
    )


@pytest.hookimpl(specname="pytest_load_initial_conftests")
def pytest_load_initial_conftests_for_report(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    if is_dry_run(options):
        return
    if options.trivet_html:
        from trivet.plugin.failed_start import report_failed_start

        report_failed_start(early_config, options.trivet_html)
    if options.trivet_shard:
        from trivet.plugin.failed_start import remove_earlier_report

        remove_earlier_report(early_config)


def pytest_configure(config: pytest.Config) -> None:
    from trivet.config.locate import find_one_project
    from trivet.errors import ConfigError

    named = (config.invocation_params.dir / arg.partition("::")[0] for arg in config.args)
    try:
        found = find_one_project(named) or find_one_project([config.rootpath])
        if not found:
            _refuse_flags(config)
            return
        from trivet.plugin.registration import register_plugins

        for marker in _MARKERS:
            config.addinivalue_line("markers", marker)
        register_plugins(config, *found)
    except ConfigError as error:
        raise pytest.UsageError(str(error)) from None


def _refuse_flags(config: pytest.Config) -> None:
    for name in _NEED_A_SUITE:
        flag = f"--trivet-{name}"
        if config.getoption(flag):
            typed = short_flags.as_typed(config, flag)
            raise pytest.UsageError(f"{typed} needs a suite in pyproject.toml. Run `trivet init`.")
