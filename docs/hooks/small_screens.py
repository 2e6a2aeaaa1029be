"""A MkDocs hook that marks what manual.css needs to keep names and tables readable on a phone."""

import re
from itertools import cycle

from markupsafe import Markup

_CODE = re.compile(r"<code>([^<]+)</code>")
_FITS_ON_A_LINE = 32
_TABLE = re.compile(r"<table>.*?</table>", re.DOTALL)


def on_page_content(html: str, **_: object) -> str:
    return _TABLE.sub(_with_labels, _CODE.sub(_kept_whole, html))


def _kept_whole(code: re.Match[str]) -> str:
    """Keep a name on one line, although it has hyphens. A long path breaks at a slash."""
    if len(code[1]) <= _FITS_ON_A_LINE and " " not in code[1]:
        return f'<code class="name">{code[1]}</code>'
    return f"<code>{code[1].replace('/', '/<wbr>')}</code>"


def _with_labels(table: re.Match[str]) -> str:
    """Give each cell its column's heading, since a phone shows the cells one below the other."""
    headings = cycle(re.findall(r"<th\b[^>]*>(.*?)</th>", table[0]))

    def labelled(_: re.Match[str]) -> str:
        return Markup('<td data-label="{}"').format(Markup(next(headings)).striptags())

    return re.sub(r"<td\b", labelled, table[0])
