"""Accepts `--tags` for `--trivet-tags`, and so on, unless the project has a flag of that name.

Two options with one name crash pytest, and a conftest.py can add its options as late as during
collection. So a short flag is added only if it was typed and nothing else has claimed it.
"""

from collections.abc import Generator
from itertools import pairwise
from os.path import isdir

import pytest

from trivet.config.locate import find_settings
from trivet.errors import ConfigError

# Each short flag, and whether it takes a value.
SHORT_FLAGS = {
    "--surface": True,
    "--update-screenshots": False,
    "--tags": True,
    "--messages": True,
    "--evidence": True,
}
_COMMAND_LINE = pytest.StashKey[tuple[pytest.Parser, list[str]]]()
_ADDED = pytest.StashKey[set[str]]()


def _dest(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    early_config.stash[_COMMAND_LINE] = parser, args
    if not any(arg.startswith(("@", *SHORT_FLAGS)) for arg in args):  # @FILE holds arguments
        return (yield)
    _forget_values_taken_for_paths(early_config, args)
    try:
        return (yield)
    finally:
        known, unknown = parser.parse_known_and_unknown_args(args)
        # argparse takes an unknown `--tags=a and b` for a path, because of its spaces.
        unclaimed = {arg.partition("=")[0] for arg in [*unknown, *known.file_or_dir]}
        early_config.stash[_ADDED] = unclaimed & SHORT_FLAGS.keys()
        for flag in early_config.stash[_ADDED]:
            action = "store" if SHORT_FLAGS[flag] else "store_true"
            parser.addoption(flag, dest=f"trivet_{_dest(flag)}", action=action)


def _forget_values_taken_for_paths(config: pytest.Config, args: list[str]) -> None:
    """pytest would look for conftest.py in the `lite` of `--surface lite`, not in `testpaths`."""
    try:
        if not find_settings(config.rootpath):
            return
    except ConfigError:
        return  # pytest_configure reports it
    paths = config.known_args_namespace.file_or_dir
    for flag, value in pairwise(args):
        # The project's own flag of that name may take no value, and be followed by tests.
        if SHORT_FLAGS.get(flag) and value in paths and not _holds_tests(config, value):
            paths.remove(value)


def _holds_tests(config: pytest.Config, argument: str) -> bool:
    path = config.invocation_params.dir / argument.partition("::")[0]
    # Unlike Path.is_dir, this accepts a tag expression that is too long to be a file's name.
    return path.suffix == ".py" or (isdir(path) and any(path.rglob("*.py")))  # noqa: PTH112


def as_typed(config: pytest.Config, flag: str) -> str:
    """Return `--trivet-tags` or the like in the spelling that this run's command line has."""
    short = flag.replace("--trivet-", "--")
    return short if short in config.stash.get(_ADDED, ()) else flag


class ShortOptionNames:
    """Lets the project's code read `getoption("--surface")` and `getoption("surface")`."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        options = vars(config.option)
        self._borrowed = {_dest(flag) for flag in SHORT_FLAGS} - options.keys()
        for flag in SHORT_FLAGS:
            for name in (flag, _dest(flag)):
                options.setdefault(name, options[f"trivet_{_dest(flag)}"])

    def pytest_plugin_registered(self, plugin: object) -> None:
        """Give a late option its default, which pytest does not set over a borrowed name."""
        is_late = self._config.pluginmanager.has_plugin("session")
        if is_late and hasattr(plugin, "pytest_addoption") and _COMMAND_LINE in self._config.stash:
            parser, args = self._config.stash[_COMMAND_LINE]
            declared = vars(parser.parse_known_args(args))
            for name in self._borrowed & declared.keys():
                setattr(self._config.option, name, declared[name])
                self._borrowed.remove(name)
