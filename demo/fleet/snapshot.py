"""A snapshot joins all of Fleet's inputs into one consistent view."""

from collections import Counter
from typing import Any

from fleet.contracts import Contract, parse_contract
from fleet.errors import BadInput
from fleet.inputs import Workload
from fleet.keys import digest, make_key
from fleet.model import Alert, Edge, Revision, Service, Source, Target
from fleet.settings import Settings
from fleet.store import Store
from fleet.traces import count_calls


class Snapshot:
    """Each collection maps keys to entities."""

    def __init__(self, number: int, settings: Settings, store: Store) -> None:
        self.id = f"s{number}"
        self.sources: dict[str, Source] = {}
        self.services: dict[str, Service] = {}
        self.revisions: dict[str, Revision] = {}
        self.targets: dict[str, Target] = {}
        self.edges: dict[str, Edge] = {}
        self.alerts: dict[str, Alert] = {}
        self._settings, self._store = settings, store
        self._contracts: dict[tuple[str, str], tuple[Contract, str, Source]] = {}
        self._calls: Counter[tuple[str, str]] = Counter()
        self._reports = store.reports.by_id().values()

        self._read_sources()
        self._add_services()
        self._add_edges()
        self._add_targets()
        self._add_alerts()

    def _identity(self, kind: str, name: str, content: object = "") -> dict[str, Any]:
        key = make_key(kind, self._settings.domain, name, f"{name}\n{content}")
        return {"key": key, "name": name}

    def _add_source(self, name: str, kind: str, number: int = 0, stamp: str = "") -> Source:
        fields = {"kind": kind, "id": number, "stamp": stamp}
        source = Source.model_validate(self._identity("source", name, number) | fields)
        self.sources[source.key] = source
        return source

    def _read_sources(self) -> None:
        data = self._settings.data
        for name, kind, files in [
            ("Contract files", "contracts", sorted(data.glob("contracts/*.yaml"))),
            ("Trace export", "traces", [data / "traces.json"]),
        ]:
            source = self._add_source(name, kind)
            for file in files:
                try:
                    self._read(source, file.read_text("utf-8-sig", "replace"), f"{file.name}: ")
                except OSError as error:
                    source.healthy = False
                    source.problem = f"{file.name}: Cannot be read: {error.strerror}"
        for number, upload in self._store.sources.by_id().items():
            source = self._add_source(upload.name, upload.kind, number, upload.stamp)
            self._read(source, upload.content)

    def _read(self, source: Source, text: str, place: str = "") -> None:
        try:
            if source.kind == "traces":
                calls = count_calls(text)
                self._calls += calls
                source.records += calls.total()
            else:
                contract = parse_contract(text)
                if (contract.name, contract.version) in self._contracts:
                    raise BadInput(f"{contract.name} {contract.version} is already defined")
                self._contracts[contract.name, contract.version] = contract, text, source
                source.records += 1
        except BadInput as error:
            source.healthy, source.problem = False, f"{place}{error}"

    def _add_services(self) -> None:
        attestations = self._store.attestations.by_id().values()
        newest_first = sorted(
            self._contracts.values(), key=lambda read: read[0].version_order, reverse=True
        )
        for contract, text, source in sorted(newest_first, key=lambda read: read[0].name.lower()):
            fields, subject = dict(contract), digest(text)
            identity = self._identity("service", contract.name)
            status = "not deployed" if self._reports else "unknown"
            service = self.services.setdefault(
                identity["key"],
                Service.model_validate(fields | identity | {"dependencies": [], "status": status}),
            )
            revision = Revision(
                **fields | self._identity("revision", f"{contract.name} {contract.version}", text),
                service=service.ref(),
                source=source.ref(),
                digest=subject,
                targets_known=bool(self._reports),
                attestations=sorted(each.claim for each in attestations if each.subject == subject),
            )
            service.revisions.append(revision)
            self.revisions[revision.key] = revision

    def _add_edges(self) -> None:
        declared = {
            (service.name, dependency)
            for service in self.services.values()
            for dependency in service.revisions[0].dependencies
        }
        for pair in sorted(declared | set(self._calls)):
            consumer, provider = map(self._service_named, pair)
            edge = Edge(
                **self._identity("edge", f"{consumer.name} to {provider.name}", pair),
                consumer=consumer.ref(),
                provider=provider.ref(),
                provider_known=bool(provider.revisions),
                declared=pair in declared,
                observed=pair in self._calls,
                calls=self._calls[pair],
            )
            consumer.dependencies.append(edge)
            provider.dependents.append(edge)
            self.edges[edge.key] = edge

    def _service_named(self, name: str) -> Service:
        """A service that has no contract still gets a page, and a place in the graph."""
        unknown = Service(**self._identity("service", name))
        return self.services.setdefault(unknown.key, unknown)

    def _add_targets(self) -> None:
        revisions = {(each.service.name, each.version): each for each in self.revisions.values()}
        for report in self._reports:
            source = self._add_source("Reconciler", "targets")
            for workload in report.workloads:
                if revision := revisions.get((workload.service, workload.version)):
                    self._add_target(workload, revision)
                    source.records += 1
                else:
                    source.healthy = False
                    source.problem = f"{workload.name} runs a revision that has no contract"

    def _add_target(self, workload: Workload, revision: Revision) -> None:
        target = Target(
            **workload.model_dump(exclude={"name", "service"}),
            **self._identity("target", workload.name, revision.digest),
            service=revision.service,
            revision=revision.ref(),
        )
        revision.targets.append(target)
        self.targets[target.key] = target
        service = self.services[revision.service.key]
        if service.status != "degraded":
            service.status = "degraded" if target.ready < target.desired else "healthy"

    def _add_alerts(self) -> None:
        for number, stored in self._store.alerts.by_id().items():
            alert = Alert(**dict(stored) | self._identity("alert", stored.name, number), id=number)
            self.alerts[alert.key] = alert
