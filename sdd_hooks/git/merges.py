"""What git's own automatic merge gives, and how a merge commit differs from it."""

import os
from contextlib import suppress

from sdd_hooks.git import diffs, process
from sdd_hooks.git.repo import Repo, scratch_objects
from sdd_hooks.model.history import Commit

_TRIAL = "Trial merge by sdd-hooks finish"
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
        return sorted({*conflicting, *diffs.once_between(tree, commit.tree)})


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


def switch_to(branch: str, commit: str) -> None:
    """Point a branch at a commit that has the same files as HEAD, and check it out."""
    process.run("switch", "-q", "--no-overwrite-ignore", "-C", branch, commit)


def of_texts(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Return a file with both sides' changes to the base, or None if they conflict."""
    from tempfile import TemporaryDirectory

    before, mine, now = (
        {b"".join(e.split()) for e in t.splitlines()} for t in (base, ours, theirs)
    )
    if mine - before and mine - before <= now and now.isdisjoint(before - mine):
        return theirs  # it was made from ours
    if base and theirs.startswith(base) and ours.endswith(b"\n"):
        return ours + theirs[len(base) :]
    with TemporaryDirectory() as folder:
        names = [f"{folder}/{number}" for number in range(3)]
        for name, text in zip(names, (ours, base, theirs), strict=True):
            with open(name, "wb") as file:
                file.write(text)
        code, merged = process.Call("merge-file", "-p", *names).finish(*range(1, 256))
    return None if code else os.fsencode(merged)


def is_trial(repo: Repo) -> bool:
    """Tell whether the merge in progress is one that an earlier release's `finish` left open."""
    with suppress(FileNotFoundError), open(os.path.join(repo.git_dir, "MERGE_MSG"), "rb") as file:
        return file.read().startswith(_TRIAL.encode())
    return False
