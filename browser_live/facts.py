"""What Fleet's Product API must show before a journey starts, and the keys that it returned."""

from functools import partial
from urllib.parse import quote

from pydantic import BaseModel

import scenario
from fleet.model import Alert, Answer, Edge, Entity, Revision, Source
from scenario import JOURNEYS, OPERATIONAL_TARGET
from trivet import Api, Fact, Gate


class Keys(BaseModel):
    service: Entity
    revision: Entity
    dependency: Entity
    target: Entity | None
    """None on a surface that has no reconciler."""


def discover(gate: Gate) -> Keys:
    facts = {each: Fact(repr(each), partial(check, each), each.needs) for each in scenario.FACTS}
    found = gate.wait(facts.values(), snapshot_field="snapshot", snapshots=2)

    release = JOURNEYS.service, JOURNEYS.version
    revision = found[facts[scenario.RevisionFetchable(*release)]]
    edge = scenario.EdgeKnown(JOURNEYS.service, JOURNEYS.dependency, declared=True, observed=True)
    return Keys(
        service=revision.service,
        revision=revision,
        dependency=found[facts[edge]].provider,
        target=found.get(facts[scenario.OneTarget(*release, needs=OPERATIONAL_TARGET)]),
    )


def check(expected: scenario.Fact, api: Api) -> Entity:
    """Return the entity that shows what the scenario expects, or fail an assertion."""
    match expected:
        case scenario.SourceHealthy(name):
            source = only(api, "sources", Source, lambda each: each.name == name)
            assert source.healthy, source.problem
            return source
        case scenario.RevisionFetchable(service, version):
            return fetch_revision(api, service, version)
        case scenario.OneTarget(service, version):
            targets = fetch_revision(api, service, version).targets
            assert len(targets) == 1, f"it has {len(targets)} targets"
            return targets[0]
        case scenario.AttestationAccepted(service, version, claim):
            revision = fetch_revision(api, service, version)
            assert claim in revision.attestations, f"it has {revision.attestations}"
            return revision
        case scenario.EdgeKnown(consumer, provider, declared, observed):
            ends = (consumer, provider)
            edge = only(api, "edges", Edge, lambda e: (e.consumer.name, e.provider.name) == ends)
            assert edge.declared == declared, f"declared is {edge.declared}"
            assert edge.observed == observed, f"observed is {edge.observed}"
            return edge
        case scenario.AlertRaised(name):
            return only(api, "alerts", Alert, lambda each: each.name == name)
    raise NotImplementedError(expected)


def fetch_revision(api: Api, service: str, version: str) -> Revision:
    release = (service, version)
    listed = only(api, "revisions", Revision, lambda r: (r.service.name, r.version) == release)
    return api.read(f"/api/revisions/{quote(listed.key, safe='')}", Answer[Revision]).item


def only(api: Api, collection, model, matches):
    everything = api.read_all(f"/api/{collection}/page/1", model, items="items")
    found = list(filter(matches, everything))
    assert len(found) == 1, f"{len(found)} of the {len(everything)} {collection} match"
    return found[0]
