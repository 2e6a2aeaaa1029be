"""What clients send to Fleet."""

import hmac
from typing import Annotated, Literal

from pydantic import BaseModel, Field, NonNegativeInt, StringConstraints

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]


class NewSource(BaseModel):
    name: Name
    kind: Literal["contracts", "traces"]
    content: str = Field(max_length=1_000_000)  # one contract, or one trace export
    stamp: Sentence = ""  # kept for whoever added it; Fleet does not read it


class NewAlert(BaseModel):
    name: Name
    service: Name
    severity: Literal["warning", "critical"]
    summary: Sentence
    stamp: Sentence = ""


class Acknowledgement(BaseModel):
    by: Name
    reason: Literal["Investigating", "Known issue", "False alarm"]
    note: Sentence = ""


class Workload(BaseModel):
    """One line of the reconciler's report."""

    name: Name
    service: Name
    version: Name
    environment: Name
    ready: NonNegativeInt
    desired: NonNegativeInt


class SignedAttestation(BaseModel):
    subject: Name  # the SHA-256 of a contract file
    claim: Name
    signature: Name  # HMAC-SHA-256 of the subject, a newline and the claim

    def is_signed_with(self, key: str) -> bool:
        expected = hmac.new(key.encode(), f"{self.subject}\n{self.claim}".encode(), "sha256")
        return hmac.compare_digest(expected.hexdigest().encode(), self.signature.encode())
