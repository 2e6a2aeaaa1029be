"""Shared by the guarded and the bare run: the browser, and a clock reading after each test."""

import json
import os
import time
from pathlib import Path

import pytest

finished: list[float] = []


@pytest.fixture(scope="session")
def browser_type_launch_args() -> dict[str, str | None]:
    return {"executable_path": os.environ["TRIVET_BROWSER"] or None}


def pytest_runtest_logfinish() -> None:
    finished.append(time.perf_counter())


def pytest_unconfigure() -> None:
    Path("finished.json").write_text(json.dumps(finished))
