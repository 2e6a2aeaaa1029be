"""Reduces a finding's subject to the words that stay the same from one run to the next."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from trivet.findings.codes import Code
from trivet.findings.finding import Finding
from trivet.text import printable, shortened

_LONGEST = 300
_LOOPBACK = r"(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])"
_VARYING = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"(?<=://)[^/\s@]*@", ""),  # a user and password in a URL
        (r"(?<=[\w/])\?[\w%-]+=[^\s'\")]*", ""),  # a query
        (r"(?<=\w):\d+:\d+(?![\w:])", ""),  # a script's line and column
        (rf"\b(?:https?|wss?)://{_LOOPBACK}(?::\d+)?(?=/)", ""),
        (rf"(?<![\w.-]){_LOOPBACK}(?::\d+)?(?![\w.-])", "localhost"),
        (r"(://[\w.-]+):\d+", r"\1"),
        (r"\b(line|column|position|port) \d+", r"\1 *"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "*"),
        (r"\b\d{4}-\d\d-\d\d[T ]\d\d[\d:.+Z-]*", "*"),
        (r"(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z0-9])", "*"),  # a hash or a run's id
        (r"(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{20,}", "*"),  # a token
        (r"\d{5,}", "*"),
        (r"(?<=/)\d+(?![^/\s])", "*"),  # a row's id in a path
    ]
]
_REQUESTS = (Code.EXTERNAL_REQUEST, Code.MISSING_RESOURCE, Code.SERVER_ERROR)

F = TypeVar("F", bound=Finding)


def without_varying_parts(text: str) -> str:
    """Replace or remove ports, lines, queries, times and generated ids."""
    text = text[: 10 * _LONGEST]
    for pattern, replacement in _VARYING:
        text = pattern.sub(replacement, text)
    return text


def with_stable_subjects(findings: Iterable[F], stable: Callable[[F], str]) -> Iterator[F]:
    """Give each finding the subject that `stable` returns, on one line.

    Different problems that get the same subject are numbered, so a known one cannot hide a new one.
    """
    numbers: dict[object, dict[object, int]] = {}
    for index, finding in enumerate(findings):
        subject = shortened(printable(" ".join(stable(finding).split())), _LONGEST)
        subject = subject.encode(errors="backslashreplace").decode()
        # A page may repeat a request or an error any number of times.
        problem = finding.subject if finding.code in _REQUESTS else index
        if subject and finding.code != Code.PAGE_ERROR:
            same = numbers.setdefault((finding.code, subject, finding.pages), {})
            if (number := same.setdefault(problem, len(same) + 1)) > 1:
                subject = f"{subject} ({number})"
        yield finding.model_copy(update={"subject": subject})
