"""Compares a recording with what the back end responds today: statuses and shapes, not values."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from trivet.findings import Code, Finding
from trivet.replay.exchange import Exchange, Key, Matching, as_json
from trivet.replay.player import not_recorded, write_not_sent

_ID = re.compile(r"(?<![^/])(?!v\d+(?![^/]))[^/]*\d[^/]*")
_ID_AS_A_FIELD = re.compile(r"(?i)[\d:.TZ-]+|.*(?=[a-f]*\d)[\da-f]{8}.*")
_TYPES = {dict: "an object", list: "a list", str: "a string", bool: "a boolean", type(None): "null"}

Shape = dict[tuple[str, ...], set[str]]
"""The types that were seen at each place in a body."""


def compare(
    recorded: Sequence[Exchange], today: Sequence[Exchange], matching: Matching
) -> Iterator[Finding]:
    """All responses to one request are taken together, since a poll may repeat more or less."""
    groups: dict[Key, list[Exchange]] = {}
    for exchange in recorded:
        for key in {matching.key(exchange), _without_values(exchange, matching)}:
            groups.setdefault(key, []).append(exchange)
    answered: dict[Key, list[Exchange]] = {}
    for exchange in today:
        key = matching.key(exchange)
        if key not in groups:
            key = _without_values(exchange, matching)
        if key not in groups and not exchange.is_late:
            message = not_recorded(exchange, recorded, matching)
            yield Finding(code=Code.REQUEST_NOT_RECORDED, message=message)
        elif key in groups and exchange.status:
            answered.setdefault(key, []).append(exchange)
    for key, new in answered.items():
        old = [exchange for exchange in groups[key] if exchange.status]
        for change in _changes(old, new, matching) if old else ():
            yield Finding(code=Code.RECORDING_DRIFTED, message=f"{new[0]}: {change}.")


def unsent_writes(
    recorded: Sequence[Exchange], today: Sequence[Exchange], matching: Matching
) -> Iterator[Finding]:
    sent = {_without_values(exchange, matching) for exchange in today}
    for write in filter(matching.is_write, recorded):
        if not write.is_late and _without_values(write, matching) not in sent:
            yield write_not_sent(write)


def _without_values(exchange: Exchange, matching: Matching) -> Key:
    """A page sends back the ids that the back end made, which differ from the recording's."""
    values = matching.of_request(exchange)
    kept = {name: values.get(name, "") for name in ("method", "body.operationName", "body.query")}
    names = {re.sub(r"\[\d+\]", "", name): "" for name in values}
    return frozenset((names | kept | {"path": _ID.sub("*", values["path"])}).items())


def _changes(old: list[Exchange], new: list[Exchange], matching: Matching) -> Iterator[str]:
    statuses = [exchange.status for exchange in old]
    for status in dict.fromkeys(exchange.status for exchange in new):
        if status not in statuses:
            yield f"the status was {statuses[-1]}, and is now {status}"
            return
    if len(new) >= len(old) and new[len(old) - 1].status != statuses[-1] != new[-1].status:
        yield f"the status was {statuses[-1]}, and is now {new[-1].status}"
        return
    for status in dict.fromkeys(exchange.status for exchange in new):
        before, after = (
            _shape([one for one in side if one.status == status], matching) for side in (old, new)
        )
        yield from _shape_changes(before, after)


def _shape_changes(before: Shape, after: Shape) -> Iterator[str]:
    """Null and an empty list are values, which say nothing of the shape that they stand for."""
    for place in before | after:
        was, now = (shape.get(place, set()) - {"null"} for shape in (before, after))
        parents = before.get(place[:-1], set()) & after.get(place[:-1], set())
        if was and now and not now <= was:
            types = f"was {' or '.join(sorted(was))}, and is now {' or '.join(sorted(now - was))}"
            yield f"{_name(place)} {types}"
        elif "an object" in parents and place[-1] not in (".*", "[]"):
            if place not in after:
                yield f"{_name(place)} is gone"
            elif place not in before:
                yield f"{_name(place)} is new"


def _name(place: tuple[str, ...]) -> str:
    if len(place) == 1:
        return "the body"
    return f"the field {''.join(place[1:]).removeprefix('.')}"


def _shape(exchanges: list[Exchange], matching: Matching) -> Shape:
    shape: Shape = {}

    def add(place: tuple[str, ...], value: Any) -> None:
        if matching.is_ignored("".join(place)):
            return
        shape.setdefault(place, set()).add(_TYPES.get(type(value), "a number"))
        if isinstance(value, dict):
            for name, child in value.items():
                add((*place, ".*" if _ID_AS_A_FIELD.fullmatch(name) else f".{name}"), child)
        elif isinstance(value, list):
            for child in value:
                add((*place, "[]"), child)

    for exchange in exchanges:
        body = as_json(exchange.response.body)
        if body is None:
            shape.setdefault(("body",), set()).add("neither a JSON object nor a list")
        else:
            add(("body",), body)
    return shape
