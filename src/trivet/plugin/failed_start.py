"""Keeps an earlier run's report from standing for a run that stopped before its first test."""

import sys
from pathlib import Path

import pytest

from trivet.errors import SetupError
from trivet.plugin.compat import is_worker
from trivet.support.files import check_output, remove_output


def report_failed_start(config: pytest.Config, file: str) -> None:
    """Call this before any conftest.py is loaded, since one may be what stops the run."""
    reporter = _Reporter(config, Path(file).expanduser())
    config.pluginmanager.register(reporter)
    config.add_cleanup(reporter.after_exception)


class _Reporter:
    def __init__(self, config: pytest.Config, file: Path) -> None:
        self._config, self._file = config, file
        self._callers_exception = sys.exception()
        self._has_session = self._has_run_a_test = False

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        self._has_session = True

    def pytest_runtest_logreport(self) -> None:
        self._has_run_a_test = True

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if not self._has_session:  # a session writes its own report as it finishes
            self._write(excinfo.exconly())

    pytest_keyboard_interrupt = pytest_internalerror

    def after_exception(self) -> None:
        """pytest has no hook for a usage error, but it cleans up while that is being raised."""
        error = sys.exception()
        if error and error is not self._callers_exception:
            self._write(str(error) or repr(error))

    def _write(self, reason: str) -> None:
        if self._has_run_a_test or is_worker(self._config):
            return
        from trivet.report.github import append_summary
        from trivet.report.html.page import write_no_verdict
        from trivet.report.model import could_not_start

        report = could_not_start(self._config.rootpath.name, reason)
        write_no_verdict(report, self._config.invocation_params.dir / self._file)
        append_summary(report)


def shard_file(folder: str, shard: str) -> Path:
    """Return where the shard `K/N` writes its report, from the folder where pytest started."""
    name = "-of-".join(number.strip().lstrip("0") for number in shard.split("/"))
    return Path(folder).expanduser() / f"shard-{name}.json"


def remove_earlier_report(config: pytest.Config) -> None:
    """Call this before anything can stop the run, or an old report would stand for this shard."""
    from trivet.report.shard_file import SHARD_REPORT

    options = config.known_args_namespace
    file = config.invocation_params.dir / shard_file(options.trivet_shard_dir, options.trivet_shard)
    try:
        check_output(file, SHARD_REPORT)
        remove_output(file, SHARD_REPORT)
    except SetupError as error:
        raise pytest.UsageError(f"--trivet-shard: {error}") from None
