"""The settings that say which requests of a fixed suite are recorded, and from where."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from trivet.config.application import Env
from trivet.config.base import Section, check_placeholders
from trivet.support.origins import OriginPattern


def split_glob(glob: str) -> tuple[OriginPattern | None, str]:
    """Return the glob's origin, or None for the suite's own, and its path."""
    match = re.fullmatch(r"(https?://[^/]+)?(/[^?#]*)", glob.strip(), re.IGNORECASE)
    if not match:
        raise ValueError(
            f"write {glob!r} as a path or a URL without a query, such as '/api/*' or "
            "'https://maps.example.com/*'."
        )
    if match[1]:
        return OriginPattern.parse(match[1]), match[2]
    return None, match[2]


def _glob(text: str) -> str:
    split_glob(text)
    return text


Globs = tuple[Annotated[str, AfterValidator(_glob)], ...]


class ReplaySettings(Section):
    paths: Globs = Field(description="Globs for the paths, or other origins' URLs, to record.")
    start: str | None = Field(None, description="A command that starts the back end on `{port}`.")
    url: str | None = Field(
        None,
        pattern=r"^https?://[^/\s]",
        description="The URL of a running back end, or of the one that `start` runs.",
    )
    suite: str | None = Field(None, description="The live suite whose deployment is the back end.")
    ready: str | None = Field(
        None, description="With `start`: the path that responds once the back end is up."
    )
    env: Env = Field({}, description="Environment variables for `start` and `reset`.")
    reset: str | None = Field(
        None, description="A command that restores the back end's data after a test that wrote."
    )
    allow_writes: bool = Field(
        False, description="Send writes to a server that the run did not start."
    )
    reads: Globs = Field((), description="Globs for the paths at which a POST changes nothing.")
    ignore: tuple[str, ...] = Field(
        (), description="The parameters, fields, headers and paths that change in each run."
    )

    @model_validator(mode="after")
    def _check_back_end(self) -> Self:
        if not self.paths:
            raise ValueError("'paths' is empty. Name what to record, as in ['/api/*'].")
        if self.suite and (self.start or self.url):
            raise ValueError("'suite' provides the back end: remove 'start' and 'url', or 'suite'.")
        has_own_paths = any(split_glob(glob)[0] is None for glob in self.paths)
        if has_own_paths and not (self.start or self.url or self.suite):
            raise ValueError("needs one of 'start', 'url' or 'suite', to record from.")
        if self.start and not self.url and "{port}" not in f"{self.start} {self.env}":
            raise ValueError("'start' needs {port} where it takes its port, or else a 'url'.")
        for text in filter(None, (self.start, self.url, self.reset, *self.env.values())):
            check_placeholders(text)
        return self
