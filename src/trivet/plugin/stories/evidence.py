"""`--evidence FOLDER`, which only a passing run writes."""

from __future__ import annotations

from typing import Any

import pytest

from trivet.errors import ConfigError, SetupError
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import State, Wrapper
from trivet.stories.evidence import MANIFEST, Manifest, check_replaceable, publish
from trivet.support.files import git_commit


class EvidencePlugin:
    def __init__(self, state: State, secrets: SecretsPlugin) -> None:
        self._state, self._secrets, config = state, secrets, state.config
        self._folder = config.invocation_params.dir / config.getoption("trivet_evidence")
        self._outcome = f"The run did not pass, so {self._folder} was not changed."
        try:
            check_replaceable(self._folder)
        except (ConfigError, OSError) as error:
            raise pytest.UsageError(f"{as_typed(config, '--trivet-evidence')}: {error}") from None

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Wrapper:
        # Read the run's files now, because they are deleted before the exit status is final.
        manifest, images = self._gather()
        if session.exitstatus == pytest.ExitCode.OK:
            taken = {capture.id for capture in manifest.captures}
            for name, capture in self._state.project.stories.captures.items():
                if name not in taken:
                    reason = f"The capture '{name}' was not taken: {capture.case} did not run."
                    self._state.fail_run(reason)
        yield
        if session.exitstatus != pytest.ExitCode.OK:
            return
        try:
            publish(self._folder, manifest, images)
            self._outcome = f"Evidence: {self._folder / MANIFEST} (images: {len(images)})"
        except (ConfigError, OSError) as error:
            self._outcome = f"FAILED The evidence could not be written: {error}"
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.line(self._outcome)

    def _gather(self) -> tuple[Manifest, dict[str, bytes]]:
        run, redact = self._state.run, self._secrets.known().hide
        taken = (one for test in self._state.results.values() for one in test.received["evidence"])
        latest = {entry["image"]["path"]: entry for entry in taken}
        captures: dict[str, dict[str, Any]] = {}
        images = {}
        for path, entry in sorted(latest.items()):
            fields = {**entry["ids"], "steps": list(map(redact, entry["steps"])), "images": []}
            captures.setdefault(fields["id"], fields)["images"].append(entry["image"])
            images[path] = run.file(entry["image"]["sha256"]).read_bytes()
        commit = None
        try:
            commit = git_commit(self._state.project.root) or None
        except SetupError as error:
            self._state.fail_run(f"The evidence cannot name its commit, as {error}")
        by_id = [captures[name] for name in sorted(captures)]
        return Manifest.model_validate({"version": 1, "commit": commit, "captures": by_id}), images
