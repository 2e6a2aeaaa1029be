import pytest

from trivet.browser.install import install_commands
from trivet.dependencies import extras
from trivet.dependencies.extras import Environment
from trivet.dependencies.mkdocs_packages import mkdocs_install_hint
from trivet.errors import SetupError


@pytest.mark.parametrize(
    ("environment", "line"),
    [
        (Environment("/my env/python"), "'/my env/python' -m pip install 'a>=1' b"),
        (Environment("/e/python", "uv"), "uv pip install --python /e/python 'a>=1' b"),
        (Environment("/e/python", "uv", is_uv_project=True), "uv add --dev 'a>=1' b"),
        (
            Environment("/e/python", "uv", is_throwaway=True),
            "add --with 'a>=1' --with b to the `uv run` or `uvx` command",
        ),
    ],
)
def test_the_line_follows_the_installer(environment, line):
    assert environment.install_line(["a>=1", "b"]) == line


def test_a_throwaway_environment_is_never_installed_into():
    line = Environment("/e/python", "uv", is_throwaway=True).install_line(
        [], ["mkdocs", "get-deps"]
    )
    assert line.startswith("add --with for each package that `mkdocs get-deps` prints")


def test_an_extra_is_named_by_the_packages_that_it_lacks(monkeypatch):
    declared = ["absent-core", "pytest>=1; extra == 'x'", "pluggy<0.1; extra == 'x'"]
    declared += ["absent-one>=2; extra == 'x'", "absent-two; extra == 'y'"]
    monkeypatch.setattr(extras.metadata, "requires", lambda _: declared)
    with pytest.raises(SetupError, match=r"(?s)extra 'x'.* 'pluggy<0.1' 'absent-one>=2'$"):
        extras.require_extra("x")
    extras.require_extra("z")


def hint(folder, text, output=""):
    (folder / "mkdocs.yml").write_bytes(text.encode())
    return mkdocs_install_hint(folder / "mkdocs.yml", output)


def test_all_that_a_site_lacks_is_named_at_once(tmp_path):
    (tmp_path / "base.yml").write_text("markdown_extensions: {toc: {}, mdx_include: {}}")
    text = "\ufeffINHERIT: base.yml\r\ntheme: material\r\nplugins: [tags, mike, rss: {a: !ENV B}]"
    said, line = hint(tmp_path, text).splitlines()
    assert said.endswith(": the plugin 'mike', the plugin 'rss', the extension 'mdx_include'.")
    assert line.endswith(" mike mkdocs-rss-plugin mdx-include")


def test_an_unknown_plugins_package_is_not_guessed(tmp_path):
    line = hint(tmp_path, "plugins: [our-own, rss]").splitlines()[1]
    assert " mkdocs-rss-plugin $(" in line
    assert "our-own" not in line
    assert f"-m mkdocs get-deps -f {tmp_path}/mkdocs.yml)" in line


def test_an_extension_beside_the_configuration_needs_no_installing(tmp_path):
    (tmp_path / "ours.py").touch()
    assert hint(tmp_path, "markdown_extensions: ['ours:Prices']") is None


def test_a_missing_handler_is_read_from_the_builds_output(tmp_path):
    output = "ModuleNotFoundError: No module named 'mkdocstrings_handlers'"
    assert hint(tmp_path, "site_name: a", output).endswith(" mkdocstrings-python")


@pytest.mark.parametrize(
    "text", ["", "- a", "a: [", "plugins: 3", "markdown_extensions: [pymdownx.tabbed]"]
)
def test_a_build_that_failed_for_another_reason_gets_no_line(tmp_path, text):
    assert hint(tmp_path, text) is None


def test_only_root_on_debian_gets_debians_browser():
    assert install_commands(is_debian=True, is_root=True)[-1][-1] == "chromium-headless-shell"
    [command] = install_commands(is_debian=True, is_root=False)
    assert command[1:] == ["-m", "playwright", "install", "chromium"]
