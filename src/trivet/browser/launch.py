"""Finds a browser, and launches Chromium with the flags that the network guard needs."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from playwright.sync_api import Browser, Error, Playwright

from trivet.browser.older_playwright import survive_ctrl_c
from trivet.errors import SetupError

INSTALL_HINT = "Install one with `trivet install-browser`, or set TRIVET_BROWSER to its executable."
_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_FULL_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = (
    # WebRTC's UDP ignores proxies. The full browser and the shell each have a flag to stop it.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # The full browser reports each form to Google. It refuses port 1 without connecting.
    "--autofill-server-url=http://127.0.0.1:1/",
    # Otherwise text, and so every screenshot, depends on the machine's subpixel setting.
    "--disable-lcd-text",
)

LAUNCH_PROXIES: WeakKeyDictionary[Browser, Any] = WeakKeyDictionary()
"""The `proxy` option that each browser was launched with, which Playwright does not tell."""


def launch(playwright: Playwright, **options: Any) -> Browser:
    return launch_with(playwright.chromium.launch, playwright.chromium.executable_path, **options)


def launch_with(launcher: Callable[..., Browser], own_path: str = "", **options: Any) -> Browser:
    """Launch the caller's choice, else TRIVET_BROWSER, else Playwright's own, else one on PATH."""
    options["args"] = list(dict.fromkeys([*(options.get("args") or ()), *_FLAGS]))
    # Otherwise Ctrl-C ends Playwright's driver, which the caller still needs for its teardown.
    options.setdefault("handle_sigint", False)
    survive_ctrl_c()
    if options.get("executable_path") or options.get("channel"):
        return launcher(**options)
    named = os.environ.get("TRIVET_BROWSER")
    if named:
        executable = shutil.which(os.path.expanduser(named))  # noqa: PTH111
        if not executable:
            raise SetupError(f"TRIVET_BROWSER is '{named}', which is not an executable file.")
        return _launch_executable(launcher, executable, options)
    try:
        if _may_be_installed(own_path):
            return launcher(**options)
    except Error as error:
        if "Executable doesn't exist" not in error.message:
            raise SetupError(f"Playwright's Chromium did not start: {error.message}") from None
    # For its inspector, Playwright opens a window whatever the options say.
    has_inspector = os.environ.get("PWDEBUG", "") not in ("", "0", "false", "console")
    headed = options.get("headless") is False or has_inspector
    executable = browser_on_path(headed=headed)
    if not executable:
        wanted = "Chromium that can open a window" if headed else "Chromium"
        raise SetupError(f"No {wanted} was found. {INSTALL_HINT}")
    return _launch_executable(launcher, executable, options)


def launch_other(launcher: Callable[..., Browser], **options: Any) -> Browser:
    """Launch Firefox or WebKit. Playwright looks for the system's Firefox only among the snaps."""
    options.setdefault("handle_sigint", False)
    survive_ctrl_c()
    if options.get("channel") == "moz-firefox" and not options.get("executable_path"):
        options["executable_path"] = shutil.which("firefox-esr") or shutil.which("firefox")
    return launcher(**options)


def is_headless_shell(browser: Browser) -> bool:
    if browser.browser_type.name != "chromium":
        return False
    session = browser.new_browser_cdp_session()
    product: str = session.send("Browser.getVersion")["product"]
    session.detach()
    return product.startswith("Headless")


def _may_be_installed(own_path: str) -> bool:
    """Check the disk first, because a failed launch leaves two temporary folders behind."""
    for folder in Path(own_path).parents:
        # The headless shell is installed beside the full browser, and may be the only one there.
        build = re.fullmatch(r"chromium-(\d+)", folder.name)
        if build:
            return any(folder.parent.glob(f"chromium*-{build[1]}"))
    return True


def browser_on_path(*, headed: bool = False) -> str | None:
    names = _FULL_BROWSERS if headed else _SHELLS + _FULL_BROWSERS
    return next(filter(None, map(shutil.which, names)), None)


def _launch_executable(
    launcher: Callable[..., Browser], executable: str, options: dict[str, Any]
) -> Browser:
    try:
        return launcher(**{**options, "executable_path": executable})
    except Error as error:
        raise SetupError(f"The browser {executable} did not start: {error.message}") from None
