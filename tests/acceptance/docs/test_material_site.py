"""One Material site with a fault on most pages, checked by one run of the command."""

from xml.etree import ElementTree

import pytest
from support.docs import BROKEN, chart, config, fence, scan
from support.project import Project

HOOK = f"""
from mkdocs.structure.files import File

def on_files(files, config):
    files.append(File.generated(config, "made.md", content={fence(chart("Generated"))!r}))
"""
FILES = {
    "base.yml": config(
        "site_url: https://example.com/shop/docs/",
        "hooks: [hook.py]",
        "plugins: [search, {redirects: {redirect_maps: {old.md: hidden.md}}}]",
        theme="{name: material, features: [navigation.instant]}",
        extensions=[
            "pymdownx.details",
            "pymdownx.snippets",
            "pymdownx.tabbed: {alternate_style: true}",
        ],
    ),
    "public.yml": "INHERIT: base.yml",
    "hook.py": HOOK,
    "parts/charge.md": "Shared.\n\n" + fence(f"%% a note\n\n{BROKEN}"),
    "diagrams.yml": """\
        hidden: [[Card], [Invoice], [Refund]]
        /made/: [[Written]]
        /one: [[Receipt], [Lost]]
        /empty/: []
        /hiden/: [[Card]]
    """,
    "docs/index.md": "# Shop",
    "docs/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "docs/one.md": '--8<-- "parts/charge.md"',
    "docs/two.md": fence(chart("Sound")) + '--8<-- "parts/charge.md"',
    "docs/hidden.md": f'=== "Card"\n\n{fence(chart("Card"), "    ")}'
    f'=== "Invoice"\n\n{fence(chart("Invoice"), "    ")}'
    f"??? note\n\n{fence(chart('Refund'), '    ')}````markdown\n{fence(BROKEN)}````",
    "docs/empty.md": fence("flowchart LR"),
    "docs/envío rápido.md": "\ufeff# Envío\r\n\r\n```mermaid title\r\npie\r\n```\r\n",
    "docs/faults.md": """\
        # Faults

        ![Own](https://example.com/shop/docs/logo.svg)
        ![Gone](https://example.com/shop/docs/gone.png)

        <script>throw new Error("<b>\\x1b[2J\\n::error::forged")</script>
        <script src="https://cdn.example.net/library.js"></script>
        <script>library.start()</script>
    """,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("material")).write(FILES)


@pytest.fixture(scope="module")
def result(project):
    reports = ["--junit", "../junit.xml", "--html", "../report.html", "--format", "github"]
    return scan(project, "public.yml", "--declarations", "diagrams.yml", *reports)


def test_it_reports_each_fault_and_nothing_else(result):
    assert result.status == 1
    assert result.errors() == {
        ("diagram-syntax", "/one/"),
        ("diagram-syntax", "/two/"),
        ("diagram-missing", "/one/"),
        ("diagram-missing", "/hiden/"),
        ("diagram-label", "/made/"),
        ("diagram-degenerate", "/empty/"),
        ("diagram-undeclared", "/empty/"),
        ("diagram-shown-as-code", "/envío rápido/"),
        ("missing-resource", "/faults/"),
        ("page-error", "/faults/"),
    }


def test_it_counts_pages_less_redirects_and_diagrams_soundly_drawn(result):
    assert result.report["version"] == 1
    assert result.report["pages"] == 8
    assert result.report["diagrams"] == {"found": 9, "rendered": 5}


def test_a_broken_snippet_is_one_finding_at_its_own_line(result):
    assert result.finding("diagram-syntax")["pages"] == ["/one/", "/two/"]
    assert result.place("diagram-syntax") == "parts/charge.md:7"
    assert "    7 |   A[Charge (card)] --> B[Receipt]" in result.output


def test_other_findings_point_at_their_lines(result):
    assert result.place("diagram-shown-as-code") == "docs/envío rápido.md:3"
    assert result.place("missing-resource") == "docs/faults.md:4"
    assert result.place("external-script") == "docs/faults.md:7"
    assert result.place("diagram-missing", "/hiden/") == "diagrams.yml:5"
    assert result.finding("diagram-missing", "/hiden/")["hint"] == "Did you mean '/hidden/'?"


def test_an_error_that_a_blocked_script_explains_is_a_warning(result):
    thrown = {
        (finding["severity"], finding["source"]["line"])
        for finding in result.report["findings"]
        if finding["code"] == "page-error"
    }
    assert thrown == {("error", 6), ("warning", 8)}


def test_it_names_the_stand_in_and_each_page_that_asked_for_it(result):
    [used] = result.report["mermaid"]
    assert used["requested"] == "mermaid@11"
    assert used["version"].startswith("11.")
    assert result.finding("external-runtime")["pages"] == [
        *("/empty/", "/hidden/", "/made/", "/one/", "/two/")
    ]


def test_it_writes_nothing_into_the_tree(project, result):
    files = {str(f.relative_to(project.root)) for f in project.root.rglob("*") if f.is_file()}
    assert files == set(FILES)
    assert list(project.temp.glob("trivet-*")) == []


def test_a_pages_text_stays_text_in_each_report(project, result):
    assert "\x1b" not in result.output
    assert not any(line.lstrip().startswith("::error::") for line in result.output.splitlines())
    assert "::error file=parts/charge.md,line=7,title=diagram-syntax::" in result.output
    junit = ElementTree.parse(project.root.parent / "junit.xml")
    assert "<b>\\x1b[2J" in junit.find(".//testcase[@name='/faults/']/failure").text
    assert (project.root.parent / "report.html").read_text().count("data:image/") >= 5


@pytest.mark.slow
def test_the_printed_command_repeats_the_failure(project, result):
    arguments = ["public.yml", "--declarations", "diagrams.yml", "--only", "/made/"]
    assert f"repeat: trivet docs {' '.join(arguments)}\n" in result.output
    again = scan(project, *arguments)
    assert (again.report["pages"], again.errors()) == (1, {("diagram-label", "/made/")})
