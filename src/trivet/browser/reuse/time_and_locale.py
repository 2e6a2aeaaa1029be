"""Keeps the time zone and locale of tabs that share a process.

Chromium emulates these for a whole process, and stops when the tab that asked first is closed.
"""

from contextlib import suppress
from functools import partial

from playwright.sync_api import BrowserContext, Error

from trivet.browser import patch
from trivet.browser.background import Background


def commands_for(timezone: str | None, locale: str | None) -> dict[str, dict[str, str]]:
    """Do not wait for their replies, which a tab with an open dialog holds back."""
    commands = {}
    if timezone:
        commands["Emulation.setTimezoneOverride"] = {"timezoneId": timezone}
    if locale:
        commands["Emulation.setLocaleOverride"] = {"locale": locale}
    return commands


def keep_as_pages_close(context: BrowserContext) -> None:
    options = patch.options_of(context)
    commands = commands_for(options.get("timezone_id"), options.get("locale"))

    def ask_again() -> None:
        for page in context.pages:
            with suppress(Error):
                session = context.new_cdp_session(page)
                for command in commands.items():
                    Background(context).start(partial(session.send, *command), lambda: None)
                session.send("Target.getTargetInfo")  # meanwhile, those are sent

    if commands:
        patch.after_pages_close(context, ask_again)
