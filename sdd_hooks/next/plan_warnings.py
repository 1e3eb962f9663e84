"""What the list of tasks does not show: work in other places, other plans, and stray boxes."""

from collections.abc import Iterator
from contextlib import suppress

from sdd_hooks.model.errors import StopError
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed, shown
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.state import elsewhere, plan_choice
from sdd_hooks.state.elsewhere import Place
from sdd_hooks.state.history.diffing import plans_of
from sdd_hooks.state.task_list import TaskList

MOST_LISTED = 5


def places_of_this_plan(task_list: TaskList) -> list[Place]:
    """Return the other places that have begun tasks which have no commit here."""
    pending = {entry.task_id for entry in task_list.to_do}
    if task_list.started and not task_list.started.task.commits:
        pending.add(task_list.started.task.task_id)
    if not (task_list.plan and pending):
        return []
    outline, places = PlanOutline(task_list.plan), []
    for place, tasks in elsewhere.tasks_of(task_list.branch, task_list.plan.path).items():
        theirs = (each.task_id for each in map(outline.task_for, tasks) if each)
        if task_ids := distinct(name for name in theirs if name in pending):
            places.append(place._replace(task_ids=task_ids))
    return places


def places_of_other_plans(task_list: TaskList) -> list[Place]:
    """Return where other plans are under way, if this branch has no work of its own."""
    history, own = task_list.branch.history, task_list.plan and task_list.plan.path
    if (
        task_list.started
        or task_list.unfinished
        or (history.tasks_here and task_list.branch.landed)
    ):
        return []
    places = []
    for place, tasks in elsewhere.tasks_of(task_list.branch).items():
        new = [t for t in tasks if t.uid not in history.logs and t.uid not in history.shipped]
        # Every colleague's branch has a plan, which is no news to one who has their own.
        if new and (plan := new[-1].plan) != own and (place.is_local or not own):
            task_ids = distinct(t.task_id for t in new if t.plan == plan and not t.is_final_fixes)
            places += [place._replace(plan=plan, task_ids=task_ids)] if task_ids else []
    return places


def under_way(places: list[Place]) -> Iterator[str]:
    for place in places:
        plan = shown(place.plan) or "the plan"
        yield f"{plan} is under way on {place}: {listed(place.task_ids, MOST_LISTED)}"


def left_undone(task_list: TaskList) -> Iterator[str]:
    """Say what is still open in the branch's plans, though the list of tasks does not have it."""
    branch, plan = task_list.branch, task_list.plan
    if plan and not (task_list.to_do or task_list.unfinished):
        boxes = (f"line {box.line}" for box in plan.loose_boxes)
        if lines := listed(boxes, MOST_LISTED):
            yield f"{shown(plan.path)} has open boxes that are in no task to do: {lines}"
    for path in sorted(plans_of(branch.history.open) - {plan and plan.path}):
        with suppress(StopError):  # one that is gone has its tasks among the removed
            other = TaskList(branch, plan_choice.read(branch.repo, path))
            if left := listed((entry.task_id for entry in other.to_do), MOST_LISTED):
                yield f"{shown(path)} was begun on this branch, and has tasks left to do: {left}"
