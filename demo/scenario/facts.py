"""What the Product API must show before a journey starts, as plain data for the gate."""

from collections.abc import Iterator
from dataclasses import dataclass

from scenario.shop import ALERTS, CALLS, RELEASES
from scenario.surfaces import OPERATIONAL_TARGET, SURFACES


@dataclass(frozen=True, kw_only=True)
class Fact:
    needs: str | None = None  # a capability


@dataclass(frozen=True)
class SourceHealthy(Fact):
    name: str


@dataclass(frozen=True)
class RevisionFetchable(Fact):
    service: str
    version: str


@dataclass(frozen=True)
class OneTarget(Fact):
    service: str
    version: str


@dataclass(frozen=True)
class EdgeKnown(Fact):
    consumer: str
    provider: str
    declared: bool
    observed: bool


@dataclass(frozen=True)
class AttestationAccepted(Fact):
    service: str
    version: str
    claim: str


@dataclass(frozen=True)
class AlertRaised(Fact):
    name: str


def _facts() -> Iterator[Fact]:
    yield SourceHealthy("Contract files")
    yield SourceHealthy("Trace export")
    yield SourceHealthy("Reconciler", needs=OPERATIONAL_TARGET)
    for release in RELEASES:
        yield RevisionFetchable(release.service, release.version)
        if release.running:
            yield OneTarget(release.service, release.version, needs=OPERATIONAL_TARGET)
        for claim in release.claims:
            yield AttestationAccepted(release.service, release.version, claim)
    newest = {release.service: release for release in RELEASES}
    declared = {(name, other) for name, release in newest.items() for other in release.dependencies}
    for pair in sorted(declared | set(CALLS)):
        yield EdgeKnown(*pair, declared=pair in declared, observed=pair in CALLS)
    for alert in ALERTS:
        yield AlertRaised(alert["name"])


FACTS = tuple(_facts())


def facts_on(surface: str) -> list[Fact]:
    return [fact for fact in FACTS if fact.needs is None or fact.needs in SURFACES[surface]]
