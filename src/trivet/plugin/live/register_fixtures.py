"""Giving a live suite's folder its fixtures, without hiding a project's own of the same name."""

from collections.abc import Callable
from typing import Literal

import pytest

from trivet.config.live import LiveSuite
from trivet.plugin.core.base_url import is_top_of_suite
from trivet.plugin.state import suite_of


def live_suite_at(collector: pytest.Collector) -> LiveSuite | None:
    """The live suite whose top folder this is."""
    suite = suite_of(collector) if is_top_of_suite(collector) else None
    return suite if isinstance(suite, LiveSuite) else None


def register_unless_defined(
    folder: pytest.Collector,
    name: str,
    func: Callable[..., object],
    scope: Literal["function", "session"] = "function",
) -> None:
    """A conftest.py above the folder wins, as it would over any plugin's fixture."""
    if not folder.session._fixturemanager.getfixturedefs(name, folder):
        pytest.register_fixture(name=name, func=func, node=folder, scope=scope)
