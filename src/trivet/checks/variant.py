"""One cell of the matrix."""

from dataclasses import dataclass
from typing import Literal

Scheme = Literal["light", "dark"]


@dataclass(frozen=True)
class Variant:
    """A viewport's name and a colour scheme. Either is None where the matrix does not vary it."""

    viewport: str | None
    scheme: Scheme | None

    @property
    def id(self) -> str:
        """As in the test's id: `phone-dark`."""
        return "-".join(filter(None, (self.viewport, self.scheme)))
