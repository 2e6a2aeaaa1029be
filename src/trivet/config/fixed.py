"""`kind = "fixed"`: the real front end over fixed data."""

from typing import Literal

from trivet.config.application import AppSuite


class FixedSuite(AppSuite):
    kind: Literal["fixed"] = "fixed"
