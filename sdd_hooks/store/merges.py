"""What git's own automatic merge gives, and how a merge commit differs from it."""

from typing import NamedTuple

from sdd_hooks.model.history import Commit
from sdd_hooks.store import diffs, git

_MERGE_TREE = (
    *("-c", "merge.renames=true", "-c", "merge.directoryRenames=conflict"),
    *("-c", "merge.renormalize=false", "-c", "merge.conflictStyle=merge"),
    *("-c", "diff.algorithm=histogram", "merge-tree", "--write-tree", "-z", "--name-only"),
    *("--no-messages", "--allow-unrelated-histories"),
)
_NOBODY = ("-c", "user.name=sdd-hooks", "-c", "user.email=sdd-hooks@localhost")


class Merge(NamedTuple):
    tree: str
    conflicts: tuple[str, ...]


def automatic_merge(first: str, *others: str) -> Merge:
    """Merge in memory. An octopus is merged one parent at a time."""
    conflicts: list[str] = []
    for number, other in enumerate(others, 1):
        tree, *paths = git.Call(*_MERGE_TREE, first, other).finish(1)[1].split("\0")
        conflicts += filter(None, paths)
        if number < len(others):
            first = git.run(*_NOBODY, "commit-tree", "-p", first, "-p", other, tree, stdin="merge")
    return Merge(tree, tuple(conflicts))


def hand_edits(commit: Commit) -> list[str]:
    """The files in which someone decided what this merge holds."""
    tree, conflicts = automatic_merge(*commit.parents)
    return sorted({*conflicts, *diffs.between(tree, commit.tree)})
