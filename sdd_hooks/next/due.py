"""What is due on the branch: the one command to run next."""

from sdd_hooks.model import steps
from sdd_hooks.model.step import Blank, Step, sdd
from sdd_hooks.next import plan_warnings
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.reviews import FinalReview
from sdd_hooks.state import elsewhere
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts, tested
from sdd_hooks.state.facts.task_step import step_for
from sdd_hooks.state.task_list import TaskList


def next_step(task_list: TaskList) -> Step | None:
    """Return the command that the next gate would take, or its first way out. None at the end."""
    return _way_to_settle(task_list) or _way_on(task_list)


def _way_to_settle(task_list: TaskList) -> Step | None:
    """Return what the tasks that are begun still need."""
    branch, started = task_list.branch, task_list.started
    if started and (started.due or started.blocked_by or branch.adoptable):
        step = step_for(branch, started)
        if not (isinstance(started, FinalReview) and step.calls("review")):  # which asks for more
            return step
    if task_list.unfinished and (waiting := task_list.unfinished[0].reviews):
        return step_for(branch, waiting)
    if isinstance(started, FinalReview) and started.due and not task_list.to_do:
        return _way_to_finish(task_list)
    if not (started or branch.history.tasks_here):
        return None
    refusals = judge(branch_facts.for_advancing(task_list), Gate.ADVANCE)
    return refusals[0].next[0] if refusals else None


def _way_on(task_list: TaskList) -> Step | None:
    branch = task_list.branch
    is_begun = bool(branch.started or branch.history.tasks_here)
    is_closed = _is_closed(branch)
    is_concluded = task_list.final and task_list.to_do and not (task_list.owed or is_closed)
    if not is_concluded and _needs_closing(task_list):
        return steps.ADVANCE
    if task_list.to_do and not is_concluded:
        return _way_to_next_task(task_list, is_begun)
    if not (task_list.plan or task_list.shown):
        ways = (
            each.way for each in plan_warnings.places_of_other_plans(task_list) if each.is_local
        )
        return next(ways, sdd("start", steps.TASK, "--plan", Blank("file")))
    if not is_begun or is_closed:
        return None
    return _way_to_finish(task_list)


def _is_closed(branch: Branch) -> bool:
    """Tell whether `finish` has closed it. Trunk stays so until another task has a commit."""
    history, finished = branch.history, branch.state.finished
    if branch.landed or finished not in history.by_sha:
        return finished == branch.repo.head
    return not any(commit.stamp.task_id for commit in history.since(finished))


def _needs_closing(task_list: TaskList) -> bool:
    """Tell whether a task is started that only `advance` would close, since `finish` is not due."""
    started, final = task_list.started, task_list.final
    is_approved = final and not (final.due or task_list.to_do)
    return bool(started) and not (isinstance(started, FinalReview) or is_approved)


def _way_to_next_task(task_list: TaskList, is_begun: bool) -> Step:
    task_id = task_list.to_do[0].task_id
    places = () if is_begun else plan_warnings.places_of_this_plan(task_list)
    way = next((each.way for each in places if each.is_local and task_id in each.task_ids), None)
    return way or elsewhere.start_on_a_branch(task_list.branch, task_id)


def _way_to_finish(task_list: TaskList) -> Step | None:
    final = task_list.final_to_record()
    if final.needs_fix or final.blocked_by:
        return step_for(task_list.branch, final)
    if final.due:
        refusals = judge(*branch_facts.for_review(task_list, final))
        return refusals[0].next[0] if refusals else final.review_step()
    from sdd_hooks.state.facts import range_facts

    plain = range_facts.gather(task_list.branch.repo, task_list.branch.range).facts
    refusals = judge(branch_facts.for_finishing(task_list), Gate.FINISH)
    refusals = refusals or judge(plain, Gate.VERIFY | Gate.REQUIRE_FINAL)
    if not refusals and tested.of_head(task_list.branch).uncommitted:  # the suite is yet to run
        refusals = branch_facts.unless_committed(task_list.branch)
    if refusals:
        return refusals[0].next[0]
    # Another worktree may have merged it here, and then there is nothing to close.
    branch = task_list.branch
    return None if branch.is_trunk and not branch.state.began else sdd("finish")
