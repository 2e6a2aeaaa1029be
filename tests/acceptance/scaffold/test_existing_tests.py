"""`trivet init --existing` and `trivet doctor` notice what a project's own tests need."""

import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from trivet.config.project import require_project
from trivet.scaffold.doctor import diagnose_tests

EXAMPLE = Path(__file__).parents[3] / "examples/django"
SUITE = '[tool.trivet.suites.old]\nkind = "live"\ntests = "tests"\nown_servers = true\n'
PLAIN = "def test_it(page): page.add_style_tag(content='p { -webkit-hyphens: auto }')"
ASYNC = "async def test_it(\n    page,\n): await page.goto('/')"


def init(project, *options):
    done = project.trivet_in_process("init", "--existing", "tests", *options)
    assert done.returncode == 0, done.stderr
    settings = tomllib.loads((project.root / "pyproject.toml").read_text(encoding="utf-8"))
    return settings["tool"]["trivet"]["suites"]["existing"], done.stdout


def commands(project):
    workflow = yaml.safe_load((project.root / ".github/workflows/trivet.yml").read_text())
    return [step["run"] for step in workflow["jobs"]["existing"]["steps"] if "run" in step]


def errors(project, files):
    project.write({"pyproject.toml": SUITE, "tests/test_a.py": PLAIN, **files})
    found = diagnose_tests(require_project(project.root).suites["old"])
    return [f"{each.message} {each.fix}" for each in found if each.state == "error"]


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "\ufeff[pytest]\r\naddopts = --browser firefox --browser=webkit\r\n"},
        {"conftest.py": "ENGINES = ['chromium', 'firefox', 'webkit']"},
        {"tests/deep/tools.py": "def both(p): return p.firefox.launch(), p.webkit.launch()"},
        {".github/workflows/ci.yaml": "browser: [firefox, webkit]"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_webkit_is_left_unguarded_and_ci_installs_each_browser(user_project, files):
    suite, said = init(user_project.write({"tests/test_a.py": PLAIN, **files}), "--ci", "github")

    assert suite["guard"] == ["chromium", "firefox"]
    assert "WebKit" in said
    assert commands(user_project)[-2].endswith(" chromium firefox webkit")


def test_plain_tests_get_the_usual_settings_and_no_note(user_project):
    paged = "async def test_list(client, page): await client.get(page)"
    suite, said = init(user_project.write({"tests/test_a.py": PLAIN, "tests/test_b.py": paged}))

    assert "guard" not in suite
    assert "note" not in said


def test_ci_keeps_no_trace_where_the_project_has_replaced_playwrights_flags(user_project):
    conftest = "def pytest_addoption(parser):\n    parser.addoption('--headed')"
    init(user_project.write({"tests/conftest.py": conftest}), "--ci", "github")

    assert "--tracing" not in commands(user_project)[-1]


def test_async_tests_get_their_plugin_in_ci(user_project):
    _, said = init(user_project.write({"tests/test_a.py": ASYNC}), "--ci", "github")

    assert "async" in said
    assert "pytest-playwright-asyncio" in commands(user_project)[-3]


def test_a_run_that_the_guard_would_refuse_is_an_error(user_project):
    options = {"tox.ini": "[pytest]\naddopts =\n    -q\n    --browser webkit"}
    guarded = {"pyproject.toml": SUITE + 'guard = ["chromium", "firefox"]'}

    assert 'add guard = ["chromium", "firefox"]' in str(errors(user_project, options))
    assert "guard" not in str(errors(user_project, guarded))


def test_async_tests_need_fixtures_of_their_own_or_a_plugin_and_one_event_loop(user_project):
    own = {"tests/conftest.py": "@pytest.fixture\nasync def page(): ..."}
    loop = {"pytest.ini": "[pytest]\nasyncio_default_test_loop_scope = session"}

    assert "loop_scope" in str(errors(user_project, {"tests/test_a.py": ASYNC}))
    assert "loop_scope" not in str(errors(user_project, {"tests/test_a.py": ASYNC, **loop}))
    (user_project.root / "pytest.ini").unlink()
    assert errors(user_project, {"tests/test_a.py": ASYNC, **own}) == []


def test_django_without_settings_is_an_error_since_its_tests_would_be_skipped(user_project):
    files = {
        "tests/test_a.py": "def test_it(page, live_server): pass",
        "manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')",
    }
    configured = {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = shop.settings"}

    [error] = errors(user_project, files)
    assert "shop.settings" in error
    assert errors(user_project, files | configured) == []


@pytest.mark.slow
def test_django_tests_use_the_database_beside_a_page_with_no_further_step(user_project):
    ignored = shutil.ignore_patterns("journeys")
    shutil.copytree(EXAMPLE, user_project.root, dirs_exist_ok=True, ignore=ignored)
    settings = user_project.root / "pyproject.toml"
    own = tomllib.loads(settings.read_text())["tool"]["pytest"]["ini_options"]
    test = """
        from notes.models import Note

        def test_it(page, live_server):
            Note.objects.create(text="Buy tea")
            page.goto(f"{live_server}/login/")
    """
    ini = f"[pytest]\nDJANGO_SETTINGS_MODULE = {own['DJANGO_SETTINGS_MODULE']}"
    user_project.write({"pyproject.toml": "", "pytest.ini": ini, "tests/test_a.py": test})

    _, said = init(user_project)
    outcome = user_project.pytest("-p", "django", "--trivet-accept", "tests")

    assert "pytest-django" in said
    assert outcome.code == 0, outcome.output
    outcome.assert_passed("test_it")
    assert "ok    pytest-django" in user_project.trivet("doctor").stdout
