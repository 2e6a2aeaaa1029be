import tomllib

import pytest
import yaml
from support.scaffold import DIAGRAM, PAGE, SHOP

START = "python -m http.server {port} --bind 127.0.0.1 --directory dist"


def contents(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_starters_pass_on_a_sound_project_and_fail_on_a_broken_one(user_project):
    project = user_project.write(SHOP)
    own = b"# Ours\r\n[tool.ruff]\r\nline-length = 90  # wide\r\n"
    (project.root / "pyproject.toml").write_bytes(b"\xef\xbb\xbf" + own)
    command = ("init", "--serve", "dist", "--start", START, "--ci", "github")

    first = project.trivet(*command)
    assert first.returncode == 0, first.stderr
    assert "Removed a byte order mark" in first.stdout
    assert first.stdout.endswith("\nNext: pytest browser_det browser_live docs_site\n")
    assert (project.root / "pyproject.toml").read_bytes().startswith(own)
    declared = yaml.safe_load((project.root / "docs_site/diagrams.yml").read_text())
    assert declared == {"/brewing/": [["Kettle", "Teapot"]]}
    assert (
        'declarations = "docs_site/diagrams.yml"' in (project.root / "pyproject.toml").read_text()
    )
    workflow = yaml.safe_load((project.root / ".github/workflows/trivet.yml").read_text())
    assert list(workflow["jobs"]) == ["det", "live", "docs"]
    assert "actions/cache" in str(workflow["jobs"]["docs"])

    written = contents(project)
    second = project.trivet(*command)
    assert (second.returncode, contents(project)) == (0, written)
    assert "wrote" not in second.stdout

    sound = project.pytest("browser_det", "browser_live", "docs_site")
    assert sound.code == 0, sound.output
    assert list(project.root.glob(".trivet_cache/*.trivet-cache"))

    wide = '<img src="data:," style="display: block; width: 600px; height: 9px">'
    broken_page = PAGE.replace("<title>Tea shop</title>", "").replace("<main>", f"<main>{wide}")
    project.write({"dist/index.html": broken_page})
    project.write({"docs/brewing.md": DIAGRAM.replace("Teapot", "Mug")})
    hurry = "from playwright.sync_api import expect\nexpect.set_options(timeout=1000)"
    chosen = "title or accessible or phone-light or brewing"
    broken = project.write({"conftest.py": hurry}).pytest("browser_det", "docs_site", "-k", chosen)
    assert "title" in broken.failure("test_the_front_page_has_a_title_and_text")
    assert "image-alt" in broken.failure("test_the_front_page_is_accessible")
    assert "sideways-scroll" in broken.failure("test_the_front_page_fits_the_screen[phone-light]")
    assert "diagram-label" in broken.output

    blank = project.write({"dist/index.html": "<body></body>"}).pytest("browser_live")
    assert "to contain text" in blank.failure("test_a_visitor_reaches_the_front_page")


@pytest.mark.slow
def test_a_site_with_no_diagrams_no_index_and_no_pyproject(user_project):
    project = user_project.write({"mkdocs.yaml": "site_name: Tea", "docs/té.md": "# Tea"})
    said = project.trivet("init").stdout
    assert "errors, which the suite will report: dead-link." in said  # the theme links to /
    assert said.endswith("Next: pytest docs_site\n")
    outcome = project.pytest("docs_site")
    outcome.assert_passed("test_the_first_page_can_be_read_without_scripts")
    assert "a link leads to /, which does not exist" in outcome.failure("the rest of the site")


@pytest.mark.slow
def test_a_site_that_warns_or_is_broken_is_declared_and_stays_strict(user_project):
    project = user_project.write(SHOP | {"docs/index.md": '[gone](gone.md) <img src="gone.png">'})
    said = project.trivet("init").stdout
    assert "add `strict = false` to [tool.trivet.suites.docs]" in said
    assert "errors, which the suite will report: missing-resource." in said
    assert "Kettle" in (project.root / "docs_site/diagrams.yml").read_text()
    assert "strict" not in (project.root / "pyproject.toml").read_text()


def test_a_missing_plugin_is_named_and_no_declarations_are_made_up(user_project):
    project = user_project.write(
        {"mkdocs.yml": "site_name: a\nplugins: [rss]", "docs/index.md": ""}
    )
    said = project.trivet("init").stdout
    assert "the plugin 'rss'" in said
    assert " mkdocs-rss-plugin\n" in said
    assert not (project.root / "docs_site/diagrams.yml").exists()


def test_what_the_user_made_is_kept(user_project):
    project = user_project.write({".github/workflows/trivet.yml": "ours"})
    assert (
        "There is no dist/index.html" in project.trivet_in_process("init", "--serve", "dist").stdout
    )
    (project.root / "browser_det/test_fixed_starter.py").rename(
        project.root / "browser_det/test_a.py"
    )
    project.write({"browser_live/test_live_starter.py": "ours"})

    done = project.trivet_in_process(
        "init", "--serve", "out", "--url", "http://127.0.0.1:1", "--ci", "github"
    )

    assert "--serve was not applied" in done.stdout
    assert "delete that file and run this again" in done.stdout
    suites = tomllib.loads((project.root / "pyproject.toml").read_text())["tool"]["trivet"][
        "suites"
    ]
    assert (suites["det"]["serve"], suites["live"]["url"]) == ("dist", "http://127.0.0.1:1")
    assert [path.name for path in (project.root / "browser_det").iterdir()] == ["test_a.py"]
    assert project.lines("browser_live/test_live_starter.py") == ["ours"]
    assert project.lines(".github/workflows/trivet.yml") == ["ours"]


def test_a_refusal_writes_nothing(user_project):
    project = user_project.write({"browser_det": "a file"})
    for words, reason in [
        ([], "Give --serve DIR, --start COMMAND or --url URL"),
        (["--start", "serve {port} {workdr}"], "Did you mean 'workdir'?"),
        (["--serve", "dist"], "browser_det: File exists"),
        (["--existing", "tests"], "there is no folder tests"),
    ]:
        done = project.trivet_in_process("init", *words)
        assert (done.returncode, done.stdout) == (2, "")
        assert reason in done.stderr
    assert [path.name for path in project.root.iterdir()] == ["browser_det"]


def test_it_says_which_of_several_sites_it_chose(user_project):
    # These cannot be built, which saves the time of a scan.
    user_project.write({f"{name}/mkdocs.yml": "site_name: [" for name in ("api", "docs", "www")})

    said = user_project.trivet("init").stdout

    assert "It tests docs/mkdocs.yml, and not api/mkdocs.yml, www/mkdocs.yml." in said
