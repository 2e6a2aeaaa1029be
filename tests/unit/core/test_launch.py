"""The order in which browsers are tried. The launcher here only notes what it is asked for."""

import pytest
from playwright.sync_api import Error

from trivet import SetupError
from trivet.browser.launch import launch_with


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("TRIVET_BROWSER", raising=False)

    def put(*names):
        for name in names:
            (tmp_path / name).touch(mode=0o755)
        return [str(tmp_path / name) for name in names]

    return put


def with_own_browser(executable_path="Playwright's own", **_):
    return executable_path


def without_own_browser(executable_path=None, **_):
    if not executable_path:
        raise Error("Executable doesn't exist at /cache/chromium")
    return executable_path


def test_the_variable_then_playwrights_own_then_the_shell_on_path(on_path, monkeypatch):
    full, shell, mine = on_path("chromium", "chromium-headless-shell", "mine")

    assert launch_with(with_own_browser) == "Playwright's own"
    assert launch_with(without_own_browser) == shell
    assert launch_with(without_own_browser, headless=False) == full
    monkeypatch.setenv("TRIVET_BROWSER", "mine")
    assert launch_with(with_own_browser) == mine
    assert launch_with(with_own_browser, executable_path=full) == full


def test_playwrights_inspector_gets_a_browser_that_has_windows(on_path, monkeypatch):
    full, shell = on_path("chromium", "chromium-headless-shell")

    for value, expected in [("1", full), ("0", shell), ("console", shell)]:
        monkeypatch.setenv("PWDEBUG", value)
        assert launch_with(without_own_browser) == expected


def test_playwrights_own_is_not_tried_where_no_build_of_it_is_installed(on_path, tmp_path):
    [shell], own = on_path("chromium-headless-shell"), f"{tmp_path}/chromium-12/linux/chrome"

    assert launch_with(with_own_browser, own) == shell
    (tmp_path / "chromium_headless_shell-12").mkdir()
    assert launch_with(with_own_browser, own) == "Playwright's own"


def test_with_no_browser_the_install_line_is_given(on_path):
    with pytest.raises(SetupError, match=r"No Chromium was found.*`trivet install-browser`"):
        launch_with(without_own_browser)


def test_a_variable_that_names_nothing_is_refused(on_path, monkeypatch):
    monkeypatch.setenv("TRIVET_BROWSER", "/no/such")

    with pytest.raises(SetupError, match="TRIVET_BROWSER is '/no/such', which is not an exec"):
        launch_with(with_own_browser)
