"""Real builds of Sphinx, Zensical, Docusaurus and VitePress. `make test-generators` runs these."""

import shutil

import pytest
from support import generators
from support.docs import scan
from support.project import Project

pytestmark = pytest.mark.slow
CHECKS = ("--sources", "docs", "--check", "links", "--check", "math")
# Takes the drawings away once the address has changed without a full load.
LOSES_DRAWINGS = """<script>
    const wasOrders = location.pathname.includes("orders");
    const drawings = ".mermaid, .docusaurus-mermaid-container, .katex, mjx-container";
    new MutationObserver(() => {
      if (wasOrders || !location.pathname.includes("orders")) return;
      for (const drawing of document.querySelectorAll(drawings)) drawing.remove();
    }).observe(document, { subtree: true, childList: true, attributes: true });
</script>"""


@pytest.fixture(scope="module", params=["SPHINX", "ZENSICAL", "DOCUSAURUS", "VITEPRESS"])
def generator(request):
    if request.param == "ZENSICAL":
        pytest.importorskip("zensical.main", reason="The lowest versions leave no working one.")
    return getattr(generators, request.param)


@pytest.fixture(scope="module")
def project(tmp_path_factory, generator):
    project = Project(tmp_path_factory.mktemp("generator"))
    generator.build_in(project)
    return project


@pytest.fixture(scope="module")
def result(project, generator):
    return scan(project, generator.output, *CHECKS)


def test_it_reports_each_fault_and_nothing_else(result, generator):
    codes = ("diagram-syntax", "dead-link", "dead-anchor", "math-not-rendered")
    page = generator.path_of.format("refunds")
    assert result.errors() == {(code, page) for code in codes}, result.output
    assert result.report["diagrams"] == {"found": 2, "rendered": 1}


def test_each_finding_names_its_line(result, generator):
    file = f"docs/refunds.{generator.suffix}"
    assert {code: result.finding(code)["source"] for code in generator.lines} == {
        code: line and {"file": file, "line": line} for code, line in generator.lines.items()
    }


def test_drawings_that_client_side_navigation_loses_are_reported(project, generator):
    copy = shutil.copytree(project.root / generator.output, project.root / "faulty")
    for file in copy.rglob("*.html"):
        html = file.read_text(encoding="utf-8")
        file.write_text(html.replace("</head>", f"{LOSES_DRAWINGS}</head>"), encoding="utf-8")
    page = generator.path_of.format("orders")
    result = scan(project, "faulty", *CHECKS, "--only", page)

    has_router = generator is not generators.SPHINX
    lost = ["diagram-lost-on-navigation", "math-not-rendered"] if has_router else []
    assert result.on(page) == lost, result.output
