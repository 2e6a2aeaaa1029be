"""Trivet's exceptions, which all derive from TrivetError."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trivet.findings import Finding


class TrivetError(Exception):
    """The base of Trivet's errors. Its message is for the user, and is shown with no traceback."""


class ConfigError(TrivetError):
    """There is a mistake in a setting, a flag, an argument or a file that the user wrote."""


class SetupError(TrivetError):
    """A build, server, browser or tool could not be made ready."""


class CheckFailed(TrivetError, AssertionError):
    """A check ran and found problems, which `findings` lists."""

    def __init__(self, findings: Iterable["Finding"]) -> None:
        self.findings = list(findings)
        super().__init__("\n".join(map(str, self.findings)))


class ForgeError(TrivetError):
    """A code host refused a request, or its response could not be used."""
