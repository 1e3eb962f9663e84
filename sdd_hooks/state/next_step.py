"""What stands between the branch and its end, and the one command to run next."""

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Content
from sdd_hooks.model.history import FINAL
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import pathspecs
from sdd_hooks.rules import ownership, scope_check, status
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.rules.reviews import ReviewState, fix_step, review_step
from sdd_hooks.rules.scope import admit
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import assess
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.state.tested import test_step
from sdd_hooks.store import worktree

NOTHING_DONE = Refusal("no-task", "no task has commits on this branch", ("sdd-hooks status",))


def check_strays(branch: Branch) -> list[Refusal]:
    adopt = ""
    if (started := branch.started) and branch.adoptable:
        stage = FINAL if started.task_id == FINAL else "spec"
        adopt = f"{test_step(branch)} && {review_step(started.task_id, stage)}"
    return [
        refusal
        for commit in branch.strays()
        for refusal in ownership.check_unowned(
            [commit], branch.policy, adopt * (commit in branch.adoptable)
        )
    ]


def check_none_open(task_list: TaskList) -> list[Refusal]:
    """Why some task that was begun, or some commit, is not settled."""
    branch = task_list.branch
    refusals = check_strays(branch)
    for entry in task_list.unfinished:
        assert entry.standing
        refusals += _check_complete(branch, entry.standing)
    return refusals


def _check_complete(branch: Branch, standing: ReviewState) -> list[Refusal]:
    refusals = [*status.check_undamaged(standing.task), *status.check_unblocked(standing)]
    if not status.is_skipped(standing.task):
        for refusal in standing.check_approved():
            waits = refusal.rule in ("review-missing", "review-stale")
            refusals.append(
                refusal._replace(next=ways_to_finish(branch, standing)) if waits else refusal
            )
    return refusals


def ways_to_finish(branch: Branch, standing: ReviewState) -> tuple[str, ...]:
    """The very next command, then the reviews that are still owed."""
    owed = standing.ways_to_pass(standing.due) if standing.due else ()
    both = [review_step(standing.task.task_id, "both")] * (
        standing.due == "spec" and len(owed) == 1
    )
    return distinct([step_for(branch, standing), *owed, *both])


def check_can_advance(task_list: TaskList) -> list[Refusal]:
    branch = task_list.branch
    refusals = check_none_open(task_list)
    if branch.started:
        standing = task_list.in_hand()
        if not any(each.task and branch.is_started(each.task) for each in task_list.unfinished):
            refusals += _check_complete(branch, standing)
        if not refusals and not status.is_skipped(standing.task):
            refusals += assess(branch, standing.task).refusals
    return refusals


def check_all_done(task_list: TaskList) -> list[Refusal]:
    """Why the final review is not due yet."""
    refusals = [
        refusal
        for refusal in check_none_open(task_list)
        # Under `start final`, the final review is what adopts them.
        if not (task_list.final and refusal.commit in {c.sha for c in task_list.branch.adoptable})
    ]
    if left := [entry.task_id for entry in task_list.to_do]:
        names = ", ".join(left[:10]) + ", ..." * bool(left[10:])
        steps = (f"sdd-hooks start {left[0]}", f'sdd-hooks skip {" ".join(left)} --reason "<why>"')
        refusals.append(Refusal("task-open", f"the plan has tasks left to do: {names}", steps))
    return refusals


def step_for(branch: Branch, standing: ReviewState) -> str:
    """The next command for one task that is not finished."""
    task = standing.task
    if held := [*status.check_unblocked(standing), *status.check_undamaged(task)]:
        return held[0].next[0]
    started = branch.is_started(task)
    if started and task.assignment and branch.adoptable:
        standing = branch.standing(task := branch.as_next_stamped(task.assignment))
    stage = standing.due or "spec"
    needs_code = standing.is_unfixed(stage) or not task.commits
    if needs_code and not started:
        return f"sdd-hooks start {task.task_id}"
    if started and (commit := _commit_step(branch, task)):
        return commit
    if needs_code and task.commits:
        return fix_step(task.task_id)
    if needs_code and not _last_tested(branch, task):
        return test_step(branch, task)
    if needs_code and scope_check.scope_of(task, branch.policy).patterns:
        return f"sdd-hooks brief implementer {task.task_id}"  # it names files, and has changed none
    refusals = assess(branch, task).refusals
    if refusals and refusals[0].rule in ("out-of-scope", "format-only") and not started:
        return f"sdd-hooks start {task.task_id}"
    return refusals[0].next[0] if refusals else review_step(task.task_id, stage)


def _last_tested(branch: Branch, task: Task) -> Content | None:
    """What the task's latest run saw, unless that run failed."""
    run = next((each for each in reversed(branch.ledger.runs) if each.task_uid == task.uid), None)
    return run.content if run and (run.outcome is None or run.outcome.passed) else None


def _commit_step(branch: Branch, task: Task) -> str | None:
    """If the latest run passed and there is work to commit, the way to get it in."""
    tested = _last_tested(branch, task)
    if not tested or tested.tree != branch.head_tree:
        return None
    scope = scope_check.scope_of(task, branch.policy)
    work = {
        path: state
        for path, state in worktree.snapshot(branch.repo, is_litter).content.files.items()
        if path != task.plan and admit(scope, path, is_new=False).allowed
        if path in scope.patterns or branch.state.dirty.get(path) != state
    }
    if not work.items() <= tested.files.items():
        return test_step(branch, task)
    return f'git add -- {pathspecs(work)} && git commit -m "<the message>"' if work else None


def next_step(task_list: TaskList) -> str | None:
    """None when there is nothing left to do."""
    branch = task_list.branch
    if branch.started:
        standing = task_list.in_hand()
        if standing.due or status.check_unblocked(standing) or branch.adoptable:
            return step_for(branch, standing)
    if task_list.unfinished and (waiting := task_list.unfinished[0].standing):
        return step_for(branch, waiting)
    if strays := check_strays(branch):
        return strays[0].next[0]
    if branch.started and branch.started.task_id != FINAL:
        return "sdd-hooks advance"
    if task_list.to_do:
        return f"sdd-hooks start {task_list.to_do[0].task_id}"
    if not (task_list.plan or task_list.shown):
        return "sdd-hooks start <task> --plan <file>"
    if not branch.history.local_tasks or branch.state.finished == branch.repo.head:
        return None
    if not (final := task_list.final and task_list.final.standing):
        return review_step(FINAL, FINAL)
    return step_for(branch, final) if final.due else "sdd-hooks finish"
