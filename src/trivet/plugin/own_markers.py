"""Tells a project's own `login`, `matrix` or `needs` marker from Trivet's."""

import re

import pytest


def is_declared_by_project(config: pytest.Config, marker: str) -> bool:
    """Whether anything but Trivet has registered this marker.

    A project may also list Trivet's marker, so callers give way only where theirs cannot apply.
    """
    names = [re.split(r"[:(]", line)[0].strip() for line in config.getini("markers")]
    return names.count(marker) > 1
