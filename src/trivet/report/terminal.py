"""Prints a scan's findings and progress in the terminal."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from trivet.docs.result import ScanResult
from trivet.findings import Code, Finding
from trivet.findings.causes import CAUSES_PER_CODE
from trivet.support.text import printable

# A script can cause any number of these.
_MAY_FLOOD = (Code.PAGE_ERROR, Code.EXTERNAL_REQUEST, Code.EXTERNAL_SCRIPT, Code.MISSING_RESOURCE)
_PAGES_SHOWN = 5
_EXCERPT_WIDTH = 160
_SECONDS_PER_LINE = 10


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def one_line(text: str) -> str:
    # CI systems treat any line that begins with `::` or contains `##[` as a command.
    return printable(text).replace("\n", "\\n").replace("##[", "## [")


def describe(finding: Finding) -> Text:
    source, pages = finding.source, finding.pages
    place = f"{source.file}:{source.line}" if source else "".join(pages[:1])
    is_error = finding.severity == "error"
    headline, *rest = finding.message.strip().split("\n")
    text = Text()
    text.append(f"{one_line(place)}: " if place else "", "bold")
    label = finding.code if is_error else f"{finding.code} (warning)"
    text.append(label, "bold red" if is_error else "yellow")
    text.append(f" {one_line(headline)}")
    for line in rest:
        text.append(f"\n  | {one_line(line)}")
    if source and finding.excerpt.strip():
        text.append(f"\n{source.line:>5} | ", "blue")
        text.append(one_line(finding.excerpt.rstrip()[:_EXCERPT_WIDTH]))
    more = f" and {len(pages) - _PAGES_SHOWN:,} more" if len(pages) > _PAGES_SHOWN else ""
    is_redundant = pages == ((source.file,) if source else pages[:1])
    notes = {
        "pages": "" if is_redundant else ", ".join(pages[:_PAGES_SHOWN]) + more,
        "count": f"{finding.count:,} like this" if finding.count > max(len(pages), 1) else "",
        "help": finding.hint,
        "repeat": finding.repeat if is_error else "",
    }
    for name, note in notes.items():
        if note:
            text.append(f"\n  {name}: ", "cyan")
            text.append(one_line(note))
    return text


def abridged(findings: Iterable[Finding]) -> tuple[list[Finding], list[str]]:
    """Return the findings to print, and a line for each flood on one page that is cut short."""
    shown = []
    counts: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        counts[key := (finding.code, "".join(finding.pages[:1]))] += 1
        if finding.code not in _MAY_FLOOD or counts[key] <= CAUSES_PER_CODE:
            shown.append(finding)
    return shown, [
        f"{one_line(page)}: {code} {count - CAUSES_PER_CODE:,} more are not shown. "
        "The HTML report lists them all."
        for (code, page), count in counts.items()
        if code in _MAY_FLOOD and count > CAUSES_PER_CODE
    ]


def describe_all(findings: Iterable[Finding]) -> list[Text]:
    shown, left_out = abridged(findings)
    return [*map(describe, shown), *map(Text, left_out)]


def summary(result: ScanResult) -> str:
    totals = f"{counted(len(result.errors), 'error')}, {counted(len(result.warnings), 'warning')}"
    totals += f", {counted(len(result.known), 'known finding')}" if result.known else ""
    shard = f" in shard {result.shard.index}/{result.shard.count}" if result.shard else ""
    drawn = f"{result.diagrams.rendered:,} of {counted(result.diagrams.found, 'diagram')} drawn"
    reused = f" ({result.reused:,} from the cache)" if result.reused else ""
    return f"Checked {counted(result.pages, 'page')}{reused}{shard}, {drawn}: {totals}."


def show(result: ScanResult, last_line: str | None = None) -> None:
    console = Console(soft_wrap=True, highlight=False)
    # Errors come last, so that they stay on the screen.
    for text in (*describe_all(result.warnings), *describe_all(result.errors)):
        console.print(text, end="\n\n")
    for used in () if last_line else result.mermaid:
        line = f"Mermaid: {used.version} stood in for {used.requested}."
        console.print(Text(one_line(line), "dim"))
    if result.stand_ins:
        versions = (f"{used.version} for {used.requested}" for used in result.stand_ins)
        console.print(Text(one_line(f"Stand-ins: {', '.join(versions)}."), "dim"))
    console.print(Text(last_line or summary(result), "bold red" if result.errors else "bold green"))


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that updates a progress bar, or prints plain lines if there is no TTY."""
    if not sys.stderr.isatty():
        yield _plain_progress()
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Building", total=None)
        yield lambda done, total: bar.update(
            task, description="Checking", completed=done, total=total
        )


def _plain_progress() -> Callable[[int, int], None]:
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if not done or time.monotonic() - last > _SECONDS_PER_LINE:
            last = time.monotonic()
            line = f"{done:,} of {total:,} pages" if done else f"Checking {counted(total, 'page')}"
            print(line, file=sys.stderr, flush=True)

    return report
