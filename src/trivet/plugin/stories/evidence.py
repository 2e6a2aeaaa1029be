"""The `capture` fixture, and `--evidence FOLDER`, which only a passing run writes."""

from __future__ import annotations

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from playwright.sync_api import Page

from trivet.errors import ConfigError
from trivet.plugin.compat import is_worker
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.summary import fail_run
from trivet.plugin.own_names import offer_fixture
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import project_of, run_of
from trivet.plugin.stories.captures import IMAGE_JOURNAL, CaseCaptures
from trivet.plugin.stories.case_item import CaseTest

if TYPE_CHECKING:
    from trivet.stories.evidence import Manifest

_CAPTURES = pytest.StashKey[CaseCaptures]()
_FOLDER = pytest.StashKey[Path]()
_OUTCOME = pytest.StashKey[str]()


def fixtures_for(config: pytest.Config, case: str) -> list[str]:
    """Return the fixtures that a case needs for its captures, besides those of its steps."""
    captures = project_of(config).stories.captures.values()
    has_captures = config.getoption("trivet_evidence") and any(
        each.case == case for each in captures
    )
    return ["new_context"] if has_captures else []


def pytest_collectstart(collector: pytest.Collector) -> None:
    offer_fixture(collector, capture)


def capture(request: pytest.FixtureRequest) -> Callable[[str, str | Page], None]:
    """Call `capture(id, url)` to give a declared capture its URL, or pass a Page to capture now."""
    captures: CaseCaptures | None = request.node.stash.get(_CAPTURES, None)
    if captures is None:
        pytest.fail("The `capture` fixture works only in the steps of a story.", pytrace=False)
    return captures.set_target


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("trivet_evidence") and not (
        is_worker(config) or config.getoption("collectonly")
    ):
        from trivet.stories.evidence import check_replaceable

        config.stash[_FOLDER] = config.invocation_params.dir / config.getoption("trivet_evidence")
        try:
            check_replaceable(config.stash[_FOLDER])
        except (ConfigError, OSError) as error:
            raise pytest.UsageError(f"{as_typed(config, '--trivet-evidence')}: {error}") from None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if isinstance(item, CaseTest):
        item.stash[_CAPTURES] = CaseCaptures(item)


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    __tracebackhide__ = True
    result = yield
    if isinstance(pyfuncitem, CaseTest):
        pyfuncitem.stash[_CAPTURES].finish()
    return result


@pytest.hookimpl(wrapper=True)
def pytest_sessionfinish(session: pytest.Session) -> Generator[None, None, None]:
    config = session.config
    if _FOLDER not in config.stash:
        return (yield)
    from trivet.stories.evidence import MANIFEST, publish

    # Read the run's files now, because they are deleted before the exit status is final.
    manifest, images = _gather(config)
    if session.exitstatus == pytest.ExitCode.OK:
        taken = {capture.id for capture in manifest.captures}
        for name, capture in project_of(config).stories.captures.items():
            if name not in taken:
                fail_run(config, f"The capture '{name}' was not taken: {capture.case} did not run.")
    yield
    folder = config.stash[_FOLDER]
    config.stash[_OUTCOME] = f"The run did not pass, so {folder} was not changed."
    if session.exitstatus == pytest.ExitCode.OK:
        try:
            publish(folder, manifest, images)
            config.stash[_OUTCOME] = f"Evidence: {folder / MANIFEST} (images: {len(images)})"
        except (ConfigError, OSError) as error:
            config.stash[_OUTCOME] = f"FAILED The evidence could not be written: {error}"
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _gather(config: pytest.Config) -> tuple[Manifest, dict[str, bytes]]:
    from trivet.stories.evidence import Manifest, commit_of

    run = run_of(config)
    redact = known_secrets(config).hide
    latest = {entry["image"]["path"]: entry for entry in run.journal(IMAGE_JOURNAL).read()}
    captures: dict[str, dict[str, Any]] = {}
    for _, entry in sorted(latest.items()):
        fields = {**entry["ids"], "steps": list(map(redact, entry["steps"])), "images": []}
        captures.setdefault(fields["id"], fields)["images"].append(entry["image"])
    commit = commit_of(project_of(config).root)
    by_id = [captures[name] for name in sorted(captures)]
    manifest = Manifest.model_validate({"version": 1, "commit": commit, "captures": by_id})
    return manifest, {p: run.file(e["image"]["sha256"]).read_bytes() for p, e in latest.items()}


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if outcome := terminalreporter.config.stash.get(_OUTCOME, None):
        terminalreporter.line(outcome)
