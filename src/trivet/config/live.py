"""`kind = "live"`: a running deployment."""

from typing import Literal

from pydantic import Field

from trivet.config.application import AppSuite


class LiveSuite(AppSuite):
    kind: Literal["live"] = "live"
    discover: str | None = Field(None, description="`module:function` that returns the keys.")
