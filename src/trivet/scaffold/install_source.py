"""Finds a URL from which CI can install this copy of Trivet, which is not on a package index."""

import json
import re
from importlib import metadata
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from trivet.dependencies.install_command import DISTRIBUTION
from trivet.files import git_output


def installed_from() -> str | None:
    record = metadata.distribution(DISTRIBUTION).read_text("direct_url.json")
    return shareable_source(json.loads(record)) if record else None


def shareable_source(record: dict[str, Any]) -> str | None:
    """Return the URL from an installer's `direct_url.json`. For a local clone, use its origin."""
    url, revision = record["url"], record.get("vcs_info", {}).get("commit_id")
    is_archive = "archive_info" in record
    if url.startswith("file:"):
        url = "" if is_archive else _origin_of(url2pathname(urlsplit(url).path))
    url = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", url)
    if not url.startswith(("https://", "http://", "ssh://")):
        return None
    url = re.sub(r"^(https?://)[^/]*@", r"\1", url)  # keep credentials out of a committed file
    if is_archive:
        return str(url)
    subdirectory = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    return f"git+{url}@{revision}{subdirectory}" if revision else f"git+{url}{subdirectory}"


def _origin_of(folder: str) -> str:
    # With --git-dir, a copy inside the user's repository is not mistaken for a clone of it.
    args = [f"--git-dir={folder}/.git", "config", "--local", "remote.origin.url"]
    return git_output(None, *args).decode().strip()
