"""Mermaid 12 and 13, whose drawings and errors differ from those of the pinned version."""

import shutil
import subprocess
import sys

import pytest
from support.docs import BROKEN, chart, config, document, fence, scan

import trivet
from trivet.dependencies.npm_cache import cache_folder


@pytest.mark.parametrize("major", [pytest.param(12, marks=pytest.mark.slow), 13])
def test_a_page_is_read_whoever_starts_mermaid(user_project, major):
    dist = f"https://cdn.jsdelivr.net/npm/mermaid@{major}/dist"
    sources = [chart("Basket"), f"\n---\ntitle: T\n---\n{BROKEN}", "flowchart LR"]
    blocks = "".join(f'<pre class="mermaid">{source}</pre>' for source in sources)
    # It draws late, and after no request or time-out that the scan would wait for anyway.
    own_box = f"""<div id="box"></div><script type="module">
        import mermaid from "{dist}/mermaid.esm.min.mjs";
        await box.animate([], 700).finished;
        box.innerHTML = (await mermaid.render("own", `{chart("Module")}`)).svg;
        </script>"""
    user_project.write(
        {
            "mkdocs.yml": config(f"extra_javascript: [{dist}/mermaid.min.js]"),
            "docs/index.md": fence(chart("Theme")) + fence(f"%% why\n{BROKEN}"),
            "docs/alone.html": document(f'{blocks}<script src="{dist}/mermaid.min.js"></script>'),
            "docs/module.html": document(own_box),
            "d.yml": "/module.html: [[Module, End]]\n/: [[Theme], []]",
        }
    )
    result = scan(user_project, "--declarations", "d.yml", "--jobs", "1")

    assert result.errors() == {
        ("diagram-syntax", "/"),
        ("diagram-syntax", "/alone.html"),
        ("diagram-degenerate", "/alone.html"),
    }
    assert result.report["diagrams"] == {"found": 6, "rendered": 3}
    assert result.place("diagram-syntax", "/") == "docs/index.md:9"
    for page in ("/", "/alone.html"):
        message = result.finding("diagram-syntax", page)["message"]
        assert message.startswith("Mermaid cannot parse this: ")
        assert ("(" in message, "line" in message) == (True, False)


@pytest.mark.slow
def test_the_syntax_check_follows_zensical_and_reads_13(user_project):
    user_project.write({"zensical.toml": "", "a.md": fence(f"\n---\ntitle: T\n---\n{BROKEN}")})

    assert " with Mermaid 12." in user_project.trivet("mermaid").stdout
    assert "a.md:7: diagram-syntax" in user_project.trivet("mermaid", "--mermaid-version=13").stdout


@pytest.mark.slow
def test_offline_the_pinned_version_does_for_a_newer_one_that_is_not_cached(user_project, tmp_path):
    pinned = trivet.pinned_mermaid()
    copy = tmp_path / "cache" / pinned.relative_to(cache_folder())
    copy.parent.mkdir(parents=True)
    shutil.copyfile(pinned, copy)
    user_project.env |= {"TRIVET_CACHE": str(tmp_path / "cache"), "TRIVET_OFFLINE": "1"}
    user_project.write(
        {
            "zensical.toml": "",
            "mkdocs.yml": config(
                "plugins: [trivet-mermaid]", theme="{name: null, custom_dir: new}"
            ),
            "new/assets/javascripts/bundle.js": "load('https://unpkg.com/mermaid@12')",
            "new/main.html": "",
            "docs/index.md": fence(chart("Basket")),
        }
    )
    notice = "Using Mermaid 11.17.2, although the theme asks for 12."

    parsed = user_project.trivet("mermaid", "--offline")
    assert (parsed.returncode, notice in parsed.stderr) == (0, True)
    build = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    options = {"cwd": user_project.root, "env": user_project.env, "capture_output": True}
    built = subprocess.run(build, **options, text=True, check=False)
    assert (built.returncode, notice in built.stderr) == (0, True)
    assert (user_project.root / "site/assets/javascripts/mermaid-11.17.2.min.js").is_file()
