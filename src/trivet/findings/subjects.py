"""Reduces a finding's subject to the words that stay the same from one run to the next."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from trivet.findings.causes import REQUEST_CODES
from trivet.findings.codes import Code
from trivet.findings.finding import Finding
from trivet.support.text import printable, shortened

_LONGEST = 300
_LOOPBACK = r"(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])"
_OF_A_RUN = [
    (r"(?<=://)[^/\s@]*@", ""),  # a user and password in a URL
    (r"\bfile:///[^\s'\"?]*/", "file:"),  # a checkout's or a temporary folder
    (rf"\b(?:https?|wss?)://{_LOOPBACK}(?::\d+)?(?=/)", ""),
    (rf"(?<![\w.-]){_LOOPBACK}(?::\d+)?(?![\w.-])", "localhost"),
    (r"(://[\w.-]+|\.localhost):\d+", r"\1"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "*"),
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d[\d:.+Z-]*", "*"),
]
_OF_DATA = [
    (r"(?<=[\w/*])\?[\w%-]+=[^\s'\")]*", ""),  # a query
    (r"(?<=\w):\d+:\d+(?![\w:])", ""),  # a script's line and column
    (r"\b(line|column|position|port) \d+", r"\1 *"),
    (r"(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z0-9])", "*"),  # a hash or a run's id
    (r"(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{20,}", "*"),  # a token
    (r"\d{5,}", "*"),
    (r"(?<=/)\d+(?![^/\s])", "*"),  # a row's id in a path
]
_LONG_WORD = re.compile(r"[\w-]{20,}", re.ASCII)
_JUMP = re.compile(r"(?=[a-z][A-Z](?![a-z]{2})|[A-Za-z]\d|\d[A-Za-z])")
_THROWN_AT = re.compile(r":(\d+(?::\d+)?)\)+$")

F = TypeVar("F", bound=Finding)
Numbers = dict[object, dict[object, int]]
"""For each subject, the number of each problem that has it."""


def without_varying_parts(text: str) -> str:
    """Replace or remove ports, lines, queries, times and generated ids."""
    text = _replace(text[: 10 * _LONGEST], _OF_A_RUN)
    text = _LONG_WORD.sub(lambda word: "*" if _looks_random(word[0]) else word[0], text)
    return _replace(text, _OF_DATA)


def stable_parameters(text: str) -> str:
    """Do so for a test's parameters, but keep the numbers and queries that tell two tests apart."""
    return _replace(text, _OF_A_RUN)


def _replace(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def _looks_random(word: str) -> bool:
    """A URL-safe token has `-` and `_` as a file's name does, but jumps between cases far more."""
    return word not in (word.lower(), word.upper()) and len(_JUMP.findall(word)) >= 3


def with_stable_subjects(
    findings: Iterable[F], stable: Callable[[F], str], of_a_test: Numbers | None = None
) -> Iterator[F]:
    """Give each finding the subject that `stable` returns, on one line.

    Different problems that get the same subject are numbered, so a known one cannot hide a new one.
    Each page has its own numbers, unless `of_a_test` holds those that a test has used so far.
    """
    numbers = {} if of_a_test is None else of_a_test
    occurrences: Counter[object] = Counter()
    for finding in findings:
        subject = shortened(printable(" ".join(stable(finding).split())), _LONGEST)
        subject = subject.encode(errors="backslashreplace").decode()
        occurrences[key := (finding.code, subject, finding.pages)] += 1
        # A page may repeat a request or an error any number of times.
        problem: object = (finding.pages, occurrences[key])
        if finding.code in REQUEST_CODES:
            problem = finding.subject
        elif finding.code == Code.PAGE_ERROR:
            problem = tuple(_THROWN_AT.findall(finding.message))
        same = numbers.setdefault(key if of_a_test is None else key[:2], {})
        if subject and (number := same.setdefault(problem, len(same) + 1)) > 1:
            subject = f"{subject} ({number})"
        yield finding.model_copy(update={"subject": subject})
