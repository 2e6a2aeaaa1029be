"""What the Product API answers with."""

from datetime import date
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from fleet.contracts import Documentation
from fleet.inputs import Acknowledgement

Item = TypeVar("Item")


class Answer(BaseModel, Generic[Item]):
    snapshot: str
    item: Item


class Page(BaseModel, Generic[Item]):
    snapshot: str
    items: list[Item]
    total: int
    next: str | None


class Entity(BaseModel):
    key: str
    name: str

    def ref(self) -> "Entity":
        return Entity(key=self.key, name=self.name)


class Source(Entity):
    id: int = 0  # 0 for Fleet's own sources; otherwise never used again
    stamp: str = ""
    kind: Literal["contracts", "traces", "targets"]
    records: int = 0
    healthy: bool = True
    problem: str | None = None


class Target(Entity):
    service: Entity
    revision: Entity
    version: str
    environment: str
    ready: int
    desired: int


class Revision(Entity):
    service: Entity
    source: Entity
    version: str
    digest: str
    owner: str
    summary: str
    released: date | None
    dependencies: list[str]
    documentation: Documentation | None
    attestations: list[str]  # the claims whose signatures were accepted
    targets_known: bool  # false until a reconciler has reported
    targets: list[Target] = []


class Edge(Entity):
    consumer: Entity
    provider: Entity
    provider_known: bool  # whether it has a contract
    declared: bool
    observed: bool
    calls: int


class Alert(Entity):
    id: int  # never used again, even for an alert of the same name
    service: str
    severity: Literal["warning", "critical"]
    summary: str
    stamp: str
    acknowledgement: Acknowledgement | None


class Service(Entity):
    """The defaults describe a service that only other contracts, or traffic, name."""

    owner: str = "Unknown"
    summary: str = "Fleet has no contract for this service."
    version: str = "Unknown"
    documentation: Documentation | None = None
    status: Literal["healthy", "degraded", "not deployed", "unknown"] = "unknown"
    revisions: list[Revision] = []  # newest first
    dependencies: list[Edge] = []
    dependents: list[Edge] = []


class Change(BaseModel):
    field: str
    before: str
    after: str


class Comparison(BaseModel):
    before: Revision
    after: Revision
    changes: list[Change]
    added: list[str]
    removed: list[str]
    kept: list[str]


class Session(BaseModel):
    domain: str
    csrf_token: str
    read_only: bool
