"""Leaves a marker or a fixture to the project, if it has its own of the same name."""

import re
from collections.abc import Callable

import pytest

from trivet.plugin.compat import has_fixture, register_fixture


def offer_fixture(collector: pytest.Collector, func: Callable[..., object]) -> None:
    """Give every test a fixture. `@pytest.fixture` would override another plugin's."""
    if isinstance(collector, pytest.Session) and not has_fixture(func.__name__, collector):
        register_fixture(name=func.__name__, func=func, node=collector)


def is_declared_by_project(config: pytest.Config, marker: str) -> bool:
    """Whether anything but Trivet has registered this marker.

    A project may also list Trivet's marker, so callers give way only where theirs cannot apply.
    """
    names = [re.split(r"[:(]", line)[0].strip() for line in config.getini("markers")]
    return names.count(marker) > 1
