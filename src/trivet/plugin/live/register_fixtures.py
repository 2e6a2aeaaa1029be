"""Giving a live suite's folder its fixtures, without hiding a project's own of the same name."""

from collections.abc import Callable
from typing import Literal

import pytest

from trivet.config.live import LiveSuite
from trivet.plugin.compat import has_fixture
from trivet.plugin.state import suite_at


def live_suite_at(collector: pytest.Collector) -> LiveSuite | None:
    """The live suite whose top folder this is."""
    suite = suite_at(collector)
    return suite if isinstance(suite, LiveSuite) else None


def register_unless_defined(
    folder: pytest.Collector,
    name: str,
    func: Callable[..., object],
    scope: Literal["function", "session"] = "function",
) -> None:
    """A conftest.py above the folder wins, as it would over any plugin's fixture."""
    if not has_fixture(name, folder):
        pytest.register_fixture(name=name, func=func, node=folder, scope=scope)
