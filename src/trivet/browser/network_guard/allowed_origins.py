"""Which origins a page may reach, and what an attempt on another looks like."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from trivet.origins import Origin, OriginPattern


@dataclass(frozen=True)
class ExternalRequest:
    origin: Origin
    url: str
    """Only `host:port` where the proxy alone saw an encrypted or WebSocket connection."""
    kind: str = ""
    """Playwright's resource type, such as `script`, or the channel; empty if not known."""


@dataclass(frozen=True)
class OriginPolicy:
    rules: tuple[tuple[OriginPattern, bool], ...]
    """Each pattern, and whether it allows or blocks. The last one that matches decides."""

    @classmethod
    def of(
        cls,
        url: str,
        allow: Iterable[str] = (),
        block: Iterable[str] = (),
        test_allow: Iterable[str] = (),
        test_block: Iterable[str] = (),
    ) -> Self:
        """For the site at `url`. The narrower pattern wins; between equals, the test's own."""
        own = [str(Origin.of(url))]
        tiers = (block, False), (allow, True), (test_block, False), (test_allow, True), (own, True)
        rules = [(OriginPattern.parse(text), opens) for texts, opens in tiers for text in texts]
        return cls(tuple(sorted(rules, key=lambda rule: rule[0].narrowness)))

    def allows(self, origin: Origin) -> bool:
        # No other scheme can pass the proxy, whatever a pattern says.
        is_web = origin.scheme in ("", "http", "https")
        verdicts = (opens for pattern, opens in reversed(self.rules) if pattern.matches(origin))
        return is_web and next(verdicts, False)

    def blocks_quietly(self, origin: Origin) -> bool:
        return any(pattern.matches(origin) for pattern, opens in self.rules if not opens)

    def bypass_list(self) -> str:
        """The list can make no exceptions, so a pattern that has some is left to the proxy."""
        rules: list[str] = []
        overruling: list[OriginPattern] = []
        for pattern, opens in reversed(self.rules):
            if not opens:
                overruling.append(pattern)
            elif not any(map(pattern.spans_host_of, overruling)):
                rules += pattern.bypass_rules()
        # Chromium lets all of loopback past a proxy unless this rule comes first.
        return ",".join(["<-loopback>", *rules])
