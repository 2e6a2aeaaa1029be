"""Suites behind a proxy or a private certificate, and the options that projects give a context."""

import base64
import ssl
import subprocess
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from support.network import CompanyProxy, Echo, make_certificates, server_tls, serving
from support.project import Project

pytestmark = pytest.mark.slow


SUITES = """
    [tool.trivet.suites.far]
    kind = "live"
    tests = "far"
    url = "https://shop.test:{secure.server_port}"
    allow = ["http://cdn.test:{plain.server_port}"]
    ready_timeout = 10
    login.buyer = "far.test_far:sign_in"

    [tool.trivet.suites.near]
    kind = "fixed"
    tests = "near"
    url = "https://{secure.address}"
    allow = ["http://{plain.address}", "https://{mutual.address}"]
    ignore_https_errors = true
"""
FAR = """
    def sign_in(page):
        page.goto("/")
        return {{"X-Role": "buyer"}}

    def test_api(api):
        assert "echo" in api.get("/").text

    def test_api_elsewhere(api):
        assert api.get("http://{plain.address}/direct").is_success

    def test_pages(page):
        assert "echo" in page.goto("/").text()
        assert "echo" in page.goto("http://cdn.test:{plain.server_port}/").text()
        assert "echo" in page.request.get("http://cdn.test:{plain.server_port}/").text()

    def test_still_guarded(page):
        page.evaluate("fetch('http://other.test:{plain.server_port}/').catch(() => null)")
"""
NEAR = """
    import pytest
    from trivet.browser.patch import _new_context

    PROXY = dict(server="{company.address}", username="me", password="p@ss" + "-word")

    def test_self_signed(page):
        assert "echo" in page.goto("https://{mutual.address}/").text()

    @pytest.mark.browser_context_args(ignore_https_errors=False)
    def test_the_test_decides(page):
        with pytest.raises(Exception, match="ERR_CERT_AUTHORITY_INVALID"):
            page.goto("https://{mutual.address}/")

    def test_proxy_option(new_context):
        assert new_context(proxy=PROXY).new_page().goto("http://{plain.address}/in-context").ok

    def test_proxy_at_launch(launch_browser):
        with launch_browser(proxy=PROXY) as browser:
            assert browser.new_page().goto("http://{plain.address}/at-launch").ok

    def test_secret_options(new_context, tmp_path):
        mine = dict(username="me", password="basic" + "-password")
        other = dict(username="other", password="", origin="https://elsewhere.test")
        accepted = _new_context.__annotations__["http_credentials"]
        takes_a_list = "Sequence" in str(accepted)  # older versions of Playwright do not
        context = new_context(
            http_credentials=[other, mine] if takes_a_list else mine,
            extra_http_headers={{"X-Api-Key": "header" + "-secret"}},
            client_certificates=[
                dict(origin="https://{mutual.address}", certPath="server.pem", keyPath="server.key")
            ],
            proxy=PROXY,
            record_har_path=tmp_path / "network.har",
            service_workers="block",
            java_script_enabled=False,
            no_viewport=True,
            storage_state=None,
        )
        context.tracing.start(snapshots=True)
        headers = context.new_page().goto("https://{mutual.address}/private").text()
        context.tracing.stop(path="trace.zip")
        context.close()
        assert (tmp_path / "network.har").exists()
        print(headers, PROXY)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("connections"))
    folder, strangers = make_certificates(project.root), make_certificates(project.temp)
    mutual = server_tls(strangers)
    mutual.load_verify_locations(folder / "ca.pem")
    mutual.verify_mode = ssl.CERT_OPTIONAL
    with ExitStack() as stack:
        servers = {
            "plain": stack.enter_context(serving(Echo)),
            "secure": stack.enter_context(serving(Echo, server_tls(folder))),
            "mutual": stack.enter_context(serving(Echo, mutual)),
            "company": stack.enter_context(serving(CompanyProxy)),
        }
        files = {"pyproject.toml": SUITES, "far/test_far.py": FAR, "near/test_near.py": NEAR}
        project.write({name: text.format(**servers) for name, text in files.items()})
        proxy = f"http://{CompanyProxy.USER_IN_A_URL}@{servers['company'].address}"
        project.env = {k: v for k, v in project.env.items() if not k.lower().endswith("_proxy")}
        project.env |= {"HTTPS_PROXY": proxy, "http_proxy": proxy}
        project.env["SSL_CERT_FILE"] = str(folder / "ca.pem")
        return SimpleNamespace(outcome=project.pytest("-rP"), project=project, **servers)


def test_everything_goes_through_the_proxy_and_trusts_the_systems_authority(run):
    run.outcome.assert_passed("test_api", "test_pages")


def test_the_proxy_hears_of_no_other_origin_and_of_no_loopback_server(run):
    assert "was aborted: http://other.test" in run.outcome.failure("test_still_guarded")
    assert [line for line in run.company.seen if "other.test" in line] == []
    run.outcome.assert_passed("test_api_elsewhere")
    assert f"GET http://{run.plain.address}/direct" not in run.company.seen
    assert f"CONNECT {run.secure.address}" not in run.company.seen


def test_a_fixed_suite_can_accept_any_certificate(run):
    run.outcome.assert_passed("test_self_signed", "test_the_test_decides")


def test_playwrights_proxy_option_works_under_the_guard(run):
    run.outcome.assert_passed("test_proxy_option", "test_proxy_at_launch")
    for path in ("in-context", "at-launch"):
        assert f"GET http://{run.plain.address}/{path}" in run.company.seen


def test_options_that_hold_secrets_work_and_are_hidden(run):
    run.outcome.assert_passed("test_secret_options")
    with zipfile.ZipFile(run.project.root / "trace.zip") as trace:
        traced = "".join(trace.read(name).decode("latin-1") for name in trace.namelist())
    key = (run.project.root / "server.key").read_bytes()

    assert "Authorization: ***" in run.outcome.output
    assert "X-Api-Key: ***" in run.outcome.output
    assert "Certificate: shop" in run.outcome.output
    for secret in ("basic-password", "header-secret", "p@ss-word", base64.b64encode(key).decode()):
        assert secret not in run.outcome.output + traced
    assert str(list(key[:20]))[1:-1] not in traced


def test_a_docs_scan_trusts_the_systems_authority(user_project):
    class Script(Echo):
        def do_GET(self):
            self.server.seen.append(self.path)
            self.send_response(200)
            self.end_headers()

    folder = make_certificates(user_project.temp)
    # As with uv's Python on Debian, there is a folder of authorities, and no bundle.
    subprocess.run(["openssl", "rehash", folder], check=True, capture_output=True)
    user_project.env |= {"SSL_CERT_FILE": str(folder / "none.pem"), "SSL_CERT_DIR": str(folder)}
    with serving(Script, server_tls(folder)) as cdn:
        origin = f"https://{cdn.address}"
        user_project.write({"site/index.html": f"<script src='{origin}/a.js'></script><h1>A</h1>"})
        suite = f'kind = "docs"\ntests = "."\nconfig = "site"\nallow = ["{origin}"]'
        user_project.write({"pyproject.toml": f"[tool.trivet.suites.docs]\n{suite}"})
        done = user_project.trivet("docs")

    assert set(cdn.seen) == {"/a.js"}, done.stdout + done.stderr
