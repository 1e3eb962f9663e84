"""The tasks that a drive has before it, read afresh from history and the ledger."""

from typing import NamedTuple

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import FINAL
from sdd_hooks.rules.reviews import Standing
from sdd_hooks.rules.status import FINISHED
from sdd_hooks.workflow import planning, reviewing
from sdd_hooks.workflow.branch import Branch
from sdd_hooks.workflow.roster import Entry, Roster
from sdd_hooks.workflow.starting import FINAL_TITLE

DEFAULT_TIMEOUT = 1800.0


class Orders(NamedTuple):
    plan: str | None = None
    agent: str | None = None
    task: str | None = None
    reviews_only: bool = False
    allow_trunk: bool = False
    timeout: float = DEFAULT_TIMEOUT


def open_roster(orders: Orders) -> Roster:
    branch = Branch.open()
    branch.require_settled()
    if orders.plan:
        return Roster(branch, planning.choose_plan(branch, orders.plan))
    return Roster.of(branch)


def require_plan(roster: Roster) -> None:
    """A branch with tasks of its own needs none. Else there must be no doubt which is meant."""
    if roster.branch.started or roster.branch.chronicle.local_tasks:
        return
    try:
        planning.choose_plan(roster.branch)
    except planning.NoPlanError as error:
        (refusal,) = error.refusals
        steps = (each.replace("start <task> --plan", "drive --plan") for each in refusal.next)
        error.refusals = (Refusal(refusal.rule, refusal.message, tuple(steps)),)
        raise


def is_started(roster: Roster, entry: Entry) -> bool:
    return bool(entry.task and roster.branch.is_started(entry.task))


def standing_of(roster: Roster, entry: Entry) -> Standing | None:
    """With the commits that its next stamp adopts. None for a task that is not begun."""
    if entry.task_id == FINAL or is_started(roster, entry):
        task = reviewing.task_under_review(roster, entry.task_id == FINAL, None)
        return roster.branch.standing(task)
    return entry.standing


def ahead(roster: Roster, orders: Orders) -> list[Entry]:
    """In order, and ending with the final review."""
    final = roster.final or Entry(FINAL, FINAL_TITLE, None, None, "pending")
    if orders.task:
        entry = final if orders.task.lower() == FINAL else roster.require(orders.task)
        return [entry] * _is_unfinished(roster, entry)
    started = [each for each in (*roster.planned, *roster.others) if is_started(roster, each)]
    tasks = [each for each in started if _is_unfinished(roster, each)]
    tasks += [each for each in (*roster.unfinished, *roster.to_do) if each not in tasks]
    has_work = any(task.is_open for task in roster.branch.chronicle.local_tasks)
    return tasks + [final] * bool(tasks or (has_work and _is_unfinished(roster, final)))


def _is_unfinished(roster: Roster, entry: Entry) -> bool:
    adopts = is_started(roster, entry) and roster.branch.adoptable
    return entry.status not in FINISHED or entry in roster.unfinished or bool(adopts)


def place_of(roster: Roster, entry: Entry) -> str:
    names = [each.task_id for each in roster.shown]
    if entry.task_id not in names:
        return "whole branch" if entry.task_id == FINAL else "other plan"
    return f"task {names.index(entry.task_id) + 1} of {len(names)}"


def steps_for(roster: Roster, entry: Entry, orders: Orders) -> list[str]:
    """What is left of a task, if nothing goes wrong."""
    standing = standing_of(roster, entry)
    stages = [FINAL] if entry.task_id == FINAL else ["spec", "quality"]
    worker = "implementer" if entry.task_id != FINAL and entry.status not in FINISHED else ""
    if standing and standing.due and entry.status not in ("pending", "in_progress"):
        stages = stages[stages.index(standing.due) :]
        worker = "fixer" if standing.is_unfixed(standing.due) else ""
    return [*[worker, "checks", "commit"] * bool(worker and not orders.reviews_only), *stages]
