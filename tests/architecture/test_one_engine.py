"""Each job of the engine is done in one module."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src/trivet"
_PLAYWRIGHT = r"(?:Browser|BrowserType|BrowserContext|Page|browser|context|page|session|tracing)"
JOBS = {
    "changes Playwright": (
        rf"setattr\(({_PLAYWRIGHT}|kind)\b|vars\({_PLAYWRIGHT}\)\["
        rf"|\b{_PLAYWRIGHT}\.(close|new_\w+) = ",
        "browser/patch.py",
    ),
    "listens to requests and errors": (
        r"""\.on\("(request\w*|response|weberror|pageerror)\"""",
        "browser/recorder.py",
    ),
    "opens a context": (r"(?<!def )unpatched_new_context\(", "browser/watched_context.py"),
    "makes an HTTP client": (
        r"httpx\.(Client|HTTPTransport|stream|request|get|post)\(|trust_env",
        "support/http_client.py",
    ),
    "names media types": (r"\bmimetypes\b", "support/media_types.py"),
    "updates the known findings": (r"(?<!def )\bupdate_known\(", "findings/known.py"),
}


@pytest.mark.parametrize("job", JOBS)
def test_only_one_module(job):
    pattern, home = JOBS[job]
    files = [file for file in SOURCE.rglob("*.py") if re.search(pattern, file.read_text())]

    assert [file.relative_to(SOURCE).as_posix() for file in files] == [home]
