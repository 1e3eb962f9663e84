"""What is due on the branch. `status`, an agent's session and `drive` all ask here."""

from sdd_hooks.model import steps
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Blank, Step, sdd
from sdd_hooks.next import plan_warnings, task_due, ways_out
from sdd_hooks.next.task_due import Due, refused
from sdd_hooks.rules.judge import Gate
from sdd_hooks.rules.progress import may_wait
from sdd_hooks.state import elsewhere
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts, range_facts
from sdd_hooks.state.task_list import TaskList, names_final
from sdd_hooks.state.typist import agent_at_the_keys


def what_is_due(task_list: TaskList, only: str | None = None, *, on_disk: bool = True) -> Due:
    """Return the role, the task and the step that come next, on the branch or `only` on one task.

    `on_disk` counts uncommitted files as work that is to be committed.
    """
    if only:
        return _of_named(task_list, only, on_disk)
    due = _in_turn(task_list, on_disk)
    # Agents go by the role, and so review as they go.
    if due.step and due.step.calls("review") and not agent_at_the_keys():
        return due._replace(step=_way_ahead(task_list, due, on_disk) or due.step)
    return due


def _way_ahead(task_list: TaskList, due: Due, on_disk: bool) -> Step | None:
    """Return what an author can get on with, where the policy lets the review wait."""
    branch, reviews = task_list.branch, due.reviews
    if not (reviews and may_wait(reviews, branch.policy)):
        return None
    if not (branch.started or branch.is_ours(reviews)):
        return None
    for each in filter(None, (entry.reviews for entry in task_list.unfinished)):
        if each.needs_fix or not may_wait(each, branch.policy):
            return task_due.of_task(branch, each, on_disk=on_disk).step
    if task_list.is_fixing_the_branch or not (branch.started or task_list.owed):
        return None
    refusals = ways_out.refusals(branch_facts.for_advancing(task_list), Gate.ADVANCE, branch)
    return refusals[0].next[0] if refusals else steps.ADVANCE


def _in_turn(task_list: TaskList, on_disk: bool) -> Due:
    branch, started = task_list.branch, task_list.started
    if started and may_wait(started, branch.policy) and not started.task.is_open:
        started = None  # it has landed
    if started and (started.due or started.blocked_by or branch.adoptable):
        due = task_due.of_task(branch, started, on_disk=on_disk)
        if due.role != FINAL:  # which asks more of the branch than its fixes do
            return due
    if task_list.unfinished and (waiting := task_list.unfinished[0].reviews):
        return task_due.of_task(branch, waiting, on_disk=on_disk)
    if started and started.due and not task_list.to_do:
        return _of_branch(task_list, on_disk)
    if task_list.has_unreviewed_fixes and task_list.owed:  # no final review is taken before those
        return _after_the_tasks_begun(task_list, True, on_disk)
    is_begun = bool(started or branch.history.tasks_here)
    facts = is_begun and branch_facts.for_advancing(task_list)
    if facts and (refusals := ways_out.refusals(facts, Gate.ADVANCE, branch)):
        return refused(started, refusals, "fixer" if started and facts.work else "")
    return _after_the_tasks_begun(task_list, is_begun, on_disk)


def _of_named(task_list: TaskList, name: str, on_disk: bool) -> Due:
    branch = task_list.branch
    if names_final(name):
        is_open = branch.adoptable or task_list.final_outcome != "approved"
        return _of_branch(task_list, on_disk) if is_open else Due(None)
    entry = task_list.require(name)
    if entry not in task_list.ahead:
        return Due(None)
    if entry.reviews and entry.status != "pending":
        return task_due.of_task(branch, entry.reviews, on_disk=on_disk)
    return Due(steps.start(entry.task_id), to_start=entry.task_id)


def _after_the_tasks_begun(task_list: TaskList, is_begun: bool, on_disk: bool) -> Due:
    branch, final = task_list.branch, task_list.final
    is_closed = _is_closed(branch)
    # A branch of ad hoc tasks that has come to its final review leaves the plan alone.
    is_concluded = final and task_list.to_do and not (task_list.owed or is_closed)
    task_id = task_list.to_do[0].task_id if task_list.to_do and not is_concluded else ""
    is_approved = final and not (final.due or task_list.to_do)
    if task_list.started and not (is_concluded or is_approved or task_list.is_fixing_the_branch):
        return Due(steps.ADVANCE, to_start=task_id, closes=True)
    if task_id:
        places = () if is_begun else plan_warnings.places_of_this_plan(task_list)
        place = next((each for each in places if each.is_local and task_id in each.task_ids), None)
        step = place.way if place else elsewhere.start_on_a_branch(branch, task_id)
        stop = steps.STOP if task_list.has_unreviewed_fixes else None
        return Due(step.after(stop), to_start=task_id, place=place)
    if not (task_list.plan or task_list.shown):
        place = next(
            (e for e in plan_warnings.places_of_other_plans(task_list) if e.is_local), None
        )
        return Due(
            place.way if place else sdd("start", steps.TASK, "--plan", Blank("file")), place=place
        )
    return _of_branch(task_list, on_disk) if is_begun and not is_closed else Due(None)


def _is_closed(branch: Branch) -> bool:
    """Tell whether `finish` has closed it. Trunk stays so until another task has a commit."""
    history, finished = branch.history, branch.state.finished
    if branch.landed or finished not in history.by_sha:
        return finished == branch.repo.head
    return not any(commit.stamp.task_id for commit in history.since(finished))


def _of_branch(task_list: TaskList, on_disk: bool) -> Due:
    branch, final = task_list.branch, task_list.reviews_of(FINAL)
    if final.needs_fix or final.blocked_by:
        return task_due.of_task(branch, final, on_disk=on_disk)
    if not final.due:
        return Due(_way_to_finish(task_list))
    if refusals := ways_out.refusals(*branch_facts.for_review(task_list, final), branch):
        return refused(final, refusals, "fixer" if task_list.is_fixing_the_branch else "")
    return Due(task_due.way_to_review(branch, final), FINAL, final)


def _way_to_finish(task_list: TaskList) -> Step | None:
    branch = task_list.branch
    plain = range_facts.gather(branch.repo, branch.range)
    refusals = (
        ways_out.refusals(branch_facts.for_finishing(task_list), Gate.FINISH, branch)
        or ways_out.refusals(plain.facts, Gate.VERIFY | Gate.REQUIRE_FINAL, plain)
        or ways_out.refusals(branch_facts.for_testing_head(branch), Gate.COMMIT, branch)
    )
    if refusals:
        return refusals[0].next[0]
    # Another worktree may have merged it here, and then there is nothing to close.
    return None if branch.is_trunk and not branch.state.began else sdd("finish")
