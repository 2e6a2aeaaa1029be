"""One case's captures: handed over by its steps, and photographed under `--evidence`."""

import hashlib
from collections.abc import Iterable
from typing import NoReturn

import pytest
from playwright.sync_api import BrowserContext, Error, Page

from trivet.errors import ConfigError
from trivet.plugin.compat import request_of
from trivet.plugin.fixed.matrix import viewports_of
from trivet.plugin.state import project_of, run_of
from trivet.plugin.stories.case_item import CaseTest
from trivet.text import did_you_mean

IMAGE_JOURNAL = "evidence"
_TABLE = "[tool.trivet.stories.captures]"


class CaseCaptures:
    def __init__(self, test: CaseTest) -> None:
        self._test, self._config = test, test.config
        self._declared = project_of(test.config).stories.captures
        case = test.bound_case.case.id
        self._own = {name: each for name, each in self._declared.items() if each.case == case}
        self._addresses = {name: each.address for name, each in self._own.items() if each.address}
        self._from_pages: set[str] = set()
        self._viewports = viewports_of(test)

    def hand_over(self, name: str, target: str | Page) -> None:
        __tracebackhide__ = True
        if name not in self._declared:
            advice = did_you_mean(name, self._declared)
            raise ConfigError(f"No capture '{name}' is declared in {_TABLE}. {advice}")
        if not (target and isinstance(target, str | Page)):
            raise ConfigError(f"Hand the capture '{name}' an address or a Page, not {target!r}.")
        if self._declared[name].address:
            raise ConfigError(f"The capture '{name}' declares its address, so hand it none.")
        if name not in self._own:
            return  # the step is shared with the case that owns it
        if isinstance(target, str):
            self._addresses[name] = target
            return
        self._addresses.pop(name, None)
        self._from_pages.add(name)
        if self._config.getoption("evidence"):
            from trivet.stories.output.evidence_screenshots import as_it_stands

            self._keep(name, as_it_stands(target, self._own[name], self._viewports))

    def finish(self) -> None:
        """Call it when every step has passed."""
        for name, capture in self._own.items():
            if name not in self._addresses and name not in self._from_pages:
                reason = f'It declares no address, and no step called capture("{name}", ...).'
                self._fail(name, reason)
            self._check_viewports(name, capture.viewports)
        if self._addresses and self._config.getoption("evidence"):
            from trivet.stories.output.evidence_screenshots import visit

            context = self._context()
            for name, address in self._addresses.items():
                self._keep(name, visit(context, address, self._own[name], self._viewports))

    def _check_viewports(self, name: str, wanted: Iterable[str]) -> None:
        for viewport in wanted:
            if viewport not in self._viewports:
                advice = did_you_mean(viewport, self._viewports)
                self._fail(name, f"There is no viewport '{viewport}'. {advice}")

    def _context(self) -> BrowserContext:
        """The one that the case opened last, so that the visitor is who the story signed in."""
        fixture = request_of(self._test).getfixturevalue
        in_use = [context for context in fixture("browser").contexts if context.pages]
        context: BrowserContext = in_use[-1] if in_use else fixture("new_context")()
        return context

    def _keep(self, name: str, shots: Iterable[tuple[str, bytes]]) -> None:
        self._check_viewports(name, self._own[name].viewports)
        try:
            taken = list(shots)
        except (AssertionError, Error) as error:
            self._fail(name, str(error))
        run, bound_case = run_of(self._config), self._test.bound_case
        browser = request_of(self._test).getfixturevalue("browser_name")
        rule = next(rule for rule in bound_case.story.rules if bound_case.case in rule.cases)
        ids = {
            "id": name,
            "story": bound_case.story.id,
            "rule": rule.id,
            "case": bound_case.case.id,
        }
        for viewport, png in taken:
            digest = hashlib.sha256(png).hexdigest()
            run.file(digest).write_bytes(png)
            image = {
                # No id holds '_', so no two captures can come to one name.
                "path": f"assets/{name}_{viewport.replace('/', '-')}_{browser}.png",
                "media_type": "image/png",
                "sha256": digest,
                "size": len(png),
                "viewport": {"name": viewport, **self._viewports[viewport].model_dump()},
                "browser": browser,
            }
            steps = list(map(str, bound_case.case.steps))
            run.journal(IMAGE_JOURNAL).append({"ids": ids, "steps": steps, "image": image})

    def _fail(self, name: str, reason: str) -> NoReturn:
        raise pytest.fail.Exception(
            f"The capture '{name}' was not taken. {reason}", pytrace=False
        ) from None
