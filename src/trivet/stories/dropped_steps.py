"""Finds steps and headings that Gherkin reads as description text, so that they would never run.

Gherkin takes any line that it does not recognise, between a heading and the first step, for prose.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import TYPE_CHECKING

from trivet.findings import Code
from trivet.stories import parsing
from trivet.stories.parsing import Node, RuleViolation, line_of

if TYPE_CHECKING:
    from trivet.stories.runner import StepMatcher

_STEPS = ("given", "when", "then", "and", "but")
_HEADINGS = ("rule", "background", "scenario", "scenarioOutline")
_FULL_STOP = re.compile(r"[.!?:…。！？：؟।۔։።][\"'”’»)*_`]*$")  # noqa: RUF001
_ONE_WORD = re.compile(r"[^\W\d_]\S*\s+")
_LONGEST_KEYWORD = 25
_HINT = (
    "Spell the keyword as Gherkin does, with one plain space after a step's and a colon after a "
    "heading's. If this is prose, reword its beginning or end it with a full stop."
)


@dataclass
class _Line:
    number: int
    text: str
    continues_a_sentence: bool
    is_prose: bool
    """Whether it is part of a sentence that ends with a full stop, as a step seldom does."""


def mistyped_keywords(feature: Node, source: str) -> Iterator[RuleViolation]:
    """Judge by the text alone."""
    for node, lines in _descriptions(feature, source):
        headings = parsing.keywords(feature, *_HEADINGS)
        if "examples" in node:  # outside a Scenario, "Examples:" can only be prose
            headings += parsing.keywords(feature, "examples")
        heading = re.compile(rf"({'|'.join(re.escape(_plain(word)) for word in headings)})\s*:")
        for line, following in zip(lines, [*lines[1:], None], strict=False):
            is_step = "steps" in node and _looks_like_a_step(line, feature)
            heads_steps = following and _heads_steps(line, following, headings, feature)
            if is_step or heads_steps or heading.match(_plain(line.text)):
                yield _dropped(line.number, line.text)
    for background in parsing.descendants(feature, "background"):
        if not background["steps"] and _after_keyword(background["name"], feature):
            message = f"Gherkin reads '{background['name']}' as a name, so it would never run."
            hint = "Put the step on a line of its own."
            yield RuleViolation(line_of(background), Code.STORY_SYNTAX, message, hint)


def defined_steps_in_descriptions(
    feature: Node, source: str, matcher: "StepMatcher"
) -> Iterator[RuleViolation]:
    """Find lines that a step definition matches, whatever became of their keyword."""
    for node, lines in _descriptions(feature, source):
        for line in lines:
            if "steps" in node:
                texts = list(_possible_steps(line, feature))
            else:
                texts = [_after_keyword(line.text, feature)]
            found = (matcher.matches(_with_example(text, node)) for text in texts if text)
            expressions = (match.definition.expression for matches in found for match in matches)
            # One such as "{}" has no words of its own, and matches any prose.
            if any(re.search(r"\w", re.sub(r"\{.*?\}", "", one)) for one in expressions):
                yield _dropped(line.number, line.text)


def _dropped(number: int, text: str) -> RuleViolation:
    visible = "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
    message = f"Gherkin reads '{visible}' as description, so it would never run."
    return RuleViolation(number, Code.STORY_SYNTAX, message, _HINT)


def _descriptions(feature: Node, source: str) -> Iterator[tuple[Node, list[_Line]]]:
    written = [line.strip() for line in source.split("\n")]
    nodes = [feature, *parsing.descendants(feature, "rule", "background", "scenario")]
    nodes += [examples for node in nodes for examples in node.get("examples", ())]
    for node in nodes:
        number = line_of(node)
        lines: list[_Line] = []
        for text in filter(None, map(str.strip, node["description"].split("\n"))):
            number = written.index(text, number) + 1
            is_next = bool(lines) and lines[-1].number == number - 1
            has_stop = bool(_FULL_STOP.search(text))
            continues = is_next and text[0].islower() and (has_stop or not lines[-1].is_prose)
            lines.append(_Line(number, text, continues, has_stop))
        for index in reversed(range(1, len(lines))):
            if lines[index].continues_a_sentence and lines[index].is_prose:
                lines[index - 1].is_prose = True
        yield node, lines


def _looks_like_a_step(line: _Line, feature: Node) -> bool:
    if line.continues_a_sentence:
        return False
    text = _plain(line.text)
    openers = _step_keywords(feature, "given", "when")
    for keyword in _step_keywords(feature, *_STEPS):
        word = keyword.rstrip()
        if text.startswith((keyword, f"{word}:")) or text == word:
            return True
        if word == keyword:  # only a space shows where a keyword ends
            continue
        typed = " ".join(text.split()[: len(word.split())]).removesuffix(":")
        if _is_slip(typed, word) and (keyword in openers or not line.is_prose):
            return True
        if keyword in openers and not line.is_prose and _is_one_letter_off(typed, word):
            return True
    return False


def _is_slip(typed: str, word: str) -> bool:
    """Whether two letters are swapped or one is doubled, which seldom makes another word."""
    swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    doubled = (word[: n + 1] + word[n:] for n in range(len(word)))
    return len(word) > 2 and typed in (*swapped, *doubled)


def _is_one_letter_off(typed: str, word: str) -> bool:
    """A short keyword, or a changed ending, too often gives a word such as "They" or "Gives"."""
    edits = (
        f"{re.escape(word[:n])}.?{re.escape(word[n + skipped :])}"
        for n in range(1, len(word) - 1)
        for skipped in (0, 1)
    )
    return len(word) > 4 and any(re.fullmatch(edit, typed) for edit in edits)


def _heads_steps(line: _Line, following: _Line, headings: list[str], feature: Node) -> bool:
    """Whether this is a misspelt heading, such as `Backgroud:`, above a well-formed step."""
    if following.is_prose or not _after_keyword(following.text, feature):
        return False
    typed = _plain(line.text).partition(":")[0]
    return bool(get_close_matches(typed, map(_plain, headings), cutoff=0.8))


def _possible_steps(line: _Line, feature: Node) -> Iterator[str]:
    """Yield what would be the step's text, for each beginning that could stand for a keyword."""
    keywords = [word.strip() for word in _step_keywords(feature, *_STEPS)]
    text = " ".join(line.text.split())
    for cut in range(min(len(text), _LONGEST_KEYWORD)):
        start = text[:cut]
        is_any_word = not line.continues_a_sentence and (not start or _ONE_WORD.fullmatch(start))
        if is_any_word or get_close_matches(_plain(start), keywords, cutoff=0.5):
            yield text[cut:]


