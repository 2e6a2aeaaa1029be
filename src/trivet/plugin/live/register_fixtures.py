"""Registers fixtures for a live suite's folder, unless the project has its own of the same name."""

from collections.abc import Callable
from typing import Literal

import pytest

from trivet.config.live import LiveSuite
from trivet.plugin.compat import has_fixture, register_fixture
from trivet.plugin.state import suite_at


def live_suite_at(collector: pytest.Collector) -> LiveSuite | None:
    """Return the live suite whose top folder is `collector`, if any."""
    suite = suite_at(collector)
    return suite if isinstance(suite, LiveSuite) else None


def register_unless_defined(
    folder: pytest.Collector,
    name: str,
    func: Callable[..., object],
    scope: Literal["function", "session"] = "function",
) -> None:
    """Register a fixture, unless a conftest.py above overrides it, as it would any plugin's."""
    if not has_fixture(name, folder):
        register_fixture(name=name, func=func, node=folder, scope=scope)
