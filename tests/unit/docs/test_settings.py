from pathlib import Path

import pytest

from trivet import ConfigError
from trivet.config.docs import page_matches
from trivet.docs.command_settings import repeat_command, settings_for
from trivet.docs.site.find_config import resolve_target
from trivet.report.model import parse_shard

TABLE = """
[tool.trivet.suites.docs]
kind = "docs"
tests = "docs_site"
config = "test.yml"
self_contained = true
ignore = ["page-error"]
"""


@pytest.fixture
def project(user_project, monkeypatch):
    sites = dict.fromkeys(["test.yml", "mkdocs.yml", "example/site.yaml"], "site_name: Shop")
    user_project.write({"pyproject.toml": TABLE, "docs/index.md": "", **sites})
    monkeypatch.chdir(user_project.root)
    return user_project


@pytest.mark.parametrize(
    ("path", "config", "uses_table"),
    [
        (None, "test.yml", True),
        (".", "test.yml", True),
        ("test.yml", "test.yml", True),
        ("mkdocs.yml", "mkdocs.yml", False),
        ("example", "site.yaml", False),
    ],
)
def test_the_table_applies_to_its_own_site(project, path, config, uses_table):
    settings = settings_for(path and Path(path), None, {})
    assert (Path(settings.config).name, settings.self_contained) == (config, uses_table)


def test_flags_win_and_ignores_add_up(project):
    settings = settings_for(None, "docs", {"self_contained": False, "ignore": ["No-Pages:/a/*"]})
    assert not settings.self_contained
    rules = [(rule.code, rule.pages) for rule in settings.ignore]
    assert rules == [("page-error", ()), ("no-pages", ("/a/*",))]


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (
            {"ignore": ["page-eror"]},
            "--ignore: unknown code 'page-eror'. Did you mean 'page-error'",
        ),
        ({"checks": ["ax"]}, "--check: unknown value 'ax'. Did you mean 'axe'"),
        ({"navigation": "al"}, "--navigation: .* Did you mean 'all'"),
        ({"jobs": 0}, "--jobs: should be greater than or equal to 1"),
        ({"site_url": "docs"}, "--site-url: 'docs' is not a URL"),
        ({"mermaid": Path("absent.js")}, "--mermaid: there is no absent.js"),
    ],
)
def test_a_mistaken_flag_is_named(project, flags, reason):
    with pytest.raises(ConfigError, match=reason):
        settings_for(None, None, flags)


def test_a_check_that_is_always_on_can_still_be_named(project):
    settings = settings_for(None, None, {"checks": ["Links", "math", "charts", "axe"]})
    assert settings.checks == ("links", "math", "charts", "axe")


def test_two_docs_suites_need_a_name(project):
    second = TABLE.replace("suites.docs", "suites.api").replace("docs_site", "api_site")
    project.write({"pyproject.toml": TABLE + second})
    with pytest.raises(ConfigError, match="Choose with --suite: docs, api"):
        settings_for(None, None, {})


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("mkdoc.yml", "Did you mean 'mkdocs.yml'"),
        ("docs/index.md", "trivet mermaid FILE"),
        ("example", "several MkDocs configurations"),
        ("pyproject.toml", "is not a MkDocs configuration"),
    ],
)
def test_a_path_that_is_no_site_is_refused(project, path, reason):
    project.write({"example/other.yml": "INHERIT: site.yaml"})
    with pytest.raises(ConfigError, match=reason):
        resolve_target(Path(path))


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "a/b"])
def test_a_shard_is_k_of_n(text):
    with pytest.raises(ConfigError, match="is not K/N"):
        parse_shard(text)


def test_the_repeating_command_keeps_the_flags_and_quotes_the_page():
    flags = {"only": ["/a*"], "strict": False, "checks": ["axe"], "jobs": 2}
    command = repeat_command(Path("my site"), None, flags, "/a [1]/")
    assert command == "trivet docs 'my site' --no-strict --check axe --only '/a [[]1]/'"
    assert page_matches("/a [1]/", "/a [[]1]/")


@pytest.mark.parametrize(
    ("glob", "matched"),
    [
        ("/", ["/"]),
        ("guide", ["/guide/"]),
        ("/guide/*", ["/guide/", "/guide/a/"]),
        ("*.html", ["/guide.html"]),
    ],
)
def test_a_glob_needs_no_slashes(glob, matched):
    pages = ["/", "/guide/", "/guide/a/", "/guide.html"]
    assert [page for page in pages if page_matches(page, glob)] == matched