def _with_example(text: str, node: Node) -> str:
    for examples in node.get("examples", ())[:1]:
        for row in examples["tableBody"][:1]:
            for name, value in zip(parsing.columns(examples), parsing.cells(row), strict=True):
                text = text.replace(f"<{name}>", value)
    return text


def _after_keyword(text: str, feature: Node) -> str:
    """Return the text of a well-formed step. Here, `*` more likely begins an item of a list."""
    words = set(parsing.keywords(feature, *_STEPS)) - {"* "}
    keyword = max((word for word in words if text.startswith(word)), key=len, default=text)
    return text.removeprefix(keyword).strip()


def _step_keywords(feature: Node, *kinds: str) -> set[str]:
    """People who write in another language also slip into English."""
    words = [*parsing.keywords(feature, *kinds), *parsing.keywords({"language": "en"}, *kinds)]
    return set(map(_plain, words))


@lru_cache(maxsize=1024)  # the keywords are compared with every line
def _plain(text: str) -> str:
    """Remove what a reader overlooks: case, accents, kinds of space, and invisible characters."""
    text = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    text = re.sub(r"(?<=\w)\u200b", " ", text)
    text = "".join(sign for sign in text if unicodedata.category(sign) != "Cf")
    # In a short word an accent changes the meaning, as in the Italian for "is" and "and".
    text = re.sub(r"\S{5,}", lambda word: re.sub("[\u0300-\u036f]", "", word[0]), text)
    return re.sub(r"\s+", " ", text)
