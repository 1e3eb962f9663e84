"""The final review of a line of history: what it covers, and the verdicts that bear on it."""

from collections.abc import Collection, Iterable

from sdd_hooks.model.diff import NO_BLOBS, Diff, Stretch
from sdd_hooks.model.history import Commit, Stamp, task_uid
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules import commit_graph, task_diff
from sdd_hooks.rules.identity import plain_key
from sdd_hooks.rules.review_state import FinalReview
from sdd_hooks.state import plan_files
from sdd_hooks.state.task_history import TaskHistory, diffs_of, edits_of, plans_of
from sdd_hooks.store import diffs
from sdd_hooks.store.history import tree_of


def whole_diff(history: TaskHistory, base: str, tip: str) -> Diff:
    """Return all that changed between two commits but plans: ticking a box lapses no review."""
    stretch = Stretch(base, tree_of(base), tree_of(tip))
    changes = diffs.between(stretch.old_tree, stretch.new_tree)
    # Not the policy's places: this must come out the same under the base's policy.
    plans, _ = plan_files.sort_out([changes], plans_of(history.open), None)[0]
    return _without(stretch, plans)


def _without(stretch: Stretch, left_out: Collection[str]) -> Diff:
    edits = task_diff.compose([(stretch, diffs.between(*stretch[1:]))], left_out)
    return Diff(edits, diffs.fingerprints([edits])[0])


def begun_fixes(history: TaskHistory, base: str) -> Task | None:
    """Return the commits of the final review of the work since `base`, if it has any."""
    earlier = commit_graph.ancestors(base, history.by_sha) if history.fixes_here else set()
    return next((e for e in history.fixes_here[-1:] if e.commits[-1].sha not in earlier), None)


def no_fixes(base: str, plan: str) -> Task:
    (nothing,) = diffs_of([((), ())])
    return Task(task_uid(FINAL, plain_key(base)), FINAL, plan, "Final review", diff=nothing)


def review_of(
    history: TaskHistory, base: str, diff: Diff, fixes: Task, remembered: Iterable[Rejection] = ()
) -> FinalReview:
    covered = history.since(base)
    decisions = (commit for commit in fixes.commits if commit.stamp.decides)
    stamps = [_as_of_now(history, commit, covered, diff) for commit in decisions]
    names = [name for commit in covered for name in commit.stamp.implementers]
    implementers = distinct([*names, *fixes.implementers])
    return FinalReview(fixes, history.policy, base, diff, stamps, implementers, remembered)


def _as_of_now(history: TaskHistory, commit: Commit, covered: list[Commit], diff: Diff) -> Stamp:
    """Return the commit's stamp, with the diff's fingerprint only if it is about this very diff."""
    stamp = commit.stamp
    fingerprint = stamp.branch_fingerprint
    if fingerprint not in ("", diff.fingerprint) and not stamp.branch_blobs and diff.edits:
        # Format 1 left out every page in a plan's place.
        pages = {path for path in diff.paths if is_plan_path(path, None)}
        edits = [edit for edit in diff.edits if edit.path not in pages]
        if pages and fingerprint == diffs.fingerprints([edits])[0]:
            fingerprint = diff.fingerprint
    if fingerprint != diff.fingerprint:
        return stamp
    earlier = commit_graph.ancestors(commit.sha, history.by_sha)
    later = edits_of(each for each in covered if not (each.sha in earlier or each.is_merge))
    changed = not {edit.path for edit in later}.isdisjoint(diff.paths)
    blobs = stamp.branch_blobs.replace(NO_BLOBS, "")
    version = diff.version_of(fingerprint, blobs, changed_since=changed)
    return stamp._replace(branch_fingerprint=version)


def has_passed(history: TaskHistory, fixes: Task) -> bool:
    """Tell whether a final review passed with these fixes in it, whatever has come since."""
    judged = (
        Diff((), stamp.branch_fingerprint) for stamp in fixes.current_stamps if stamp.verdicts
    )
    stamps, names = fixes.stamps, fixes.implementers
    return any(not FinalReview(fixes, history.policy, "", d, stamps, names).due for d in judged)
