"""One Fleet test against a held server, beside a pytest run that has nothing to do."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.machine import PLAYWRIGHT_PLUGINS, TRIVET, environment, pytest_with
from benchmarks.timing import Invalid, Options, in_rounds, spread, table, timed

_ROUNDS = 7  # the live test waits for a snapshot, which takes anything up to a second
_REPOSITORY = Path(__file__).parents[1]
_EMPTY = "An empty test, in a project with no suite"
_TESTS = {
    "det": "browser_det/test_search.py::test_a_search_with_no_match_says_so",
    "live": "browser_live/test_browsing.py::test_from_the_overview_to_a_revision",
}


def run(options: Options) -> str:
    rounds = options.rounds or _ROUNDS
    (options.scratch / "test_empty.py").write_text("def test_empty():\n    pass\n")
    pytest = [*pytest_with(*PLAYWRIGHT_PLUGINS, "trivet"), "-Wignore::pytest.PytestConfigWarning"]
    contenders = {_EMPTY: partial(timed, pytest, options.scratch)}
    for suite, test in _TESTS.items():
        name = f"One test of `{suite}`"
        reusing = [*pytest, test, "--trivet-reuse"]
        contenders[f"{name}, with `--trivet-reuse`"] = partial(timed, reusing, _REPOSITORY)
        contenders[f"{name}, starting its server"] = partial(timed, [*pytest, test], _REPOSITORY)
    with _held("det"), _held("live"):
        for write_bytecode in contenders.values():
            write_bytecode()
        seconds = in_rounds(contenders, rounds)
    added = {
        name: spread([a - b for a, b in zip(times, seconds[_EMPTY], strict=True)], "s")
        for name, times in seconds.items()
        if name != _EMPTY
    }
    rows = ([name, spread(times, "s"), added.get(name, "")] for name, times in seconds.items())
    header = ["Run", "Whole process", "Added to the first row"]
    return f"Rounds: {rounds}.\n\n{table(header, *rows)}"


@contextmanager
def _held(suite: str) -> Iterator[None]:
    command = [str(TRIVET), "serve", suite]
    with subprocess.Popen(
        command, cwd=_REPOSITORY, env=environment(), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            if not any(" is held at " in line for line in process.stdout or ()):
                raise Invalid(f"`trivet serve {suite}` ended before it was ready.")
            yield
        finally:
            process.terminate()
            process.communicate()
