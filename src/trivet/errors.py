"""Trivet's exceptions.

* TrivetError
  * ConfigError: a mistake in a table, a flag or a file that the user wrote
  * SetupError: a build, server, browser or tool could not be made ready
  * CheckFailed (also an AssertionError): a check ran and found faults
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trivet.findings import Finding


class TrivetError(Exception):
    """The message is written for the user, and is shown without a traceback."""


class ConfigError(TrivetError):
    """A mistake in a table, a flag or a file that the user wrote."""


class SetupError(TrivetError):
    """A build, server, browser or tool could not be made ready."""


class CheckFailed(TrivetError, AssertionError):
    """A check ran and found faults, which `findings` lists."""

    def __init__(self, findings: Iterable["Finding"]) -> None:
        self.findings = list(findings)
        super().__init__("\n".join(map(str, self.findings)))
