"""The final review of a line of history: what it covers, and the verdicts that bear on it."""

import os

from sdd_hooks.git import diffs
from sdd_hooks.git.commits import tree_of
from sdd_hooks.model.diff import NO_BLOBS, Diff, Stretch
from sdd_hooks.model.history import Commit, Stamp, task_uid
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.task import Subject, Task, distinct
from sdd_hooks.plans.identity import plain_key
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.history import commit_graph, places
from sdd_hooks.state.history.diffing import (
    as_in_format_2,
    branch_diff,
    diffs_of,
    edits_of,
    plans_of,
)
from sdd_hooks.state.history.tasks import TaskHistory


def whole_diff(history: TaskHistory, base: str, tip: str) -> Diff:
    stretch = Stretch(base, tree_of(base), tree_of(tip))
    return branch_diff(stretch, [commit.stamp for commit in history.open], history.policy)


def begun_fixes(history: TaskHistory, base: str) -> Task | None:
    """Return the fixes for the final review of the work since `base`, if that review has begun."""
    if not history.has_final_review:
        return None
    covered = history.since(base)
    if history.fixes_here and history.fixes_here[-1].commits[-1] in covered:
        return history.fixes_here[-1]
    # `fold` puts the verdict on the last task's commit.
    return no_fixes(base, "") if any(c.stamp.branch_fingerprint for c in covered) else None


def no_fixes(base: str, plan: str) -> Task:
    (nothing,) = diffs_of([((), ())])
    return Task(task_uid(FINAL, plain_key(base)), FINAL, plan, "Final review", diff=nothing)


def _as_of_now(
    history: TaskHistory, commit: Commit, covered: list[Commit], diff: Diff, fixes: Task
) -> Stamp:
    """Return the commit's stamp, with the diff's fingerprint only if it is about this very diff."""
    stamp = commit.stamp
    fingerprint = stamp.branch_fingerprint
    if fingerprint not in ("", diff.fingerprint) and not stamp.branch_blobs:
        # Format 1 left out every page in a plan's place, and no bookkeeping.
        edits = (e for e in (*diff.edits, *diff.bookkeeping) if not is_plan_path(e.path, None))
        former = tuple(sorted(edits, key=lambda edit: os.fsencode(edit.path)))
        if former != diff.edits and fingerprint == diffs.fingerprints([former])[0]:
            fingerprint = diff.fingerprint
    elif fingerprint not in ("", diff.fingerprint):
        named = {pattern for each in covered for pattern in each.stamp.scope}
        as_then = as_in_format_2(diff, plans_of(covered), history.policy, named)
        if fingerprint == as_then.fingerprint:
            fingerprint, stamp = diff.fingerprint, stamp._replace(branch_blobs=NO_BLOBS)
    if fingerprint != diff.fingerprint:
        return stamp
    earlier = commit_graph.ancestors(commit.sha, history.by_sha)
    later = [each for each in covered if not (each.sha in earlier or each.is_merge)]
    changed = not {edit.path for edit in edits_of(later)}.isdisjoint(diff.paths)
    # Its reviewer did not know of an excuse that was given afterwards.
    changed |= any(c.is_record and c.stamp.known_failure and not c.stamp.decides for c in later)
    changed |= stamp.task_id == FINAL and places.has_moved(fixes.diff, stamp)
    blobs = stamp.branch_blobs.replace(NO_BLOBS, "")
    version = diff.version_of(fingerprint, blobs, changed_since=changed)
    return stamp._replace(branch_fingerprint=version)


def has_passed(history: TaskHistory, fixes: Task) -> bool:
    """Tell whether a final review passed with these fixes in it, whatever has come since."""
    subject = Subject.of(fixes)._replace(stages=(FINAL,))
    judged = (Diff((), s.branch_fingerprint) for s in fixes.current_stamps if s.verdicts)
    return any(not Reviews(subject._replace(diff=diff), history.policy).due for diff in judged)


def subject_of(history: TaskHistory, base: str, diff: Diff, fixes: Task) -> Subject:
    """Return the branch as its final review sees it: all since the base."""
    covered = history.since(base)
    own = {commit.sha for commit in fixes.commits}
    stamps = []
    for commit in history.open:
        stamp = commit.stamp
        if commit.sha in own and stamp.decides:
            stamps.append(_as_of_now(history, commit, covered, diff, fixes))
        elif stamp.branch_fingerprint and stamp.task_id != FINAL and commit in covered:
            stamps.append(
                _as_of_now(history, commit, covered, diff, fixes)._replace(rulings=(), cycles=())
            )
    names = [name for commit in covered for name in commit.stamp.implementers]
    implementers = distinct([*names, *fixes.implementers])
    return Subject("the branch", (FINAL,), fixes, base, diff, (*covered,), (*stamps,), implementers)
