"""Faults in Fleet that the live suite must catch."""

from functools import partial

from defects.defect import Defect

fault = partial(Defect, suite="browser_live")

DEFECTS = (
    fault(
        "reconciler-never-reports",
        file="demo/fleet/reconciler.py",
        old='fleet.put("/api/report"',
        new='fleet.post("/api/report"',
        reason="gate timed out.*it has 0 targets",
    ),
    fault(
        "server-does-not-start",
        file="demo/fleet/__main__.py",
        old='os.environ.get("FLEET_SIGNING_KEY")',
        new='os.environ.get("FLEET_SECRET_KEY")',
        reason="set FLEET_SIGNING_KEY",
    ),
    fault(
        "wrongly-escaped-key",
        file="demo/fleet/web/api.js",
        old="parts.map(encodeURIComponent)",
        new="parts",
        reason=r"404 for \S+@shop\.example/eu",
    ),
    fault(
        "dropped-csrf-token",
        file="demo/fleet/web/pages/alerts.js",
        old='    h("input", { type: "hidden", name: "csrf_token", value: session.csrf_token }),\n',
        new="",
        reason="CSRF token is missing",
        likeliest="acknowledg",
    ),
    fault(
        "acknowledgement-crashes",
        file="demo/fleet/writes.py",
        old="fleet.store.alerts.put(alert.name, StoredAlert.model_validate(acknowledged))",
        new="fleet.store.alerts.put(alert.name, acknowledged)",
        reason=r"responded with 500 for POST \S+/acknowledgement",
        likeliest="acknowledg",
    ),
    fault(
        "bad-traces-crash",
        file="demo/fleet/traces.py",
        old="except ValidationError as error:",
        new="except KeyError as error:",
        reason="500 Internal Server Error.*/api/sources",
        likeliest="malformed",
    ),
)
