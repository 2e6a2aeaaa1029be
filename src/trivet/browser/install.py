"""Installs Chromium, with apt-get for root on Debian and otherwise with Playwright."""

import os
import platform
import shlex
import subprocess
import sys
from contextlib import suppress

from playwright.sync_api import sync_playwright

from trivet.browser.launch import launch
from trivet.errors import SetupError


def browser_version() -> str:
    """Return the version of the browser that Trivet would use, or raise SetupError."""
    with sync_playwright() as playwright, launch(playwright) as browser:
        return browser.version


def install_commands(*, is_debian: bool, is_root: bool) -> list[list[str]]:
    if is_debian and is_root:
        package = "chromium-headless-shell"
        return [["apt-get", "update", "-qq"], ["apt-get", "install", "-y", "-qq", package]]
    return [[sys.executable, "-m", "playwright", "install", "chromium"]]


def install() -> None:
    is_debian = False
    with suppress(OSError):
        is_debian = platform.freedesktop_os_release()["ID"] == "debian"
    is_root = sys.platform != "win32" and os.geteuid() == 0
    for command in install_commands(is_debian=is_debian, is_root=is_root):
        print(f"$ {shlex.join(command)}", flush=True)
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        code = subprocess.run(command, env=environment, check=False).returncode
        if code:
            raise SetupError(f"`{shlex.join(command)}` exited with {code}.")
