"""Which of a plan's tasks each begun task is."""

from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.task import Task
from sdd_hooks.rules.identity import PlanOutline
from sdd_hooks.rules.review_state import FINISHED
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch


def begun_uids(branch: Branch, plan: Plan, outline: PlanOutline) -> dict[str, str]:
    """Return the uid under which each planned task was begun, if it was. The latest wins."""
    state, history = branch.state, branch.history
    known = [*history.shipped_tasks, *map(Task.from_ledger, state.stopped)]
    known += map(history.named, history.logs)
    if state.started:
        known.append(Task.from_ledger(state.started))
    found = [(_planned_as(branch, plan, outline, t), t) for t in known if not t.is_final_fixes]
    # A task that has kept its title has the better claim than one that has kept its label.
    found.sort(key=lambda pair: bool(pair[0] and pair[0].title.startswith(pair[1].title)))
    return {planned.task_id: task.uid for planned, task in found if planned}


def _planned_as(branch: Branch, plan: Plan, outline: PlanOutline, task: Task) -> PlanTask | None:
    is_same_file = task.plan == plan.path
    if not is_same_file and (not task.plan or plan_choice.folder_of(branch.repo, task.plan)):
        return None  # its own plan, if it has one, has not moved
    if outline.recognises(task.uid.rpartition(" ")[2]) and (planned := outline.task_for(task)):
        return planned
    # However much the plan is revised in mid-task, the task in hand stays its task.
    if is_same_file and task.started and branch.is_started(task):
        is_in_hand = branch.reviews(branch.task_of(task.started)).status not in FINISHED
        return plan_choice.planned_as(plan, task) if is_in_hand else None
    return None
