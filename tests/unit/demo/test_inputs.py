import json
import re

import pytest

from fleet.contracts import parse_contract
from fleet.errors import BadInput
from fleet.keys import make_key
from fleet.traces import count_calls


def test_a_version_stays_text_and_sorts_by_number():
    newer, older = (parse_contract(f"name: a\nversion: {each}") for each in ("1.10", "1.9"))
    assert newer.version == "1.10"
    assert newer.version_order > older.version_order


def test_a_contract_saved_on_windows_reads_the_same():
    contract = parse_contract("\ufeffname: a\r\n\r\nversion: 1\r\ndependencies: [b]\r\n")
    assert (contract.name, contract.version, contract.dependencies) == ("a", "1", ["b"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("name: [", "Not YAML"),
        ("", "Not a contract: Input should be"),
        ("name: a", "Not a contract: version: Field required"),
        ("name: a\nversion: latest", "Not a contract: version: String should match"),
        ("name: a\nversion: 1\ndepends: [b]", "Not a contract: depends: Extra inputs"),
    ],
)
def test_a_bad_contract_is_refused_with_its_reason(text, reason):
    with pytest.raises(BadInput, match=re.escape(reason)):
        parse_contract(text)


def spans_of(service, *spans):
    fields = ("traceId", "spanId", "parentSpanId")
    return {
        "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]},
        "scopeSpans": [{"spans": [dict(zip(fields, span, strict=False)) for span in spans]}],
    }


def test_a_call_is_a_span_whose_parent_is_in_another_service_and_the_same_trace():
    web = spans_of("web", ("t1", "a"), ("t1", "b", "a"))
    stock = spans_of("stock", ("t1", "c", "b"), ("t1", "d", "b"), ("t2", "e", "a"))
    assert count_calls(json.dumps({"resourceSpans": [stock, web]})) == {("web", "stock"): 2}


@pytest.mark.parametrize(
    ("text", "reason"), [('{"resourceSp', "Invalid JSON"), ("{}", "resourceSpans: Field required")]
)
def test_a_bad_trace_export_is_refused_with_its_reason(text, reason):
    with pytest.raises(BadInput, match=f"Not an OTLP trace export: {reason}"):
        count_calls(text)


def test_a_key_holds_the_escaped_domain_and_a_digest():
    assert make_key("service", "a/b", "c@d", "abc") == "service@a%2Fb@c%40d@ba7816bf8f01"
