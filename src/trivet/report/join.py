"""Joins the shards of a scan or of a pytest run, and makes the checks of the whole run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from trivet.errors import ConfigError
from trivet.findings.causes import entry_key, grouped
from trivet.findings.known_in_tests import KnownFile
from trivet.report.json_report import read_scan
from trivet.report.model import (
    CASE_VERDICTS,
    Case,
    Counts,
    Result,
    Shard,
    StandIn,
    grouped_links,
    run_failure,
)
from trivet.report.shard_file import ShardReport
from trivet.report.split import DURATIONS_FILE
from trivet.support.text import count_notices, counted, first_few

UNUSED_RECORDING = "No test used the recording {}. Delete it, or restore its test."
_EXAMPLES = 10
_NO_COMMIT = "Some shards did not run in a Git checkout, so their commits could not be compared."


def join(parts: Sequence[Result]) -> Result:
    """Return the result that one scan, or one run, of all the parts' cases would give."""
    whole = Result(
        kind=parts[0].kind,
        subject=parts[0].subject,
        cases=_each_case_once(case for part in parts for case in part.cases),
        seconds=max(part.seconds or 0 for part in parts),
        joined_shards=len(parts),
        pages=sum(part.pages for part in parts),
        reused=sum(part.reused for part in parts),
        links=sum(part.links for part in parts),
        diagrams=sum((part.diagrams for part in parts), Counts()),
        formulas=sum((part.formulas for part in parts), Counts()),
        charts=sum((part.charts for part in parts), Counts()),
        mermaid=_distinct(used for part in parts for used in part.mermaid),
        stand_ins=_distinct(used for part in parts for used in part.stand_ins),
        external_links=grouped_links(link for part in parts for link in part.external_links),
        gallery=[diagram for part in parts for diagram in part.gallery],
    )
    if all(part.verdict == "Passed" for part in parts):
        whole.verdict = "Passed"
    findings = [finding for part in parts for finding in part.findings]
    if whole.kind == "scan":
        whole.findings = grouped(findings)
        whole.gallery.sort(key=lambda diagram: diagram.page)
    else:  # these are about the whole run, so a shard can only repeat another's
        whole.findings = list({entry_key(finding): finding for finding in findings}.values())
    return whole


def _each_case_once(cases: Iterable[Case]) -> list[Case]:
    """Every shard reports a file that could not be collected. The worst outcome stands."""
    best_first = sorted(cases, key=lambda case: -CASE_VERDICTS.index(case.verdict))
    distinct = {(case.name, case.kind, case.suite): case for case in best_first}
    return [distinct[key] for key in sorted(distinct)]


def _distinct(stand_ins: Iterable[StandIn]) -> tuple[StandIn, ...]:
    return tuple(sorted(set(stand_ins), key=lambda used: (used.requested, used.version)))


def join_scan(files: Sequence[Path]) -> Result:
    """Read the JSON reports of a site's shards, or the one of a whole site."""
    parts = [read_scan(file) for file in files]
    if len(parts) == 1 and not parts[0].shard:
        return parts[0]
    _require_each_shard_once(files, [part.shard for part in parts], "pages")
    return join(parts)


def _require_each_shard_once(
    files: Sequence[Path], shards: Sequence[Shard | None], contents: str
) -> None:
    files_by_index: dict[int, Path] = {}
    first = shards[0]
    for file, shard in zip(files, shards, strict=True):
        if not first or not shard:
            raise ConfigError(f"{file} is the report of a whole site, not of a --shard.")
        if shard.count != first.count:
            other = f"{files[0]} is one of {first.count}"
            raise ConfigError(f"{file} is one of {shard.count} shards, but {other}.")
        if shard.site and first.site and shard.site != first.site:
            raise ConfigError(f"{file} and {files[0]} are shards of different sets of pages.")
        if shard.index in files_by_index:
            earlier = files_by_index[shard.index]
            raise ConfigError(f"{earlier} and {file} are both shard {shard.index}/{shard.count}.")
        files_by_index[shard.index] = file
    if first and len(files_by_index) < first.count:
        last = min(first.count, len(files_by_index) + 20)
        absent = [f"{k}/{first.count}" for k in range(1, last + 1) if k not in files_by_index]
        raise ConfigError(
            f"A shard is missing, so its {contents} are unchecked: {', '.join(absent)}."
        )


