"""Matches the old claims to the new ones, and decides which were removed and which altered."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

from trivet.claims.claim import NEVER_RUN, Claim, Location

# Where to look for a successor, and the share of its words that it must have in common.
_SEARCH_SCOPES: list[tuple[Callable[[Location], Hashable], float]] = [
    (lambda site: site.function, 0.25),
    (lambda site: site.scope, 0.4),
    (lambda site: None, 0.6),
]
_MAX_PAIRS = 250_000
"""Past this many comparisons, no successor is looked for, and a claim is listed as removed."""


# Strictest first, so that if one of two equal assertions was removed, the right one is listed.
_MATCH_KEYS: list[Callable[[Claim], Hashable]] = [
    lambda c: (c.site.function, c.resolved, c.written, c.value_keys, c.conditions),
    lambda c: (c.site.function, c.resolved),
    lambda c: (c.site.function, c.written),
    lambda c: (c.test_body, c.written, c.value_keys),
    lambda c: (c.site.scope, c.written),
    lambda c: (c.site.path, c.resolved),
    lambda c: c.resolved,
    lambda c: (c.site.path, c.written),
    lambda c: c.written,
]


@dataclass(frozen=True)
class Loss:
    site: Location
    successor: Location | None = None
    """The assertion that replaced it, or None if it was removed."""
    changes: tuple[str, ...] = ()
    """What differs outside the assertion's own text."""
    cases: tuple[str, ...] = ()
    """The cases that lost it, if other cases kept it."""
    duplicate: Location | None = None
    """An identical assertion that remains elsewhere."""


@dataclass
class Matching:
    kept: list[tuple[Claim, Claim]] = field(default_factory=list)
    lost: list[Claim] = field(default_factory=list)
    added: list[Claim] = field(default_factory=list)


def losses(before: list[Claim], after: list[Claim]) -> list[Loss]:
    matching = match(before, after)
    found: dict[Location, Loss] = {}
    for old, new in matching.kept:
        gained = [condition.text for condition in new.conditions_beyond(old)]
        # A helper that is no longer called is reported through its removed calls.
        gained = [text for text in gained if old.is_in_test or not text.startswith(NEVER_RUN)]
        if gained:
            found[old.site] = Loss(old.site, new.site, tuple(gained))

    lost = defaultdict(list)
    for claim in matching.lost:
        lost[claim.site].append(claim)
    survivors = {old.site for old, _ in matching.kept}
    surviving_cases = {(old.site, old.case): new for old, new in matching.kept}
    successors = _successors([claims[0] for claims in lost.values()], matching.added)
    duplicates = {claim.written: claim.site for claim in after}
    for site, claims in lost.items():
        old = claims[0]
        # One half of `assert a and b` may remain.
        new_one = surviving_cases.get((site, old.case)) or successors.get(old)
        cases: tuple[str, ...] = ()
        if site in survivors and (site, old.case) not in surviving_cases:
            cases = tuple(dict.fromkeys(claim.case for claim in claims if claim.case))
        if new_one:
            changes = (f"{name} = {new_one.values[name].text}" for name in old.conflicts(new_one))
            found[site] = Loss(site, new_one.site, tuple(changes), cases)
        elif cases:
            found[site] = Loss(site, cases=cases)
        else:
            found[site] = Loss(site, duplicate=duplicates.get(old.written))
    return sorted(found.values(), key=lambda loss: (loss.site.path, loss.site.line))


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
            new = _take(candidates[key(old)], old)
            if new:
                result.kept.append((old, new))
            else:
                lost.append(old)
        taken = {new for _, new in result.kept}
        result.lost = lost
        result.added = [claim for claim in result.added if claim not in taken]
    return result


def _take(candidates: list[Claim], old: Claim) -> Claim | None:
    for place in reversed(range(len(candidates))):
        if not old.conflicts(candidates[place]):
            return candidates.pop(place)
    return None


def _expanded(claims: list[Claim]) -> list[Claim]:
    """Replace each call to a helper with the assertions that the helper makes."""
    return [part for claim in claims for part in _expanded(claim.inlined()) or [claim]]


def _successors(lost: list[Claim], added: list[Claim]) -> dict[Claim, Claim]:
    """Pair each lost claim with a new one that has similar text, preferably in the same test."""
    pairs: dict[Claim, Claim] = {}
    for place, threshold in _SEARCH_SCOPES:
        taken = set(pairs.values())
        groups: dict[Hashable, tuple[list[Claim], list[Claim]]] = defaultdict(lambda: ([], []))
        for side, claims in enumerate((lost, added)):
            for claim in claims:
                if claim not in pairs and claim not in taken:
                    groups[place(claim.site)][side].append(claim)
        for old, new in groups.values():
            pairs |= _most_similar(old, new, threshold)
    return pairs


def _most_similar(lost: list[Claim], added: list[Claim], threshold: float) -> dict[Claim, Claim]:
    if len(lost) * len(added) > _MAX_PAIRS:
        return {}
    scored = [(_similarity(old, new), old, new) for old in lost for new in added]
    pairs: dict[Claim, Claim] = {}
    taken = set()
    for score, old, new in sorted(scored, key=lambda entry: -entry[0]):
        if score >= threshold and old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return pairs


def _similarity(old: Claim, new: Claim) -> float:
    one, other = _words(old.site.text), _words(new.site.text)
    return len(one & other) / (len(one | other) or 1)


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text)) - {"assert"}
