"""The state that the plugin's modules share: the project, its suites, the run and its servers."""

import os
import signal
import threading
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from trivet.config.project import Project, Suite, parse_project
from trivet.hosting.deployment import Deployment
from trivet.plugin import compat, hookspecs
from trivet.redaction.credentials import add_secrets
from trivet.run.run import Run

ReportHook = Generator[None, pytest.TestReport, pytest.TestReport]
CollectReportHook = Generator[None, pytest.CollectReport, pytest.CollectReport]
RECORD_INPUT = "trivet_record"
RUN = pytest.StashKey[Run]()
DEPLOYMENTS = pytest.StashKey[dict[str, Deployment]]()
_PROJECT = pytest.StashKey[Project]()
_SUITE_BY_PATH = pytest.StashKey[dict[Path, Suite | None]]()


def activate(config: pytest.Config, file: Path, section: Any) -> None:
    config.stash[_PROJECT] = parse_project(file, section)
    project_of(config).require_folders()
    config.stash[_SUITE_BY_PATH] = {}
    config.stash[DEPLOYMENTS] = {}
    config.pluginmanager.add_hookspecs(hookspecs)


def project_of(config: pytest.Config) -> Project:
    return config.stash[_PROJECT]


def suite_of(node: pytest.Item | pytest.Collector) -> Suite | None:
    known = node.config.stash[_SUITE_BY_PATH]
    if node.path not in known:
        known[node.path] = project_of(node.config).suite_holding(node.path)
    return known[node.path]


def suite_at(collector: pytest.Collector) -> Suite | None:
    """Return the suite whose top folder is `collector`, if any."""
    parent = collector.parent
    is_nested = isinstance(parent, pytest.Directory) and suite_of(parent) is not None
    is_top = isinstance(collector, pytest.Directory) and not is_nested
    return suite_of(collector) if is_top else None


def named_paths(config: pytest.Config) -> list[Path]:
    """Return the files and folders in pytest's arguments."""
    return [config.invocation_params.dir / arg.partition("::")[0] for arg in config.args]


def owns_a_run(config: pytest.Config) -> bool:
    """Whether a run has begun, and this process is the one that reports on it and ends it."""
    return RUN in config.stash and not compat.is_worker(config)


def run_of(config: pytest.Config) -> Run:
    """Return the run. It begins on first use, so that it does not slow tests outside the suites."""
    if RUN not in config.stash:
        if compat.is_worker(config):
            config.stash[RUN] = Run.join(Path(compat.worker_input(config)[RECORD_INPUT]))
        else:
            config.stash[RUN] = Run.begin(project_of(config).root)
            _end_with_pytest(config, config.stash[RUN])
            add_secrets(config.stash[RUN], *project_of(config).secret_values())
    return config.stash[RUN]


def deployment_of(config: pytest.Config, suite: Suite) -> Deployment:
    """Return the suite's deployment. Whichever worker asks first starts it."""
    known = config.stash[DEPLOYMENTS]
    if suite.name not in known:

        def deploy() -> Any:
            made = config.hook.pytest_trivet_deploy(config=config, suite=suite)
            return made.model_dump(mode="json")

        shared = run_of(config).once(f"The deployment of suite '{suite.name}'", deploy)
        known[suite.name] = Deployment.model_validate(shared)
    return known[suite.name]


def _end_with_pytest(config: pytest.Config, run: Run) -> None:
    def on_sigterm(number: int, _frame: object) -> None:
        # Clean up now, so that nothing is left by the time that pytest has exited.
        run.end()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    undo = ExitStack()
    config.add_cleanup(undo.close)
    undo.callback(run.end)
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, on_sigterm))
