"""Compares the tests at the merge base with those in the working tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trivet.claims.assertion_helpers import FileTree
from trivet.claims.claim import Claim, ParseError
from trivet.claims.git_history import Change, read_change
from trivet.claims.read_gherkin import read_feature
from trivet.claims.read_python import read_python
from trivet.claims.removed_or_altered import Loss, losses
from trivet.errors import ConfigError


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
    old, unreadable_before = _read(FileTree(before, changed), changed)
    new, unreadable_after = _read(FileTree(after, changed), changed)

    def is_asked_for(path: str) -> bool:
        return f"{path}/".startswith(folders)

    # If a file can no longer be parsed, its claims are unknown, so do not list them as removed.
    found = losses([claim for claim in old if claim.site.path not in unreadable_after], new)
    return Review(
        [loss for loss in found if is_asked_for(loss.site.path)],
        {path: why for path, why in unreadable_before.items() if is_asked_for(path)},
        {path: why for path, why in unreadable_after.items() if is_asked_for(path)},
    )


def _read(tree: FileTree, paths: list[str]) -> tuple[list[Claim], dict[str, str]]:
    claims, unreadable = [], {}
    for path in filter(tree.files.__contains__, paths):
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
