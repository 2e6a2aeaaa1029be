"""Turns a check's violations into findings, except those that the test accepts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trivet.checks.page_scripts import Target, page_of, place_of, script
from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Code, Finding
from trivet.findings.known import WITHOUT_KNOWN


@dataclass(frozen=True)
class Accepted:
    """A known violation. The check passes in spite of it, and fails once it is fixed.

    `rule` is axe's rule, or the code of a layout or keyboard finding. `element` is a CSS selector,
    matched within the element's own frame or shadow root. `reason` says why it is accepted.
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
    """The selectors of the `Accepted` entries that the element matches."""
    rule: str = ""
    """The name of axe's rule, since all of its rules share one code."""
    subject: str = ""
    """The element, named so that edits around it do not matter. It is empty for an assertion."""
    locator: str = ""

    def matches(self, accepted: Accepted) -> bool:
        same_rule = accepted.rule.strip().lower() == (self.rule or self.code)
        return same_rule and accepted.element in self.selectors


def selectors_of(target: Target, accept: Sequence[Accepted]) -> list[str]:
    if not isinstance(accept, Sequence) or not all(isinstance(one, Accepted) for one in accept):
        raise ConfigError("`accept` takes a list of Accepted(rule, element, reason).")
    selectors = [accepted.element for accepted in accept]
    if not selectors:
        return []
    malformed = page_of(target).evaluate(script("dom", call="malformed"), selectors)
    if malformed:
        raise ConfigError(f"The element {malformed!r} in an Accepted entry is not a CSS selector.")
    return selectors


def to_findings(
    violations: Iterable[Violation], accept: Sequence[Accepted], pages: tuple[str, ...] = ()
) -> list[Finding]:
    found = list(violations)
    findings = [
        Finding(
            code=one.code,
            pages=pages,
            message=one.message,
            hint=one.hint,
            subject=one.subject,
            locator=one.locator,
        )
        for one in found
        if not any(map(one.matches, accept))
    ]
    findings = list(dict.fromkeys(findings))
    for accepted in accept:
        if not any(violation.matches(accepted) for violation in found):
            entry = f"{accepted.rule} is accepted for {accepted.element} ({accepted.reason})"
            message = f"{entry}, but no such violation was found."
            findings.append(Finding(code=Code.ACCEPTANCE_UNUSED, pages=pages, message=message))
    return findings


def raise_findings(
    target: Target, violations: Iterable[Violation], accept: Sequence[Accepted]
) -> None:
    __tracebackhide__ = True
    findings = WITHOUT_KNOWN.get()(to_findings(violations, accept, place_of(target)))
    if findings:
        raise CheckFailed(findings)
