"""Reads a project's code for signs that a test could notice a warm cache or a shared process.

By the time that it makes the call, its page has loaded. A false sign costs only time.
"""

import re
import sys
from functools import cache
from pathlib import Path

_SEES_THE_CACHE = re.compile(
    rb"transferSize|deliveryType|getEntries|PerformanceObserver|\.sizes\(|\.timing\b|\.server_addr\("
    rb"|\.all_headers\(|\.headers_array\(|\.header_values?\(|set_offline|new_cdp_session"
)
_OPENS_A_TAB = re.compile(rb"\.new_page\(")
# A dialog that is not answered at once stops its whole process, and so does a crash.
_STOPS_A_PROCESS = re.compile(
    rb"""(\bon|\bonce|_event)\(\s*["'](crash|dialog(?!.*(accept|dismiss)))|chrome://crash"""
)


def can_see_the_cache(file: Path) -> bool:
    return _mentions(file, _SEES_THE_CACHE)


def needs_independent_tabs(file: Path) -> bool:
    return _mentions(file, _OPENS_A_TAB) and _mentions(file, _STOPS_A_PROCESS)


def modules_in(root: Path) -> set[Path]:
    """Return the files of the project's own modules that have been imported."""
    files = set()
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        is_installed = "site-packages" in file or name.partition(".")[0] == "trivet"
        if file.startswith(str(root)) and not is_installed:
            files.add(Path(file))
    return files


@cache
def _mentions(file: Path, pattern: re.Pattern[bytes]) -> bool:
    try:
        return bool(pattern.search(file.read_bytes()))
    except OSError:
        return True
