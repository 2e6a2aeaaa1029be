"""Which origins a test answers for, and which errors follow from a request."""

import pytest

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.recording import ErrorResponse, FailedLoad, LoggedError, PageError, Recording
from trivet.browser.rules import faults_in, finding_for

OWN = OriginPolicy.of("http://shop.test")
POLICY = OriginPolicy.of("", allow=["cdn.test"], block=["ads.test"])


def codes(recording, own=OWN):
    return [finding_for(fault).code for fault in faults_in(recording, POLICY, own)]


@pytest.mark.parametrize(
    ("url", "kind", "in_a_test", "in_a_scan"),
    [
        ("http://cdn.test/a.js", "script", True, True),
        ("http://cdn.test/a", "fetch", False, True),
        ("http://ads.test/a.js", "script", False, True),
        ("http://shop.test/favicon.ico", "other", False, False),
        ("http://shop.test/versions.json", "xhr", True, False),
    ],
)
def test_whose_missing_file_counts(url, kind, in_a_test, in_a_scan):
    recording = Recording(error_responses=[ErrorResponse(404, url, kind)])

    assert (bool(codes(recording)), bool(codes(recording, own=None))) == (in_a_test, in_a_scan)


REFUSED = ErrorResponse(401, "http://shop.test/me", "fetch")
MADE_UP = ErrorResponse(500, "http://shop.test/me", "fetch", caused_by="test")
ABORTED = FailedLoad("http://shop.test/me", "fetch", "net::ERR_FAILED", caused_by="test")
IN_A_CLICK = "    at HTMLButtonElement.onclick (http://shop.test/:1:1)"
IN_A_RENDER = "    at a (http://shop.test/react.js:1:1)\n" * 9
INVALID = ErrorResponse(422, "http://shop.test/me", "fetch")


@pytest.mark.parametrize(
    ("text", "stack", "after", "code"),
    [
        ("Error: Please sign in", "", REFUSED, "console-error"),
        ("Error: Please sign in", "", None, "logged-exception"),
        ("Error: No till", IN_A_CLICK, REFUSED, "logged-exception"),
        ("Error: No till", IN_A_RENDER, REFUSED, "logged-exception"),
        ("Error: Unauthorized", IN_A_RENDER, REFUSED, "console-error"),
        ("ApiError: Please sign in", IN_A_RENDER, REFUSED, "console-error"),
        ("Error: Minified React error #422", "", INVALID, "logged-exception"),
        ("TypeError: status 401", "", REFUSED, "console-error"),
        ("TypeError: a is null", "", REFUSED, "logged-exception"),
        ("TypeError: a is null", "", ABORTED, "logged-exception"),
        ("TypeError: a is null", "", MADE_UP, "console-error"),
        ("ReferenceError: a is not defined", "", MADE_UP, "logged-exception"),
        ("SyntaxError: Unexpected end of JSON input", "", REFUSED, "console-error"),
    ],
)
def test_a_logged_exception_is_excused_only_by_its_own_request(text, stack, after, code):
    error = LoggedError(text, stack, after=after, kind="exception")

    assert codes(Recording(logged=[error])) == [code]


@pytest.mark.parametrize(
    ("text", "kind", "count"),
    [
        ("Error: Unable to preload CSS for /a", "stylesheet", 1),
        ("Error: Unable to preload CSS for /b/a", "stylesheet", 2),
        ("EncodingError: The source image cannot be decoded.", "image", 1),
        ("EncodingError: The source image cannot be decoded.", "font", 2),
        ("NetworkError: A network error occurred.", "font", 1),
        ("AxiosError: Request failed with status code 404", "xhr", 1),
        ("AxiosError: Request failed with status code 401", "xhr", 2),
    ],
)
def test_an_error_that_speaks_of_a_failed_request_is_part_of_it(text, kind, count):
    missing = ErrorResponse(404, "http://shop.test/a", kind)

    assert len(codes(Recording(errors=[PageError(text)], error_responses=[missing]))) == count


@pytest.mark.parametrize(
    "echo",
    [
        PageError("null", "    at http://shop.test/w.js:1:1"),
        PageError("script ('http://shop.test/w.js'): ServiceWorker script evaluation failed"),
    ],
)
def test_a_workers_error_counts_once(echo):
    error = PageError("Error: No till", "    at http://shop.test/w.js:1:1")

    assert codes(Recording(errors=[echo, error])) == codes(Recording(errors=[echo]))
