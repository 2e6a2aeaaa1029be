import os

import pytest

from trivet.browser.guard.policy import OriginPolicy
from trivet.errors import SetupError
from trivet.support.connections import ProxyRules, proxy_url_for
from trivet.support.origins import Origin

PROXY = "http://proxy.test:3128"


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    return os.environ


@pytest.mark.parametrize(
    ("variables", "url", "expected"),
    [
        ({}, "https://shop.test", None),
        ({"HTTPS_PROXY": PROXY}, "https://shop.test", PROXY),
        ({"HTTPS_PROXY": PROXY}, "wss://shop.test", PROXY),
        ({"HTTPS_PROXY": PROXY}, "http://shop.test", None),
        ({"HTTP_PROXY": " proxy.test:3128/ "}, "http://shop.test", PROXY),
        ({"https_proxy": PROXY, "HTTPS_PROXY": "other.test:1"}, "https://shop.test", PROXY),
        ({"HTTPS_PROXY": "", "ALL_PROXY": PROXY}, "https://shop.test", PROXY),
        ({"ALL_PROXY": "socks5://proxy.test:1080"}, "https://shop.test", None),
        (
            {"ALL_PROXY": "HTTPS://a:b%40c@proxy.test"},
            "http://web",
            "https://a:b%40c@proxy.test:443",
        ),
        *(({"ALL_PROXY": PROXY}, f"http://{host}", None) for host in ("127.0.0.2", "[::1]")),
        *(({"ALL_PROXY": PROXY}, f"http://{host}", None) for host in ("localhost", "a.localhost")),
        ({"ALL_PROXY": PROXY}, "http://localhost.localdomain", None),  # as pytest-flask links
    ],
)
def test_the_environment_names_the_proxy(environment, variables, url, expected):
    environment.update(variables)

    assert proxy_url_for(url) == expected


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("*", "shop.test", True),
        ("a.test, Shop.test", "shop.test", True),
        ("shop.test", "api.shop.test", True),
        (".shop.test", "api.shop.test", True),
        ("*.shop.test", "api.shop.test", True),
        ("shop.test", "myshop.test", False),
        ("shop.test:8443", "shop.test:8443", True),
        ("shop.test:8443", "shop.test", False),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/30", "192.0.2.7", False),
        ("2001:db8::1", "[2001:db8::1]", True),
        (",,", "shop.test", False),
    ],
)
def test_no_proxy_lists_what_is_reached_directly(environment, no_proxy, host, is_direct):
    environment.update(HTTPS_PROXY=PROXY, NO_PROXY=no_proxy)

    assert proxy_url_for(f"https://{host}") == (None if is_direct else PROXY)


def test_a_bad_url_is_refused_without_its_password_and_only_where_it_is_needed(environment):
    environment["HTTPS_PROXY"] = "http://me:hunter2@proxy.test:port"

    assert proxy_url_for("https://localhost") is None
    with pytest.raises(SetupError, match="HTTPS_PROXY is not a proxy's URL") as error:
        proxy_url_for("https://shop.test")
    assert "hunter2" not in str(error.value)


def test_playwrights_option_applies_to_loopback_too():
    rules = ProxyRules.from_option({"server": "proxy.test:3128", "bypass": ".shop.test"})

    assert rules.proxy_for(Origin.of("http://localhost")).url == PROXY
    assert rules.proxy_for(Origin.of("http://a.shop.test")) is None


def test_the_browser_connects_by_itself_only_where_no_proxy_is_needed(environment):
    environment.update(HTTPS_PROXY=PROXY, NO_PROXY="near.test")
    policy = OriginPolicy.of("https://localhost:1", ["https://far.test", "https://*.near.test"])
    rules = policy.bypass_list(ProxyRules.from_environment()).split(",")

    assert [rule for rule in rules if rule.startswith("https:")] == [
        "https://localhost:1",
        "https://*.near.test:443",
    ]
