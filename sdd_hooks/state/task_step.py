"""The next command for one task that is not finished."""

from sdd_hooks.model import steps
from sdd_hooks.model.history import Commit
from sdd_hooks.model.step import Step
from sdd_hooks.model.task import Task
from sdd_hooks.rules.facts import Facts, Progress
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.review_state import ReviewState
from sdd_hooks.rules.scope import scope_of
from sdd_hooks.state import task_scope, tested, work_facts
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import repo, trees, worktree


def step_for(branch: Branch, reviews: ReviewState) -> Step:
    task, policy = reviews.task, tested.policy_as_run(branch)
    if held := judge(Facts(policy, tasks=[Progress(reviews)]), Gate.REVIEW) or damage_in(task):
        return held[0].next[0]
    if branch.is_started(task):
        if branch.adoptable:
            reviews = branch.reviews(task := branch.as_next_stamped(task))
        if step := _way_to_commit(branch, task) or _way_to_write(branch, reviews):
            return step
    elif reviews.needs_fix or not task.commits:
        return steps.start(task.task_id)
    work = work_facts.of_task(branch, task)
    if not (refusals := judge(Facts(policy, [work]), Gate.REVIEW)):
        return reviews.review_step()
    if work.take_up and work.take_up in refusals[0].next:  # the plan may allow what stamps do not
        return work.take_up
    return refusals[0].next[0]


def _way_to_write(branch: Branch, reviews: ReviewState) -> Step | None:
    task = reviews.task
    if task.commits:
        return steps.brief("fixer", task.task_id) if reviews.needs_fix else None
    last = next((run for run in reversed(branch.ledger.runs) if run.task_uid == task.uid), None)
    if not last or (last.outcome and not last.outcome.passed):
        return tested.test_step(branch, task)
    names_files = scope_of(task, branch.policy).patterns
    return steps.brief("implementer", task.task_id) if names_files else None


def uncommitted_work(branch: Branch, task: Task) -> list[str]:
    """Return the task's files that differ from HEAD, less the user's own unfinished business."""
    files = worktree.snapshot(branch.repo, is_litter).content.files
    named, dirty = scope_of(task, branch.policy).patterns, branch.state.dirty
    paths = [p for p in files if p != task.plan and (p in named or dirty.get(p) != files[p])]
    return task_scope.allowed(branch.repo, branch.policy, task, paths)


def _way_to_commit(branch: Branch, task: Task) -> Step | None:
    """Return the commit of the task's work if the hooks would take it, or else what they want."""
    if not (paths := uncommitted_work(branch, task)):
        return None
    head = branch.repo.head
    with repo.scratch_objects(branch.repo):
        tree = trees.photograph(branch.head_tree, paths)
        commit = Commit("", tree, (head,) if head else (), branch.head_tree)
        refusals = judge(work_facts.of_commit(branch, commit), Gate.COMMIT)
    if not refusals:
        return steps.commit(paths)
    # Nothing is staged yet, so to unstage a reformatted file would change nothing.
    return refusals[0].next[-1 if refusals[0].rule == "format-only" else 0]
