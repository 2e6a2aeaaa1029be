"""The docs suite fails when the manual is wrong, and says what is wrong."""

import pytest

from defects.defect import Defect
from defects.scratch import Scratch

NO_PLUGIN = Defect(
    "the Mermaid plugin removed",
    "docs_site",
    "mkdocs.yml",
    "  - trivet-mermaid\n",
    "",
    reason="external-runtime",
)


@pytest.mark.slow
def test_without_the_plugin_each_page_with_a_diagram_fails_for_its_cdn(tmp_path):
    scratch = Scratch(tmp_path / "copy")
    scratch.plant(NO_PLUGIN)
    outcome = scratch.pytest("docs_site/diagrams.yml")

    assert outcome.status == 1, outcome.output
    assert any("/finding-codes/" in test for test in outcome.failures), outcome.output
    for message in outcome.failures.values():
        assert "external-runtime Mermaid comes from https://unpkg.com/mermaid@" in message
