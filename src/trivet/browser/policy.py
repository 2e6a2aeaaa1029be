"""Which origins a page may reach, and what an attempt on another looks like."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from trivet.config.origins import Origin, OriginPattern


@dataclass(frozen=True)
class Attempt:
    origin: Origin
    url: str
    """Only `host:port` where the proxy alone saw an encrypted or WebSocket connection."""
    kind: str = ""
    """Playwright's resource type, such as `script`, or the channel; empty if not known."""


@dataclass(frozen=True)
class Policy:
    allowed: tuple[OriginPattern, ...]
    blocked: tuple[OriginPattern, ...] = ()

    @classmethod
    def of(cls, url: str, allow: Iterable[str] = (), block: Iterable[str] = ()) -> Self:
        """For the site at `url`."""
        allowed = (str(Origin.of(url)), *allow)
        return cls(tuple(map(OriginPattern.parse, allowed)), tuple(map(OriginPattern.parse, block)))

    def allows(self, origin: Origin) -> bool:
        # No other scheme can pass the proxy, whatever a pattern says.
        is_web = origin.scheme in ("", "http", "https")
        return is_web and any(pattern.matches(origin) for pattern in self.allowed)

    def excuses(self, origin: Origin) -> bool:
        return any(pattern.matches(origin) for pattern in self.blocked)

    def bypass_list(self) -> str:
        # Chromium lets all of loopback past a proxy unless this rule comes first.
        rules = [rule for pattern in self.allowed for rule in pattern.bypass_rules()]
        return ",".join(["<-loopback>", *rules])
