"""A plan as it was when the branch took it up, and the tasks that have gone from it since."""

import os
from collections.abc import Iterable

from sdd_hooks.model.history import RemovedTask
from sdd_hooks.model.plan import Plan
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules import plan_changes
from sdd_hooks.rules.exceptions import name_for_skipping
from sdd_hooks.rules.identity import PlanOutline
from sdd_hooks.state import plan_files
from sdd_hooks.state.task_history import TaskHistory
from sdd_hooks.store import diffs, repo


def earlier_names(history: TaskHistory, base: str, path: str) -> list[str]:
    """Name the plan's file at the base and, for one that the branch adds, before its first task."""
    commits = (base, history.start_of_plan(path))
    return [f"{commit}:{path}" for commit in commits if commit]


def first_version(path: str, contents: Iterable[bytes | None], now: Plan | None) -> Plan | None:
    """Return the first of these versions of a file that holds the plan which is there now."""
    versions = (plan_files.parsed(path, content) for content in contents)
    return next((v for v in versions if v and (not now or plan_changes.is_revision(v, now))), None)


def removed_tasks(history: TaskHistory, old: Plan, new: Plan | None) -> list[RemovedTask]:
    """Return the tasks that went from the plan, and that no commit has dealt with."""
    if old is new or not (gone := plan_changes.removed_tasks(old, new)):
        return []
    outline = PlanOutline(old)
    begun = [task for task in map(history.named, history.logs) if task.plan]
    settled = {task.task_id for task in begun if task.stamps[-1].skip}
    begun += history.shipped_tasks
    known = (outline.task_for(t) for t in begun if outline.recognises(t.uid.rpartition(" ")[2]))
    done = {planned.task_id for planned in known if planned}
    removed = (RemovedTask(task.task_id, task.title) for task in gone if task.task_id not in done)
    return [task for task in removed if name_for_skipping(task) not in settled]


def removed_in_range(history: TaskHistory, base: str, tip: str) -> list[RemovedTask]:
    """Return the tasks that went from the committed plans on which these commits work."""
    paths = sorted({commit.stamp.plan for commit in history.open} - {""})
    changed = diffs.changed_among(base, tip, paths) if paths else []
    wanted = [[f"{tip}:{path}", *earlier_names(history, base, path)] for path in changed]
    contents = iter(
        repo.read_objects([name for names in wanted for name in names]) if wanted else ()
    )
    removed = []
    for path, names in zip(changed, wanted, strict=True):
        last, *earlier = (next(contents) for _ in names)
        if all(each in (None, last) for each in earlier):
            continue
        new = plan_files.parsed(path, last)
        if old := first_version(path, earlier, new):
            removed += removed_tasks(history, old, new or _moved(history, old, base, tip))
    return removed


def _moved(history: TaskHistory, old: Plan, base: str, tip: str) -> Plan | None:
    name = os.path.basename(old.path)
    paths = [
        path
        for path in diffs.changed_among(base, tip)
        if os.path.basename(path) == name or is_plan_path(path, history.policy.plans)
    ]
    plans = map(plan_files.parsed, paths, repo.read_objects([f"{tip}:{path}" for path in paths]))
    key = PlanOutline(old).key_for(old.tasks[0])
    return next((plan for plan in plans if plan and PlanOutline(plan).recognises(key)), None)
