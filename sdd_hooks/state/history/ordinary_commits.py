"""Commits that need no task for what they are: exact reverts, releases and verified squashes."""

import re
from collections.abc import Mapping, Sequence

from sdd_hooks.git import commits, diffs, objects, refs, trunk
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.diff import Change, Stretch, is_submodule, object_of
from sdd_hooks.model.history import Commit
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.text import listed
from sdd_hooks.state.history import releases, squashes
from sdd_hooks.state.history.diffing import branch_diff, diffs_of
from sdd_hooks.store import history

_PLAIN_FILE = "100644"
_MOST_READ = 50  # files of one release
_RECENT = 100  # landed commits that a revert is compared with, if it names none


def kind_of(
    where: Repo,
    commit: Commit,
    changes: Mapping[str, Change],
    unlanded: set[str],
    landed: Sequence[Commit],
    policy: Policy,
) -> str:
    """Say what kind of ordinary commit this is, if it is one."""
    if squashed := commit.stamp.squash:
        if squashed == fingerprint_of(commit):
            names = listed(task.task_id for task in commit.stamp.shipped)
            return f"is the squash of a verified branch ({names or 'with no task'})"
    elif place := _squashed_into(where, commit, policy):
        return f"is a squash that is already on {place}, and its reviews were not checked again"
    elif _is_release(changes):
        return "is a release"
    elif reverted := _reverted(where, commit, changes, unlanded, landed):
        return f"is an exact revert of {reverted.name}"
    return ""


def fingerprint_of(commit: Commit) -> str:
    return diffs_of([([commit], ())])[0].fingerprint


def _squashed_into(where: Repo, commit: Commit, policy: Policy) -> str:
    """Return the long-lived branch that has it, if it is just what its message says was passed.

    Anyone can type such a message, so only a branch that work is merged into vouches for it.
    """
    quoted = squashes.quoted_stamps(commit.message) if commit.sha else []
    finals = (each for each in quoted if any(v.is_final and v.passed for v in each.verdicts))
    passed = {*(each.squash for each in quoted), *(each.branch_fingerprint for each in finals)}
    if not any(passed):
        return ""
    reviewed = branch_diff(Stretch(commit.before, commit.parent_tree, commit.tree), quoted, policy)
    if passed.isdisjoint([fingerprint_of(commit), reviewed.fingerprint]):
        return ""
    remote = trunk.look_up(where, "", where.branch).remote
    return next(iter(trunk.long_lived_with(commit.sha, remote)), "")


def _is_release(changes: Mapping[str, Change]) -> bool:
    read = {p: c for p, c in changes.items() if releases.needs_reading(p, is_deleted=not c.new)}
    states = [state for change in read.values() for state in change]
    if len(read) > _MOST_READ or any(old[:6] != new[:6] for old, new in read.values()):
        return False
    # Whatever its name, a link, a submodule or a program is no changelog and no lockfile.
    if any(new and new[:6] != (old[:6] or _PLAIN_FILE) for old, new in changes.values()):
        return False
    blobs = [object_of(state) for state in states]
    if any(is_submodule(each.new) for each in changes.values()) or diffs.large_blobs(blobs):
        return False
    texts = iter(objects.read_blobs(blobs))
    contents = {path: (next(texts) or b"", next(texts) or b"") for path in read}
    return releases.is_release(list(changes), contents)


def _reverted(
    where: Repo,
    commit: Commit,
    changes: Mapping[str, Change],
    unlanded: set[str],
    landed: Sequence[Commit],
) -> Commit | None:
    candidates = [each for each in landed[-_RECENT:] if not each.is_empty]
    named = re.search(r"\b[Rr]everts commit ([0-9a-f]{7,64})\b", commit.message)
    sha = named and refs.resolve_commit(named[1])
    if sha and sha not in unlanded and commits.merge_base(commit.before, [sha]) == sha:
        candidates = [history.read_commit(where, sha)]
    undone = diffs.changes((each.tree, each.parent_tree) for each in candidates)
    for each in reversed(candidates):
        if undone[each.tree, each.parent_tree].keys() == changes.keys():
            inverse = each._replace(tree=each.parent_tree, parent_tree=each.tree)
            theirs, ours = diffs_of([([inverse], ()), ([commit], ())])
            if ours.version_of(theirs.fingerprint, theirs.blobs) == ours.fingerprint:
                return each
    return None
