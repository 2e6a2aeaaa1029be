"""Faults in the manual that the docs suite must catch."""

from functools import partial

from defects.defect import Defect

fault = partial(Defect, suite="docs_site")

DEFECTS = (
    fault(
        "mermaid-plugin-removed",
        file="mkdocs.yml",
        old="  - trivet-mermaid\n",
        new="",
        reason="external-runtime",
    ),
    fault(
        "undeclared-diagram",
        file="docs/index.md",
        old="```mermaid\n",
        new="```mermaid\nflowchart LR\n  Write --> Run\n```\n\n```mermaid\n",
        reason="diagram-undeclared",
    ),
    fault(
        "diagram-syntax",
        file="docs/index.md",
        old="[Live suite]",
        new="[Live suite (gated)]",
        reason="diagram-syntax Mermaid cannot parse",
    ),
    fault(
        "generated-diagram-lost",
        file="docs/hooks/finding_codes.py",
        old='"```mermaid"',
        new='"```text"',
        reason="diagram-missing",
    ),
    fault(
        "broken-link",
        file="docs/index.md",
        old="(reference/finding-codes.md)",
        new="(findings.md)",
        reason=r"build-failed.*findings\.md",
    ),
    fault(
        "web-fonts",
        file="mkdocs.yml",
        old="  font: false\n",
        new="",
        reason=r"external-request.*fonts\.g",
    ),
    fault(
        "instant-navigation-inert",
        file="mkdocs.test.yml",
        old="!ENV TRIVET_SITE_URL",
        new="!ENV SITE_URL_OF_THE_TEST",  # unset, so the sitemap is empty and the build green
        reason="instant-navigation-inert",
    ),
)
