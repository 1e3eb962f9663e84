"""Tasks' ids, and the names by which people call tasks."""

import re
import unicodedata

from sdd_hooks.model.plan import Plan, PlanTask


def task_id(name: str) -> str:
    """Return the id for a label or typed name: `3`, `task-3` and `Task 3` all give `task-3`."""
    name = unicodedata.normalize("NFKC", name).strip()
    label = re.sub(r"(?i)^(?:task(?:[\s_#:-]+|(?=\d))|(?:任务|任務|タスク)\s*(?=\d))", "", name)
    label = re.sub(r"[^\w.]+", "-", label).strip("-.")
    if numbered := re.fullmatch(r"(?i)([a-z]?)(\d.*)", label):
        label = numbered[1].upper() + numbered[2].lower()
    return f"task-{label}" if label else "task"


def find_task(plan: Plan, name: str) -> PlanTask | None:
    """Return the task with this id or label, or the only one with this number: `3` is `T003`."""
    wanted = task_id(name).casefold()
    for task in plan.tasks:
        if task.task_id.casefold() == wanted:
            return task
    for prefix in ("", "[a-z]?"):
        pattern = re.compile(rf"task-{prefix}{re.escape(_unpadded(wanted).removeprefix('task-'))}")
        found = [t for t in plan.tasks if pattern.fullmatch(_unpadded(t.task_id.casefold()))]
        if len(found) == 1:
            return found[0]
    if plan.format == "cursor":  # its ids are words, or long and random
        return {f"task-{place}": task for place, task in enumerate(plan.tasks, 1)}.get(wanted)
    return None


def _unpadded(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name)
