"""Takes the trace and screenshots of a context that pytest-playwright does not know of."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from playwright.sync_api import BrowserContext, Error

from trivet.browser import patch
from trivet.redaction.pictures import Screenshot

T = TypeVar("T")


class Artifacts:
    """Records one context, in one trace chunk for each test that it lives through."""

    def __init__(
        self, context: BrowserContext, folder: Path, *, screenshots: bool, full_page: bool
    ) -> None:
        self._context, self._folder = context, folder
        self._takes_screenshots, self._full_page = screenshots, full_page
        self._is_tracing = False
        self.is_in_a_test = True
        """It stays true if the browser was gone before the test's part could be captured."""
        self.screenshots: list[Screenshot] = []
        """Those of this test."""
        self._files: list[tuple[str, Path]] = []

    def start_tracing(self, title: str) -> None:
        self._context.tracing.start(title=title, screenshots=True, snapshots=True, sources=True)
        self._is_tracing = True
        patch.before_tracing_starts_or_stops(self._context, self._hand_over)

    def begin_test(self, title: str) -> None:
        self.is_in_a_test, self.screenshots = True, []
        if self._is_tracing:
            with suppress(Error):  # `capture` fails too, and leaves the notice
                self._context.tracing.start_chunk(title=title)

    def capture(self) -> None:
        if not self.is_in_a_test:
            return
        with suppress(Error):
            if self._is_tracing:
                self._save("trace", self._context.tracing.stop_chunk)
            self.is_in_a_test = False
        if not self._takes_screenshots:
            return
        for page in self._context.pages:
            with suppress(Error):
                shoot = partial(
                    page.screenshot, type="png", timeout=5000, full_page=self._full_page
                )
                self.screenshots.append(Screenshot(page, self._save("screenshot", shoot)))

    def end_test(self) -> list[tuple[str, Path]]:
        """Return the kind and the temporary path of each thing that was captured in this test."""
        files, self._files, self.is_in_a_test = self._files, [], False
        return files

    def _save(self, kind: str, write: Callable[..., T]) -> T:
        path = self._folder / f"{kind}-{uuid.uuid4().hex}"
        result = write(path=path)
        self._files.append((kind, path))
        return result

    def _hand_over(self) -> None:
        """The project traces this context itself, and a context has only one trace."""
        if self._is_tracing:
            self._is_tracing = False
            self._context.tracing.stop()
