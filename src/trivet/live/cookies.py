"""A cookie jar that reads `Set-Cookie` as a browser does, by RFC 6265 and its successor.

Playwright's jar cannot serve the API client. It needs a Playwright process, which the readiness
gate and `trivet ready` do without, and it works only on the thread that started that process.
"""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.cookiejar import Cookie, CookieJar
from typing import Any
from urllib.parse import urlsplit

from trivet.support.connections import is_loopback, log
from trivet.support.origins import bracketed

_LONGEST_LIFE = 400 * 86_400
_SAME_SITE = {"strict": "Strict", "none": "None"}


class BrowserJar(CookieJar):
    """The standard library's jar withholds `Secure` and `Domain=localhost` cookies on loopback.

    httpx copies the cookies to a plain jar to send them, so a cookie policy would have no effect.
    Each cookie is stored in a form that a plain jar sends.
    """

    def __init__(self) -> None:
        super().__init__()
        self.faults: list[str] = []
        """Why a browser would refuse cookies that were kept, as other API clients keep them."""

    def extract_cookies(self, response: Any, request: Any) -> None:
        url = request.get_full_url()
        for header in response.info().get_all("Set-Cookie", []):
            cookie = _parse(header, url)
            name, domain, host = cookie["name"], cookie["domain"], _host(url)
            if domain != host and not (f".{host}".endswith(domain) and "." in domain[1:]):
                log.warning("%s cannot set the cookie %r for %s.", host, name, domain[1:])
                continue
            reason = _why_a_browser_refuses(cookie, url)
            fault = f"A browser would refuse the cookie {name!r}: {reason}."
            if reason and fault not in self.faults:
                self.faults.append(fault)
            if cookie["sameSite"] == "None" and not cookie["secure"]:
                cookie["sameSite"] = "Lax"  # or Chromium would drop it without a word
            self.add(cookie)

    def add(self, cookie: Mapping[str, Any]) -> None:
        """Store a cookie that is in Playwright's format."""
        domain = cookie["domain"]
        is_secure = cookie.get("secure", False)
        flags = {"HttpOnly": cookie.get("httpOnly"), "Secure": is_secure}
        expires = cookie.get("expires", -1)
        self.set_cookie(
            Cookie(
                version=0,
                name=cookie["name"],
                value=cookie["value"],
                port=None,
                port_specified=False,
                # A plain jar looks for a host that has no dot under HOST.local.
                domain=domain if "." in domain else f"{domain}.local",
                domain_specified=domain.startswith("."),
                domain_initial_dot=domain.startswith("."),
                path=cookie["path"],
                path_specified=True,
                secure=is_secure and not is_loopback(domain.strip(".[]")),
                expires=None if expires < 0 else int(expires),
                discard=False,
                comment=None,
                comment_url=None,
                rest={name: "" for name, is_set in flags.items() if is_set}
                | {"SameSite": cookie.get("sameSite", "Lax"), "Domain": domain},
            )
        )
        self.clear_expired_cookies()


def browser_cookies(jar: CookieJar, url: str) -> Iterator[dict[str, Any]]:
    """Yield the cookies in Playwright's format. One that has no domain is for the host of `url`."""
    for cookie in jar:
        yield {
            "name": cookie.name,
            "value": cookie.value or "",
            "domain": cookie.get_nonstandard_attr("Domain") or cookie.domain or _host(url),
            "path": cookie.path,
            "expires": cookie.expires or -1,
            "secure": cookie.secure or cookie.has_nonstandard_attr("Secure"),
            "httpOnly": cookie.has_nonstandard_attr("HttpOnly"),
            "sameSite": cookie.get_nonstandard_attr("SameSite", "Lax"),
        }


def _host(url: str) -> str:
    return bracketed(urlsplit(url).hostname or "")


def _parse(header: str, url: str) -> dict[str, Any]:
    (name, _, value), *others = (part.partition("=") for part in header.split(";"))
    attributes = {key.strip().lower(): text.strip() for key, _, text in others}
    host, domain = _host(url), attributes.get("domain", "").lower().removeprefix(".")
    has_subdomains = "." in host and not re.fullmatch(r"[\d.]+", host)
    is_host_only = not domain or (domain == host and not has_subdomains)
    path, folder = attributes.get("path", ""), urlsplit(url).path.rpartition("/")[0]
    return {
        "name": name.strip(),
        "value": value.strip(),
        "domain": host if is_host_only else f".{domain}",
        "path": path if path.startswith("/") else folder or "/",
        "expires": _expiry(attributes),
        "secure": "secure" in attributes,
        "httpOnly": "httponly" in attributes,
        "sameSite": _SAME_SITE.get(attributes.get("samesite", "").lower(), "Lax"),
    }


def _expiry(attributes: Mapping[str, str]) -> float:
    now = time.time()
    with suppress(KeyError, ValueError):
        return now + max(-1, min(int(attributes["max-age"]), _LONGEST_LIFE))
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(attributes.get("expires", ""))
        if date:
            return max(1, min(mktime_tz(date), now + _LONGEST_LIFE))
    return -1


def _why_a_browser_refuses(cookie: Mapping[str, Any], url: str) -> str | None:
    host, name, domain = _host(url), cookie["name"].lower(), cookie["domain"]
    if cookie["secure"] and not (url.startswith("https:") or is_loopback(host.strip("[]"))):
        return "it is Secure, and came over plain http"
    if not cookie["secure"] and cookie["sameSite"] == "None":
        return "SameSite=None needs Secure"
    if not cookie["secure"] and name.startswith(("__secure-", "__host-")):
        return "its name needs Secure"
    if name.startswith("__host-") and (domain, cookie["path"]) != (host, "/"):
        return "its name needs Path=/ and no Domain"
    return None
