"""Joins the shards of a pytest run into one report, and makes the checks of the whole run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from trivet.errors import ConfigError
from trivet.findings.known import KnownFindings, unused_by_tests, unused_notice
from trivet.report.html.entries import VERDICTS
from trivet.report.html.model import Outcome, Report, run_problem
from trivet.report.json_report import require_each_shard_once
from trivet.report.notices import count_notices
from trivet.report.terminal import counted
from trivet.shards.durations import FILE_NAME
from trivet.shards.shard_file import ShardReport

_EXAMPLES = 10
_NO_COMMIT = "Some shards did not run in a Git checkout, so their commits could not be compared."


def require_one_run(files: list[Path], parts: list[ShardReport]) -> None:
    """Raise unless these are all the shards of one run, each given once."""
    require_each_shard_once(files, [part.shard for part in parts], "tests")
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
        if other.commit and (edits := other.uncommitted.items() ^ first.uncommitted.items()):
            edited = _examples(sorted({name for name, _ in edits}))
            raise ConfigError(f"{both} ran with different uncommitted changes to:\n{edited}")
        if other.surface != first.surface:
            surfaces = " and ".join(one.surface or "the default" for one in (other, first))
            raise ConfigError(f"{both} tested different surfaces: {surfaces}.")
        for suite, target in other.targets.items():
            if target != (expected := first.targets.get(suite, target)):
                raise ConfigError(
                    f"{both} ran suite '{suite}' differently: with {target}, and with {expected}."
                )


def join(parts: list[ShardReport]) -> Report:
    """Return the report of the whole run. The parts must have passed `require_one_run`."""
    parts = sorted(parts, key=lambda part: part.shard.index)
    tests = _each_test_once(test for part in parts for test in part.report.tests)
    runs = Counter(index for part in parts for index in part.finished)
    is_complete = len(runs) == len(parts[0].selection.tests)
    whole = set(parts[0].selection.whole_suites) if is_complete else set()
    reasons = [
        *_not_run_once(parts, runs),
        *_suites_that_only_skipped(tests),
        *dict.fromkeys(reason for part in parts for reason in part.whole_run_failures),
    ]
    problems = {(one.severity, one.cause): one for part in parts for one in part.report.problems}
    notices = [notice for part in parts for notice in part.notices]
    has_passed = not reasons and all(part.report.verdict == "Passed" for part in parts)
    return Report(
        subject=parts[0].report.subject,
        verdict="Passed" if has_passed else "Failed",
        figures={
            "Tests": f"{len(tests):,}",
            "Shards": str(len(parts)),
            "Seconds in the slowest shard": f"{max(part.seconds for part in parts):.1f}",
        },
        problems=[*problems.values(), *map(run_problem, reasons)],
        tests=tests,
        notices=[
            *count_notices([*notices, *_unused_known_findings(parts, whole)]),
            *_unused_baselines(parts, whole),
            *([] if all(part.selection.commit for part in parts) else [_NO_COMMIT]),
        ],
        gallery=[picture for part in parts for picture in part.report.gallery],
    )


def durations_in(parts: list[ShardReport]) -> dict[str, float]:
    return {p.selection.tests[i]: seconds for p in parts for i, seconds in p.finished.items()}


def _each_test_once(tests: Iterable[Outcome]) -> list[Outcome]:
    """Every shard reports a file that could not be collected. The worst outcome stands."""
    best_first = sorted(tests, key=lambda test: -VERDICTS.index(test.verdict))
    return sorted({test.name: test for test in best_first}.values(), key=lambda test: test.name)


def _not_run_once(parts: list[ShardReport], runs: Mapping[int, int]) -> Iterator[str]:
    names = parts[0].selection.tests
    never = [name for index, name in enumerate(names) if index not in runs]
    repeated = [names[index] for index, times in sorted(runs.items()) if times > 1]
    splits_differ = len({part.selection.durations_digest for part in parts}) > 1
    cause = f" The shards read different versions of {FILE_NAME}." if splits_differ else ""
    for tests, where in ((never, "no shard"), (repeated, "more than one shard")):
        if tests:
            yield f"{counted(len(tests), 'test')} ran in {where}.{cause}\n{_examples(tests)}"


def _examples(tests: list[str]) -> str:
    more = [f"and {len(tests) - _EXAMPLES:,} more"] if len(tests) > _EXAMPLES else []
    return "\n".join([*tests[:_EXAMPLES], *more])


def _suites_that_only_skipped(tests: list[Outcome]) -> Iterator[str]:
    ran = {test.suite for test in tests if test.verdict not in ("skipped", "xfailed")}
    for suite in sorted({test.suite for test in tests if test.suite} - ran):
        yield f"No test ran in suite '{suite}': every one was skipped."


def _unused_known_findings(parts: list[ShardReport], whole: set[str]) -> Iterator[tuple[str, str]]:
    for file in parts[0].known:
        same = (one for part in parts for one in part.known if one.name == file.name)
        records = [record for one in same for record in one.records]
        is_whole = {folder: suite in whole for suite, folder in file.folders.items()}
        for entry in sorted(unused_by_tests(KnownFindings(file.listed), records, is_whole)):
            yield unused_notice(file.name, entry), entry.place


def _unused_baselines(parts: list[ShardReport], whole: set[str]) -> Iterator[str]:
    for suite in sorted(whole):
        unused = (set(part.unused_baselines.get(suite, ())) for part in parts)
        for file in sorted(set.intersection(*unused)):
            yield f"No test used the baseline {file}. Delete it, or restore its test."
