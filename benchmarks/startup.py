"""What an installed Trivet adds to a pytest run that does not use it, and `trivet --help`."""

import sys
from functools import partial

from benchmarks.machine import PLAYWRIGHT_PLUGINS, TRIVET, pytest_with
from benchmarks.timing import Command, Options, in_rounds, spread, table, timed

_ROUNDS = 21
# httpx brings anyio. It and platformdirs have pytest plugins too.
_DEPENDENCIES = (*PLAYWRIGHT_PLUGINS, "anyio", "platformdirs")
_ALONE = "pytest alone"
_WITH_DEPENDENCIES = "pytest with the plugins of Trivet's dependencies"
_WITH_TRIVET = "pytest with those and Trivet's"
_PYTHON = "`python -c pass`"
_HELP = "`trivet --help`"
_BASELINES = {_WITH_DEPENDENCIES: _ALONE, _WITH_TRIVET: _WITH_DEPENDENCIES, _HELP: _PYTHON}


def run(options: Options) -> str:
    folder, rounds = options.scratch, options.rounds or _ROUNDS
    (folder / "pyproject.toml").write_text('[project]\nname = "unrelated"\nversion = "1"\n')
    (folder / "test_unrelated.py").write_text("def test_sum():\n    assert sum([1, 2]) == 3\n")
    commands: dict[str, Command] = {
        _ALONE: pytest_with(),
        _WITH_DEPENDENCIES: pytest_with(*_DEPENDENCIES),
        _WITH_TRIVET: pytest_with(*_DEPENDENCIES, "trivet"),
        _PYTHON: [sys.executable, "-c", "pass"],
        _HELP: [TRIVET, "--help"],
    }
    contenders = {name: partial(timed, command, folder) for name, command in commands.items()}
    for write_bytecode in contenders.values():
        write_bytecode()
    seconds = in_rounds(contenders, rounds)
    times = {name: [1000 * value for value in values] for name, values in seconds.items()}
    added = {
        name: spread([a - b for a, b in zip(times[name], times[base], strict=True)], "ms", 0)
        for name, base in _BASELINES.items()
    }
    rows = ([name, spread(times[name], "ms", 0), added.get(name, "")] for name in times)
    header = ["Command", "Whole process", "Added to the row above"]
    return f"Rounds: {rounds}.\n\n{table(header, *rows)}"
