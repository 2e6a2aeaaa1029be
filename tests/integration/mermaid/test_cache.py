"""Getting Mermaid, from loopback servers that stand where a CDN would."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from support.npm import forget_npm_settings

import trivet
from trivet.dependencies import npm_download
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite
from trivet.renderers.mermaid.library import MermaidLibrary, mermaid_file_at, published

PACKAGE = {
    "package.json": '{"name": "mermaid", "version": "10.1.0"}',
    "dist/mermaid.min.js": "classic",
    "dist/mermaid.esm.min.mjs": 'import{a}from"./chunks/a.mjs"',
    "dist/chunks/a.mjs": 'await import("./b.mjs")',
    "dist/chunks/b.mjs": "leaf",
}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves the files that it is given, to a user with an empty cache."""
    monkeypatch.setenv("TRIVET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:
        origin = stack.enter_context(serve(StaticSite(root=tmp_path / "host")))

        def publish(files, under=""):
            for name, content in files.items():
                file = tmp_path / "host" / under / name
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
            return f"{origin}/{under}"

        yield publish


@pytest.fixture
def no_npm(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    forget_npm_settings(monkeypatch, tmp_path)


def test_without_npm_a_module_comes_with_its_chunks_once_for_all_callers(host, no_npm, monkeypatch):
    wanted = mermaid_file_at(host(PACKAGE, "mermaid@10.1.0") + "/dist/mermaid.esm.min.mjs")
    downloads, real = [], npm_download.from_url
    monkeypatch.setattr(npm_download, "from_url", lambda *a: downloads.append(a) or real(*a))
    with ThreadPoolExecutor(4) as pool:
        [copy] = set(pool.map(MermaidLibrary().get, [wanted] * 4))

    assert len(downloads) == 1
    assert (copy.folder / "dist/chunks/b.mjs").read_text() == "leaf"
    assert MermaidLibrary(offline=True).get(published("10", wanted.file)).version == "10.1.0"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("absent/mermaid.js", "404"), ("page/mermaid.js", "responded with a web page")],
)
def test_a_failed_download_names_its_cause_and_the_ways_out(host, no_npm, name, reason):
    origin = host({"page/mermaid.js.html": "<h1>Sign in</h1>"})
    with pytest.raises(trivet.SetupError, match=f"(?s){reason}.*--mermaid PATH"):
        MermaidLibrary().get(mermaid_file_at(origin + name))


def test_a_supplied_copy_is_a_script_or_a_package(host, tmp_path):
    host(PACKAGE)
    script, module = tmp_path / "mine.js", published("11", "dist/mermaid.esm.min.mjs")
    script.write_text("mine")

    assert MermaidLibrary(supplied=script).get(published("11")).file == script
    assert MermaidLibrary(supplied=tmp_path / "host").get(module).version == "10.1.0 (supplied)"
    with pytest.raises(trivet.SetupError, match="Pass the folder of the unpacked npm package"):
        MermaidLibrary(supplied=script).get(module)
    with pytest.raises(trivet.SetupError, match="there is no"):
        MermaidLibrary(supplied=tmp_path / "absent").get(module)


@pytest.fixture(scope="module")
def genuine():
    return trivet.pinned_mermaid().read_bytes()


def test_the_plugin_stages_only_the_file_with_the_pinned_digest(
    genuine, host, no_npm, tmp_path, caplog
):
    origin = host({"genuine.js": genuine, "altered.js": genuine + b";"})
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/index.md").write_text("# Shop")

    def build_from(name):
        file = tmp_path / "mkdocs.yml"
        file.write_text(f"site_name: Shop\nplugins: [trivet-mermaid: {{url: '{origin}{name}'}}]")
        build(load_config(str(file)))

    with pytest.raises(Abort):
        build_from("altered.js")
    assert "does not have the pinned SHA-256" in caplog.text
    build_from("genuine.js")
    [staged] = (tmp_path / "site").rglob("mermaid*.js")
    assert staged.read_bytes() == genuine
    assert staged.name in (tmp_path / "site/index.html").read_text()
