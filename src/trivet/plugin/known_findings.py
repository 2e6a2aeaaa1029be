"""Lets a test pass in spite of its known findings, and records them for `--trivet-accept`."""

from pathlib import Path

import pytest

from trivet.config.project import Suite
from trivet.errors import TrivetError
from trivet.findings import Code, Finding
from trivet.findings.known import (
    WITHOUT_KNOWN,
    Entry,
    KnownFindings,
    with_included,
    without_repeats,
)
from trivet.findings.known_in_tests import KnownFile, RecordOfTest
from trivet.findings.subjects import Numbers, with_stable_subjects
from trivet.findings.varying_parts import stable_parameters
from trivet.plugin.completeness import CompletenessPlugin
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import LoggedTest, RunningTest, State, Wrapper, without_browser
from trivet.redaction.masking import Secrets
from trivet.support.files import relative_path
from trivet.support.origins import Origin


class KnownFindingsPlugin:
    _item: pytest.Item
    _suite: Suite

    def __init__(
        self,
        state: State,
        servers: ServersPlugin,
        secrets: SecretsPlugin,
        completeness: CompletenessPlugin,
    ) -> None:
        self._state, self._servers, self._secrets = state, servers, secrets
        self._completeness = completeness
        self._is_accepting: bool = state.config.getoption("trivet_accept")
        self._files: dict[Path, KnownFindings] = {}
        self.met: dict[Entry, Finding] = {}
        """The findings that did not fail the running test, because they are known."""
        self._numbers: dict[str, Numbers] = {}

    def pytest_sessionstart(self) -> None:
        suites = self._state.project.suites.values()
        for file in filter(None, map(_file_of, suites)):
            from trivet.findings.known_file import read_known  # imports a slow YAML library

            try:
                self._files[file] = read_known(file)
            except TrivetError as error:
                raise pytest.UsageError(str(error)) from None
        if self._is_accepting and not self._files:
            heading = next((suite.heading for suite in suites), "a suite's settings")
            raise pytest.UsageError(
                f'--trivet-accept needs a file to write: add known = "known.yml" to {heading}.'
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self.met, self._numbers = {}, {}
        suite = self._state.suite_of(item)
        if not suite:
            return (yield)
        self._item, self._suite = item, suite
        token = WITHOUT_KNOWN.set(self._without_known)
        try:
            return (yield)
        finally:
            WITHOUT_KNOWN.reset(token)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Wrapper:
        """A retry starts afresh, except that its wider fixtures will not be set up again."""
        self.met = {entry: one for entry, one in self.met.items() if entry.is_pattern}
        self._numbers = {place: one for place, one in self._numbers.items() if place.endswith("*")}
        return (yield)

    def _without_known(self, findings: list[Finding], *, shared: bool = False) -> list[Finding]:
        suite, file = self._suite, _file_of(self._suite)
        if not any(finding.subject for finding in findings):
            return findings
        if not file:
            self._suggest(f'add known = "known.yml" to {suite.heading} and run')
            return findings
        listed, hide = self._files[file], self._secrets.in_use().hide
        # Which test meets the finding of a shared context depends on which tests run.
        everywhere = f"{_folder_of(suite)}*"
        place = everywhere if shared else self._test_id()

        def stable(subject: str) -> str:
            return self._without_this_run(hide(subject))

        numbers, judged = self._numbers.setdefault(place, {}), []
        for finding in with_stable_subjects(with_included(findings), stable, numbers):
            entry = Entry(finding.code, finding.subject, "tests", place).moved_to(place)
            if finding.subject and (self._is_accepting or self._is_listed(entry, listed)):
                self.met[entry] = finding.model_copy(update={"severity": "known"})
                judged.append(self.met[entry])
                if finding.code == Code.EXTERNAL_REQUEST and not listed.covering(entry):
                    self._say_it_stays_aborted(finding)
            elif listed.lists_elsewhere(entry) and finding.code != Code.FLAKY_TEST:
                hint = (
                    f"{finding.hint.rstrip('.')}. {suite.known} lists this for other tests. "
                    f"To cover the whole suite, list `{everywhere}` there instead."
                )
                judged.append(finding.model_copy(update={"hint": hint}))
            else:
                judged.append(finding)
        new = [finding for finding in without_repeats(judged) if finding.severity != "known"]
        if any(finding.subject for finding in new):
            self._suggest("run")
        return new

    def _is_listed(self, found: Entry, listed: KnownFindings) -> bool:
        if listed.covering(found):
            return True
        return bool(KnownFindings(listed.completed_by([*self.met, found]).values()).covering(found))

    def _say_it_stays_aborted(self, request: Finding) -> None:
        """A page may pass its test without a script that it needs, and then only seem to work."""
        text = f"Accepting leaves requests to {request.subject} aborted. {request.hint} Tests"
        self._state.add_notice(text, about=self._item.nodeid)

    def _suggest(self, how: str) -> None:
        text = f"Tests with new findings (to accept them, {how} pytest --trivet-accept)"
        self._state.add_notice(text, about=self._item.nodeid)

    def _without_this_run(self, text: str) -> str:
        text = text.replace(self._state.run.id, "*")
        # The suite's own server has another host in each environment that it is attached to.
        deployment = self._servers.deployments.get(self._suite.name)
        if deployment and deployment.url:
            origin = f"{Origin.of(deployment.url)}/"
            for spelling in (origin, origin.replace("http", "ws", 1)):
                text = text.replace(spelling, "http://localhost/")
        return text

    def _test_id(self) -> str:
        """Return the test's id from the project's root, without its browser or xdist group."""
        item = self._item
        inside = [node.name for node in item.listchain() if node.path == item.path][1:]
        name, _, parameters = "::".join(inside).partition("[")
        parameters = without_browser(item, parameters.removesuffix("]"))
        # Only the declared secrets, because the others change while the test runs.
        parameters = Secrets(self._state.project.secret_values()).hide(parameters)
        parameters = stable_parameters(self._without_this_run(parameters))
        if parameters:
            name += f"[{parameters}]"
        path = relative_path(item.path.parent.resolve() / item.path.name, self._suite.root)
        return f"{path}::{name}"

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        if not test.suite or not test.suite.known:
            return
        if report.failed and self.met:
            # A known finding may still be the reason why an assertion failed.
            report.sections.append(("Known findings", "\n".join(map(str, self.met.values()))))
        # With each report, since a test whose worker crashes has no last one.
        test.send("known id", self._test_id())
        if report.when == "teardown":
            test.send("known", [list(entry) for entry in self.met])

    def pytest_sessionfinish(self) -> None:
        if self._state.owns_a_run:
            for file in self._files:
                self._settle(file)

    def _settle(self, file: Path) -> None:
        state, listed = self._state, self._files[file]
        suites = [suite for suite in state.project.suites.values() if _file_of(suite) == file]
        met = KnownFile(
            name=str(suites[0].known),
            listed=sorted(listed.entries),
            intermittent=sorted(listed.intermittent),
            folders={suite.name: _folder_of(suite) for suite in suites},
            records=[record for suite in suites for record in self._records_of(suite)],
        )
        whole = [suite.name for suite in suites if self._completeness.ran_whole_suite(suite)]
        if self._is_accepting:
            listed = self._accept(file, met, whole)
        else:
            listed = self._compare(met, whole)
        for entry in (entry for found in met.found for entry in listed.covering(found)[:1]):
            text = f"Findings that {met.name} lists as known"
            state.add_notice(text, about=f"{entry.code} {entry.subject}")
        for record in met.records:
            if record.passed and any(entry.code == Code.FLAKY_TEST for entry in record.found):
                text = f"{record.id} passed only on a retry, and {met.name} lists it as flaky."
                state.add_notice(text, about=record.id)

    def _compare(self, met: KnownFile, whole: list[str]) -> KnownFindings:
        state, settled = self._state, met.settle(whole)
        if state.shard:
            state.shard.known.append(met)
            return settled.listed
        for text, test in met.unused_notices(settled.unused):
            state.add_notice(text, about=test)
        for reason in met.second_findings(settled):
            state.fail_run(reason)
        return settled.listed

    def _records_of(self, suite: Suite) -> list[RecordOfTest]:
        records = []
        for result in self._state.results_in(suite):
            found = [Entry(*entry) for sent in result.received["known"][-1:] for entry in sent]
            last = LoggedTest(reports=result.attempts()[-1])
            passed = last.passed and any(report.when == "teardown" for report in last.reports)
            was_skipped = not passed and any(report.skipped for report in last.reports)
            for test in result.received["known id"][-1:]:
                records.append(RecordOfTest(test, passed, found, was_skipped))
        return records

    def _accept(self, file: Path, met: KnownFile, whole: list[str]) -> KnownFindings:
        """Update the file from the tests that passed, and return its entries."""
        before = self._files[file]
        for record in met.records:
            new = [one for one in before.new(record.found) if not before.short_entries_for(one)]
            if new and not record.passed:
                text = "Tests whose findings were not accepted, because they did not pass"
                self._state.add_notice(text, about=record.id)
        try:
            after = met.settle(whole, accept_into=file).listed
        except TrivetError as error:
            self._state.fail_run(str(error))
            return before
        for entry in after.entries - before.entries:
            self._state.add_notice(f"Entries added to {file.name}", about=str(entry))
        for entry in before.entries - after.entries:
            self._state.add_notice(f"Entries removed from {file.name}", about=str(entry))
        return after


def _file_of(suite: Suite) -> Path | None:
    return (suite.root / suite.known).resolve() if suite.known else None


def _folder_of(suite: Suite) -> str:
    """Return how the ids of the suite's tests begin."""
    folder = relative_path(suite.folder, suite.root)
    return "" if folder == "." else f"{folder}/"
