"""Reads what a page shows as text, since a screenshot or a video cannot itself be searched."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import BrowserContext, Error, Locator, Page

from trivet.redaction.masking import SHORTEST, Secrets

# A failed test's page may be stuck, and must not hold up the run.
TIMEOUT_MS = 3000
DECLARED: ContextVar[Collection[str]] = ContextVar("declared_secrets", default=())
"""The values in `secrets`. The others differ from run to run, and a baseline must not."""
_BINDING = "__trivetShown"
_VISIBLE_FIELDS = "textarea, input:not([type=password])"


def shown_text(page: Page) -> str:
    roots = (frame.locator(":root") for frame in page.frames if frame.url)
    return "\n".join(root.evaluate(_script("shown_text"), timeout=TIMEOUT_MS) for root in roots)


def places_of_secrets(page: Page) -> Iterator[Locator]:
    """Yield the elements that show a declared secret, for a screenshot's `mask`."""
    lines = (line.strip() for value in DECLARED.get() for line in value.splitlines())
    secrets = [line for line in lines if len(line) >= SHORTEST]
    if not secrets:
        return
    pattern = re.compile("|".join(map(re.escape, secrets)))
    for frame in page.frames:
        if not frame.url:
            continue
        with suppress(Error):  # a frame that has gone shows nothing
            fields = frame.locator(_VISIBLE_FIELDS)
            values = fields.evaluate_all("fields => fields.map(field => field.value)")
            yield from (fields.nth(at) for at, value in enumerate(values) if pattern.search(value))
            yield frame.get_by_text(pattern)


class ShownText:
    """The text that is in some pictures."""

    def __init__(self) -> None:
        self._texts: set[str] = set()
        self._is_whole = True

    def read(self, pages: Iterable[Page]) -> None:
        for page in pages:
            try:
                self._texts.add(shown_text(page))
            except Error:
                self._is_whole = False

    def may_hold(self, secrets: Secrets) -> bool:
        if not self._is_whole:
            return bool(secrets.values)
        return any(map(secrets.appear_in, self._texts))


class Screenshot(ShownText):
    """One that has just been taken of `page`."""

    def __init__(self, page: Page, image: bytes) -> None:
        super().__init__()
        self.image = image
        self.read([page])


class Videos(ShownText):
    """The videos of one context, and all the text that its pages show while they are recorded."""

    def __init__(self, context: BrowserContext, *, runs_scripts: bool) -> None:
        super().__init__()
        self.files: list[Path] = []
        self._context, self._pages = context, list(context.pages)
        self._is_whole = runs_scripts
        context.on("page", self._on_page)
        context.expose_function(_BINDING, self._on_text)
        watch, read = _script("watch_shown_text"), _script("shown_text")
        context.add_init_script(f"({watch})({read}, (text) => {_BINDING}(text).catch(() => {{}}))")

    def before_closing(self) -> None:
        self.read(self._context.pages)
        for page in self._pages:
            with suppress(Error):
                if page.video:
                    self.files.append(Path(page.video.path()))

    def _on_page(self, page: Page) -> None:
        self._pages.append(page)

    def _on_text(self, text: object) -> None:
        self._texts.add(str(text))


@cache
def _script(name: str) -> str:
    return files(__package__).joinpath(f"{name}.js").read_text(encoding="utf-8").rstrip(";\n")
