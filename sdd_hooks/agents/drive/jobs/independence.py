"""Which of the tasks ahead may be done at the same time."""

from collections.abc import Iterator, Sequence
from itertools import product

from sdd_hooks.agents.drive.route import DriveOptions, tasks_ahead
from sdd_hooks.git import worktree
from sdd_hooks.model.patterns import fixed_part, is_glob, matches
from sdd_hooks.plans.order import prerequisites
from sdd_hooks.scope.admission import task_patterns
from sdd_hooks.state.task_list import Entry, TaskList


def ready(task_list: TaskList, ahead: Sequence[Entry]) -> Iterator[Entry]:
    """Yield those that wait for no unfinished task, and share no file with an earlier one."""
    plan, tracked = task_list.plan, worktree.tracked_paths()
    unfinished, claimed = {entry.task_id for entry in ahead}, list[str]()
    for entry in ahead:
        if not (plan and entry.planned):
            return
        # A task that names no file may need any.
        if not (own := [p for p in task_patterns(entry.planned, tracked) if p != plan.path]):
            return
        is_free = entry.status == "pending" and unfinished.isdisjoint(
            prerequisites(plan, entry.planned)
        )
        if is_free and not any(_overlap(*pair) for pair in product(own, claimed)):
            yield entry
        claimed += own


def rounds(task_list: TaskList, options: DriveOptions) -> list[list[str]]:
    """Return the tasks that would be done together, round by round, if nothing went wrong."""
    if options.jobs == 1 or options.reviews_only:
        return []
    found, ahead, begun = [], tasks_ahead(task_list, options), set[str]()
    for position, entry in enumerate(ahead):
        if entry.task_id not in begun:
            names = [
                e.task_id for e in ready(task_list, ahead[position:]) if e.task_id not in begun
            ]
            if names[1:] and names[0] == entry.task_id:
                found.append(names)
                begun.update(names)
    return found


def _overlap(one: str, other: str) -> bool:
    """Tell whether some path could match both. In doubt, it could."""
    return _reaches(one, other) or _reaches(other, one)


def _reaches(wide: str, narrow: str) -> bool:
    may_hold_more = is_glob(narrow) or "." not in narrow.rstrip("/").rpartition("/")[2]
    if is_glob(wide) and may_hold_more:
        return matches(fixed_part(wide) or ".", fixed_part(narrow))
    return matches(wide, fixed_part(narrow))
