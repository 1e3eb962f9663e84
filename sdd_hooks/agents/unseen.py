"""The part of a diff that a person has not seen at their last verdict on it."""

import re
from collections.abc import Iterator, Sequence

from sdd_hooks.agents.briefs.markup import visible
from sdd_hooks.agents.briefs.material import Material
from sdd_hooks.agents.briefs.patch import fit_patch
from sdd_hooks.git import commits, refs
from sdd_hooks.model.diff import Diff, Edit
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.text import listed
from sdd_hooks.rules.reviews import same_person
from sdd_hooks.state.history import final_review
from sdd_hooks.state.history.diffing import edits_of
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.store.history import read_history

_MOST_BYTES = 8_000_000


def patch_of(edits: Sequence[Edit]) -> str:
    patch = fit_patch(edits, _MOST_BYTES)
    left_out = listed(edit.path for edit in patch.left_out)
    return patch.text + (left_out and f"\nToo large to show: {visible(left_out)}")


def since_verdict(material: Material, who: str) -> str:
    """Return nothing if they have given none, or if it cannot be told what they saw."""
    stamps, stage = material.reviews.subject.stamps, material.stages[0]
    given = [(each, v.reviewer) for each in stamps for v in each.verdicts if v.stage == stage]
    if not (given and same_person(given[-1][1], who)):
        return ""
    stamp = given[-1][0]
    history = material.branch.history
    fixes = [] if material.is_final else history.overwriting(material.task)
    by_others = patch_of([edit for fix in fixes for edit in edits_of([fix])])
    by_others = by_others and f"Fixes of other tasks have changed its lines:\n\n{by_others}"
    # One verdict covers both stages, so a person who rejected at the first has seen it all.
    if since := Material(material.task_list, stage, material.reviews, None).since_verdict:
        return patch_of(since.edits) + by_others
    if then := _diff_then(material, stamp):
        return _difference(patch_of(then.edits), patch_of(material.diff.edits)) + by_others
    # Without the old commits, the stamp still tells which modified files are just as they were.
    seen = (stamp.branch_blobs if material.is_final else stamp.blobs).split()
    return patch_of([e for e in material.diff.edits if Diff((e,)).blobs not in seen]) + by_others


def _diff_then(material: Material, stamp: Stamp) -> Diff | None:
    """Return the diff that was judged, if this clone still has the commits from before a rebase."""
    branch = material.branch
    if not (head := stamp.head and refs.resolve_commit(stamp.head)):
        return None
    then = TaskHistory(branch.repo, read_history(branch.repo, head, branch.landed), branch.policy)
    if material.is_final:
        base = commits.merge_base(head, [branch.base]) or branch.repo.empty_tree
        return final_review.whole_diff(then, base, head)
    return next((task.diff for task in then.tasks([material.task.uid])), None)


def _difference(then: str, now: str) -> str:
    """Return the hunks that are new, and then those that they have replaced."""
    old, new = dict(_hunks(then)), dict(_hunks(now))
    gone = "".join(text for key, text in old.items() if key not in new)
    added = "".join(text for key, text in new.items() if key not in old)
    return added + (gone and f"\nWhat you saw before, and is no longer there:\n\n{gone}")


def _hunks(patch: str) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield each hunk under its file's heading, after what names it wherever it moves."""
    for file in filter(None, re.split(r"(?m)^(?=diff --git )", patch)):
        heading, *hunks = re.split(r"(?m)^(?=@@ )", file)
        for hunk in hunks or [""]:
            yield (heading, hunk.partition("\n")[2]), heading + hunk
