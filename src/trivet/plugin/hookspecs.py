"""The hooks through which the plugin's modules extend one another. They are not public."""

from typing import Any

import pytest
from playwright.sync_api import BrowserContext

from trivet.config.project import Suite
from trivet.hosting.deployment import Deployment


@pytest.hookspec(firstresult=True)
def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment | None:
    """Start a suite's deployment. This is called once per run, in whichever worker asks first."""


@pytest.hookspec(firstresult=True)
def pytest_trivet_base_url(request: pytest.FixtureRequest, suite: Suite) -> Deployment | None:
    """Give this worker a deployment of its own, such as a fixture's, in place of the run's."""


@pytest.hookspec
def pytest_trivet_context_args(item: pytest.Item, args: dict[str, Any]) -> None:
    """Change the arguments of a browser context that is about to be created for a suite's test."""


@pytest.hookspec
def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    """Prepare a guarded context, which has no page yet."""
