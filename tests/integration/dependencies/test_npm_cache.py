"""Getting packages from a registry on loopback, with npm and without it."""

import json
import shutil

import pytest
from support.network import CompanyProxy, serving
from support.npm import forget_npm_settings, registry

import trivet
from trivet.browser.stand_ins import StandIns
from trivet.dependencies.cdn_urls import package_file_at
from trivet.dependencies.npm_cache import NoSuchFile, PackageCache

JSDELIVR, UNPKG = "https://cdn.jsdelivr.net/npm/", "https://unpkg.com/"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A private registry that only the project's .npmrc names, as Windows would save that file."""
    monkeypatch.setenv("TRIVET_CACHE", str(tmp_path / "cache"))
    forget_npm_settings(monkeypatch, tmp_path)
    monkeypatch.setenv("SHOP_TOKEN", "let-me-in")
    with registry() as served:
        served.token = "let-me-in"
        (tmp_path / "user.npmrc").write_text(f"registry={served.url}elsewhere/\n")
        lines = [
            "; ours",
            f"@shop:registry = {served.url}",
            f"{served.url[5:]}:_authToken=${{SHOP_TOKEN}}",
        ]
        (tmp_path / ".npmrc").write_bytes("\r\n".join(lines).encode())
        for version in ("1.2.0", "1.10.0", "1.11.0-rc.1", "2.0.0"):
            files = {"dist/ui.js": version, "dist/web.js": "web", "fonts/a.woff2": "font"}
            served.publish("@shop/ui", version, files, main="./dist/ui.js", unpkg="dist/web.js")
        monkeypatch.chdir(tmp_path)
        yield served


def get(url, **options):
    return PackageCache(**options).get(package_file_at(url))


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_obeys_the_projects_npmrc_but_not_its_dev_engines(shop, tmp_path):
    engines = {"packageManager": {"name": "pnpm", "onFail": "error"}}
    (tmp_path / "package.json").write_text(json.dumps({"devEngines": engines}))

    assert get(f"{UNPKG}@shop/ui@1/dist/ui.js").file.read_text() == "1.10.0"
    with pytest.raises(trivet.SetupError, match="`npm pack @shop/ui@99` failed"):
        get(f"{UNPKG}@shop/ui@99/dist/ui.js")


@pytest.fixture
def no_npm(monkeypatch):
    monkeypatch.setenv("PATH", "")


def test_without_npm_one_download_serves_every_file_as_its_cdn_would(shop, no_npm):
    generated = get(f"{JSDELIVR}@shop/ui@1/dist/ui.min.js")
    assert (generated.file.read_text(), generated.is_substitute) == ("1.10.0", True)
    assert not get(f"{JSDELIVR}@shop/ui@1/dist/ui.js").is_substitute
    assert get(f"{JSDELIVR}@shop/ui@1").file.name == "ui.js"
    assert get(f"{UNPKG}@shop/ui@1").file.name == "web.js"
    assert get(f"{UNPKG}@shop/ui@^1.3/fonts/a.woff2", offline=True).version == "1.10.0"
    with pytest.raises(NoSuchFile, match=r"@shop/ui 1.10.0 has no file dist/ui\.min\.js"):
        get(f"{UNPKG}@shop/ui@1/dist/ui.min.js")
    assert shop.requests == ["@shop/ui", "@shop/ui/-/1.10.0.tgz"]
    assert get(f"{UNPKG}@shop/ui/dist/ui.js").version == "2.0.0"


def test_a_file_that_unpkg_redirects_to_is_the_base_of_its_own_urls(shop, no_npm):
    shop.publish("@shop/look", "1.0.0", {"css/a.css": ""}, exports={"./all": "./css/a.css"})
    wanted = package_file_at(f"{UNPKG}@shop/look@1.0.0/all")

    answer = StandIns([], PackageCache()).answer(wanted)

    assert answer.location == f"{UNPKG}@shop/look@1.0.0/css/a.css"


@pytest.mark.parametrize(
    ("name", "value"), [("all_proxy", "socks5://127.0.0.1:1"), ("no_proxy", "fd00::/8,[::1]")]
)
def test_proxy_variables_that_httpx_cannot_read_do_no_harm(shop, no_npm, monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    assert get(f"{UNPKG}@shop/ui@1/dist/ui.js").version == "1.10.0"


def test_without_npm_its_proxy_setting_applies(shop, no_npm, monkeypatch):
    monkeypatch.setenv("no_proxy", "elsewhere.test")
    shop.token = None
    with serving(CompanyProxy) as proxy:
        url = f"http://{CompanyProxy.USER_IN_A_URL}@{proxy.address}"
        monkeypatch.setenv("npm_config_https_proxy", url)

        assert get(f"{UNPKG}@shop/ui@1/dist/ui.js").version == "1.10.0"
        assert len(proxy.seen) == 2


def test_a_cache_of_the_first_release_gains_the_rest_of_the_same_version(shop, no_npm, tmp_path):
    versions = tmp_path / "cache/packages/@shop+ui"
    (versions / "1.2.0/dist").mkdir(parents=True)
    (versions / "1.2.0/dist/ui.js").write_text("1.2.0")
    (versions / "1.version").write_text("1.2.0")

    assert get(f"{UNPKG}@shop/ui@1/dist/ui.js", offline=True).version == "1.2.0"
    assert get(f"{UNPKG}@shop/ui@1/fonts/a.woff2").version == "1.2.0"


def test_without_npm_a_failure_names_its_cause_and_stores_nothing(shop, no_npm, tmp_path):
    shop.tarballs["@shop/ui/-/2.0.0.tgz"] = shop.tarballs["@shop/ui/-/1.2.0.tgz"]
    with pytest.raises(trivet.SetupError, match="does not have the hash that the npm registry"):
        get(f"{UNPKG}@shop/ui@2/dist/ui.js")
    with pytest.raises(trivet.SetupError, match="has no version that matches 3"):
        get(f"{UNPKG}@shop/ui@3/dist/ui.js")
    shop.token = "another"
    with pytest.raises(trivet.SetupError, match="responded with 401"):
        get(f"{UNPKG}@shop/ui@1/dist/ui.js")
    assert list((tmp_path / "cache").rglob("*.js")) == []
