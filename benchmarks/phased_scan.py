"""Runs `trivet docs`, and notes the time and each process's CPU time at the end of each phase."""

import atexit
import json
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from trivet.cli import main
from trivet.docs import scan
from trivet.docs.crawl.instant_navigation import NavigationCheck
from trivet.docs.crawl.tab import Tab

_phases: dict[str, tuple[float, Counter[str]]] = {}
_cpu: dict[int, tuple[str, float]] = {}
_pages_done: list[None] = []


def _kind(command: str) -> str:
    if "--type=renderer" in command:
        return "Renderers"
    if "run-driver" in command:
        return "Playwright"
    return "Python" if "python" in command.partition(" ")[0].lower() else "Rest of Chromium"


def _end(phase: str) -> None:
    if phase in _phases:
        return
    now = time.time()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            _cpu[process.pid] = _kind(" ".join(process.cmdline())), sum(process.cpu_times()[:2])
    totals: Counter[str] = Counter()
    for kind, seconds in list(_cpu.values()):
        totals[kind] += round(seconds * 1000)
    _phases.setdefault(phase, (now, totals))


def _around(owner: Any, name: str, before: str, after: Callable[[], None] = lambda: None) -> None:
    original = getattr(owner, name)

    def wrapper(*args: Any, **options: Any) -> Any:
        _end(before)
        outcome = original(*args, **options)
        after()
        return outcome

    setattr(owner, name, wrapper)


def _page_done() -> None:
    _pages_done.append(None)
    if len(_pages_done) >= int(os.environ["LANES"]):
        _end("Each lane's first page")


def _write() -> None:
    _end("Shutdown, rules and report")
    Path("phases.json").write_text(json.dumps(_phases), encoding="utf-8")


_around(scan, "open_lanes", "Imports and settings")
_around(Tab, "visit", "Starting browsers and tabs", _page_done)
_around(NavigationCheck, "click", "The other pages", lambda: _end("Instant navigation"))
atexit.register(_write)
main()
