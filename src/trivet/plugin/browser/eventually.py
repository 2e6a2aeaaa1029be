"""Lets `eventually` wait through a suite's open pages, so that their listeners and routes run."""

import pytest
from playwright.sync_api import BrowserContext

from trivet.checks.eventually import OPEN_CONTEXTS

_CLOSED = pytest.StashKey[set[BrowserContext]]()


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    closed = item.config.stash.setdefault(_CLOSED, set())
    OPEN_CONTEXTS.set((*(one for one in OPEN_CONTEXTS.get() if one not in closed), context))
    closed.clear()
    context.on("close", lambda one: closed.add(one))
