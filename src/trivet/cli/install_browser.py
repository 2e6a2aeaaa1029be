"""`trivet install-browser` installs Chromium."""

import os

from trivet.errors import SetupError


def install_browser() -> None:
    """Install Chromium, unless one is found.

    As root on Debian, it installs Debian's headless shell; elsewhere, Playwright's own build.

    Example: trivet install-browser
    """
    from trivet.browser.install import browser_version, install

    try:
        version = browser_version()
    except SetupError:
        if os.environ.get("TRIVET_BROWSER"):
            raise
        install()
        version = browser_version()
    print(f"Chromium {version} is ready.")
