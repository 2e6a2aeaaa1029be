"""How the plugin's own modules extend one another. They are not part of the public API."""

from typing import Any

import pytest
from playwright.sync_api import BrowserContext

from trivet.config.project import Suite
from trivet.hosting.deployment import Deployment


@pytest.hookspec(firstresult=True)
def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment | None:
    """Bring up what a suite tests. It is called once a run, in whichever worker asks first."""


@pytest.hookspec(firstresult=True)
def pytest_trivet_base_url(request: pytest.FixtureRequest, suite: Suite) -> Deployment | None:
    """Give this worker a deployment of its own, such as a fixture's, in place of the run's."""


@pytest.hookspec
def pytest_trivet_context_args(item: pytest.Item, args: dict[str, Any]) -> None:
    """Amend the arguments of a context that is about to be made for a suite's test."""


@pytest.hookspec
def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    """Prepare a guarded context, which has no page yet."""
