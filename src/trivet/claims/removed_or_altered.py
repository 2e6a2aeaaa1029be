"""Decides whether each claim that changed was removed or altered, and what replaced it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache

from trivet.claims.claim import NEVER_RUN, Claim, Location
from trivet.claims.matching import match

# Where to look for a successor, and the share of its words that it must have in common.
_SEARCH_SCOPES: list[tuple[Callable[[Location], Hashable], float]] = [
    (lambda site: site.function, 0.25),
    (lambda site: site.scope, 0.4),
    (lambda site: None, 0.6),
]
_MAX_PAIRS = 250_000
"""Past this many comparisons, no successor is looked for, and a claim is listed as removed."""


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
    survivors = {old.site: new for old, new in matching.kept}
    surviving_cases = {(old.site, old.case): new for old, new in matching.kept}
    successors = _successors([claims[0] for claims in lost.values()], matching.added)
    duplicates = {claim.written: claim.site for claim in after}
    for site, claims in lost.items():
        old = claims[0]
        # One half of `assert a and b` may remain.
        new_one = surviving_cases.get((site, old.case)) or successors.get(old)
        is_partial = site in survivors and (site, old.case) not in surviving_cases
        cases = tuple(dict.fromkeys(c.case for c in claims if c.case)) if is_partial else ()
        if new_one:
            changes = (f"{name} = {new_one.values[name].text}" for name in old.conflicts(new_one))
            found[site] = Loss(site, new_one.site, tuple(changes), cases)
        else:
            duplicate = None if cases else duplicates.get(old.written)
            found[site] = Loss(site, cases=cases, duplicate=duplicate)
    return sorted(found.values(), key=lambda loss: (loss.site.path, loss.site.line))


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
