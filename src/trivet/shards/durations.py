"""Reads and updates the project's file of test durations, by which shards are balanced."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from trivet.errors import ConfigError
from trivet.support.files import write_file

FILE_NAME = "trivet-durations.json"


class _Durations(BaseModel):
    version: Literal[1]
    seconds: dict[str, Annotated[float, Field(ge=0, le=1e9)]]


def read_durations(root: Path) -> dict[str, float]:
    file = root / FILE_NAME
    try:
        return _Durations.model_validate(json.loads(file.read_bytes())).seconds
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise ConfigError(
            f"{file} is not a file of durations that this Trivet can read. Delete it, and write "
            "it again with `trivet report --save-durations`."
        ) from None


def save_durations(root: Path, measured: Mapping[str, float]) -> None:
    """Keep the entries of other test files that still exist, since another job may run those."""
    files = {_file_of(test) for test in measured}
    kept = {
        test: seconds
        for test, seconds in read_durations(root).items()
        if _file_of(test) not in files and _exists(root / _file_of(test))
    }
    seconds = kept | {test: round(value, 2) for test, value in measured.items()}
    text = json.dumps({"version": 1, "seconds": dict(sorted(seconds.items()))}, indent=2)
    write_file(root / FILE_NAME, text + "\n")


def _file_of(test: str) -> str:
    return test.partition("::")[0]


def _exists(path: Path) -> bool:
    # A docs suite's generated tests may be named after a file that its folder does not have.
    return path.exists() or (path.name == "site" and path.parent.exists())
