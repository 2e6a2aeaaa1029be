"""A MkDocs hook that makes the definition of a name the first result of a search for that name.

Material ranks a match in a section's tags far above one in its heading or its text. So each
definition is tagged with a key, and theme/search.js adds that key to a query for the name.
"""

import html
import json
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

_DEFINING_PAGES = re.compile(r"reference/(keys|commands|pytest|api|finding-codes)/#")


def on_post_build(config: MkDocsConfig) -> None:
    file = Path(config.site_dir, "search/search_index.json")
    index = json.loads(file.read_bytes())
    for section in index["docs"]:
        if _DEFINING_PAGES.match(section["location"]):
            names = re.findall(r"<code>([^(<]+)", section["title"])
            section["tags"] = [key for name in names for key in _keys(html.unescape(name))]
    file.write_text(json.dumps(index, separators=(",", ":")), encoding="utf-8")


def _keys(name: str) -> list[str]:
    """A name with no dot has its key twice, which puts `url` before `replay.url`."""
    name = name.removeprefix("pytest.mark.")
    if name.startswith("["):
        return [_key(name.strip("[]"))]
    names = re.findall(r"--[\w-]+", name) or [name, name.rpartition(".")[2]]
    return list(map(_key, names))


def _key(name: str) -> str:
    return "_" + re.sub(r"\W", "_", name)
