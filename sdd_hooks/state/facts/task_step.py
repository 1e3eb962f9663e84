"""The next command for one task that is not finished."""

from sdd_hooks.git import repo, trees, worktree
from sdd_hooks.model import steps
from sdd_hooks.model.step import Step
from sdd_hooks.model.task import Task
from sdd_hooks.rules.facts import Facts, Progress
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import ReviewState
from sdd_hooks.scope.admission import scope_of
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import test_commands, tested, work_facts
from sdd_hooks.state.facts.test_commands import policy_as_run


def step_for(branch: Branch, reviews: ReviewState) -> Step:
    task, policy = reviews.task, policy_as_run(branch)
    if held := judge(Facts(policy, tasks=[Progress(reviews)]), Gate.REVIEW) or damage_in(task):
        return held[0].next[0]
    if branch.is_started(task):
        if branch.adoptable:
            reviews = branch.reviews(task := branch.as_next_stamped(task))
        if step := _way_to_commit(branch, task) or _way_to_write(branch, reviews):
            return step
    elif reviews.needs_fix or not task.commits:
        return steps.start(task.task_id)
    work, later = work_facts.of_task(branch, task), work_facts.unadopted_since(branch, task)
    if not (refusals := judge(Facts(policy, [work], unowned=later), Gate.REVIEW)):
        # A reviewer in another clone would have to repeat a run that only our ledger has.
        is_shared = branch.trunk.published and task.work and not branch.adoptable
        if is_shared and work_facts.lacks_a_published_run(branch, task):
            return steps.PUBLISH
        is_in_hand = branch.is_started(task) and not task.is_final_fixes
        return steps.REVIEW if is_in_hand else reviews.review_step()
    if work.take_up and work.take_up in refusals[0].next:  # the plan may allow what stamps do not
        return work.take_up
    return refusals[0].next[0]


def _way_to_write(branch: Branch, reviews: ReviewState) -> Step | None:
    task = reviews.task
    if task.commits:
        return steps.brief("fixer", task.task_id) if reviews.role == "fixer" else None
    has_run = any(run.task_uid == task.uid for run in branch.ledger.runs)
    # One that names no file may have nothing to change, and then a run is all that it needs.
    is_to_write = scope_of(task, branch.policy).patterns or not has_run
    return steps.brief("implementer", task.task_id) if is_to_write else None


def uncommitted_work(branch: Branch, task: Task) -> list[str]:
    """Return the task's files that differ from HEAD, less paperwork and what runs have made."""
    named, outputs = scope_of(task, branch.policy).patterns, branch.ledger.outputs
    paths = [
        path
        for path in tested.working_content(branch).files
        if path in named or not (branch.history.is_paperwork(path) or path in outputs)
    ]
    return task_scope.allowed(branch.repo, branch.policy, task, paths)


def _way_to_commit(branch: Branch, task: Task) -> Step | None:
    """Return the commit of the task's work if the hooks would take it, or else what they want."""
    if not (paths := uncommitted_work(branch, task)):
        return None
    with repo.scratch_objects(branch.repo):
        tree = trees.tree_with(branch.head_tree, paths)
        facts = work_facts.of_commit(branch, branch.next_commit(tree))
    will_test = branch.policy.evidence == "at-review" or test_commands.due(
        branch, facts.work[0].tested
    )
    refusals = judge(facts, Gate.WIP if will_test else Gate.COMMIT)
    if not refusals:
        return steps.commit(paths, worktree.changed_besides(paths))
    # Nothing is staged yet, so to unstage a reformatted file would change nothing.
    return refusals[0].next[-1 if refusals[0].rule == "format-only" else 0]
