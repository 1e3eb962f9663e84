"""What a revision did to a plan's tasks."""

from collections.abc import Sequence

from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.scope import Addition, Scope
from sdd_hooks.rules.identity import PlanOutline, plain_title


def successors(old: Plan, new: Plan) -> dict[str, PlanTask]:
    """Return what each old task has become, by its old id. One that was removed is left out."""
    left = {task.task_id: task for task in new.tasks}
    found = {}
    for task in old.tasks:
        if (same := left.get(task.task_id)) and plain_title(same.title) == plain_title(task.title):
            found[task.task_id] = left.pop(task.task_id)
    by_title = {plain_title(task.title): task for task in reversed(left.values())}
    for task in old.tasks:  # renumbered
        if task.task_id not in found and (same := by_title.pop(plain_title(task.title), None)):
            found[task.task_id] = left.pop(same.task_id)
    for task in old.tasks:  # retitled
        same = left.get(task.task_id)
        if task.task_id not in found and same and _has_the_files_of(same, task):
            found[task.task_id] = left.pop(task.task_id)
    return found


def _has_the_files_of(one: PlanTask, other: PlanTask) -> bool:
    return not other.files or not set(one.files).isdisjoint(other.files)


def is_revision(old: Plan, new: Plan) -> bool:
    """Tell whether it is still the same plan, and not another one at the same path."""
    if old is new:
        return True
    kept = successors(old, new)
    titles = [(t.title, kept[t.task_id].title) for t in old.tasks if t.task_id in kept]
    # Two plans may well each have a first task that changes the same file.
    titles += [(old.title, new.title)] if kept else []
    return any(plain_title(then) == plain_title(now) for then, now in titles)


def is_same_plan(old: Plan, new: Plan) -> bool:
    """Tell whether a plan at another path is this one, moved."""
    return PlanOutline(new).recognises(PlanOutline(old).key_for(old.tasks[0]))


def removed_tasks(old: Plan, new: Plan | None) -> list[PlanTask]:
    """Return the tasks that were still to do, and are gone. `new` is None if the plan is."""
    kept = successors(old, new) if new else {}
    return [task for task in old.tasks if not task.ticked and task.task_id not in kept]


def revised(scope: Scope, patterns: Sequence[str], always: Sequence[str], why: str) -> Scope:
    """Return the scope with these patterns in place of its own. What is new is an addition."""
    known = {*scope.patterns, *scope.always, *(added.path for added in scope.additions)}
    return scope._replace(
        patterns=tuple(each for each in scope.patterns if each in patterns),
        always=tuple(each for each in scope.always if each in always),
        additions=(
            *scope.additions,
            *(Addition(path, why) for path in patterns if path not in known),
            *(Addition(path, "the policy was revised") for path in always if path not in known),
        ),
    )
