"""What every contender shares: the browser, the environment and the way pytest is started."""

import os
import platform
import shutil
import sys
from functools import cache
from importlib.metadata import entry_points, version
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from trivet.browser.launch import browser_on_path, launch

LANES = 2
TRIVET = Path(sys.executable).with_name("trivet")
PLAYWRIGHT_PLUGINS = ("playwright", "base_url", "xdist", "xdist.looponfail")


@cache
def browser_executable() -> str | None:
    """None leaves every contender with Playwright's own Chromium."""
    named = os.environ.get("TRIVET_BROWSER")
    return (shutil.which(Path(named).expanduser()) or named) if named else browser_on_path()


def environment(**extra: str) -> dict[str, str]:
    # Without cached bytecode, every run would also time the compiling of pytest's plugins.
    unwanted = ("PYTEST_", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(unwanted)}
    return {**inherited, "TRIVET_BROWSER": browser_executable() or "", **extra}


def pytest_with(*plugins: str) -> list[str]:
    """A pytest command that loads only these of the installed plugins."""
    names = entry_points(group="pytest11").names
    others = sorted(name for name in names if name.partition(".")[0] not in plugins)
    return [sys.executable, "-m", "pytest", "-q", *(f"-pno:{name}" for name in others)]


def describe_machine() -> str:
    with (
        sync_playwright() as playwright,
        launch(playwright, executable_path=browser_executable()) as browser,
    ):
        chromium = f"{Path(browser_executable() or 'Chromium').name} {browser.version}"
    memory = psutil.virtual_memory().total / 1e9
    libraries = ("playwright", "pytest", "pytest-playwright", "mkdocs-material")
    return (
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB; "
        f"{chromium}, Python {platform.python_version()}, "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}."
    )
