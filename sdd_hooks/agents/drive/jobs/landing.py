"""Bringing worktrees' commits onto the user's branch, and their files into the user's checkout."""

from typing import NamedTuple

from sdd_hooks.agents.drive import uncommitted
from sdd_hooks.agents.drive.jobs.task_worktree import FINISHED, TaskWorktree
from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.git import commits, merges, trees, user_files, writing
from sdd_hooks.model import steps
from sdd_hooks.model.diff import is_submodule
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.text import listed
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import history


class ClashError(Exception):
    """Why a worktree's work does not fit the branch as it is now."""


class Replayed(NamedTuple):
    tip: str
    tree: str  # with the files that an unfinished task has not committed


def replay(task_list: TaskList, worktree: TaskWorktree, onto: str) -> Replayed:
    """Return copies of the worktree's commits on top of `onto`. No ref and no file changes."""
    where, base, parked = task_list.branch.repo, worktree.record.base, worktree.parked
    onto_tree = commits.tree_of(onto)
    if not parked:
        return Replayed(onto, onto_tree)
    *made, files = history.read_history(where, parked, [], base)
    # Its only parent is the worktree's base, which makes that the base of each merge.
    ours = trees.own_commit(onto_tree, base, "ours")

    def merged(commit: str) -> str:
        tree, conflicts = merges.automatic_merge(ours, commit)
        # Boxes that are ticked side by side conflict too, and history says what is done.
        if code := [p for p in conflicts if not task_list.branch.history.is_paperwork(p)]:
            raise ClashError(f"it conflicts with earlier work in {listed(code)}")
        return trees.with_paths_of(onto_tree, tree, conflicts)

    tip, tree = onto, onto_tree
    for commit in made:
        tree = tree if commit.is_empty else merged(commit.sha)
        is_in_place = commit.parents == (tip,)
        tip = commit.sha if is_in_place else writing.copy(commit, tree, [tip], commit.message)
    if worktree.record.outcome == FINISHED:
        there = TaskList(Branch(where._replace(head=tip)), task_list.plan)
        reviews = (e.reviews for e in there.entries if e.task and e.task.uid == worktree.record.uid)
        if not any(each and each.status == "complete" for each in reviews):
            raise ClashError("earlier work changed the lines around its own, so its reviews lapse")
        return Replayed(tip, tree)
    job = Journal(worktree.state).notes.job
    if not (job and job.work):
        return Replayed(tip, tree)
    return Replayed(tip, trees.with_paths_of(merged(files.sha), tree, job.work))


def spare_users_files(branch: Branch, tree: str, task_id: str) -> None:
    changes = trees.between(branch.head_tree, tree)
    files = (path for path, change in changes.items() if not is_submodule(change.old))
    if paths := sorted(uncommitted.snapshot(branch.repo).committed.keys() & files):
        cause = (
            f"{task_id} has changed files in which you have uncommitted changes: {listed(paths)}. "
            "Its work is kept. Set yours aside, then drive again"
        )
        raise RefusedError([Refusal("dirty-file", cause, (steps.stash(paths).then(steps.DRIVE),))])
    user_files.require_clear(changes, f"the work of {task_id}, which is kept,")
