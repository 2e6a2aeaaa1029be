"""One way of deploying the application, and what it provides."""

from dataclasses import dataclass

from trivet.errors import ConfigError


@dataclass(frozen=True)
class Surface:
    """The surface that this run tests."""

    name: str = "default"
    capabilities: frozenset[str] = frozenset()
    lacks: frozenset[str] = frozenset()
    """The capabilities that another surface of the suite provides and this one does not."""

    def provides(self, capability: str) -> bool:
        """Whether this surface has a capability. Raises if no surface declares it."""
        known = self.capabilities | self.lacks
        if capability not in known:
            raise ConfigError(
                f"Unknown capability {capability!r}. The suite's surfaces name: "
                f"{', '.join(sorted(known)) or 'none'}."
            )
        return capability in self.capabilities

    def lack(self, capability: str) -> str:
        """Return the sentence that says that this surface does not provide a capability."""
        return f"Surface '{self.name}' does not provide {capability}"
