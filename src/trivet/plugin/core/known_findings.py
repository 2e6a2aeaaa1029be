"""Lets a test pass in spite of its known findings, and records them for `--trivet-accept`."""

import os
import re
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from trivet.config.project import Suite
from trivet.errors import ConfigError, TrivetError
from trivet.findings import Code, Finding
from trivet.findings.known import (
    WITHOUT_KNOWN,
    Entry,
    KnownFindings,
    RecordOfTest,
    unused_by_tests,
    unused_notice,
)
from trivet.findings.subjects import (
    Numbers,
    stable_parameters,
    with_stable_subjects,
    without_varying_parts,
)
from trivet.plugin.compat import parameters_of
from trivet.plugin.core.completeness import ran_whole_suite
from trivet.plugin.core.outcomes import has_passed
from trivet.plugin.core.redact_output import secrets_in_use
from trivet.plugin.core.shard_state import SHARD
from trivet.plugin.core.summary import add_notice, fail_run
from trivet.plugin.state import DEPLOYMENTS, ReportHook, owns_a_run, project_of, run_of, suite_of
from trivet.redaction.masking import Secrets
from trivet.support.origins import Origin

_FILES = pytest.StashKey[dict[Path, KnownFindings]]()
_FILTER = pytest.StashKey["_KnownFilter"]()


def known_findings(item: pytest.Item) -> list[Finding]:
    """Return the findings that did not fail this test because they are known."""
    return list(item.stash[_FILTER].known.values()) if _FILTER in item.stash else []


def is_accepting(config: pytest.Config) -> bool:
    return bool(config.getoption("trivet_accept"))


def _file_of(suite: Suite) -> Path | None:
    return (suite.root / suite.known).resolve() if suite.known else None


def _folder_of(suite: Suite) -> str:
    """Return how the ids of the suite's tests begin."""
    folder = Path(os.path.relpath(suite.folder, suite.root)).as_posix()
    return "" if folder == "." else f"{folder}/"


def _read(file: Path) -> KnownFindings:
    from trivet.findings.known_file import read_known  # imports PyYAML, which is slow

    return read_known(file)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    suites = project_of(config).suites.values()
    try:
        config.stash[_FILES] = {file: _read(file) for file in map(_file_of, suites) if file}
    except ConfigError as error:
        raise pytest.UsageError(str(error)) from None
    if is_accepting(config) and not config.stash[_FILES]:
        heading = next((suite.heading for suite in suites), "a suite's settings")
        raise pytest.UsageError(
            f'--trivet-accept needs a file to write: add known = "known.yml" to {heading}.'
        )


