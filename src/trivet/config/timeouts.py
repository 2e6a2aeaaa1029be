"""A suite's time-outs, as Playwright takes them."""

import os
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from playwright.sync_api import BrowserContext


class Timeouts(NamedTuple):
    """In milliseconds. None leaves Playwright's own."""

    action: float | None = None
    navigation: float | None = None
    expect: float | None = None

    @classmethod
    def of(cls, *seconds: float | None) -> Self:
        if os.environ.get("PWDEBUG", "0") not in ("", "0", "false"):
            return cls()  # whoever steps through a test needs time
        return cls(*(each and max(1, round(each * 1000)) for each in seconds))

    def apply_to(self, context: "BrowserContext") -> None:
        if self.action:
            context.set_default_timeout(self.action)
        if self.navigation:
            context.set_default_navigation_timeout(self.navigation)
