"""The Product API's changes. Each makes a new snapshot, so a client reads what it wrote."""

from secrets import compare_digest
from typing import Annotated

from fastapi import APIRouter, Cookie, Form, HTTPException

from fleet.inputs import Acknowledgement, NewAlert, NewSource, SignedAttestation
from fleet.model import Alert, Answer, Revision, Source
from fleet.state import Fleet, by_name, find
from fleet.store import Report, StoredAlert

router = APIRouter(prefix="/api")


class AcknowledgementForm(Acknowledgement):
    csrf_token: str = ""


@router.post("/sources", status_code=201)
async def add_source(source: NewSource, fleet: Fleet) -> Answer[Source]:
    if source.name in by_name(fleet.snapshot.sources):
        raise HTTPException(409, f"A source named {source.name} exists.")
    fleet.store.sources.add(source.name, source)
    fleet.rebuild()
    return fleet.answer(by_name(fleet.snapshot.sources)[source.name])


@router.delete("/sources/{key}")
async def remove_source(key: str, fleet: Fleet) -> Answer[Source]:
    source = find(fleet.snapshot.sources, key)
    if not fleet.store.sources.remove(source.name):
        raise HTTPException(409, "Only a source that was added over HTTP can be removed.")
    fleet.rebuild()
    return fleet.answer(source)


@router.post("/alerts", status_code=201)
async def raise_alert(alert: NewAlert, fleet: Fleet) -> Answer[Alert]:
    if not fleet.store.alerts.add(alert.name, StoredAlert(**dict(alert))):
        raise HTTPException(409, f"An alert named {alert.name} exists.")
    fleet.rebuild()
    return fleet.answer(by_name(fleet.snapshot.alerts)[alert.name])


@router.delete("/alerts/{key}")
async def remove_alert(key: str, fleet: Fleet) -> Answer[Alert]:
    alert = find(fleet.snapshot.alerts, key)
    fleet.store.alerts.remove(alert.name)
    fleet.rebuild()
    return fleet.answer(alert)


@router.post("/alerts/{key}/acknowledgement")
async def acknowledge(
    key: str,
    form: Annotated[AcknowledgementForm, Form()],
    fleet: Fleet,
    fleet_csrf: Annotated[str, Cookie()] = "",
) -> Answer[Alert]:
    if not (fleet_csrf and compare_digest(fleet_csrf.encode(), form.csrf_token.encode())):
        raise HTTPException(403, "The form's CSRF token is missing or wrong. Reload the page.")
    alert = find(fleet.snapshot.alerts, key)
    if alert.acknowledgement:
        raise HTTPException(409, f"{alert.acknowledgement.by} has already acknowledged this alert.")
    if alert.severity == "critical" and not form.note:
        raise HTTPException(422, "A critical alert needs a note.")
    acknowledged = dict(alert) | {"acknowledgement": Acknowledgement(**dict(form))}
    fleet.store.alerts.put(alert.name, StoredAlert.model_validate(acknowledged))
    fleet.rebuild()
    return fleet.answer(fleet.snapshot.alerts[key])


@router.post("/attestations", status_code=201)
async def attest(attestation: SignedAttestation, fleet: Fleet) -> Answer[Revision]:
    if not attestation.is_signed_with(fleet.settings.signing_key):
        raise HTTPException(403, "The attestation's signature is wrong.")
    keys = {revision.digest: key for key, revision in fleet.snapshot.revisions.items()}
    if attestation.subject not in keys:
        raise HTTPException(422, "No revision has the attestation's subject as its digest.")
    fleet.store.attestations.add(attestation.signature, attestation)
    fleet.rebuild()
    return fleet.answer(find(fleet.snapshot.revisions, keys[attestation.subject]))


@router.put("/report", status_code=202)
async def report_targets(report: Report, fleet: Fleet) -> Answer[None]:
    """The reconciler repeats itself, so its report waits for the next snapshot."""
    fleet.store.reports.put("reconciler", report)
    return fleet.answer(None)
