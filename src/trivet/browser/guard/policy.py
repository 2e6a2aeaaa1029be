"""Decides which origins a page may reach, and describes a request to any other."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from trivet.findings import Finding
from trivet.support.connections import ProxyRules
from trivet.support.origins import Origin, OriginPattern


@dataclass(frozen=True)
class ExternalRequest:
    origin: Origin
    url: str
    """Just `host:port` for an encrypted or WebSocket connection that only the proxy saw."""
    kind: str = ""
    """Playwright's resource type, such as `script`, or a channel, such as `webrtc`, if known."""
    led_to: tuple[Finding, ...] = field(default=(), compare=False)
    """The errors that provably followed from it."""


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
        """Build the policy for a site. The narrower pattern wins, and in a tie the test's does."""
        origin = Origin.of(url)
        own = [str(origin)] if origin else []
        tiers = (block, False), (allow, True), (test_block, False), (test_allow, True), (own, True)
        rules = [(OriginPattern.parse(text), allows) for texts, allows in tiers for text in texts]
        return cls(tuple(sorted(rules, key=lambda rule: rule[0].narrowness)))

    def allows(self, origin: Origin) -> bool:
        # No other scheme can pass the proxy, whatever a pattern says.
        is_web = origin.scheme in ("", "http", "https")
        verdicts = (allows for pattern, allows in reversed(self.rules) if pattern.matches(origin))
        return is_web and next(verdicts, False)

    def blocks_quietly(self, origin: Origin) -> bool:
        return any(pattern.matches(origin) for pattern, allows in self.rules if not allows)

    def bypass_list(self, upstream: ProxyRules | None = None) -> str:
        """Return what may bypass the guard's proxy.

        A pattern has to go through it if it has exceptions, or if it is behind another proxy.
        """
        rules: list[str] = []
        blocked: list[OriginPattern] = []
        for pattern, allows in reversed(self.rules):
            if not allows:
                blocked.append(pattern)
            elif upstream and _is_behind_a_proxy(pattern, upstream):
                continue
            elif not any(map(pattern.spans_host_of, blocked)):
                rules += pattern.bypass_rules()
        # Chromium bypasses the proxy for every loopback address, unless this rule comes first.
        return ",".join(["<-loopback>", *rules])


def _is_behind_a_proxy(pattern: OriginPattern, upstream: ProxyRules) -> bool:
    # Port 0 is no exception's port, so an exception for one port is left to the guard's proxy.
    schemes = [pattern.scheme] if pattern.scheme else ["http", "https"]
    return any(upstream.proxy_for(Origin(scheme, pattern.host, 0)) for scheme in schemes)
