"""Prints a result, and a scan's progress, in the terminal."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from trivet.findings import Code, Finding
from trivet.findings.causes import CAUSES_PER_CODE
from trivet.report.entries import failures_of, verdict_counts
from trivet.report.model import Result
from trivet.support.text import counted, first_few, printable

# A script can cause any number of these.
_MAY_FLOOD = (Code.PAGE_ERROR, Code.EXTERNAL_REQUEST, Code.EXTERNAL_SCRIPT, Code.MISSING_RESOURCE)
_EXTERNAL = (Code.EXTERNAL_REQUEST, Code.EXTERNAL_RUNTIME, Code.EXTERNAL_SCRIPT)
_ABOUT_EXTERNAL = "--html lists them. To hide them, pass --block ORIGIN or --ignore 'external-*'."
_FINDINGS_PER_CODE = 25
_HOSTS_SHOWN = 6
_PAGES_SHOWN = 5
_EXCERPT_WIDTH = 160
_SECONDS_PER_LINE = 10


def one_line(text: str) -> str:
    # CI systems treat any line that begins with `::` or contains `##[` as a command.
    return printable(text).replace("\n", "\\n").replace("##[", "## [")


def describe(finding: Finding, label: str = "") -> Text:
    source = finding.source
    text = Text()
    if source:
        text.append(one_line(f"{source.file}:{source.line}: "), "bold")
    elif finding.pages:
        text.append(one_line(f"{finding.pages[0]}: "), "bold")
    if finding.severity == "error":
        text.append(label or finding.code, "bold red")
    else:
        text.append(f"{finding.code} (warning)", "yellow")
    headline, *rest = finding.message.strip().split("\n")
    text.append(f" {one_line(headline)}")
    for line in rest:
        text.append(f"\n  | {one_line(line)}")
    if source and finding.excerpt.strip():
        text.append(f"\n{source.line:>5} | ", "blue")
        text.append(one_line(finding.excerpt.rstrip()[:_EXCERPT_WIDTH]))
    for name, note in _notes_on(finding):
        text.append(f"\n  {name}: ", "cyan")
        text.append(one_line(note))
    return text


def _notes_on(finding: Finding) -> Iterator[tuple[str, str]]:
    pages = finding.pages
    in_headline = (finding.source.file,) if finding.source else pages[:1]
    if pages and pages != in_headline:
        yield "pages", first_few(pages, _PAGES_SHOWN)
    if finding.count > max(len(pages), 1):
        yield "count", f"{finding.count:,} like this"
    if finding.hint:
        yield "help", finding.hint
    if finding.repeat and finding.severity == "error":
        yield "repeat", finding.repeat


def abridged(findings: Iterable[Finding]) -> tuple[list[Finding], list[str]]:
    """Return the findings to print, and a line for each flood that is cut short."""
    shown = []
    on_page: Counter[tuple[str, str]] = Counter()
    in_all: Counter[str] = Counter()
    for finding in findings:
        if finding.code in _MAY_FLOOD:
            key = (finding.code, "".join(finding.pages[:1]))
            on_page[key] += 1
            if on_page[key] > CAUSES_PER_CODE:
                continue
        in_all[finding.code] += 1
        if in_all[finding.code] <= _FINDINGS_PER_CODE:
            shown.append(finding)
    floods = {f"{page}: {code}": n - CAUSES_PER_CODE for (code, page), n in on_page.items()}
    floods |= {f"{code}:": count - _FINDINGS_PER_CODE for code, count in in_all.items()}
    return shown, [
        f"{one_line(name)} {count:,} more are not shown. The HTML report lists them all."
        for name, count in floods.items()
        if count > 0
    ]


def split_warnings(result: Result) -> tuple[list[Finding], str]:
    """Return a scan's warnings without those about other origins, and one line for those."""
    external = [one for one in result.warnings if one.code in _EXTERNAL]
    others = [one for one in result.warnings if one.code not in _EXTERNAL]
    if not external:
        return others, ""
    pages: Counter[str] = Counter()
    for finding in external:
        pages[finding.subject.partition(" ")[0] or finding.code] += len(finding.pages)
    hosts = first_few([host for host, _ in pages.most_common()], _HOSTS_SHOWN)
    count = counted(len(external), "warning")
    return others, one_line(f"Requests to other origins ({count}): {hosts}.")


