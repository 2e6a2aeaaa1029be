"""Tracks one case's captures, and takes their screenshots when `--evidence` is given."""

import hashlib
from collections.abc import Iterable
from typing import NoReturn

import pytest
from playwright.sync_api import BrowserContext, Error, Page

from trivet.errors import ConfigError
from trivet.plugin.compat import request_of
from trivet.plugin.matrix import viewports_of
from trivet.plugin.stories.case_item import CaseTest
from trivet.support.text import did_you_mean

_SECTION = "[tool.trivet.stories.captures]"


class CaseCaptures:
    def __init__(self, test: CaseTest) -> None:
        self._test, self._config = test, test.config
        self._declared = test.state.project.stories.captures
        case = test.bound_case.case.id
        self._own = {name: each for name, each in self._declared.items() if each.case == case}
        self._urls = {name: each.address for name, each in self._own.items() if each.address}
        self._from_pages: set[str] = set()
        self._viewports = viewports_of(test.state.suite_of(test))

    def set_target(self, name: str, target: str | Page) -> None:
        __tracebackhide__ = True
        if name not in self._declared:
            advice = did_you_mean(name, self._declared)
            raise ConfigError(f"No capture '{name}' is declared in {_SECTION}. {advice}")
        if not (target and isinstance(target, str | Page)):
            raise ConfigError(f"The capture '{name}' needs a URL or a Page, not {target!r}.")
        if self._declared[name].address:
            raise ConfigError(f"The capture '{name}' already sets `address`, so remove this call.")
        if name not in self._own:
            return  # the capture belongs to another case that shares this step
        if isinstance(target, str):
            self._urls[name] = target
            return
        self._urls.pop(name, None)
        self._from_pages.add(name)
        if self._config.getoption("trivet_evidence"):
            from trivet.stories.evidence import capture_page

            self._save(name, capture_page(target, self._own[name], self._viewports))

    def finish(self) -> None:
        """After the last step passes, check that each capture has a target, and visit the URLs."""
        for name, capture in self._own.items():
            if name not in self._urls and name not in self._from_pages:
                reason = f'It has no `address` setting, and no step called capture("{name}", ...).'
                self._fail(name, reason)
            self._check_viewports(name, capture.viewports)
        if self._urls and self._config.getoption("trivet_evidence"):
            from trivet.stories.evidence import capture_url

            context = self._context()
            for name, url in self._urls.items():
                self._save(name, capture_url(context, url, self._own[name], self._viewports))

    def _check_viewports(self, name: str, wanted: Iterable[str]) -> None:
        for viewport in wanted:
            if viewport not in self._viewports:
                advice = did_you_mean(viewport, self._viewports)
                self._fail(name, f"There is no viewport '{viewport}'. {advice}")

    def _context(self) -> BrowserContext:
        """Return the context that the case opened last, so that its user is still signed in."""
        fixture = request_of(self._test).getfixturevalue
        in_use = [context for context in fixture("browser").contexts if context.pages]
        context: BrowserContext = in_use[-1] if in_use else fixture("new_context")()
        return context

    def _save(self, name: str, screenshots: Iterable[tuple[str, bytes]]) -> None:
        self._check_viewports(name, self._own[name].viewports)
        try:
            taken = list(screenshots)
        except (AssertionError, Error) as error:
            self._fail(name, str(error))
        state = self._test.state
        story, case = self._test.bound_case.story, self._test.bound_case.case
        browser = request_of(self._test).getfixturevalue("browser_name")
        rule = next(rule for rule in story.rules if case in rule.cases)
        ids = {"id": name, "story": story.id, "rule": rule.id, "case": case.id}
        steps = list(map(str, case.steps))
        for viewport, png in taken:
            digest = hashlib.sha256(png).hexdigest()
            state.run.file(digest).write_bytes(png)
            image = {
                # An id cannot contain '_', so two captures never get the same file name.
                "path": f"assets/{name}_{viewport.replace('/', '-')}_{browser}.png",
                "media_type": "image/png",
                "sha256": digest,
                "size": len(png),
                "viewport": {"name": viewport, **self._viewports[viewport].model_dump()},
                "browser": browser,
            }
            state.send("evidence", {"ids": ids, "steps": steps, "image": image})

    def _fail(self, name: str, reason: str) -> NoReturn:
        message = f"The capture '{name}' was not taken. {reason}"
        raise pytest.fail.Exception(message, pytrace=False) from None
