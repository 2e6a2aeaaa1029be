"""The keys that say how an application is built, started and reached."""

from typing import Self

from pydantic import Field, model_validator

from trivet.config import placeholders
from trivet.config.base import SuiteBase


class AppSuite(SuiteBase):
    build: str | None = Field(None, description="A command that runs once, before the server.")
    serve: str | None = Field(None, description="A folder for Trivet's static server.")
    fallback: str | None = Field(
        None, description="With `serve`: the file that answers unknown navigations."
    )
    start: str | None = Field(None, description="A command that serves on `{port}`.")
    stop: str | None = Field(None, description="With `start`: a command that runs once at the end.")
    url: str | None = Field(
        None, description="A running deployment; with `start`, the address that it serves."
    )
    ready: str = Field("/", description="The path that answers once the server is up.")
    ready_timeout: float = Field(60, gt=0, description="Seconds to wait for `ready`.")

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        for text in (self.build, self.serve, self.start, self.stop, self.url):
            placeholders.check(text or "")
        if not (self.serve or self.start or self.url):
            raise ValueError("needs one of 'serve', 'start' or 'url'.")
        if self.serve and (self.start or self.url):
            raise ValueError("'serve' starts its own server: remove 'start' and 'url', or 'serve'.")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError(f"'url' must begin with http:// or https://, not {self.url!r}.")
        if self.stop and not self.start:
            raise ValueError("'stop' goes with 'start'.")
        if self.fallback and not self.serve:
            raise ValueError("'fallback' goes with 'serve'.")
        return self