def require_one_run(files: list[Path], parts: list[ShardReport]) -> None:
    """Raise unless these are all the shards of one run, each given once."""
    _require_each_shard_once(files, [part.shard for part in parts], "tests")
    pairs = [(file, part.selection) for file, part in zip(files, parts, strict=True)]
    for file, selection in pairs:
        if not selection.tests_digest:
            raise ConfigError(
                f"{file}: pytest stopped before it had chosen its tests. See its log."
            )
    first_file, first = next((pair for pair in pairs if pair[1].commit), pairs[0])
    for file, other in pairs:
        both = f"{file} and {first_file}"
        if other.commit and other.commit != first.commit:
            commits = f"{other.commit[:12]} and {first.commit[:12]}"
            raise ConfigError(f"{both} are from different commits: {commits}.")
        if other.tests_digest != first.tests_digest:
            differing = _examples(sorted(set(other.tests) ^ set(first.tests)))
            raise ConfigError(
                f"{both} selected different tests. Give every shard the same arguments, and keep "
                f"values that vary out of the tests' ids. Only one of them has:\n{differing}"
            )
        if other.sources != first.sources:
            raise ConfigError(f"{both} ran different versions of the tests or of pyproject.toml.")
        edits = other.uncommitted.items() ^ first.uncommitted.items()
        if other.commit and edits:
            edited = _examples(sorted({name for name, _ in edits}))
            raise ConfigError(f"{both} ran with different uncommitted changes to:\n{edited}")
        if other.surface != first.surface:
            surfaces = " and ".join(one.surface or "the default" for one in (other, first))
            raise ConfigError(f"{both} tested different surfaces: {surfaces}.")
        for suite, target in other.targets.items():
            expected = first.targets.get(suite, target)
            if target != expected:
                raise ConfigError(
                    f"{both} ran suite '{suite}' differently: with {target}, and with {expected}."
                )


def join_run(parts: list[ShardReport]) -> Result:
    """Join a pytest run, and judge it as a whole. The parts must have passed `require_one_run`."""
    parts = sorted(parts, key=lambda part: part.shard.index)
    result = join([part.result for part in parts])
    runs = Counter(index for part in parts for index in part.finished)
    whole_suites = set()
    if len(runs) == len(parts[0].selection.tests):
        whole_suites = set(parts[0].selection.whole_suites)
    known = [(file, file.settle(whole_suites)) for file in _known_files(parts)]
    reasons = [
        *_failed_after_reporting(parts),
        *_not_run_once(parts, runs),
        *_suites_that_only_skipped(result.tests),
        *dict.fromkeys(reason for part in parts for reason in part.whole_run_failures),
        *(reason for file, settled in known for reason in file.second_findings(settled)),
    ]
    if reasons:
        result.verdict = "Failed"
        result.findings += map(run_failure, reasons)
    notices = [notice for part in parts for notice in part.notices]
    notices += [one for file, settled in known for one in file.unused_notices(settled.unused)]
    result.notices = count_notices(notices)
    result.notices += _unused_files(parts, whole_suites)
    if not all(part.selection.commit for part in parts):
        result.notices.append(_NO_COMMIT)
    return result


def durations_in(parts: list[ShardReport]) -> dict[str, float]:
    return {p.selection.tests[i]: seconds for p in parts for i, seconds in p.finished.items()}


def _failed_after_reporting(parts: list[ShardReport]) -> Iterator[str]:
    for part in parts:
        if part.result.verdict == "Passed" and part.exit_status != 0:
            how = f"ended with exit status {part.exit_status}"
            if part.exit_status is None:
                how = "was killed before it ended"
            name = f"{part.shard.index}/{part.shard.count}"
            yield f"The tests of shard {name} passed, but pytest {how}. See its log."


def _not_run_once(parts: list[ShardReport], runs: Mapping[int, int]) -> Iterator[str]:
    names = parts[0].selection.tests
    never = [name for index, name in enumerate(names) if index not in runs]
    repeated = [names[index] for index, times in sorted(runs.items()) if times > 1]
    cause = ""
    if len({part.selection.durations_digest for part in parts}) > 1:
        cause = f" The shards read different versions of {DURATIONS_FILE}."
    for tests, where in ((never, "no shard"), (repeated, "more than one shard")):
        if tests:
            yield f"{counted(len(tests), 'test')} ran in {where}.{cause}\n{_examples(tests)}"


def _examples(tests: list[str]) -> str:
    return first_few(tests, _EXAMPLES, "\n")


def _suites_that_only_skipped(tests: list[Case]) -> Iterator[str]:
    ran = {test.suite for test in tests if test.verdict not in ("skipped", "xfailed")}
    for suite in sorted({test.suite for test in tests if test.suite} - ran):
        yield f"No test ran in suite '{suite}': every one was skipped."


def _known_files(parts: list[ShardReport]) -> Iterator[KnownFile]:
    for file in parts[0].known:
        same = (one for part in parts for one in part.known if one.name == file.name)
        records = [record for one in same for record in one.records]
        yield file.model_copy(update={"records": records})


def _unused_files(parts: list[ShardReport], whole: set[str]) -> Iterator[str]:
    for suite in sorted(whole):
        unused = (set(part.unused_baselines.get(suite, ())) for part in parts)
        for file in sorted(set.intersection(*unused)):
            yield f"No test used the baseline {file}. Delete it, or restore its test."
        unused = (set(part.unused_recordings.get(suite, ())) for part in parts)
        yield from map(UNUSED_RECORDING.format, sorted(set.intersection(*unused)))
