"""Fixes what a fixed suite's pages could see vary, and runs a test in each `matrix` variant."""

import time
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import product
from typing import Any

import pytest
from playwright.sync_api import BrowserContext, Page

from trivet.browser.async_bridge import watched_view
from trivet.browser.watched_context import WatchedContext
from trivet.checks.page_scripts import script
from trivet.config.fixed import BUILT_IN_VIEWPORTS, FixedSuite, Variant, Viewport
from trivet.config.project import Suite
from trivet.plugin.compat import fixture_values, parameters_of
from trivet.plugin.state import State, is_declared_by_project, offer_fixture
from trivet.support.text import did_you_mean

_SCHEMES = ("light", "dark")
_PARAMETER = "_trivet_variant"
_Names = Sequence[str] | None


class MatrixPlugin:
    def __init__(self, state: State) -> None:
        self._state = state

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Session):
            offer_fixture(collector, variant)

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        test = metafunc.definition
        marker, suite = self._marker(test), self._state.suite_of(test)
        if not marker:
            return
        try:
            if not suite:
                raise ValueError("it works only in tests under a Trivet suite's folder.")
            variants = _variants(viewports_of(suite), marker)
        except ValueError as error:
            pytest.fail(f"{test.nodeid}: @pytest.mark.matrix: {error}", pytrace=False)
        metafunc.parametrize(_PARAMETER, variants, ids=[one.id for one in variants], indirect=True)

    @pytest.fixture(autouse=True)
    def _trivet_variant(self, request: pytest.FixtureRequest) -> Iterator[None]:
        """Apply the variant to pages from fixtures of wider scope, which were made without it."""
        if self._marker(request.node) and not variant_of(request.node):
            advice = "Put it directly on a pytest function or class, not on a unittest.TestCase."
            pytest.fail(f"@pytest.mark.matrix had no effect on this test. {advice}", pytrace=False)
        wanted = self._variant_args(request.node)
        if not wanted:
            yield
            return
        # This fixture is the first of function scope, so any page that exists by now is shared.
        values = map(watched_view, fixture_values(request.node).values())
        shared = [one for one in values if isinstance(one, Page)]
        sizes = [page.viewport_size for page in shared]
        for page in shared:
            page.emulate_media(color_scheme=wanted.get("color_scheme"))
            if "viewport" in wanted:
                page.set_viewport_size(wanted["viewport"])
        yield
        for page, size in zip(shared, sizes, strict=True):
            if size and not page.is_closed():
                page.emulate_media(color_scheme="null")
                page.set_viewport_size(size)

    def pytest_trivet_context_args(self, item: pytest.Item, args: dict[str, Any]) -> None:
        wanted = self._variant_args(item)
        if "viewport" in wanted:
            args.pop("no_viewport", None)
        args.update(wanted)
        suite = self._state.suite_of(item)
        if isinstance(suite, FixedSuite):
            args.setdefault("timezone_id", suite.timezone)
            args.setdefault("locale", suite.locale)
            args.setdefault("reduced_motion", "reduce" if suite.reduced_motion else "no-preference")

    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        suite = self._state.suite_of(item)
        if isinstance(suite, FixedSuite) and suite.clock_start:
            start_clock(watched.context, suite.clock_start)

    def _marker(self, item: pytest.Item) -> pytest.Mark | None:
        marker = item.get_closest_marker("matrix")
        if not marker or not is_declared_by_project(item.config, "matrix"):
            return marker
        suite = self._state.suite_of(item)
        if not suite:
            return None
        if not marker.kwargs.keys() & {"viewports", "schemes"}:
            try:
                _variants(viewports_of(suite), marker)
            except ValueError:
                return None
        return marker

    def _variant_args(self, item: pytest.Item) -> dict[str, Any]:
        args: dict[str, Any] = {}
        chosen = variant_of(item)
        if chosen and chosen.viewport:
            viewports = viewports_of(self._state.suite_of(item))
            args["viewport"] = viewports[chosen.viewport].model_dump()
        if chosen and chosen.scheme:
            args["color_scheme"] = chosen.scheme
        return args


def start_clock(context: BrowserContext, start: datetime) -> None:
    # One shift for the whole context, so that time does not jump back when a page loads.
    shift = round((start.timestamp() - time.time()) * 1000)
    context.add_init_script(f"({script('clock')})({shift})")


def variant(request: pytest.FixtureRequest) -> Variant:
    """The name of the viewport, and the colour scheme, in which this `matrix` test is running."""
    found = variant_of(request.node)
    if not found:
        pytest.fail("The `variant` fixture needs @pytest.mark.matrix on the test.", pytrace=False)
    return found


def variant_of(item: pytest.Item) -> Variant | None:
    return parameters_of(item).get(_PARAMETER)


def viewports_of(suite: Suite | None) -> dict[str, Viewport]:
    if isinstance(suite, FixedSuite):
        return BUILT_IN_VIEWPORTS | suite.viewports
    return BUILT_IN_VIEWPORTS


def _variants(known: Collection[str], marker: pytest.Mark) -> list[Variant]:
    def matrix(viewports: _Names = None, schemes: _Names = None) -> tuple[_Names, _Names]:
        if viewports is None and schemes is None:
            return ("phone", "desktop"), _SCHEMES
        return viewports, schemes

    try:
        viewports, schemes = matrix(*marker.args, **marker.kwargs)
    except TypeError:
        raise ValueError('write it as matrix(viewports=["phone"], schemes=["dark"]).') from None
    viewport_names = _valid_names("viewport", viewports, known)
    scheme_names = _valid_names("scheme", schemes, _SCHEMES)
    return [Variant(*pair) for pair in product(viewport_names, scheme_names)]


def _valid_names(kind: str, given: object, known: Collection[str]) -> list[Any]:
    if given is None:
        return [None]
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not names:
        raise ValueError(f"{kind}s should be a list of names. {did_you_mean('', known)}")
    spelled = {name.casefold(): name for name in known}
    for name in names:
        if str(name).casefold() not in spelled:
            raise ValueError(f"unknown {kind} {name!r}. {did_you_mean(str(name), known)}")
    return list(dict.fromkeys(spelled[name.casefold()] for name in names))
