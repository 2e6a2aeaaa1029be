"""Known faults that a test accepts for now, and the verdict that takes them into account."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trivet.checks.page_scripts import Target, page_of, place_of, script
from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Code, Finding


@dataclass(frozen=True)
class Accepted:
    """A known fault. The check passes in spite of it, and fails once it is gone.

    `rule` is axe's rule, or the code of a layout or keyboard finding. `element` is a CSS selector,
    matched within the element's own frame or shadow root. `reason` says why it may stay.
    """

    rule: str
    element: str
    reason: str

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, str) or not value.strip():
                raise ConfigError(f"Accepted needs some text as its {name}, not {value!r}.")


@dataclass(frozen=True)
class Violation:
    code: Code
    message: str
    hint: str = ""
    selectors: Sequence[str] = ()
    """Those of the acceptances' selectors that the element matches."""
    rule: str = ""
    """Where one code has many rules."""

    def finding(self, pages: tuple[str, ...]) -> Finding:
        return Finding(code=self.code, pages=pages, message=self.message, hint=self.hint)

    def is_covered_by(self, accepted: Accepted) -> bool:
        same_rule = accepted.rule.strip().lower() == (self.rule or self.code)
        return same_rule and accepted.element in self.selectors


def selectors_of(target: Target, accept: Sequence[Accepted]) -> list[str]:
    if not isinstance(accept, Sequence) or not all(isinstance(one, Accepted) for one in accept):
        raise ConfigError("`accept` takes a list of Accepted(rule, element, reason).")
    selectors = [accepted.element for accepted in accept]
    if selectors and (bad := page_of(target).evaluate(script("dom", call="malformed"), selectors)):
        raise ConfigError(f"Accepted: the element {bad!r} is not a CSS selector.")
    return selectors


def judge(
    violations: Iterable[Violation], accept: Sequence[Accepted], pages: tuple[str, ...] = ()
) -> list[Finding]:
    found = list(violations)
    remaining = [v.finding(pages) for v in found if not any(map(v.is_covered_by, accept))]
    return [*dict.fromkeys(remaining)] + [
        Finding(
            code=Code.ACCEPTANCE_UNUSED,
            pages=pages,
            message=f"{accepted.rule} is accepted for {accepted.element} ({accepted.reason}), "
            "but no such fault was found.",
        )
        for accepted in accept
        if not any(violation.is_covered_by(accepted) for violation in found)
    ]


def raise_findings(
    target: Target, violations: Iterable[Violation], accept: Sequence[Accepted]
) -> None:
    __tracebackhide__ = True
    if findings := judge(violations, accept, place_of(target)):
        raise CheckFailed(findings)
