"""Saying what became of each claim that was not kept whole."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache

from trivet.claims.claim import NEVER_RUN, Claim, Location
from trivet.claims.matching import match

# Where to look for a successor, and the share of its words that it must have in common.
_NEIGHBOURHOODS: list[tuple[Callable[[Location], Hashable], float]] = [
    (lambda site: (site.path, site.scope), 0.25),
    (lambda site: site.scope, 0.4),
    (lambda site: None, 0.6),
]
_MOST_PAIRS = 250_000
"""Past this many comparisons, no successor is looked for, and a claim is listed as removed."""


@dataclass(frozen=True)
class Loss:
    site: Location
    successor: Location | None = None
    """What it was altered into. None where it was removed."""
    changes: tuple[str, ...] = ()
    """What differs outside the assertion's own text."""
    cases: tuple[str, ...] = ()
    """The cases that lost it, where others kept it."""
    twin: Location | None = None
    """Where an equal assertion still stands."""


def losses(before: list[Claim], after: list[Claim]) -> list[Loss]:
    matching = match(before, after)
    found: dict[Location, Loss] = {}
    for old, new in matching.kept:
        gained = [condition.text for condition in new.conditions_beyond(old)]
        # A helper that is no longer called is told of by its calls.
        gained = [text for text in gained if old.is_in_test or not text.startswith(NEVER_RUN)]
        if gained:
            found[old.site] = Loss(old.site, new.site, tuple(gained))

    lost = defaultdict(list)
    for claim in matching.lost:
        lost[claim.site].append(claim)
    survivors = {old.site: new for old, new in matching.kept}
    surviving_cases = {(old.site, old.case): new for old, new in matching.kept}
    successors = _successors([claims[0] for claims in lost.values()], matching.added)
    twins = {claim.written: claim.site for claim in after}
    for site, claims in lost.items():
        old = claims[0]
        # One half of `assert a and b` may live on.
        new_one = surviving_cases.get((site, old.case)) or successors.get(old)
        is_partial = site in survivors and (site, old.case) not in surviving_cases
        cases = tuple(dict.fromkeys(c.case for c in claims if c.case)) if is_partial else ()
        if new_one:
            changes = (f"{name} = {new_one.values[name].text}" for name in old.conflicts(new_one))
            found[site] = Loss(site, new_one.site, tuple(changes), cases)
        else:
            found[site] = Loss(site, cases=cases, twin=None if cases else twins.get(old.written))
    return sorted(found.values(), key=lambda loss: (loss.site.path, loss.site.line))


def _successors(lost: list[Claim], added: list[Claim]) -> dict[Claim, Claim]:
    """Pair lost claims with new ones that read much the same: in the same test first."""
    pairs: dict[Claim, Claim] = {}
    for place, least in _NEIGHBOURHOODS:
        taken = set(pairs.values())
        groups: dict[Hashable, tuple[list[Claim], list[Claim]]] = defaultdict(lambda: ([], []))
        for side, claims in enumerate((lost, added)):
            for claim in claims:
                if claim not in pairs and claim not in taken:
                    groups[place(claim.site)][side].append(claim)
        for old, new in groups.values():
            pairs |= _most_alike(old, new, least)
    return pairs


def _most_alike(lost: list[Claim], added: list[Claim], least: float) -> dict[Claim, Claim]:
    if len(lost) * len(added) > _MOST_PAIRS:
        return {}
    scored = [(_likeness(old, new), old, new) for old in lost for new in added]
    pairs: dict[Claim, Claim] = {}
    taken = set()
    for score, old, new in sorted(scored, key=lambda entry: -entry[0]):
        if score >= least and old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return pairs


def _likeness(old: Claim, new: Claim) -> float:
    one, other = _words(old.site.text), _words(new.site.text)
    return len(one & other) / (len(one | other) or 1)


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text)) - {"assert"}