def describe_all(findings: Iterable[Finding]) -> list[Text]:
    shown, left_out = abridged(findings)
    return [*map(describe, shown), *map(Text, left_out)]


def show(result: Result, last_line: str | None = None) -> None:
    """Print the result. `last_line` replaces the summary, and what it says about Mermaid."""
    console = Console(soft_wrap=True, highlight=False)
    for notice in result.notices:
        console.print(Text(one_line(notice), "yellow"))
    if result.kind == "scan":
        # Errors come last, so that they stay on the screen.
        warnings, external = split_warnings(result)
        texts = [*describe_all(warnings), *describe_all(result.errors)]
        if external:
            texts.insert(0, Text(f"{external} {_ABOUT_EXTERNAL}", "yellow"))
    else:
        texts = [describe(cause.in_brief(), cause.label) for cause in failures_of(result)]
    for text in texts:
        console.print(text, end="\n\n")
    for test in result.tests:
        if test.verdict in ("failed", "error"):
            console.print(Text(f"{test.verdict.upper()} {one_line(test.name)}", "red"))
    if not last_line:
        for used in result.mermaid:
            line = f"Mermaid: {used.version} stood in for {used.requested}."
            console.print(Text(one_line(line), "dim"))
    if result.stand_ins:
        versions = (f"{used.version} for {used.requested}" for used in result.stand_ins)
        console.print(Text(one_line(f"Stand-ins: {', '.join(versions)}."), "dim"))
    unchecked = _unchecked(result)
    if unchecked and result.kind == "scan" and not last_line:
        console.print(Text(unchecked, "dim"))
    style = "bold green" if result.verdict == "Passed" else "bold red"
    console.print(Text(last_line or _summary(result), style))


def _summary(result: Result) -> str:
    if result.kind == "run":
        counts = ", ".join(f"{n:,} {verdict}" for verdict, n in verdict_counts(result).items())
        shards = counted(result.joined_shards, "shard")
        return f"{result.verdict}: {counts or 'no tests'} in {shards}."
    pages = counted(result.pages, "page")
    if result.reused:
        pages += f" ({result.reused:,} from the cache)"
    if result.shard:
        pages += f" in shard {result.shard.index}/{result.shard.count}"
    parts = [pages]
    if result.links:
        parts.append(counted(result.links, "link"))
    for noun, drawn in result.drawings.items():
        parts.append(f"{drawn.rendered:,} of {counted(drawn.found, noun)} drawn")
    totals = f"{counted(len(result.errors), 'error')}, {counted(len(result.warnings), 'warning')}"
    if result.known:
        totals += f", {counted(len(result.known), 'known finding')}"
    return f"Checked {', '.join(parts)}: {totals}."


def _unchecked(result: Result) -> str:
    hung: set[str] = set()
    partly = result.not_fully_checked
    for finding in result.findings:
        if finding.code == Code.PAGE_UNRESPONSIVE:
            hung.update(finding.pages)
    parts, sentences = [], []
    if hung:
        parts.append(f"{counted(len(hung), 'page')} that did not respond")
    if result.external_links:
        parts.append(f"{counted(len(result.external_links), 'link')} to other sites")
    if parts:
        sentences.append(f"Not checked: {', '.join(parts)}.")
    if partly:
        sentences.append(f"{counted(len(partly), 'page')} not fully checked.")
    return " ".join(sentences)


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
        if not done:
            line = f"Checking {counted(total, 'page')}"
        elif time.monotonic() - last > _SECONDS_PER_LINE:
            line = f"{done:,} of {total:,} pages"
        else:
            return
        last = time.monotonic()
        print(line, file=sys.stderr, flush=True)

    return report
