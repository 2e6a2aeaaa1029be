"""The settings and versions that every stored result depends on."""

import hashlib
import json
import sys
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path

import trivet
from trivet.config.docs import DocsSuite
from trivet.docs.cache.responses import digest

# These choose the pages, or judge what was seen, or show in the responses. Any other setting,
# including one that is added later, starts a new cache.
_APPLIED_AFRESH = {
    *("tests", "config", "build", "strict", "mermaid", "site_url", "cache", "jobs", "only"),
    *("navigation", "sources", "declarations", "known", "ignore", "build_inputs"),
}


def settings_digest(suite: DocsSuite, pictures: str, published: str) -> str:
    settings = suite.model_dump(mode="json", exclude=_APPLIED_AFRESH)
    settings["checks"] = sorted(set(suite.checks))
    everything = [suite.name, settings, pictures, published, sys.platform, time.tzname]
    return digest(json.dumps(everything, sort_keys=True).encode())


def versions(browser: str) -> dict[str, str]:
    return {
        "Trivet": _own_code(),
        "the browser": browser,
        "Playwright": version("playwright"),
        "axe": version("axe-playwright-python"),
    }


@cache
def _own_code() -> str:
    """Two installations from git can have the same version number, so digest the code itself."""
    code = hashlib.sha256()
    for file in sorted(Path(trivet.__file__).parent.rglob("*")):
        if file.suffix in (".py", ".js"):
            code.update(file.read_bytes())
    return code.hexdigest()
