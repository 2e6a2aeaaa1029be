"""The prose of a page and of its source, in one form, so that the same patterns read both."""

import html
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from pydantic import BaseModel

CODE = "\ue000"
"""Stands for each character of inline code, so that no pattern matches inside it."""
_CODE_ON_PAGE = re.compile("\ue000[^\ue001]*\ue001")
INLINE_CODE = r"(?<![`\\])(?P<ticks>`{1,9})(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)"
_CODE_IN_SOURCE = re.compile(INLINE_CODE + r"|<code\b.{1,2000}?</code>")
_NOT_SHOWN = re.compile(r"(?<=\])\([^()\s]*\)|</?[a-zA-Z][^<>:]*>|\{ ?[.:#][^{}]*\}")


class Passage(BaseModel, frozen=True):
    """The text of one paragraph, list item, cell or heading."""

    text: str
    """Inline code is between U+E000 and U+E001, and a `<br>` is a vertical tab."""
    follows_rule: bool = False


class PageProse(BaseModel, frozen=True):
    passages: tuple[Passage, ...] = ()
    """Only those that have a character of some markup."""
    empty_links: tuple[str, ...] = ()
    """The text of each link that has no target."""


@dataclass(frozen=True)
class Prose:
    text: str
    masked: str
    """The same text with `CODE` in place of its inline code."""

    @classmethod
    def of_passage(cls, passage: Passage) -> Self:
        text = passage.text
        if passage.follows_rule:
            text = f"---\n{text}"
        return cls(re.sub("[\ue000\ue001]", "`", text), _CODE_ON_PAGE.sub(_mask, text))

    @classmethod
    def of_source(cls, text: str) -> Self:
        """`text` must have no blocks of code."""
        return cls(text, _CODE_IN_SOURCE.sub(_mask, text))

    @cached_property
    def unescaped(self) -> "Prose":
        """What a reader sees of the characters that the author escaped."""
        return Prose.of_source(html.unescape(re.sub(r"\\([^\w\s])", r"\1", self.text)))

    def words_at(self, offset: int) -> str:
        """Return the next letters and digits, which a build leaves as they are."""
        ahead = html.unescape(_NOT_SHOWN.sub("", self.text[offset : offset + 300]))
        return re.sub(r"[\W_]+", "", ahead)[:40]


def _mask(match: re.Match[str]) -> str:
    return CODE * len(match[0])
