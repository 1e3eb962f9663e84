"""Moving a task's commits and files onto the user's branch and checkout, or off them."""

from sdd_hooks.agents.drive import uncommitted
from sdd_hooks.agents.drive.jobs.records import FINISHED, STUCK
from sdd_hooks.agents.drive.jobs.task_worktree import TaskWorktree
from sdd_hooks.agents.drive.journal import Job, Journal, Move
from sdd_hooks.git import checkouts, commits, merges, trees, user_files, writing
from sdd_hooks.model import steps
from sdd_hooks.model.diff import is_submodule
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.task import Task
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
    """Return copies of the worktree's commits on top of `onto`. No branch or file changes."""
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

    tip, tree, successors = onto, onto_tree, {}
    for commit in made:
        tree = tree if commit.is_empty else merged(commit.sha)
        is_in_place = commit.parents == (tip,)
        tip = commit.sha if is_in_place else writing.copy(commit, tree, [tip], commit.message)
        successors[commit.sha] = tip
    writing.copy_notes(successors)
    if worktree.record.outcome == FINISHED:
        there = TaskList(Branch(where._replace(head=tip)), task_list.plan)
        reviews = (e.reviews for e in there.entries if e.task and e.task.uid == worktree.record.uid)
        if not any(each and each.status == "complete" for each in reviews):
            raise ClashError("earlier work changed the lines around its own, so its reviews lapse")
        return Replayed(tip, tree)
    if not (work := Journal(worktree.state).notes.work):
        return Replayed(tip, tree)
    return Replayed(tip, trees.with_paths_of(merged(files.sha), tree, work))


def copy_out(branch: Branch, task: Task, job: Job | None, why: str) -> Move | None:
    """Keep the started task as a worktree's is kept, and return the move that takes it away.

    There is none if that would move anything else, or what someone else may have built on.
    """
    base, work = task.base_sha if task.commits else branch.tip, job.work if job else {}
    if not base or [c.sha for c in branch.history.since(base)] != [c.sha for c in task.commits]:
        return None
    if any(each.is_merge for each in task.commits):
        return None
    if task.commits and checkouts.is_shared(task.commits[0].sha):
        return None
    changes = trees.between(branch.head_tree, tree := commits.tree_of(base))
    dirty = uncommitted.snapshot(branch.repo).content.files
    others = {path: change for path, change in changes.items() if path not in work}
    is_clear = others.keys().isdisjoint(dirty) and not user_files.in_the_way(others)
    if not is_clear or any(map(checkouts.is_checkout, [*work, *changes])):
        return None
    worktree = TaskWorktree.create(branch, branch.state._replace(stopped=()))
    worktree.hold(branch.repo, work)
    Journal(worktree.state).save(job=job)
    worktree.save(base=base, outcome=STUCK, why=why)
    return Move(branch.tip, base, tree, parks=True)


def remove_copied_files(branch: Branch, job: Job) -> None:
    """Take the workers' files out of the checkout, but for any that has changed since."""
    now = uncommitted.snapshot(branch.repo).content.files
    trees.restore_index("HEAD", job.work)
    user_files.put_as_in("HEAD", [p for p, state in job.work.items() if now.get(p) == state])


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
