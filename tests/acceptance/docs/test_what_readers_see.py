"""Sites that build cleanly and look broken, and how briefly a scan reports them."""

import sys
from base64 import b64decode

import pytest
from support.docs import config, document, scan
from support.project import Project, copy_of

BROKEN = """\
# Broken

Bring these:
* a key
* a card
* a photograph

The plans:
| Plan | Seats |
| --- | --- |
| Solo | 1 |

!!! note

Was ~~five~~, see :class:`Kettle`, [gift boxes]() and {{ version }}.

```python
--8<-- "gone.py"
--8<-- "kettle.py:pour"
--8<-- "kettle.py:boil"
```

<img src="lost.png">
"""
SOUND = r"""
Write `!!! note` or \~\~this\~\~. The cell grid[0][1] is <kbd>[^1]</kbd>.

    Bring:
    - a key
    - a card

<div style="white-space: pre">Bring:
- a key
- a card</div>

<p hidden>~~old~~</p>
<p id="late">~~struck out by a script~~</p>
<script>late.innerHTML = "<s>struck out by a script</s>"</script>
<p><a href="" onclick="return false">Open</a></p>

Lines:<br>
- one<br>
- two

**1. Boil**
**2. Pour**

<!--
--8<-- "retired.md"
-->
"""
MINIFIED = "\n---\ntitle: Tea\n\nauthors:\n- Ann\n---\n\nSo:\n- tea\n- milk\n\n!!! tip"
MINIFY = """
def on_page_content(html, page, **_):
    return " ".join(html.split()) if page.file.name == "minified" else html
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    settings = ("extra: {version: 2}", "hooks: [minify.py]")
    extensions = ("pymdownx.snippets", "pymdownx.betterem")
    files = {
        "mkdocs.yml": config(*settings, extensions=extensions),
        "minify.py": MINIFY,
        "kettle.py": "# --8<-- [start:boil]\nboil()\n# --8<-- [end:boil]\n",
        "docs/index.md": SOUND,
        "docs/broken.md": BROKEN,
        "docs/minified.md": MINIFIED,
    }
    return Project(tmp_path_factory.mktemp("markup")).write(files)


@pytest.fixture(scope="module")
def markup(project):
    return scan(project, "--jobs=1", "--cache=../cache")


def test_a_cached_scan_finds_the_same(project, markup):
    again = scan(project, "--jobs=1", "--cache=../cache")
    assert again.report == {**markup.report, "reused": 3}
    assert again.output.replace(" (3 from the cache)", "") == markup.output


def test_the_json_report_counts_what_the_summary_does(markup):
    assert f", {markup.report['links']} links: " in markup.output
    assert markup.report["formulas"] == markup.report["charts"] == {"found": 0, "rendered": 0}


def test_samples_and_prose_are_no_findings(markup):
    assert markup.on("/") == []


def test_each_fault_names_its_line_and_its_fix(markup):
    expected = [
        ("broken.md:4", "markup-not-rendered", "blank line before the list"),
        ("broken.md:10", "markup-not-rendered", "blank line before the table"),
        ("broken.md:13", "markup-not-rendered", "Add `admonition` to `markdown_extensions`"),
        ("broken.md:15", "dead-link", '"gift boxes" has no target'),
        ("broken.md:15", "markup-not-rendered", "{{ version }}"),
        ("broken.md:15", "markup-not-rendered", ":class:`Kettle`"),
        ("broken.md:15", "markup-not-rendered", "Add `pymdownx.tilde`"),
        ("broken.md:18", "missing-snippet", "gone.py does not exist"),
        ("broken.md:19", "missing-snippet", "kettle.py:pour does not exist"),
        ("broken.md:23", "missing-resource", "lost.png"),
        ("minified.md:2", "markup-not-rendered", "front matter"),
        ("minified.md:10", "markup-not-rendered", "- tea"),
    ]
    found = [
        "{source[file]}:{source[line]} {code} {message} {hint}".format(**finding)
        for finding in markup.report["findings"]
    ]
    assert markup.status == 1
    assert len(found) == len(expected), found
    for place, code, words in expected:
        assert any(one.startswith(f"docs/{place} {code}") and words in one for one in found), words


@pytest.mark.parametrize("sources", ["", "sources = 'docs'"])
def test_a_build_command_misses_no_snippet_either(project, user_project, sources):
    suite = f"""
        [tool.trivet.suites.docs]
        kind = "docs"
        tests = "docs"
        build = "mkdocs build -d {{workdir}}/html"
        config = "{{workdir}}/html"
        {sources}
    """
    own_start_up = "import pathlib, sys; 'build' in sys.orig_argv and pathlib.Path('ran').touch()"
    files = {"pyproject.toml": suite, "lib/sitecustomize.py": own_start_up}
    copy_of(project, user_project).write(files).env["PYTHONPATH"] = "lib"

    findings = scan(user_project, "--jobs=1").report["findings"]

    missing = [one for one in findings if one["code"] == "missing-snippet"]
    assert sorted(one["message"].split()[2] for one in missing) == ["gone.py", "kettle.py:pour"]
    if sources:
        assert sorted(one["source"]["line"] for one in missing) == [18, 19]
    assert (user_project.root / "ran").exists()


def test_a_missing_extension_is_one_finding_for_all_its_pages(markup):
    [finding] = [one for one in markup.report["findings"] if "`admonition`" in one["hint"]]
    assert finding["pages"] == ["/broken/", "/minified/"]


def test_warnings_are_grouped_by_cause_and_keep_their_pages(user_project):
    nav = "nav:\n  - index.md\n  - guide/a.md\n  - Old: old.md"
    user_project.write(
        {
            "mkdocs.yml": config("extra: {moved: old.md}", nav),
            "docs/index.md": "[Gone](gone.md)",
            "docs/guide/a.md": "[Gone](../gone.md)\n\n![Logo](logo.png)",
        }
    )
    whole = scan(user_project, "--jobs=1", "--shard=1/1", "--html=r.html")

    findings = {"{file}:{line}".format(**one["source"]): one for one in whole.report["findings"]}
    assert {place: one["pages"] for place, one in findings.items()} == {
        "docs/index.md:1": ["/", "/guide/a/"],
        "docs/guide/a.md:3": ["/guide/a/"],
        "mkdocs.yml:7": [],
    }
    assert len(whole.report["findings"]) == 3
    image = findings["docs/guide/a.md:3"]
    assert image["repeat"].endswith("--only /guide/a/")
    assert b64decode(image["picture"][:8]).startswith(b"\x89PNG")
    assert "logo.png" not in scan(user_project, "--only", "/").output


def test_the_terminal_stays_short_and_says_what_was_checked(user_project):
    dead = "".join(f'<a href="gone-{n}.html">Tea {n}</a>' for n in range(5000))
    images = "".join(f'<img src="https://{host}.example/a.png">' for host in "abc")
    math = '<span class="katex">x</span>' * 3
    other = '<a href="https://other.example/">Other</a><img src="out.png">'
    other += '<a href="/std/cell.html">Cell</a>'
    user_project.write({"site/index.html": document(images + math + other + dead), "out.png": ""})
    (user_project.root / "site/out.png").symlink_to("../out.png")

    result = scan(user_project, "site", "--block", "https://c.example")

    lines = result.output.splitlines()
    assert len(lines) < 120
    assert lines[0].startswith("Requests to other origins (2 warnings): a.example, b.example.")
    assert 'help: The link reads "Tea 0".' in result.output
    assert "dead-link: 4,976 more are not shown" in result.output
    assert "symbolic link that leaves the site" in result.finding("missing-resource")["hint"]
    hints = [one["hint"] for one in result.report["findings"] if "--site-url" in one["hint"]]
    assert [hint.partition(".")[0] for hint in hints] == ['The link reads "Cell"']
    assert lines[-2:] == [
        "Not checked: 1 link to other sites.",
        "Checked 1 page, 5,001 links, 3 of 3 formulas drawn: 5,002 errors, 2 warnings.",
    ]


def test_a_build_commands_warning_is_a_finding_under_strict(user_project):
    warn = "print('src/index.rst:1: WARNING: Title underline too short. [docutils]')"
    table = (
        '[tool.trivet.suites.docs]\nkind = "docs"\ntests = "."\nconfig = "out"\nsources = "src"\n'
        f"build = '{sys.executable} warn.py'\nignore = ['external-*']"
    )
    page = document('<img src="https://a.example/a.png">')
    user_project.write(
        {"pyproject.toml": table, "warn.py": warn, "src/index.rst": "Tea", "out/index.html": page}
    )
    result = scan(user_project)
    assert [(one["code"], one["pages"]) for one in result.report["findings"]] == [
        ("build-failed", ["/"])
    ]
    assert scan(user_project, "--no-strict").status == 0


@pytest.mark.parametrize(
    ("generator", "file", "text"),
    [
        ("zensical", "zensical.toml", '[project]\nsite_name = "New"\ndocs_dir = "new/pages"\n'
         'markdown_extensions = {"pymdownx.snippets" = {}}\ntheme.font = false\nstrict = true'),
        ("properdocs", "properdocs.yml",
         config("docs_dir: new/pages", extensions=["pymdownx.snippets"])),
    ],
)  # fmt: skip
def test_the_published_site_is_built_and_the_project_is_left_alone(
    user_project, generator, file, text
):
    pytest.importorskip(f"{generator}.config", reason="The lowest versions leave no working one.")
    index = '[Gone](gone.md)\n\n--8<-- "parts/menu.md"\n--8<-- "parts/gone.md"\n\n[Dead](dead/)\n'
    user_project.write(
        {
            file: text,
            "mkdocs.yml": config(),
            "docs/index.md": "The old site.",
            "new/pages/index.md": index,
            "parts/menu.md": "Tea",
            "site/mine.txt": "Kept",
        }
    )
    before = sorted(user_project.root.rglob("*"))

    result = scan(user_project)

    assert result.place("missing-snippet") == "new/pages/index.md:4"
    assert result.place("build-failed", "/") == "new/pages/index.md:1"
    assert result.place("dead-link") == "new/pages/index.md:6"
    assert sorted(user_project.root.rglob("*")) == before
