"""The lines of a user's file around the one that a problem points at."""

import linecache
from pathlib import Path

from trivet.report.html.model import Excerpt

_NEIGHBOURS = 2


def excerpt_of(root: Path, file: str, line: int) -> Excerpt:
    """A file that cannot be read gives the place alone."""
    linecache.checkcache(str(root / file))
    numbers = range(line - _NEIGHBOURS, line + _NEIGHBOURS + 1)
    texts = {number: linecache.getline(str(root / file), number) for number in numbers}
    return Excerpt(file=file, line=line, lines={n: t.rstrip() for n, t in texts.items() if t})
