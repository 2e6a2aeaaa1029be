"""Reads Firefox's own messages, which the system's Firefox reports as if the page had thrown them.

Only here is its wording known. A message that is not listed stays an error of the page.
"""

import re

from trivet.browser.recording import FailedLoad, LoggedError

_UNUSABLE = {
    r".* from “(?P<url>.+?)” .*was blocked .*MIME type \(“(?P<type>.*?)”\)": "its type is '{type}'",
    r"The stylesheet (?P<url>\S+) was not loaded .* “(?P<type>.*?)”,": "its type is '{type}'",
    r"None of the .* hashes .* at “(?P<url>.+?)”": "it does not match its integrity hash",
    r"“(?P<url>.+?)” is not eligible for integrity checks": "its integrity check needs CORS",
    r"downloadable font: rejected .* source: (?P<url>\S+)": "it cannot be decoded as a font",
    r"Cross-Origin Request Blocked: .* at (?P<url>\S+)\. \(Reason: (?P<why>.*?)\)": "{why}",
}
# An event of the request, the socket or the page says the same, or the policy only reports.
_ECHO = re.compile(
    r"Firefox can.t establish a connection|The connection to \S+ was interrupted"
    r"|Content-Security-Policy: |downloadable font: download failed"
)
# The page went on as it was. Chromium logs none of these as an error.
_ADVICE = re.compile(
    r"Cookie .* has been rejected|XML Parsing Error: |WebRTC: |downloadable font: "
    r"|Source map error"
)


def is_own_message(text: str) -> bool:
    return bool(_ECHO.match(text) or read_entry(text))


def read_entry(text: str) -> FailedLoad | LoggedError | None:
    """Return what a message reports, unless an event reports it too."""
    for pattern, reason in _UNUSABLE.items():
        found = re.match(pattern, text)
        if found:
            reason = reason.format_map(found.groupdict())
            return FailedLoad(found["url"], "unknown", reason, has_arrived=True)
    if _ADVICE.match(text) and not _ECHO.match(text):
        return LoggedError(text)
    return None
