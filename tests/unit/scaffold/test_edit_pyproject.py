import tomllib

import pytest

from trivet.errors import ConfigError
from trivet.scaffold.init import InitOptions, wanted_suites
from trivet.scaffold.project_files import Pyproject, mkdocs_config_in, root_of

LIVE = {"kind": "live", "tests": "b", "start": """sh -c 'echo "\\ñ" {port}'\n"""}


def read(folder, text):
    (folder / "pyproject.toml").write_bytes(text.encode())
    return Pyproject.read(folder / "pyproject.toml")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# no last line break",
        "[project]\r\nname = 'shop'  # ours\r\n",
        "[tool.trivet.suites.a]\nkind = 'fixed'\ntests = 'a'\nserve = 'x'\n[tool.ruff]\n# lint\n",
    ],
)
def test_a_suite_is_added_after_all_that_was_there(tmp_path, text):
    new = read(tmp_path, text).with_suites({"live": LIVE}).text
    assert new.startswith(text)
    assert tomllib.loads(new)["tool"]["trivet"]["suites"]["live"] == LIVE
    assert new.count("\r\n") == (new.count("\n") if "\r" in text else 0)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("[project", "not valid TOML"), ("[tool]\ntrivet = {suites = {}}", "Add these settings")],
)
def test_a_file_that_cannot_be_added_to_is_refused(tmp_path, text, reason):
    with pytest.raises(ConfigError, match=reason):
        read(tmp_path, text).with_suites({"live": LIVE})


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"serve": " "}, "--serve is empty"),
        ({"serve": "index.html"}, "index.html is a file"),
        ({"url": "localhost:8000"}, "must begin with http"),
        ({"start": "npm start"}, "Write {port} where it takes its port"),
        ({"url": "http://127.0.0.1:1", "build": "make"}, "--build can only be used with"),
        ({"serve": "dist", "ready": "/up"}, "--ready can only be used with"),
        ({"mkdocs": "site.yml"}, "no file site.yml"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, options, reason):
    (tmp_path / "index.html").touch()
    with pytest.raises(ConfigError, match=reason):
        wanted_suites(InitOptions(tmp_path, **options), tmp_path)


def test_paths_typed_in_a_sub_folder_are_written_from_the_root(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "pyproject.toml").touch()
    (web := tmp_path / "web").mkdir()
    (web / "mkdocs.yaml").touch()
    suites = wanted_suites(InitOptions(web, serve="./dist/"), root_of(web))
    assert (suites["det"]["serve"], suites["docs"]["config"]) == ("web/dist", "web/mkdocs.yaml")


def test_a_pyproject_outside_the_project_is_left_alone(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "cloned/.git").mkdir(parents=True)
    (tmp_path / "plain").mkdir()
    assert root_of(tmp_path / "cloned") == tmp_path / "cloned"
    assert root_of(tmp_path / "plain") == tmp_path / "plain"


def test_the_plain_config_is_preferred(tmp_path):
    (tmp_path / "mkdocs-offline.yml").touch()
    (tmp_path / "mkdocs.yml").touch()
    assert mkdocs_config_in(tmp_path).name == "mkdocs.yml"


def test_no_choice_is_made_between_equal_configs(tmp_path):
    for name in ("en.yml", "es.yml"):
        (tmp_path / name).write_text("site_name: Tea")
    with pytest.raises(ConfigError, match=r"--mkdocs is needed.*en\.yml, es\.yml"):
        wanted_suites(InitOptions(tmp_path), tmp_path)
