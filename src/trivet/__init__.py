"""Trivet's public API. Names load on first use, so that importing the plugin stays cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trivet.browser.expected_errors import Faults as Faults
    from trivet.checks.accessibility import assert_accessible as assert_accessible
    from trivet.checks.eventually import eventually as eventually
    from trivet.checks.forms.fill_and_submit import fill_form as fill_form
    from trivet.checks.forms.fill_and_submit import submit_form as submit_form
    from trivet.checks.keyboard.assertions import assert_keyboard as assert_keyboard
    from trivet.checks.keyboard.assertions import assert_tab_order as assert_tab_order
    from trivet.checks.layout import assert_layout as assert_layout
    from trivet.checks.screenshots.assertion import assert_screenshot as assert_screenshot
    from trivet.checks.violations import Accepted as Accepted
    from trivet.config.fixed import Variant as Variant
    from trivet.errors import CheckFailed as CheckFailed
    from trivet.errors import ConfigError as ConfigError
    from trivet.errors import ForgeError as ForgeError
    from trivet.errors import SetupError as SetupError
    from trivet.errors import TrivetError as TrivetError
    from trivet.findings import Finding as Finding
    from trivet.forge.ci import CI as CI
    from trivet.forge.host import Forge as Forge
    from trivet.forge.model import Commit as Commit
    from trivet.forge.model import Issue as Issue
    from trivet.forge.model import WorkflowRun as WorkflowRun
    from trivet.forge.repository import Repository as Repository
    from trivet.live.api import Api as Api
    from trivet.live.api import next_link as next_link
    from trivet.live.drivers.base import Driver as Driver
    from trivet.live.leases.pool import Pool as Pool
    from trivet.live.leases.pool import Slot as Slot
    from trivet.live.leases.repositories import Repositories as Repositories
    from trivet.live.readiness.facts import Fact as Fact
    from trivet.live.readiness.facts import Found as Found
    from trivet.live.readiness.gate import Gate as Gate
    from trivet.live.surface import Surface as Surface
    from trivet.renderers.mermaid.assertion import assert_diagrams as assert_diagrams
    from trivet.renderers.mermaid.library import pinned_mermaid as pinned_mermaid
    from trivet.stories.steps.decorators import given as given
    from trivet.stories.steps.decorators import parameter_type as parameter_type
    from trivet.stories.steps.decorators import then as then
    from trivet.stories.steps.decorators import when as when
    from trivet.stories.steps.world import World as World

_EXPORTS = {
    "browser.expected_errors": ["Faults"],
    "checks.violations": ["Accepted"],
    "checks.accessibility": ["assert_accessible"],
    "checks.forms.fill_and_submit": ["fill_form", "submit_form"],
    "checks.keyboard.assertions": ["assert_keyboard", "assert_tab_order"],
    "checks.layout": ["assert_layout"],
    "checks.eventually": ["eventually"],
    "checks.screenshots.assertion": ["assert_screenshot"],
    "config.fixed": ["Variant"],
    "errors": ["CheckFailed", "ConfigError", "ForgeError", "SetupError", "TrivetError"],
    "findings": ["Finding"],
    "forge.ci": ["CI"],
    "forge.host": ["Forge"],
    "forge.model": ["Commit", "Issue", "WorkflowRun"],
    "forge.repository": ["Repository"],
    "live.api": ["Api", "next_link"],
    "live.drivers.base": ["Driver"],
    "live.readiness.facts": ["Fact", "Found"],
    "live.readiness.gate": ["Gate"],
    "live.leases.pool": ["Pool", "Slot"],
    "live.leases.repositories": ["Repositories"],
    "live.surface": ["Surface"],
    "renderers.mermaid.assertion": ["assert_diagrams"],
    "renderers.mermaid.library": ["pinned_mermaid"],
    "stories.steps.decorators": ["given", "parameter_type", "then", "when"],
    "stories.steps.world": ["World"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'trivet' has no attribute {name!r}")
    return getattr(import_module(f"trivet.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
