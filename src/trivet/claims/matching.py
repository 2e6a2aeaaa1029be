"""Finding each old claim among the new ones. One new claim answers for one old one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from trivet.claims.claim import Claim


def _values(claim: Claim) -> Hashable:
    return frozenset((name, value.key) for name, value in claim.values.items())


# The surest first, so that of two equal assertions the one that really went is the one listed.
_LIKENESSES: list[Callable[[Claim], Hashable]] = [
    lambda c: (c.site.path, c.site.scope, c.resolved, c.written, _values(c), c.conditions),
    lambda c: (c.site.path, c.site.scope, c.resolved),
    lambda c: (c.site.path, c.site.scope, c.written),
    lambda c: (c.setting, c.written, _values(c)),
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
    # A helper's new assertion counts once for each call, so calls are tried before its own text.
    old_homes = {(claim.site.path, claim.site.scope) for claim in before}
    called = {claim.helper for claim in after} - old_homes
    in_new_helper = [c for c in after if (c.site.path, c.site.scope) in called]
    direct = _pair(before, [c for c in after if (c.site.path, c.site.scope) not in called])

    parts = {claim: _leaves(claim) for claim in direct.lost}
    inlined = _pair(_joined(parts.values()), _joined(map(_leaves, direct.added)))
    missing = set(inlined.lost)
    lost = [claim for claim in direct.lost if not missing.isdisjoint(parts[claim])]

    # A helper that was renamed or inlined lost nothing, if each of its calls is accounted for.
    dissolved = {claim.helper for claim in direct.lost} - {claim.helper for claim in lost}
    dissolved -= {old.helper for old, _ in direct.kept}
    lost = [claim for claim in lost if (claim.site.path, claim.site.scope) not in dissolved]

    spent = {new.resolved for _, new in inlined.kept} | {new.written for _, new in inlined.kept}
    movable = [c for c in lost if not c.is_in_test or spent.isdisjoint({c.written, c.resolved})]
    moved = _pair(movable, in_new_helper)
    found = {old for old, _ in moved.kept}
    unspent = {claim.site for claim in inlined.added}
    return Matching(
        kept=[*direct.kept, *inlined.kept, *moved.kept],
        lost=[claim for claim in lost if claim not in found],
        added=[*(claim for claim in direct.added if claim.site in unspent), *moved.added],
    )


def _pair(before: list[Claim], after: list[Claim]) -> Matching:
    result = Matching(lost=before, added=after)
    for likeness in _LIKENESSES:
        waiting = defaultdict(list)
        for claim in reversed(result.added):
            waiting[likeness(claim)].append(claim)
        lost = []
        for old in result.lost:
            if new := _take(waiting[likeness(old)], old):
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


def _leaves(claim: Claim) -> list[Claim]:
    return _joined(map(_leaves, claim.inlined())) or [claim]


def _joined(groups: Iterable[list[Claim]]) -> list[Claim]:
    return [claim for group in groups for claim in group]
