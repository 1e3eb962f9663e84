"""Bringing lanes' commits onto the user's branch, and their files into the user's checkout."""

from typing import NamedTuple

from sdd_hooks.agents.drive import children
from sdd_hooks.agents.drive.journal import Journal, Move
from sdd_hooks.agents.drive.lanes import FINISHED, Lane
from sdd_hooks.git import commits, merges, process, programs, trees, worktree, writing
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError
from sdd_hooks.model.file_kinds import without_litter
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import listed, one_line
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import history

# One process for the files and the ref, which no interrupt parts. The first step can be repeated.
_MOVE = """
trap '' INT
git update-index -q --refresh
git read-tree -m -u "$1" "$3" && git update-ref -m "sdd-hooks: drive" HEAD "$2" "$1"
"""


class ClashError(Exception):
    """Why a lane's work does not fit the branch as it is now."""


class Replayed(NamedTuple):
    tip: str
    tree: str  # with the files that an unfinished task has not committed


def replay(task_list: TaskList, lane: Lane, onto: str) -> Replayed:
    """Return copies of the lane's commits on top of `onto`. No ref and no file changes."""
    where, base, parked = task_list.branch.repo, lane.record.base, lane.parked
    onto_tree = commits.tree_of(onto)
    if not parked:
        return Replayed(onto, onto_tree)
    *made, files = history.read_history(where, parked, [], base)
    # Its only parent is the lane's base, which makes that the base of each merge.
    ours = process.run("commit-tree", "--no-gpg-sign", "-p", base, "-m", "ours", onto_tree)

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
    if lane.record.outcome == FINISHED:
        there = TaskList(Branch(where._replace(head=tip)), task_list.plan)
        reviews = (e.reviews for e in there.entries if e.task and e.task.uid == lane.record.uid)
        if not any(each and each.status == "complete" for each in reviews):
            raise ClashError("earlier work changed the lines around its own, so its reviews lapse")
        return Replayed(tip, tree)
    job = Journal(lane.state).notes.job
    if not (job and job.work):
        return Replayed(tip, tree)
    return Replayed(tip, trees.with_paths_of(merged(files.sha), tree, job.work))


def spare_users_files(branch: Branch, tree: str, task_id: str) -> None:
    dirty = worktree.snapshot(branch.repo, without_litter).committed
    if paths := sorted(trees.between(branch.head_tree, tree).keys() & dirty.keys()):
        cause = (
            f"{task_id} has changed files in which you have uncommitted changes: {listed(paths)}. "
            "Its work is kept. Set yours aside, then drive again"
        )
        raise RefusedError([Refusal("dirty-file", cause, (steps.stash(paths).then(steps.DRIVE),))])


def carry_out(journal: Journal, move: Move, timeout: float) -> None:
    """Move the branch and its files. The user's uncommitted changes stay, or else nothing moves."""
    argv = ["sh", "-c", _MOVE, "sh", move.old, move.new, move.tree]
    ending = children.see_through(journal, argv, programs.environment_for_children(), timeout)
    if ending.code:
        cause = f"git could not move the branch to {move.new[:12]}: {one_line(ending.said)}"
        raise CannotRunError(cause, shell("git", "status"), steps.DRIVE)
