"""The result of a suite's `discover` function: its keys, and the facts that held."""

import base64
import pickle
from collections.abc import Callable
from typing import Any, Self

from pydantic import BaseModel

from trivet.errors import SetupError
from trivet.live.readiness.gate import Gate
from trivet.redaction.masking import map_strings

FILE_VERSION = 1


class Discovery(BaseModel, frozen=True):
    """The outcome of `discover`, in a form that can pass between a run's workers."""

    pickled: str
    """Not JSON, which would mask secrets, drop excluded fields and run validators a second time."""
    facts: list[str]
    left_out: list[tuple[str, str]]

    @classmethod
    def of(cls, keys: object, gate: Gate, setting: str) -> Self:
        if not isinstance(keys, BaseModel):
            raise SetupError(f"{setting} must return a pydantic model, not {type(keys).__name__}.")
        try:
            pickled = base64.b64encode(pickle.dumps(keys)).decode()
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise SetupError(
                f"{setting} returned keys that cannot reach other workers: {error}. "
                "Define the model at the top level of a module, and keep only data in it."
            ) from None
        return cls(pickled=pickled, facts=gate.met, left_out=gate.left_out)

    def keys(self) -> BaseModel:
        keys: BaseModel = pickle.loads(base64.b64decode(self.pickled))
        return keys

    def document(self, suite: str, surface: str, hide: Callable[[str], str]) -> dict[str, Any]:
        """Return the JSON that `trivet ready --keys` writes, with secrets masked."""
        try:
            keys = self.keys().model_dump(mode="json")
        except ValueError as error:
            raise SetupError(f"The keys cannot be written as JSON: {error}") from None
        document = {
            "version": FILE_VERSION,
            "suite": suite,
            "surface": surface,
            "facts": self.facts,
            "left_out": [{"fact": fact, "needs": needs} for fact, needs in self.left_out],
            "keys": keys,
        }
        return dict(map_strings(document, hide))
