"""The `matrix` marker, which runs one test in several viewports and colour schemes."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any

import pytest
from playwright.sync_api import Page

from trivet.config.fixed import BUILT_IN_VIEWPORTS, FixedSuite, Variant, Viewport
from trivet.plugin.compat import fixture_values, parameters_of
from trivet.plugin.own_names import is_declared_by_project, offer_fixture
from trivet.plugin.state import suite_of
from trivet.support.text import did_you_mean

_SCHEMES = ("light", "dark")
_PARAMETER = "_trivet_variant"
_Names = Sequence[str] | None


def variant_of(item: pytest.Item) -> Variant | None:
    return parameters_of(item).get(_PARAMETER)


def _marker(item: pytest.Item) -> pytest.Mark | None:
    marker = item.get_closest_marker("matrix")
    if marker and is_declared_by_project(item.config, "matrix"):
        if not suite_of(item):
            return None
        if not marker.kwargs.keys() & {"viewports", "schemes"}:
            try:
                _variants(viewports_of(item), marker)
            except ValueError:
                return None
    return marker


def pytest_collectstart(collector: pytest.Collector) -> None:
    offer_fixture(collector, variant)


def variant(request: pytest.FixtureRequest) -> Variant:
    """The name of the viewport, and the colour scheme, in which this `matrix` test is running."""
    if not (found := variant_of(request.node)):
        pytest.fail("The `variant` fixture needs @pytest.mark.matrix on the test.", pytrace=False)
    return found


@pytest.fixture(autouse=True)
def _trivet_variant(request: pytest.FixtureRequest) -> Iterator[None]:
    """Apply the variant to pages from fixtures of wider scope, which were created without it."""
    if _marker(request.node) and not variant_of(request.node):
        advice = "Put it directly on a pytest function or class, not on a unittest.TestCase."
        pytest.fail(f"@pytest.mark.matrix had no effect on this test. {advice}", pytrace=False)
    # This fixture is the first of function scope, so any page that exists by now is shared.
    wanted = _context_args(request.node)
    existing = fixture_values(request.node).values() if wanted else ()
    shared = [value for value in existing if isinstance(value, Page)]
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


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if not (marker := _marker(metafunc.definition)):
        return
    try:
        if not suite_of(metafunc.definition):
            raise ValueError("it works only in tests under a Trivet suite's folder.")
        variants = _variants(viewports_of(metafunc.definition), marker)
    except ValueError as error:
        pytest.fail(f"{metafunc.definition.nodeid}: @pytest.mark.matrix: {error}", pytrace=False)
    metafunc.parametrize(_PARAMETER, variants, ids=[one.id for one in variants], indirect=True)


def pytest_trivet_context_args(item: pytest.Item, args: dict[str, Any]) -> None:
    wanted = _context_args(item)
    if "viewport" in wanted:
        args.pop("no_viewport", None)
    args.update(wanted)


def _context_args(item: pytest.Item) -> dict[str, Any]:
    args: dict[str, Any] = {}
    if (chosen := variant_of(item)) and chosen.viewport:
        args["viewport"] = viewports_of(item)[chosen.viewport].model_dump()
    if chosen and chosen.scheme:
        args["color_scheme"] = chosen.scheme
    return args


def viewports_of(item: pytest.Item) -> dict[str, Viewport]:
    suite = suite_of(item)
    return BUILT_IN_VIEWPORTS | (suite.viewports if isinstance(suite, FixedSuite) else {})


def _variants(known: Collection[str], marker: pytest.Mark) -> list[Variant]:
    def matrix(viewports: _Names = None, schemes: _Names = None) -> tuple[_Names, _Names]:
        is_bare = viewports is None and schemes is None
        return (("phone", "desktop"), _SCHEMES) if is_bare else (viewports, schemes)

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
