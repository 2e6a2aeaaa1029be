"""Fleet's test data, written down once in `shop`, and what is generated from it."""

from scenario.facts import (
    FACTS,
    AlertRaised,
    AttestationAccepted,
    EdgeKnown,
    Fact,
    OneTarget,
    RevisionFetchable,
    SourceHealthy,
    facts_on,
)
from scenario.journeys import (
    JOURNEYS,
    awkward_service,
    malformed_traces,
    new_alert,
    unknown_dependency,
)
from scenario.surfaces import OPERATIONAL_TARGET, SURFACES

__all__ = [
    "FACTS",
    "JOURNEYS",
    "OPERATIONAL_TARGET",
    "SURFACES",
    "AlertRaised",
    "AttestationAccepted",
    "EdgeKnown",
    "Fact",
    "OneTarget",
    "RevisionFetchable",
    "SourceHealthy",
    "awkward_service",
    "facts_on",
    "malformed_traces",
    "new_alert",
    "unknown_dependency",
]
