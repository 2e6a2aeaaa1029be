"""Contexts are reused only with a recent Playwright."""

from importlib.metadata import version

import pytest
from packaging.version import Version

needs_reuse = pytest.mark.skipif(
    Version(version("playwright")) < Version("1.66"), reason="it needs Playwright 1.66"
)
