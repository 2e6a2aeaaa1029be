"""What Fleet holds: the services of an online shop. Everything else is generated from this."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Running:
    environment: str
    ready: int
    desired: int


@dataclass(frozen=True)
class Release:
    service: str
    version: str
    released: str
    owner: str
    summary: str
    dependencies: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    running: Running | None = None
    documentation: tuple[str, str] | None = None  # a paragraph and a Mermaid diagram


def production(ready: int, of: int | None = None) -> Running:
    return Running("production", ready, of or ready)


CHECKOUT_DOCUMENTATION = (
    "Checkout reserves stock before it asks for payment, so a customer is never charged for "
    "something that has sold out. A declined payment releases the stock again.",
    """\
flowchart TD
  basket[Basket] --> reserve[Reserve stock]
  reserve --> pay[Take payment]
  pay -->|paid| confirm[Confirm order]
  pay -->|declined| release[Release stock]
""",
)

_checkout = Release(
    "checkout", "2.3.0", "2026-02-10", "Orders", "Turns a basket into an order.",
    ("inventory", "payments", "pricing"), ("tests-passed",), production(6),
)  # fmt: skip
_payments = Release(
    "payments", "1.9.2", "2026-01-20", "Money", "Charges cards and issues refunds.", ("ledger",)
)

# Within a service, oldest first.
RELEASES = (
    Release("storefront", "5.1.0", "2026-03-24", "Web", "The shop that customers see.",
            ("catalog", "checkout", "search"), ("tests-passed",), production(8)),
    Release("mobile-api", "3.0.4", "2026-03-02", "Mobile", "Backs the phone apps.",
            ("catalog", "checkout"), running=production(4)),
    Release("catalog", "4.2.1", "2026-03-11", "Discovery", "Products, photos and categories.",
            ("pricing",), running=production(4)),
    Release("search", "0.12.0", "2026-03-19", "Discovery", "Finds products by their words.",
            ("pricing",), running=production(3)),
    _checkout,
    replace(_checkout, version="2.4.0", released="2026-03-27",
            summary="Turns a basket into a paid order.",
            dependencies=("inventory", "notifications", "payments"),
            claims=("provenance-verified", "tests-passed"), running=Running("staging", 2, 2),
            documentation=CHECKOUT_DOCUMENTATION),
    Release("pricing", "2.0.0", "2026-01-08", "Discovery", "Prices, discounts and tax.",
            running=production(2)),
    Release("inventory", "1.14.3", "2026-02-25", "Warehouse", "Counts and reserves stock.",
            running=production(3)),
    replace(_payments, version="1.8.0", released="2025-12-02",
            documentation=("Refunds are made by hand.", "flowchart LR\n  ask --> refund\n")),
    _payments,
    replace(_payments, version="1.10.0", released="2026-03-30",
            dependencies=("fraud-check", "ledger"), claims=("tests-passed",),
            running=production(2, of=4)),
    Release("notifications", "0.3.0", "2026-03-26", "Orders", "Sends receipts by email."),
    Release("ledger", "7.0.1", "2025-11-17", "Money", "The record of every payment.",
            running=production(3)),
    Release("fraud-check", "1.1.0", "2026-03-05", "Money", "Scores a payment's risk.",
            running=production(2)),
)  # fmt: skip

# Calls seen in traffic. Catalog calls inventory without declaring it, and checkout declares
# notifications without calling it.
CALLS = {
    ("storefront", "catalog"): 42,
    ("storefront", "checkout"): 9,
    ("storefront", "search"): 17,
    ("mobile-api", "catalog"): 21,
    ("mobile-api", "checkout"): 5,
    ("catalog", "pricing"): 30,
    ("catalog", "inventory"): 12,
    ("search", "pricing"): 8,
    ("checkout", "inventory"): 14,
    ("checkout", "payments"): 13,
    ("payments", "fraud-check"): 13,
    ("payments", "ledger"): 11,
}

ALERTS = (
    {"name": "Replicas not ready", "service": "payments", "severity": "critical",
     "summary": "Two of four replicas have failed their readiness check."},
    {"name": "Slow queries", "service": "search", "severity": "warning",
     "summary": "One query in twenty takes longer than 800 ms."},
)  # fmt: skip
