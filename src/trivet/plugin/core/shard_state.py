"""What the rest of the plugin needs to know when the run is one shard of several."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from trivet.report.shard_file import ShardReport

SHARD: pytest.StashKey[ShardReport] = pytest.StashKey()
"""The shard's report. A check of the whole run adds its data here, and leaves the verdict."""
OTHER_SHARDS = pytest.StashKey[list[pytest.Item]]()


def tests_of_every_shard(session: pytest.Session) -> list[pytest.Item]:
    """Return the selected tests, including those that other shards will run."""
    return [*session.items, *session.config.stash.get(OTHER_SHARDS, [])]


def wants_pictures(config: pytest.Config) -> bool:
    """Whether an HTML report may be made of this run, now or from its shards."""
    return bool(config.getoption("trivet_html")) or SHARD in config.stash


def shard_file(folder: str, shard: str) -> Path:
    """Return where the shard `K/N` writes its report, from the folder where pytest started."""
    name = "-of-".join(number.strip().lstrip("0") for number in shard.split("/"))
    return Path(folder).expanduser() / f"shard-{name}.json"


def remove_earlier_report(config: pytest.Config) -> None:
    """Call this before anything can stop the run, or an old report would stand for this shard."""
    options = config.known_args_namespace
    file = config.invocation_params.dir / shard_file(options.trivet_shard_dir, options.trivet_shard)
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise pytest.UsageError(
            f"--trivet-shard: Cannot replace {file}: {error.strerror}."
        ) from None
