"""Compares the tests at the merge base with today's, and lists the changes as a checklist."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trivet.claims.assertion_helpers import FileTree
from trivet.claims.changes import Loss, losses
from trivet.claims.claim import Claim, Location, ParseError
from trivet.claims.read_gherkin import read_feature
from trivet.claims.read_python import read_python
from trivet.claims.repository import Change, read_change
from trivet.errors import ConfigError
from trivet.support.text import markdown_code, printable

_MAX_CASES_SHOWN = 10


@dataclass(frozen=True)
class Review:
    losses: list[Loss]
    unreadable_before: dict[str, str]
    """Each file that could not be parsed, and why."""
    unreadable_after: dict[str, str]


def review_repository(start: Path, base: str, within: Sequence[Path]) -> tuple[str, Review]:
    """Return the merge base, and the losses under `within`. A move out of it is not a loss."""
    change = read_change(start, base)
    folders = tuple(_prefix(change, path) for path in within) or ("",)
    return change.merge_base, review(change.before, change.after, folders)


def review(
    before: dict[str, bytes], after: dict[str, bytes], folders: tuple[str, ...] = ("",)
) -> Review:
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    old, unreadable_before = _read(FileTree(before, changed))
    new, unreadable_after = _read(FileTree(after, changed))

    def is_asked_for(path: str) -> bool:
        return f"{path}/".startswith(folders)

    # If a file can no longer be parsed, its claims are unknown, so do not list them as removed.
    found = losses([claim for claim in old if claim.site.path not in unreadable_after], new)
    return Review(
        [loss for loss in found if is_asked_for(loss.site.path)],
        {path: why for path, why in unreadable_before.items() if is_asked_for(path)},
        {path: why for path, why in unreadable_after.items() if is_asked_for(path)},
    )


def _read(tree: FileTree) -> tuple[list[Claim], dict[str, str]]:
    claims = []
    unreadable = {}
    for path in tree.changed:
        try:
            if path.endswith(".feature"):
                claims += read_feature(path, tree.files[path])
            elif path.endswith(".py") and tree.may_hold_claims(path):
                claims += read_python(tree, path)
        except ParseError as error:
            unreadable[path] = str(error)
        except RecursionError:
            unreadable[path] = "its expressions are nested too deeply"
    return claims, unreadable


def _prefix(change: Change, path: Path) -> str:
    full, root = path.resolve(), change.root.resolve()
    if full == root:
        return ""
    if full.is_relative_to(root):
        prefix = f"{full.relative_to(root).as_posix()}/"
        if full.exists() or any(f"{name}/".startswith(prefix) for name in change.before):
            return prefix
    raise ConfigError(f"{path} is not in this repository, now or at the merge base.")


def checklist(review: Review, merge_base: str) -> str:
    items = [line for loss in review.losses for line in _item(loss)]
    unread = {"at the merge base": review.unreadable_before, "now": review.unreadable_after}
    for when, files in unread.items():
        for path, why in files.items():
            items.append(f"- [ ] {_code(path)} was not compared. It cannot be parsed {when}:")
            items.append(f"  {_code(why)}")
    since = f"since the merge base, {merge_base[:7]}"
    if not items:
        return f"No assertion was removed or altered {since}."
    altered = sum(loss.successor is not None for loss in review.losses)
    heading = f"Assertions {since}: {len(review.losses) - altered} removed, {altered} altered."
    advice = "Tick each one that is tested elsewhere, or is no longer needed."
    return "\n".join([heading, advice, "", *items])


def _item(loss: Loss) -> list[str]:
    verb = "Altered" if loss.successor else "Removed"
    notes = [f"for the case {_code(case)}" for case in loss.cases[:_MAX_CASES_SHOWN]]
    more = loss.cases[_MAX_CASES_SHOWN:]
    if more:
        notes.append(f"and for {len(more)} more cases")
    if loss.successor:
        changes = list(loss.changes)
        if not changes or loss.successor.text != loss.site.text:
            changes.insert(0, loss.successor.text)
        notes.append(f"now {', '.join(map(_code, changes))} at {_place(loss.successor)}")
    if loss.duplicate:
        notes.append(f"an identical assertion remains at {_place(loss.duplicate)}")
    head = f"- [ ] {verb}: {_code(loss.site.text)} at {_place(loss.site)}"
    return [head, *(f"  - {note}" for note in notes)]


def _place(site: Location) -> str:
    return f"{_code(f'{site.path}:{site.line}')} in {_code(site.scope or '(unnamed)')}"


def _code(text: str) -> str:
    text = printable(text).replace("\n", "\\n").encode(errors="backslashreplace").decode()
    return markdown_code(text)
