"""Trivet's public API. Names load on first use, so that importing the plugin stays cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trivet.browser.faults import Faults as Faults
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

_EXPORTS = {
    "live.leases.pool": ["Pool", "Slot"],
    "live.driver": ["Driver"],
    "live.surface": ["Surface"],
    "live.gate": ["Gate"],
    "live.facts": ["Fact", "Found"],
    "live.api": ["Api", "next_link"],
    "mermaid.cache": ["pinned_mermaid"],
    "mermaid.assertion": ["assert_diagrams"],
    "browser.faults": ["Faults"],
    "errors": ["CheckFailed", "ConfigError", "SetupError", "TrivetError"],
    "findings": ["Finding"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'trivet' has no attribute {name!r}")
    return getattr(import_module(f"trivet.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
