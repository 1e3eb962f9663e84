"""The diff of some commits, and the task that they make."""

import os
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence

from sdd_hooks.git import diffs
from sdd_hooks.model.diff import Change, Diff, Edit, Stretch
from sdd_hooks.model.file_kinds import is_bookkeeping, lies_with_bookkeeping
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.state.history import places, plan_files


def diffs_of(groups: Sequence[tuple[Sequence[Commit], Collection[str]]]) -> list[Diff]:
    """Return the diff of each group of commits, less its plans. They share a few git calls."""
    return _with_fingerprints(_unhashed(groups))


def _unhashed(groups: Sequence[tuple[Sequence[Commit], Collection[str]]]) -> list[Diff]:
    spans = [stretches(commits) for commits, _ in groups]
    changes = diffs.changes(each[1:] for some in spans for each in some)
    found = []
    for some, (_, plans) in zip(spans, groups, strict=True):
        parts = [(each, changes[each[1:]]) for each in some]
        deleted = any(plan in files and not files[plan].new for _, files in parts for plan in plans)
        found.append(Diff(compose(parts, plans), plan_deleted=deleted))
    return found


def _with_fingerprints(found: Sequence[Diff]) -> list[Diff]:
    fingerprints = diffs.fingerprints([diff.edits for diff in found])
    return [d._replace(fingerprint=each) for d, each in zip(found, fingerprints, strict=True)]


def edits_of(commits: Sequence[Commit]) -> tuple[Edit, ...]:
    """Return what these commits change, all in all."""
    return _unhashed([(commits, ())])[0].edits


def plans_of(commits: Iterable[Commit]) -> set[str]:
    return {commit.stamp.plan for commit in commits} - {""}


def less_bookkeeping(
    diff: Diff,
    plans: Collection[str],
    policy: Policy,
    named: Container[str],
    is_apart: Callable[[str, Collection[str], Sequence[str]], bool] = is_bookkeeping,
) -> Diff:
    """Set the bookkeeping apart. What a task has `named` is its work, and is reviewed."""
    apart = tuple(
        edit
        for edit in diff.edits
        if edit.path not in named and is_apart(edit.path, plans, policy.bookkeeping)
    )
    if not apart:
        return diff
    return diff._replace(edits=tuple(e for e in diff.edits if e not in apart), bookkeeping=apart)


def as_in_format_2(
    diff: Diff, plans: Collection[str], policy: Policy, named: Container[str]
) -> Diff:
    """Return the diff less all that lies with bookkeeping, scripts too. Such approvals hold."""
    former = less_bookkeeping(diff, plans, policy, named, lies_with_bookkeeping)
    return diff if former is diff else _with_fingerprints([former])[0]


def branch_diff(stretch: Stretch, stamps: Sequence[Stamp], policy: Policy) -> Diff:
    """Return all that a branch with these stamps changed, but for plans and bookkeeping."""
    changes = diffs.between(stretch.old_tree, stretch.new_tree)
    used = {stamp.plan for stamp in stamps} - {""}
    # Not the policy's places: this must come out the same under the base's policy.
    plans, _ = plan_files.sort_out([changes], used, None)[0]
    named = {pattern for stamp in stamps for pattern in stamp.scope}
    diff = less_bookkeeping(Diff(compose([(stretch, changes)], plans)), used, policy, named)
    return _with_fingerprints([diff])[0]


def with_commits(drafts: Sequence[tuple[Task, Sequence[Commit]]], policy: Policy) -> list[Task]:
    """Return each task with these commits, their diff and their stamps."""
    plans = [plans_of(commits) | {task.plan} for task, commits in drafts]
    whole = _unhashed([(commits, some) for (_, commits), some in zip(drafts, plans, strict=True)])
    own = _with_fingerprints(
        [
            less_bookkeeping(diff, some, policy, _named(*draft))
            for draft, some, diff in zip(drafts, plans, whole, strict=True)
        ]
    )
    tasks = []
    for (task, commits), some, diff, everything in zip(drafts, plans, own, whole, strict=True):
        stamped = [commit.stamp.fingerprint for commit in commits]
        if any(stamped) and diff.fingerprint not in stamped:
            last = next((each.stamp for each in reversed(commits) if not each.is_empty), Stamp())
            former = as_in_format_2(diff, some, policy, _named(task, commits))
            if former.fingerprint == last.fingerprint:
                diff = former
            elif diff.bookkeeping:  # format 1 had that in the fingerprint, and its approvals hold
                (former,) = _with_fingerprints([everything])
                diff = former if former.fingerprint in stamped else diff
        tasks.append(_with_stamps(task._replace(commits=tuple(commits), diff=diff)))
    return tasks


def _named(task: Task, commits: Sequence[Commit]) -> set[str]:
    declared = task.started.scope.patterns if task.started else ()
    return {*declared, *(pattern for commit in commits for pattern in commit.stamp.scope)}


def _with_stamps(task: Task) -> Task:
    """Return the task with its stamps. One for a line that has since moved is outdated."""
    commits, diff, stamps = task.commits, task.diff, []
    last_change = max((n for n, commit in enumerate(commits) if not commit.is_empty), default=0)
    for position, commit in enumerate(commits):
        stamp = commit.stamp
        if stamp.fingerprint == diff.fingerprint:
            later = edits_of(commits[position + 1 :]) if position < last_change else ()
            changed = bool(later) and not {edit.path for edit in later}.isdisjoint(diff.paths)
            changed = changed or places.has_moved(diff, stamp)
            version = diff.version_of(stamp.fingerprint, stamp.blobs, changed_since=changed)
            stamp = stamp if version == stamp.fingerprint else stamp._replace(fingerprint=version)
        if stamp.task_id:
            stamps.append(stamp)
    return task._replace(stamps=tuple(stamps))


def stretches(commits: Iterable[Commit]) -> list[Stretch]:
    found: list[Stretch] = []
    for commit in commits:
        if commit.is_empty:
            continue
        if found and found[-1].new_tree == commit.parent_tree:
            found[-1] = found[-1]._replace(new_tree=commit.tree)
        else:
            found.append(Stretch(commit.before, commit.parent_tree, commit.tree))
    return found


def compose(
    parts: Iterable[tuple[Stretch, Mapping[str, Change]]], left_out: Collection[str]
) -> tuple[Edit, ...]:
    """Join each file's changes wherever nobody else touched it in between.

    So an interruption that concerns other files makes no difference to the diff, and a rebase
    that takes a merge out of the middle of a task keeps its approvals.
    """
    by_path: dict[str, list[Edit]] = {}
    for stretch, changes in parts:
        for path, change in changes.items():
            edits = by_path.setdefault(path, [])
            edit = Edit(path, change, stretch)
            if edits and edits[-1].change.new == change.old:
                earlier = edits.pop()
                span = earlier.stretch._replace(new_tree=stretch.new_tree)
                edit = Edit(path, Change(earlier.change.old, change.new), span)
            if edit.change.old != edit.change.new:
                edits.append(edit)
    paths = sorted(by_path.keys() - set(left_out), key=os.fsencode)
    return tuple(edit for path in paths for edit in by_path[path])
