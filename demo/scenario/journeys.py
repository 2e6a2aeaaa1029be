"""Which part of the shop each journey uses, and the data that some bring for themselves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Journeys:
    service: str = "checkout"  # opened from the overview, down to a revision and its target
    version: str = "2.4.0"
    dependency: str = "payments"  # followed from `service`
    undeployed: str = "notifications"  # no target runs it
    alerting: str = "inventory"  # leased alerts are raised against it


JOURNEYS = Journeys()


def new_alert(name: str, stamp: str = "", severity: str = "critical") -> dict[str, str]:
    """A body for POST /api/alerts."""
    return {
        "name": name,
        "service": JOURNEYS.alerting,
        "severity": severity,
        "summary": "Stock counts have drifted from the warehouse's.",
        "stamp": stamp,
    }


def malformed_traces(tag: str) -> dict[str, str]:
    """A body for POST /api/sources: an export that was cut short. `tag` makes its name unique."""
    return {"name": f"Cut traces {tag}", "kind": "traces", "content": '{"resourceSpans": [{"res'}


def awkward_service(tag: str) -> dict[str, str]:
    """A body for POST /api/sources: a service, named as its source is, that needs escaping."""
    name = f"R&D/<b>läb</b> 100%25 #{tag}?"
    return {"name": name, "kind": "contracts", "content": f'name: "{name}"\nversion: 1.0.0\n'}


def unknown_dependency(tag: str) -> dict[str, str]:
    """A body for POST /api/sources: a service that depends on one which has no contract."""
    content = f"name: returns-{tag}\nversion: 1.0.0\ndependencies: [courier-{tag}]\n"
    return {"name": f"returns-{tag}", "kind": "contracts", "content": content}
