"""Reads a source file's text: blanks its samples and comments, and lists the URLs that are left."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from trivet.renderers.markup.prose import INLINE_CODE
from trivet.renderers.mermaid.markdown_fences import without_code_blocks

Use = Literal["link", "load"]

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.DOTALL)
_SCRIPT_OR_STYLE = r"<(?P<tag>script|style)\b[^<>]*>(?P<body>.*?)(?:</(?P=tag)|\Z)"
_CODE_OR_SCRIPT = re.compile(f"{INLINE_CODE}|{_SCRIPT_OR_STYLE}", re.DOTALL | re.IGNORECASE)
_RST_INLINE_CODE = re.compile(r"``.{1,2000}?``")
# A paragraph that ends in `::`, a code directive, or a comment.
_RST_LITERAL = re.compile(
    r" *+(?:(?!\.\. ).*::\s*$|\.\. (?:code|sourcecode)|\.\.(?: (?![_\[|])(?!.*::)|$))"
)
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")

_DESTINATION = r"\(\s*(?:<(?P<bracketed>[^<>\n]+)>|(?P<url>(?:[^\s()]|\([^\s()]*\)){1,2000}))"
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*\]" + _DESTINATION)
_MARKDOWN_LINK = re.compile(r"\]" + _DESTINATION)
_MARKDOWN_DEFINITION = re.compile(r"^[ \t>]*\[[^\]^\n]+\]:[ \t]*<?(?P<url>[^\s>]+)", re.MULTILINE)
_BARE_URL = re.compile(r"(?<![^\s<])(?P<url>https?://[^\s<>]*[^\s<>.,;:!?)])")
_RST_LINK = re.compile(
    r"<(?P<bracketed>[^<>\s]+)>`_|^ *(?:\.\. _[^:\n]+:|:target:) +(?P<url>\S+)", re.MULTILINE
)
_RST_IMAGE = re.compile(r"^ *\.\. (?:\|[^|\n]+\| )?(?:image|figure):: +(?P<url>\S+)", re.MULTILINE)
_TAG = re.compile(r"<(?P<name>[a-z][\w-]*)\s[^<>]*>", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""\s(?P<name>href|to|src|srcset|data|poster)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I
)
_CSS_URL = re.compile(r"""url\(\s*["']?(?P<url>[^\s"'()]+)""")
_STRING = re.compile(r"""["'`](?P<url>[^\s"'`]+)["'`]""")


@dataclass(frozen=True, order=True)
class WrittenUrl:
    line: int
    url: str
    use: Use
    is_raw: bool
    """Whether it is in raw HTML, which a generator copies without adjusting its URLs."""


def without_samples(text: str, suffix: str, *, keep_inline: bool = False) -> str:
    """Blank a file's code samples and comments. Every other line keeps its number."""
    if suffix in (".yml", ".yaml"):
        return _YAML_COMMENT.sub("", text)
    if suffix == ".css":
        return _CSS_COMMENT.sub(_line_breaks, text)
    if suffix == ".rst":
        text = _without_literal_blocks(text)
        if keep_inline:
            return text
        return _RST_INLINE_CODE.sub(_line_breaks, text)
    if suffix not in (".html", ".htm"):
        text = without_code_blocks(text)
        if not keep_inline:
            text = _CODE_OR_SCRIPT.sub(lambda match: match[0] if match["tag"] else " ", text)
    return _COMMENT.sub(_line_breaks, text)


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _without_literal_blocks(text: str) -> str:
    lines = text.split("\n")
    opened_at = None
    for number, line in enumerate(lines):
        depth = len(line) - len(line.lstrip())
        if opened_at is not None and (depth > opened_at or not line.strip()):
            lines[number] = ""
        else:
            opened_at = depth if _RST_LITERAL.match(line) else None
    return "\n".join(lines)


def urls_in(prose: str) -> list[WrittenUrl]:
    """Return the URLs in text that `without_samples` returned, in the order of their lines."""
    breaks = [match.start() for match in re.finditer("\n", prose)]
    found = [(*one, False) for one in _in_markup(prose)] + [(*one, True) for one in _in_html(prose)]
    return sorted(
        WrittenUrl(bisect_left(breaks, offset) + 1, html.unescape(url).strip(), use, is_raw)
        for offset, url, use, is_raw in found
    )


def _in_markup(prose: str) -> Iterator[tuple[int, str, Use]]:
    def urls(*patterns: re.Pattern[str]) -> dict[int, str]:
        matches = (match for pattern in patterns for match in pattern.finditer(prose))
        return {match.end(): match["url"] or match["bracketed"] for match in matches}

    images = urls(_MARKDOWN_IMAGE, _RST_IMAGE)
    for offset, url in (images | urls(_MARKDOWN_DEFINITION)).items():
        yield offset, url, "load"
    for offset, url in urls(_MARKDOWN_LINK, _MARKDOWN_DEFINITION, _RST_LINK, _BARE_URL).items():
        if offset not in images:
            yield offset, url, "link"


def _in_html(prose: str) -> Iterator[tuple[int, str, Use]]:
    for tag in _TAG.finditer(prose):
        use: Use = "link" if tag["name"] in ("a", "A", "area", "Link") else "load"
        for attribute in _ATTRIBUTE.finditer(prose, *tag.span()):
            urls = ["".join(attribute.groups("")[1:])]
            if attribute["name"].lower() == "srcset":
                urls = re.split(r"[\s,]+", urls[0])
            for url in urls:
                yield attribute.end(), url, use
    for match in _CSS_URL.finditer(prose):
        yield match.end(), match["url"], "load"
    for script in re.finditer(_SCRIPT_OR_STYLE, prose, re.DOTALL | re.IGNORECASE):
        for match in _STRING.finditer(prose, *script.span("body")):
            yield match.end(), match["url"], "load"
