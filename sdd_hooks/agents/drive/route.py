"""The tasks that a drive has before it, read afresh from history and the ledger."""

from typing import NamedTuple

from sdd_hooks.commands import review as reviewing
from sdd_hooks.commands.start import FINAL_TITLE
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import FINAL
from sdd_hooks.rules.reviews import ReviewState
from sdd_hooks.rules.status import FINISHED
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import Entry, TaskList

DEFAULT_TIMEOUT = 1800.0


class Orders(NamedTuple):
    plan: str | None = None
    agent: str | None = None
    task: str | None = None
    reviews_only: bool = False
    allow_trunk: bool = False
    timeout: float = DEFAULT_TIMEOUT


def open_task_list(orders: Orders) -> TaskList:
    branch = Branch.open()
    branch.require_settled()
    if orders.plan:
        return TaskList(branch, plan_choice.choose_plan(branch, orders.plan))
    return TaskList.of(branch)


def require_plan(task_list: TaskList) -> None:
    """A branch with tasks of its own needs none. Else there must be no doubt which is meant."""
    if task_list.branch.started or task_list.branch.history.local_tasks:
        return
    try:
        plan_choice.choose_plan(task_list.branch)
    except plan_choice.NoPlanError as error:
        (refusal,) = error.refusals
        steps = (each.replace("start <task> --plan", "drive --plan") for each in refusal.next)
        error.refusals = (Refusal(refusal.rule, refusal.message, tuple(steps)),)
        raise


def is_started(task_list: TaskList, entry: Entry) -> bool:
    return bool(entry.task and task_list.branch.is_started(entry.task))


def standing_of(task_list: TaskList, entry: Entry) -> ReviewState | None:
    """With the commits that its next stamp adopts. None for a task that is not begun."""
    if entry.task_id == FINAL or is_started(task_list, entry):
        task = reviewing.task_under_review(task_list, entry.task_id == FINAL, None)
        return task_list.branch.standing(task)
    return entry.standing


def ahead(task_list: TaskList, orders: Orders) -> list[Entry]:
    """In order, and ending with the final review."""
    final = task_list.final or Entry(FINAL, FINAL_TITLE, None, None, "pending")
    if orders.task:
        entry = final if orders.task.lower() == FINAL else task_list.require(orders.task)
        return [entry] * _is_unfinished(task_list, entry)
    started = [
        each for each in (*task_list.planned, *task_list.others) if is_started(task_list, each)
    ]
    tasks = [each for each in started if _is_unfinished(task_list, each)]
    tasks += [each for each in (*task_list.unfinished, *task_list.to_do) if each not in tasks]
    has_work = any(task.is_open for task in task_list.branch.history.local_tasks)
    return tasks + [final] * bool(tasks or (has_work and _is_unfinished(task_list, final)))


def _is_unfinished(task_list: TaskList, entry: Entry) -> bool:
    adopts = is_started(task_list, entry) and task_list.branch.adoptable
    return entry.status not in FINISHED or entry in task_list.unfinished or bool(adopts)


def place_of(task_list: TaskList, entry: Entry) -> str:
    names = [each.task_id for each in task_list.shown]
    if entry.task_id not in names:
        return "whole branch" if entry.task_id == FINAL else "other plan"
    return f"task {names.index(entry.task_id) + 1} of {len(names)}"


def steps_for(task_list: TaskList, entry: Entry, orders: Orders) -> list[str]:
    """What is left of a task, if nothing goes wrong."""
    standing = standing_of(task_list, entry)
    stages = [FINAL] if entry.task_id == FINAL else ["spec", "quality"]
    worker = "implementer" if entry.task_id != FINAL and entry.status not in FINISHED else ""
    if standing and standing.due and entry.status not in ("pending", "in_progress"):
        stages = stages[stages.index(standing.due) :]
        worker = "fixer" if standing.is_unfixed(standing.due) else ""
    return [*[worker, "checks", "commit"] * bool(worker and not orders.reviews_only), *stages]
