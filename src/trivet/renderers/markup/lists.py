"""Recognises a list that a build left inside a paragraph."""

import re
from functools import cached_property
from itertools import pairwise

from trivet.renderers.markup.prose import CODE, Prose

_MARKER = r"(?:[-*+]|\d{1,3}[.)])"
ITEM = re.compile(rf"^[ \t>]*+(?P<at>{_MARKER})[ \t]++(?=\S)", re.MULTILINE)
_SPACE_BEFORE_ITEM = re.compile(rf"(?<=\S) (?={_MARKER} \S)")
_WRAPPED_LINE = 55
_LETTERS = 12
_LOOK_BACK = 100


class WrittenLines:
    """Where a page's source breaks its lines before an item. A minifier removes those breaks."""

    def __init__(self, source: str) -> None:
        self._source = source

    def restored_in(self, prose: Prose) -> str:
        text, start = list(prose.masked), 0
        for space in _SPACE_BEFORE_ITEM.finditer(prose.masked):
            start = max(start, space.start() - _LOOK_BACK)
            before = _letters(prose.text[start : space.start()])[-_LETTERS:]
            if (before, _letters(prose.text[space.end() : space.end() + 40])[:3]) in self._breaks:
                text[space.start()], start = "\n", space.end()
        return "".join(text)

    @cached_property
    def _breaks(self) -> set[tuple[str, str]]:
        """The letters before and after each."""
        breaks = set()
        for line, following in pairwise(self._source.split("\n")):
            if ITEM.match(following):
                before, after = _letters(line)[-_LETTERS:], _letters(following)[:3]
                breaks.add((before, after))
        return breaks


def _letters(text: str) -> str:
    return re.sub(r"\]\([^()]*\)|[\W_]", "", text)


def run_in_list(prose: Prose, written: WrittenLines) -> re.Match[str] | None:
    """Return the first item of a list that readers see as running text."""
    text = prose.masked
    if "\n" not in text.removeprefix("---\n"):
        text = written.restored_in(prose)
    items = list(ITEM.finditer(text))
    if items and items[-1].start() and "$$" not in text and _is_list(text, items):
        return items[0]
    return None


def _is_list(text: str, items: list[re.Match[str]]) -> bool:
    """Tell a list from wrapped prose in which a dash or a number happens to begin a line."""
    first = items[0]["at"]
    before = text[: items[0].start()].rstrip()
    if before.endswith(":") and (not first[0].isdigit() or first[:-1] == "1"):
        return True
    # A dash before a name, after a sentence, credits a quotation.
    if before.endswith(".") and (first in ("*", "1.") or text[items[0].end()] == CODE):
        return True
    if first[0].isdigit():
        numbers = [int(item["at"][:-1]) for item in items if item["at"][0].isdigit()]
        return any(later == one + 1 or later == one == 1 for one, later in pairwise(numbers))
    same = [item for item in items if item["at"] == first]
    if first != "-" or len(same) != 2:
        return len(same) > 1
    # Two dashes may enclose an aside.
    lines = [text[: item.start()].rstrip().rpartition("\n")[2] for item in same]
    return not text[same[0].end()].islower() or min(map(len, lines)) < _WRAPPED_LINE
