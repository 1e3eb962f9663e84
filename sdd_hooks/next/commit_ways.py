"""The ways out for commits that no task accounts for, and for tasks that have left the plan."""

import os
from collections.abc import Iterable

from sdd_hooks.git import objects, trees, trunk, worktree
from sdd_hooks.model import steps
from sdd_hooks.model.history import Commit
from sdd_hooks.model.step import Step, shell
from sdd_hooks.next import scope_ways, test_ways
from sdd_hooks.rules.facts import Facts, Unowned
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.ownership import strays_among
from sdd_hooks.rules.reviews import FINISHED
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import work_facts
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history import plan_files
from sdd_hooks.state.history.plan_revisions import Revision, earlier_names, removed_tasks
from sdd_hooks.state.history.tasks import TaskHistory


def ways_to_own(stray: Unowned, facts: Facts, view: Branch | RangeFacts) -> list[Step | None]:
    """Return how a commit could get a task, or do without. Each way deals with all such commits."""
    if stray.commit.is_empty:  # a damaged record
        return [steps.excuse_commits([stray.commit])]
    strays = strays_among(facts.unowned, facts.policy)
    way = steps.adopt(strays[0])
    if isinstance(view, Branch):
        way = _way_to_adopt(view, stray.commit, strays[0], facts)
    return [way_onto(view), way, steps.excuse_commits(strays)]


def _way_to_adopt(branch: Branch, commit: Commit, first: Commit, facts: Facts) -> Step:
    if facts.work and not (facts.final or branch.is_started(task := facts.work[0].task)):
        return steps.adopt(first, task.task_id).after(steps.STOP if branch.started else None)
    if not branch.started:
        begun = (task for task in branch.history.tasks_here if task.is_open)
        # While one task is unfinished, no other can be started.
        due = (task.task_id for task in begun if branch.reviews(task).status not in FINISHED)
        return steps.adopt(first, next(due, ""))
    task = branch.as_next_stamped(branch.task_of(branch.started))
    review = test_ways.test_step(branch).then(steps.review(task.task_id))
    if commit not in branch.adoptable:
        return steps.adopt(first, task.task_id).then(review)
    if task.work and not (task.diff.edits or task.is_final_fixes):  # it was reverted
        return steps.skip(task.task_id)
    work = work_facts.without_runs(branch, task)
    if found := judge(Facts(branch.policy, [work]), Gate.STAGE):  # no review would take them so
        refusal = scope_ways.refusal(found[0], work, branch.policy, branch.history, branch)
        return refusal.as_offered(branch.policy).next[0]
    return review


def way_onto(view: Branch | RangeFacts) -> Step | None:
    """Return the step that names another base, if the first commit of no task came from one."""
    history, where = view.history, view.history.repo
    if isinstance(view, Branch):
        base, unowned, started = view.trunk, view.unowned, view.started
    elif view.range.onto:
        base, unowned, started = view.range.onto, [*view.facts.unowned], None
    else:
        return None
    strays = strays_among(unowned, history.policy)
    if not (strays and where.branch) or trunk.is_long_lived(where.branch):
        return None
    found = trunk.long_lived_with(strays[0].sha, base.remote)
    other = next((name for name in found if name != base.name), None)
    task = started or next(reversed(history.tasks_here), None)
    start = steps.start(task.task_id if task else steps.TASK)
    gloss = f"base this branch on {other}, which has those commits"
    return start.with_words("--onto", other).glossed(gloss) if other else None


def way_back(history: TaskHistory, base: str, revisions: Iterable[Revision]) -> Step | None:
    """Return the step that puts back the tasks which these revisions took out."""
    ways = [_put_back(history, base, each) for each in revisions if removed_tasks(history, [each])]
    return steps.in_turn(ways) if ways else None


def _put_back(history: TaskHistory, base: str, revision: Revision) -> Step:
    old, new = revision
    names = earlier_names(history, base, old.path)
    versions = (plan_files.parsed(old.path, content) for content in objects.read_blobs(names))
    source = next((name for name, v in zip(names, versions, strict=True) if v == old), None)
    if new:  # a checkout must overwrite nothing that git does not have
        is_safe = new.path == old.path and new.path not in worktree.uncommitted_paths()
        is_safe = is_safe and bool(trees.files_among("HEAD", [new.path]))
    else:
        is_safe = not os.path.lexists(old.path)
    if not (source and is_safe):
        return steps.edit((new or old).path)
    named = steps.pathspecs([old.path])
    return shell("git", "checkout", source[:12], "--", *named, gloss="restore the plan").then(
        shell("git", "commit", "-m", "docs: put the plan back", "--", *named)
    )
