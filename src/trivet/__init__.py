"""Trivet's public API. Names load on first use, so that importing the plugin stays cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trivet.browser.faults import Faults as Faults
    from trivet.checks.accepted import Accepted as Accepted
    from trivet.checks.accessibility import assert_accessible as assert_accessible
    from trivet.checks.forms import fill_form as fill_form
    from trivet.checks.forms import submit_form as submit_form
    from trivet.checks.keyboard import assert_keyboard as assert_keyboard
    from trivet.checks.keyboard import assert_tab_order as assert_tab_order
    from trivet.checks.layout import assert_layout as assert_layout
    from trivet.checks.polling import eventually as eventually
    from trivet.checks.screenshots import assert_screenshot as assert_screenshot
    from trivet.checks.variant import Variant as Variant
    from trivet.errors import CheckFailed as CheckFailed
    from trivet.errors import ConfigError as ConfigError
    from trivet.errors import SetupError as SetupError
    from trivet.errors import TrivetError as TrivetError
    from trivet.findings import Finding as Finding
    from trivet.live.api import Api as Api
    from trivet.live.api import next_link as next_link
    from trivet.live.driver import Driver as Driver
    from trivet.live.facts import Fact as Fact
    from trivet.live.facts import Found as Found
    from trivet.live.gate import Gate as Gate
    from trivet.live.leases.pool import Pool as Pool
    from trivet.live.leases.pool import Slot as Slot
    from trivet.live.surface import Surface as Surface
    from trivet.mermaid.assertion import assert_diagrams as assert_diagrams
    from trivet.mermaid.cache import pinned_mermaid as pinned_mermaid
    from trivet.stories.declarations import given as given
    from trivet.stories.declarations import parameter_type as parameter_type
    from trivet.stories.declarations import then as then
    from trivet.stories.declarations import when as when
    from trivet.stories.world import World as World

_EXPORTS = {
    "browser.faults": ["Faults"],
    "checks.accepted": ["Accepted"],
    "checks.accessibility": ["assert_accessible"],
    "checks.forms": ["fill_form", "submit_form"],
    "checks.keyboard": ["assert_keyboard", "assert_tab_order"],
    "checks.layout": ["assert_layout"],
    "checks.polling": ["eventually"],
    "checks.screenshots": ["assert_screenshot"],
    "checks.variant": ["Variant"],
    "errors": ["CheckFailed", "ConfigError", "SetupError", "TrivetError"],
    "findings": ["Finding"],
    "live.api": ["Api", "next_link"],
    "live.driver": ["Driver"],
    "live.facts": ["Fact", "Found"],
    "live.gate": ["Gate"],
    "live.leases.pool": ["Pool", "Slot"],
    "live.surface": ["Surface"],
    "mermaid.assertion": ["assert_diagrams"],
    "mermaid.cache": ["pinned_mermaid"],
    "stories.declarations": ["given", "parameter_type", "then", "when"],
    "stories.world": ["World"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'trivet' has no attribute {name!r}")
    return getattr(import_module(f"trivet.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
