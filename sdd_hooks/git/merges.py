"""What git's own automatic merge gives, and how a merge commit differs from it."""

import os
from contextlib import suppress

from sdd_hooks.git import diffs, process
from sdd_hooks.git.repo import Repo, scratch_objects
from sdd_hooks.model.history import Commit

TRIAL = "Trial merge by sdd-hooks finish"
_MERGE_TREE = (
    *("-c", "merge.renames=true", "-c", "merge.directoryRenames=conflict"),
    *("-c", "merge.renormalize=false", "-c", "merge.conflictStyle=merge"),
    *("-c", "diff.algorithm=histogram", "merge-tree", "--write-tree", "-z", "--name-only"),
    *("--no-messages", "--allow-unrelated-histories"),
)
_NOBODY = ("-c", "user.name=sdd-hooks", "-c", "user.email=sdd-hooks@localhost")


def hand_edits(repo: Repo, commit: Commit) -> list[str]:
    """Return the files in which someone decided what this merge holds."""
    with scratch_objects(repo):
        tree, conflicting = automatic_merge(*commit.parents)
        return sorted({*conflicting, *diffs.changed_among(tree, commit.tree)})


def automatic_merge(first: str, *others: str) -> tuple[str, list[str]]:
    """Return the merged tree and its conflicts. An octopus is merged one parent at a time."""
    conflicting: list[str] = []
    for number, other in enumerate(others, 1):
        tree, *paths = process.Call(*_MERGE_TREE, first, other).finish(1)[1].split("\0")
        conflicting += filter(None, paths)
        if number < len(others):
            both = ("-p", first, "-p", other)
            first = process.run(*_NOBODY, "commit-tree", *both, tree, stdin="merge")
    return tree, conflicting


def is_trial(repo: Repo) -> bool:
    """Tell whether the merge in progress is one that `finish` opened in order to run the suite."""
    with suppress(FileNotFoundError), open(os.path.join(repo.git_dir, "MERGE_MSG"), "rb") as file:
        return file.read().startswith(TRIAL.encode())
    return False
