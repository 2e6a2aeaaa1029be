"""The manual's code blocks, as a reader of the built pages would copy them."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown import Markdown

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))
_FENCE = re.compile(r"(?ms)^(?P<fence>```+)(?P<language>\w*)(?P<options>.*?)\n(?P<text>.*?)^\1$")
_SNIPPETS = {"base_path": [str(ROOT)], "check_paths": True, "dedent_subsections": True}


class Block(NamedTuple):
    language: str
    file: str | None
    """Its title, which only a whole file has."""
    text: str


def blocks(page):
    markdown = Markdown(
        extensions=["pymdownx.snippets"], extension_configs={"pymdownx.snippets": _SNIPPETS}
    )
    lines = (DOCS / page).read_text(encoding="utf-8").splitlines()
    included = "\n".join(markdown.preprocessors["snippet"].run(lines))
    for fence in _FENCE.finditer(included):
        title = re.search(r'title="(.*?)"', fence["options"])
        yield Block(fence["language"], title and title[1], fence["text"])


def whole_files(page):
    return {block.file: block.text for block in blocks(page) if block.file}
