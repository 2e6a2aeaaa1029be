"""The API client keeps cookies as a browser would."""

import time

import httpx
import pytest

from trivet.live.cookies import browser_cookies
from trivet.live.credentials import Credentials

PLAIN = {
    "name": "id",
    "value": "1",
    "path": "/",
    "expires": -1,
    "secure": False,
    "httpOnly": False,
    "sameSite": "Lax",
}


def client_for(url, cookies=()):
    def respond(request):
        headers = [("Set-Cookie", each) for each in request.headers.get_list("echo")]
        return httpx.Response(200, headers=headers, text=request.headers.get("Cookie", ""))

    jar = Credentials(cookies=list(cookies)).jar()
    return httpx.Client(base_url=url, cookies=jar, transport=httpx.MockTransport(respond))


def after(url, *headers, path="/login"):
    client = client_for(url)
    for header in headers:
        client.get(path, headers={"echo": header})
    return client, list(browser_cookies(client.cookies.jar, url))


@pytest.mark.parametrize(
    ("url", "header", "expected"),
    [
        ("http://127.0.0.1", "id=1; httponly", {"httpOnly": True}),
        (
            "http://127.0.0.1",
            "id = 1;HTTPONLY;samesite=strict",
            {"httpOnly": True, "sameSite": "Strict"},
        ),
        ("http://127.0.0.1", "id=1; Secure; SameSite=None", {"secure": True, "sameSite": "None"}),
        ("http://127.0.0.1", "id=1; Domain=127.0.0.1", {}),
        ("http://127.0.0.1", 'id="a b=c"; Max-Age=soon; Expires=never', {"value": '"a b=c"'}),
        ("http://localhost", "id=1; Domain=localhost; secure", {"secure": True}),
        ("http://app.localhost", "id=1; Secure", {"secure": True}),
        ("http://[::1]", "id=1; Secure", {"secure": True}),
        ("http://web", "id=1", {}),
        ("https://a.shop.test", "id=1; DOMAIN=Shop.test", {"domain": ".shop.test"}),
        ("https://shop.test", "__Host-id=1; Secure; Path=/", {"name": "__Host-id", "secure": True}),
    ],
)
def test_a_cookie_keeps_its_attributes_and_is_sent_back(url, header, expected):
    client, cookies = after(url, header)
    wanted = PLAIN | {"domain": url.partition("//")[2]} | expected
    sent = f"{wanted['name']}={wanted['value']}"

    assert cookies == [wanted]
    assert client.get("/me").text == client_for(url, cookies).get("/me").text == sent


def test_a_path_defaults_to_the_folder_and_limits_where_the_cookie_goes():
    client, cookies = after("http://localhost", "a=1", "b=2; path=/shop", path="/auth/login")

    assert {cookie["name"]: cookie["path"] for cookie in cookies} == {"a": "/auth", "b": "/shop"}
    assert [client.get(path).text for path in ("/auth/x", "/shop", "/")] == ["a=1", "b=2", ""]


def test_max_age_wins_over_expires():
    before = int(time.time())
    _, [cookie] = after(
        "http://localhost", "id=1; max-age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"
    )

    assert before + 60 <= cookie["expires"] <= time.time() + 60


@pytest.mark.parametrize(
    "deletion",
    [
        "id=; Max-Age=0",
        "id=x; max-age=-1; Domain=localhost",
        "id=; expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "id=; Expires=Thu, 01-Jan-70 00:00:01 GMT",
        "id=; Expires=Mon, 01 Jan 1900 00:00:00 GMT",
    ],
)
def test_a_server_can_delete_a_cookie(deletion):
    client, cookies = after("http://localhost", "id=1; Domain=localhost", deletion)

    assert (cookies, client.get("/").text) == ([], "")


def test_a_secure_cookie_is_not_sent_over_plain_http_elsewhere():
    client, _ = after("https://shop.test", "id=1; Secure")

    assert client.get("http://shop.test/").text == ""


@pytest.mark.parametrize("domain", ["hop.test", "test"])
def test_a_cookie_for_another_site_is_refused_with_the_reason(domain, caplog):
    assert after("https://shop.test", f"id=1; Domain={domain}")[1] == []
    assert caplog.messages == [f"shop.test cannot set the cookie 'id' for {domain}."]


@pytest.mark.parametrize(
    ("url", "header", "reason"),
    [
        ("http://shop.test", "id=1; Secure", "came over plain http"),
        ("https://shop.test", "id=1; SameSite=None", "SameSite=None needs Secure"),
        ("https://shop.test", "__Secure-id=1", "its name needs Secure"),
        ("https://shop.test", "__Host-id=1; Secure; Domain=shop.test", "and no Domain"),
    ],
)
def test_a_cookie_that_only_a_browser_refuses_is_kept_and_noted_once(url, header, reason):
    client, _ = after(url, header, header)

    assert client.get("https://shop.test/").text == header.partition(";")[0]
    [fault] = client.cookies.jar.faults
    assert reason in fault


def test_a_cookie_that_the_function_sets_itself_is_for_the_deployment():
    client = client_for("http://localhost")
    client.cookies.set("id", "1")
    [cookie] = browser_cookies(client.cookies.jar, "http://localhost:8000")

    assert (cookie["domain"], cookie["value"]) == ("localhost", "1")
