"""Fixes the date, time zone, locale and motion preference of a fixed suite's browser contexts."""

import time
from typing import Any

import pytest
from playwright.sync_api import BrowserContext

from trivet.checks.page_scripts import script
from trivet.config.fixed import FixedSuite
from trivet.plugin.state import suite_of


def pytest_trivet_context_args(item: pytest.Item, args: dict[str, Any]) -> None:
    if isinstance(suite := suite_of(item), FixedSuite):
        args.setdefault("timezone_id", suite.timezone)
        args.setdefault("locale", suite.locale)
        args.setdefault("reduced_motion", "reduce" if suite.reduced_motion else "no-preference")


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    if isinstance(suite := suite_of(item), FixedSuite) and (start := suite.clock_start):
        # One shift for the whole context, so that time does not jump back when a page loads.
        shift = round((start.timestamp() - time.time()) * 1000)
        context.add_init_script(f"({script('clock')})({shift})")