@dataclass
class _KnownFilter:
    item: pytest.Item
    suite: Suite
    known: dict[Entry, Finding] = field(default_factory=dict)
    _numbers: dict[str, Numbers] = field(default_factory=dict)

    def __call__(self, findings: list[Finding], *, shared: bool = False) -> list[Finding]:
        config, file = self.item.config, _file_of(self.suite)
        if not any(finding.subject for finding in findings):
            return findings
        if not file:
            self._suggest(f'add known = "known.yml" to {self.suite.heading} and run')
            return findings
        listed, hide = config.stash[_FILES][file], secrets_in_use(config).hide
        # Which test meets the finding of a shared context depends on which tests run.
        place = f"{_folder_of(self.suite)}*" if shared else self.test_id()
        new = []
        numbers = self._numbers.setdefault(place, {})

        def stable(finding: Finding) -> str:
            return without_varying_parts(self._without_this_run(hide(finding.subject)))

        for finding in with_stable_subjects(findings, stable, numbers):
            entry = Entry(finding.code, finding.subject, "tests", place)
            if finding.subject and (is_accepting(config) or listed.covering(entry)):
                self.known[entry] = finding.model_copy(update={"severity": "known"})
                if finding.code == Code.EXTERNAL_REQUEST and not listed.covering(entry):
                    self._say_it_stays_aborted(finding)
            elif listed.lists_elsewhere(entry):
                hint = (
                    f"{finding.hint.rstrip('.')}. {self.suite.known} lists this for other tests. "
                    f"To cover the whole suite, list `{_folder_of(self.suite)}*` there instead."
                )
                new.append(finding.model_copy(update={"hint": hint}))
            else:
                new.append(finding)
        if any(finding.subject for finding in new):
            self._suggest("run")
        return new

    def _say_it_stays_aborted(self, request: Finding) -> None:
        """A page may pass its test without a script that it needs, and then only seem to work."""
        text = f"Accepting leaves requests to {request.subject} aborted. {request.hint} Tests"
        add_notice(self.item.config, text, about=self.item.nodeid)

    def _suggest(self, how: str) -> None:
        text = f"Tests with new findings (to accept them, {how} pytest --trivet-accept)"
        add_notice(self.item.config, text, about=self.item.nodeid)

    def _without_this_run(self, text: str) -> str:
        config = self.item.config
        text = text.replace(run_of(config).id, "*")
        # The suite's own server has another host in each environment that it is attached to.
        deployment = config.stash[DEPLOYMENTS].get(self.suite.name)
        if deployment and (own := Origin.of(deployment.url)):
            text = text.replace(f"{own}/", "/")
        return text

    def test_id(self) -> str:
        """Return the test's id from the project's root, without its browser or xdist group."""
        item = self.item
        inside = [node.name for node in item.listchain() if node.path == item.path][1:]
        name, _, parameters = "::".join(inside).partition("[")
        parameters = parameters.removesuffix("]")
        if browser := parameters_of(item).get("browser_name"):
            parameters = re.sub(rf"^{browser}(-|$)|-{browser}(?=-|$)", "", parameters, count=1)
        # Only the declared secrets, because the others change while the test runs.
        parameters = Secrets(project_of(item.config).secret_values()).hide(parameters)
        parameters = stable_parameters(self._without_this_run(parameters))
        path = Path(os.path.relpath(item.path.parent.resolve(), self.suite.root), item.path.name)
        return f"{path.as_posix()}::{name}" + (f"[{parameters}]" if parameters else "")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if not (suite := suite_of(item)):
        return (yield)
    item.stash[_FILTER] = _KnownFilter(item, suite)
    token = WITHOUT_KNOWN.set(item.stash[_FILTER])
    try:
        return (yield)
    finally:
        WITHOUT_KNOWN.reset(token)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    test = item.stash.get(_FILTER, None)
    if not test or not test.suite.known:
        return report
    if report.failed and test.known:
        # A known finding may still be the reason why an assertion failed.
        report.sections.append(("Known findings", "\n".join(map(str, test.known.values()))))
    if report.when == "teardown":
        record = RecordOfTest(test.test_id(), has_passed(item) and report.passed, list(test.known))
        run_of(item.config).journal("known").append({"suite": test.suite.name, "test": record})
    return report


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not owns_a_run(config):
        return
    journal = run_of(config).journal("known").read()
    for file, listed in config.stash[_FILES].items():
        suites = {s.name: s for s in project_of(config).suites.values() if _file_of(s) == file}
        records = [RecordOfTest.of(line["test"]) for line in journal if line["suite"] in suites]
        whole = {_folder_of(suite): ran_whole_suite(config, suite) for suite in suites.values()}
        unused = unused_by_tests(listed, records, whole)
        name = str(next(iter(suites.values())).known)
        if is_accepting(config):
            listed = _accept(config, file, records, unused)
        elif shard := config.stash.get(SHARD, None):
            from trivet.report.shard_file import KnownFile

            folders = {suite.name: _folder_of(suite) for suite in suites.values()}
            entries = sorted(listed.entries)
            shard.known.append(
                KnownFile(name=name, listed=entries, folders=folders, records=records)
            )
        else:
            for entry in sorted(unused):
                add_notice(config, unused_notice(name, entry), about=entry.place)
        for entry in {entry for record in records for entry in record.found}:
            if listed.covering(entry):
                text = f"Findings that {name} lists as known"
                add_notice(config, text, about=f"{entry.code} {entry.subject}")


def _accept(
    config: pytest.Config, file: Path, records: list[RecordOfTest], unused: set[Entry]
) -> KnownFindings:
    """Update the file from the tests that passed, and return its entries."""
    before = config.stash[_FILES][file]
    new = before.new(entry for record in records if record.passed for entry in record.found)
    for record in records:
        if not record.passed and before.new(record.found):
            text = "Tests whose findings were not accepted, because they did not pass"
            add_notice(config, text, about=record.id)
    if not any(record.passed for record in records):
        return before
    from trivet.findings.known_file import update_known

    try:
        update_known(file, new, unused)
    except TrivetError as error:
        fail_run(config, str(error))
        return before
    for change, entries in (("added to", new), ("removed from", unused)):
        for entry in entries:
            add_notice(config, f"Entries {change} {file.name}", about=str(entry))
    return KnownFindings(before.entries - unused | new)
