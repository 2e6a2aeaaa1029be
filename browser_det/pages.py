"""Every page, word for word. The expectations are literal: none is computed from the scenario."""

from dataclasses import dataclass

from playwright.sync_api import expect

DOMAIN = "shop.example%252Fdemo"
CHECKOUT = f"service@{DOMAIN}@checkout@5c1de14e4d74"
OLDER = f"revision@{DOMAIN}@checkout%25202.3.0@751f47ad74bc"
NEWER = f"revision@{DOMAIN}@checkout%25202.4.0@0d4d05f4132a"


@dataclass
class Expected:
    address: str
    headings: list[str]
    text: str
    phone_text: str | None = None  # where a phone leaves columns out


PAGES = {
    "overview": Expected(
        "/fleet/#/",
        ["Overview", "Open alerts", "Dependency drift", "Unhealthy sources", "Services"],
        """Overview  What runs, what it depends on, and what needs attention.
        Services 11  Targets 11  Dependencies 13  Open alerts 2
        Open alerts
          Replicas not ready  payments: Two of four replicas have failed their readiness check.
            Critical
          Slow queries  search: One query in twenty takes longer than 800 ms.  Warning
        Dependency drift
          catalog to inventory  Observed only
          checkout to notifications  Declared only
        Unhealthy sources  Every source is healthy.
        Services
          catalog Healthy  checkout Healthy  fraud-check Healthy  inventory Healthy
          ledger Healthy  mobile-api Healthy  notifications Not deployed  payments Degraded
          pricing Healthy  search Healthy  storefront Healthy""",
    ),
    "services": Expected(
        "/fleet/#/services",
        ["Services"],
        """Services  Search by name, owner or what a service does.
        Search services  11 of 11 services
        Service        Summary                            Owner      Version  Status
        catalog        Products, photos and categories.   Discovery  4.2.1    Healthy
        checkout       Turns a basket into a paid order.  Orders     2.4.0    Healthy
        fraud-check    Scores a payment's risk.           Money      1.1.0    Healthy
        inventory      Counts and reserves stock.         Warehouse  1.14.3   Healthy
        ledger         The record of every payment.       Money      7.0.1    Healthy
        mobile-api     Backs the phone apps.              Mobile     3.0.4    Healthy
        notifications  Sends receipts by email.           Orders     0.3.0    Not deployed
        payments       Charges cards and issues refunds.  Money      1.10.0   Degraded
        pricing        Prices, discounts and tax.         Discovery  2.0.0    Healthy
        search         Finds products by their words.     Discovery  0.12.0   Healthy
        storefront     The shop that customers see.       Web        5.1.0    Healthy""",
        """Services  Search by name, owner or what a service does.
        Search services  11 of 11 services
        Service Version Status
        catalog 4.2.1 Healthy  checkout 2.4.0 Healthy  fraud-check 1.1.0 Healthy
        inventory 1.14.3 Healthy  ledger 7.0.1 Healthy  mobile-api 3.0.4 Healthy
        notifications 0.3.0 Not deployed  payments 1.10.0 Degraded  pricing 2.0.0 Healthy
        search 0.12.0 Healthy  storefront 5.1.0 Healthy""",
    ),
    "service": Expected(
        f"/fleet/#/services/{CHECKOUT}",
        ["checkout", "Details", "Revisions", "Depends on", "Used by"],
        """Services  checkout  Healthy  Turns a basket into a paid order.
        Documentation  Compare revisions  Show in graph
        Details  Owner Orders  Latest version 2.4.0
        Revisions
          Revision        Runs in
          checkout 2.4.0  staging
          checkout 2.3.0  production
        Depends on
          inventory      14 calls  Declared and observed
          notifications  0 calls   Declared only
          payments       13 calls  Declared and observed
        Used by
          mobile-api     5 calls   Declared and observed
          storefront     9 calls   Declared and observed""",
    ),
    "revision": Expected(
        f"/fleet/#/revisions/{NEWER}",
        ["checkout 2.4.0", "Details", "Targets", "Attestations"],
        """Services  checkout  checkout 2.4.0  Turns a basket into a paid order.
        Details
          Owner Orders  Release date 27 Mar 2026  Released 5 days ago  Digest 23cc6cb9aefa
          Source Contract files  Declares inventory, notifications, payments
        Targets  checkout-staging  2 of 2 ready  Healthy
        Attestations  provenance-verified Accepted  tests-passed Accepted""",
    ),
    "target": Expected(
        f"/fleet/#/targets/target@{DOMAIN}@payments-production@0edf8632f557",
        ["payments-production", "Details"],
        """Services  payments  payments-production  Degraded
        Details  Environment production  Replicas 2 of 4 ready  Revision payments 1.10.0""",
    ),
    "edge": Expected(
        f"/fleet/#/edges/edge@{DOMAIN}@catalog%2520to%2520inventory@1e5f860bda8f",
        ["catalog to inventory", "Details"],
        """Graph  catalog to inventory  Observed only
        Details  Consumer catalog  Provider inventory  In the contract No  Calls observed 12""",
    ),
    "comparison": Expected(
        f"/fleet/#/compare/{OLDER}/{NEWER}",
        [
            "Compare 2.3.0 with 2.4.0",
            *("Changes", "Version", "Release date", "Summary", "Documentation", "Diagram"),
            "Dependencies",
        ],
        """Services  checkout  Compare 2.3.0 with 2.4.0  From checkout 2.3.0 to checkout 2.4.0.
        From 2.4.0 2.3.0  To 2.4.0 2.3.0  Compare
        Changes
          Version       Before 2.3.0  After 2.4.0
          Release date  Before 2026-02-10  After 2026-03-27
          Summary  Before Turns a basket into an order.  After Turns a basket into a paid order.
          Documentation  Before None
            After Checkout reserves stock before it asks for payment, so a customer is never charged
            for something that has sold out. A declined payment releases the stock again.
          Diagram  Before None
            After flowchart TD
              basket[Basket] --> reserve[Reserve stock]  reserve --> pay[Take payment]
              pay -->|paid| confirm[Confirm order]  pay -->|declined| release[Release stock]
        Dependencies  notifications Added  pricing Removed  inventory Kept  payments Kept""",
    ),
    "documentation": Expected(
        f"/fleet/#/docs/{CHECKOUT}",
        ["checkout documentation", "How it works"],
        """Services  checkout  checkout documentation
        How it works
          Checkout reserves stock before it asks for payment, so a customer is never charged for
          something that has sold out. A declined payment releases the stock again.
          paid  declined  Basket  Reserve stock  Take payment  Confirm order  Release stock""",
    ),
    "graph": Expected(
        "/fleet/#/graph",
        ["Dependency graph"],
        """Dependency graph  An arrow leads from a service to one that it depends on.
          mobile-api  storefront
          catalog  checkout  search
          inventory  notifications  payments  pricing
          fraud-check  ledger
        Dashed: observed only. Dotted: declared only. Amber box: degraded. Dashed box: no contract.
        The left and right arrow keys follow a line, and Escape clears the selection.
        Select a service to see its dependencies.""",
    ),
    "alerts": Expected(
        "/fleet/#/alerts",
        ["Alerts", "Open", "Acknowledged"],
        """Alerts  Acknowledge an alert to tell others that it is in hand.
        Open
          Replicas not ready  payments: Two of four replicas have failed their readiness check.
            Critical
          Slow queries  search: One query in twenty takes longer than 800 ms.  Warning
        Acknowledged  No alert has been acknowledged.""",
    ),
    "alert": Expected(
        f"/fleet/#/alerts/alert@{DOMAIN}@Replicas%2520not%2520ready@6b1d58638e51",
        ["Replicas not ready", "Details", "Acknowledgement"],
        """Alerts  Replicas not ready  Critical
        Two of four replicas have failed their readiness check.
        Details  Service payments  Severity critical
        Acknowledgement
          Your name
          Reason  Choose a reason  Investigating  Known issue  False alarm
          Note  Critical alerts need one.
          Acknowledge""",
    ),
    "sources": Expected(
        "/fleet/#/sources",
        ["Sources", "All sources"],
        """Sources  Where Fleet's knowledge comes from.
        All sources
          Contract files  14 contracts  Healthy
          Trace export    195 calls     Healthy
          Reconciler      11 targets    Healthy""",
    ),
    "source": Expected(
        f"/fleet/#/sources/source@{DOMAIN}@Trace%2520export@4d96c2fbbcc3",
        ["Trace export", "Details"],
        "Sources  Trace export  Healthy  Details  Provides traces  Read 195 calls",
    ),
    "not-found": Expected(
        "/fleet/#/nowhere",
        ["Not found"],
        "Not found  Nothing is at this address. It may have been removed.  Go to the overview",
    ),
}


def visit(page, name):
    """Open a page by its deep link, and wait until it is drawn."""
    page.goto(PAGES[name].address)
    expect(page.get_by_role("heading")).to_have_text(PAGES[name].headings)
