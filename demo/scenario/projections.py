"""The scenario in the forms that Fleet takes in.

Nothing here uses Fleet's models to write: a mistake in one of them would be on both sides.
"""

import hmac
import json
import secrets
from collections import defaultdict
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from textwrap import indent

import httpx

from fleet.contracts import parse_contract
from scenario.shop import ALERTS, CALLS, RELEASES, Release
from scenario.surfaces import OPERATIONAL_TARGET, SURFACES

CLUSTER = "cluster.json"


def contract(release: Release) -> str:
    text = (
        f"name: {release.service}\n"
        f"version: {release.version}\n"
        f"released: {release.released}\n"
        f"owner: {release.owner}\n"
        f"summary: {release.summary}\n"
        f"dependencies: [{', '.join(release.dependencies)}]\n"
    )
    if release.documentation:
        paragraph, diagram = release.documentation
        text += f"documentation:\n  text: {paragraph}\n  diagram: |\n{indent(diagram, '    ')}"
    _check_reading(release, text)
    return text


def _check_reading(release: Release, text: str) -> None:
    """A contract that Fleet would refuse or misread stops here, not at the gate."""
    read = parse_contract(text)
    documentation = read.documentation and (read.documentation.text, read.documentation.diagram)
    for written, understood in [
        (release.service, read.name),
        (release.owner, read.owner),
        (release.summary, read.summary),
        (release.dependencies, tuple(read.dependencies)),
        (release.documentation, documentation),
    ]:
        if written != understood:
            raise ValueError(f"{release.service}: Fleet reads {written!r} as {understood!r}.")


def trace_export() -> str:
    """One trace a call: a client span in the caller, and its child in the service called."""
    spans: defaultdict[str, list[dict[str, object]]] = defaultdict(list)
    calls = [pair for pair, count in CALLS.items() for _ in range(count)]
    for number, (caller, callee) in enumerate(calls, start=1):
        shared = {"traceId": f"{number:032x}", "name": f"call {callee}"}
        client, server = f"{2 * number:016x}", f"{2 * number + 1:016x}"
        spans[caller].append({**shared, "kind": 3, "spanId": client})
        spans[callee].append({**shared, "kind": 2, "spanId": server, "parentSpanId": client})
    resources = [
        {
            "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": name}}]},
            "scopeSpans": [{"spans": own}],
        }
        for name, own in spans.items()
    ]
    return json.dumps({"resourceSpans": resources})


def cluster() -> str:
    workloads = [
        {
            "name": f"{release.service}-{release.running.environment}",
            "service": release.service,
            "version": release.version,
            **asdict(release.running),
        }
        for release in RELEASES
        if release.running
    ]
    return json.dumps({"workloads": workloads})


def attestations(signing_key: str) -> list[dict[str, str]]:
    def signed(subject: str, claim: str) -> dict[str, str]:
        signature = hmac.new(signing_key.encode(), f"{subject}\n{claim}".encode(), "sha256")
        return {"subject": subject, "claim": claim, "signature": signature.hexdigest()}

    return [
        signed(sha256(contract(release).encode()).hexdigest(), claim)
        for release in RELEASES
        for claim in release.claims
    ]


def input_files(surface: str) -> dict[str, str]:
    files = {f"contracts/{each.service}-{each.version}.yaml": contract(each) for each in RELEASES}
    files["traces.json"] = trace_export()
    if OPERATIONAL_TARGET in SURFACES[surface]:
        files[CLUSTER] = cluster()
    return files


def write_inputs(folder: Path, surface: str) -> None:
    (folder / "contracts").mkdir(parents=True)
    for name, text in input_files(surface).items():
        (folder / name).write_text(text, encoding="utf-8")


def posts(signing_key: str) -> list[tuple[str, object]]:
    """The path and the body of each input that Fleet receives over HTTP."""
    return [
        *(("/api/attestations", each) for each in attestations(signing_key)),
        *(("/api/alerts", each) for each in ALERTS),
    ]


def post_inputs(fleet: httpx.Client, signing_key: str) -> None:
    for path, body in posts(signing_key):
        fleet.post(path, json=body).raise_for_status()


def new_domain() -> str:
    """Another domain at each start, so that a test which builds a key cannot pass."""
    return f"shop.example/eu {secrets.token_hex(2)}"
