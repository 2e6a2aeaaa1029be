import pytest

from trivet import ConfigError
from trivet.config.locate import find_one_project
from trivet.config.project import load_project, require_project

HEAD = "[tool.trivet.suites.app]\n"
SOUND = HEAD + "kind = 'fixed'\ntests = 'e2e'\nserve = 'dist'\n"


def load(folder, content):
    data = content if isinstance(content, bytes) else content.encode()
    (folder / "pyproject.toml").write_bytes(data)
    return load_project(folder)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOUND + "alow = []", "suites.app: unknown key 'alow'. Did you mean 'allow'?"),
        (SOUND + "Ready = '/'", "unknown key 'Ready'. Did you mean 'ready'?"),
        (
            SOUND.replace("suites", "suite"),
            "tool.trivet: unknown key 'suite'. Did you mean 'suites'",
        ),
        (SOUND.replace("fixed", "fixt"), "app.kind: unknown kind 'fixt'. Did you mean 'fixed'?"),
        (HEAD + "tests = 'e2e'", "app.kind: this key is required. Choose from: docs, fixed, live."),
        (HEAD + "kind = 'fixed'\nserve = 'dist'", "app.tests: this key is required."),
        (HEAD + "kind = 'fixed'\ntests = 'e2e'", "needs one of 'serve', 'start' or 'url'"),
        (HEAD + "kind = 'live'\ntests = 'e2e'", "start their servers, set own_servers = true"),
        (SOUND + "own_servers = true", "remove 'serve', or 'own_servers'"),
        (SOUND + "start = 'run'", "'serve' starts its own server"),
        (SOUND + "allow = 'a.test'", "app.allow: should be a list, such as ['a.test']."),
        (SOUND + "allow = ['a.test/x']", "app.allow.0: 'a.test/x' is not an origin"),
        (SOUND + "block = ['a.test:70000']", "has a port above 65535"),
        (SOUND + "build = 'make {wrkdir}'", "placeholder {wrkdir}. Did you mean 'workdir'?"),
        (SOUND + "ready_timeout = 'soon'", "app.ready_timeout: should be a valid number"),
        (SOUND + "secrets = ['a b']", "secrets.0: should be the name of an environment variable"),
        ("[tool.trivet]\nsuites = 3", "tool.trivet.suites: should be a table, not 3."),
        (SOUND + SOUND.replace("app", "b").replace("e2e", "e2e/b"), "lies within the folder"),
        (SOUND + "guard = ['firefx']", "'firefx' cannot be guarded. Did you mean 'firefox'?"),
        (SOUND + "guard = ['webkit']", "guard: 'webkit' cannot be guarded."),
        (SOUND + "guard = 'chromium'", "guard: should be true, false or a list such as"),
        (SOUND + "guard = []", "guard: should be true, false or a list such as"),
        (SOUND + "allow = [", "not TOML in UTF-8"),
    ],
)
def test_a_mistake_gets_the_file_the_key_and_the_nearest_name(tmp_path, text, message):
    with pytest.raises(ConfigError) as refusal:
        load(tmp_path, text)

    assert str(refusal.value).startswith(f"{tmp_path}/pyproject.toml: ")
    assert message in str(refusal.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = SOUND.replace("fixed", "Fixed").replace("dist", "sitio año").replace("\n", "\r\n\r\n")

    suite = load(tmp_path, text.encode("utf-8-sig")).suites["app"]

    assert (suite.kind, suite.tests, suite.serve) == ("fixed", "e2e", "sitio año")


def test_the_table_is_found_from_a_sub_project_that_has_none(tmp_path):
    load(tmp_path, SOUND)
    (tmp_path / "lib").mkdir()

    assert load(tmp_path / "lib", "[project]\nname = 'lib'").root == tmp_path


def test_in_a_monorepo_any_argument_brings_its_table_and_two_tables_are_refused(tmp_path):
    plain, shop, blog = folders = [tmp_path / name for name in ("plain", "shop", "blog")]
    for folder in folders:
        folder.mkdir()
    load(shop, SOUND)
    load(blog, SOUND)

    assert find_one_project([plain, shop / "e2e/test_a.py"])[0] == shop / "pyproject.toml"
    with pytest.raises(ConfigError, match=r"blog/pyproject.toml and .* one project at a time"):
        find_one_project(folders)


def test_a_command_without_a_table_says_so(tmp_path):
    with pytest.raises(ConfigError, match=r"No pyproject.toml at or above .* \[tool.trivet\]"):
        require_project(tmp_path)


def test_a_misspelt_folder_is_refused_with_the_nearest(tmp_path):
    (tmp_path / "e2e_tests").mkdir()

    with pytest.raises(ConfigError, match=r"no folder 'e2e_test'. Did you mean 'e2e_tests'\?"):
        load(tmp_path, SOUND.replace("e2e", "e2e_test")).require_folders()


def test_a_folder_whose_name_only_begins_alike_is_outside_the_suite(tmp_path):
    project = load(tmp_path, SOUND)

    assert project.suite_holding(tmp_path / "e2e/deep/test_a.py").name == "app"
    assert project.suite_holding(tmp_path / "e2e_old/test_a.py") is None
