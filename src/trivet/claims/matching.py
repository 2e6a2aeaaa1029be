"""Matches the old claims to the new ones. Each new claim matches at most one old claim."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import chain

from trivet.claims.claim import Claim


def _values(claim: Claim) -> Hashable:
    return frozenset((name, value.key) for name, value in claim.values.items())


# Strictest first, so that if one of two equal assertions was removed, the right one is listed.
_MATCH_KEYS: list[Callable[[Claim], Hashable]] = [
    lambda c: (c.site.function, c.resolved, c.written, _values(c), c.conditions),
    lambda c: (c.site.function, c.resolved),
    lambda c: (c.site.function, c.written),
    lambda c: (c.test_body, c.written, _values(c)),
    lambda c: (c.site.scope, c.written),
    lambda c: (c.site.path, c.resolved),
    lambda c: c.resolved,
    lambda c: (c.site.path, c.written),
    lambda c: c.written,
]


@dataclass
class Matching:
    kept: list[tuple[Claim, Claim]] = field(default_factory=list)
    lost: list[Claim] = field(default_factory=list)
    added: list[Claim] = field(default_factory=list)


def match(before: list[Claim], after: list[Claim]) -> Matching:
    # A helper's new assertion counts once for each call, so match calls before its body.
    new_helpers = {claim.helper for claim in after} - {claim.site.function for claim in before}
    in_new_helper = [claim for claim in after if claim.site.function in new_helpers]
    direct = _pair(before, [claim for claim in after if claim.site.function not in new_helpers])

    parts = {claim: _expanded([claim]) for claim in direct.lost}
    inlined = _pair(list(chain.from_iterable(parts.values())), _expanded(direct.added))
    missing = set(inlined.lost)
    lost = [claim for claim in direct.lost if not missing.isdisjoint(parts[claim])]

    # A helper that was renamed or inlined lost nothing, if each of its calls is accounted for.
    replaced = {claim.helper for claim in direct.lost} - {claim.helper for claim in lost}
    replaced -= {old.helper for old, _ in direct.kept}
    lost = [claim for claim in lost if claim.site.function not in replaced]

    used = {new.resolved for _, new in inlined.kept} | {new.written for _, new in inlined.kept}
    movable = [c for c in lost if not c.is_in_test or used.isdisjoint({c.written, c.resolved})]
    moved = _pair(movable, in_new_helper)
    found = {old for old, _ in moved.kept}
    unused = {claim.site for claim in inlined.added}
    return Matching(
        kept=[*direct.kept, *inlined.kept, *moved.kept],
        lost=[claim for claim in lost if claim not in found],
        added=[*(claim for claim in direct.added if claim.site in unused), *moved.added],
    )


def _pair(before: list[Claim], after: list[Claim]) -> Matching:
    result = Matching(lost=before, added=after)
    for key in _MATCH_KEYS:
        candidates = defaultdict(list)
        for claim in reversed(result.added):
            candidates[key(claim)].append(claim)
        lost = []
        for old in result.lost:
            if new := _take(candidates[key(old)], old):
                result.kept.append((old, new))
            else:
                lost.append(old)
        taken = {new for _, new in result.kept}
        result.lost, result.added = lost, [c for c in result.added if c not in taken]
    return result


def _take(candidates: list[Claim], old: Claim) -> Claim | None:
    for place in reversed(range(len(candidates))):
        if not old.conflicts(candidates[place]):
            return candidates.pop(place)
    return None


def _expanded(claims: list[Claim]) -> list[Claim]:
    """Replace each call to a helper with the assertions that the helper makes."""
    return [part for claim in claims for part in _expanded(claim.inlined()) or [claim]]
