from collections import Counter
from dataclasses import replace

import pytest

from fleet.errors import BadInput
from fleet.traces import count_calls
from scenario import FACTS
from scenario.projections import contract, trace_export
from scenario.shop import CALLS, Release

TILL = Release("till", "1.10", "2026-01-02", "Shops", "Takes cash.", ("ledger", "pricing"))


def test_a_contract_is_plain_text():
    assert contract(TILL).splitlines() == [
        "name: till",
        "version: 1.10",
        "released: 2026-01-02",
        "owner: Shops",
        "summary: Takes cash.",
        "dependencies: [ledger, pricing]",
    ]


def test_a_contract_that_fleet_would_refuse_is_not_written():
    with pytest.raises(BadInput, match="version: String should match"):
        contract(replace(TILL, version="latest"))


def test_a_contract_that_fleet_would_misread_is_not_written():
    with pytest.raises(ValueError, match="Fleet reads 'Our #1 till' as 'Our'"):
        contract(replace(TILL, summary="Our #1 till"))


def test_fleet_counts_the_scenarios_calls_in_the_trace_export():
    assert count_calls(trace_export()) == CALLS


def test_the_facts_cover_everything_that_the_shop_holds():
    assert Counter(type(fact).__name__ for fact in set(FACTS)) == {
        "SourceHealthy": 3,
        "RevisionFetchable": 14,
        "OneTarget": 11,
        "AttestationAccepted": 5,
        "EdgeKnown": 13,
        "AlertRaised": 2,
    }
