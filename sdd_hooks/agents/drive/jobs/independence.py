"""Which of the tasks ahead may be done at the same time, or while others are parked."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, product

from sdd_hooks.agents.drive.route import DriveOptions, tasks_ahead
from sdd_hooks.git import worktree
from sdd_hooks.model.patterns import fixed_part, is_glob, matches
from sdd_hooks.model.text import listed
from sdd_hooks.plans.order import prerequisites
from sdd_hooks.scope.admission import task_patterns
from sdd_hooks.state.task_list import Entry, TaskList


class _Ties:
    """What makes one task wait for others."""

    def __init__(self, task_list: TaskList) -> None:
        self._task_list, self._tracked = task_list, worktree.tracked_paths()
        self._files: dict[str, list[str]] = {}

    def files(self, entry: Entry) -> list[str]:
        if entry.task_id not in self._files:
            plan = self._task_list.plan
            named = task_patterns(entry.planned, self._tracked) if entry.planned else ()
            self._files[entry.task_id] = [path for path in named if plan and path != plan.path]
        return self._files[entry.task_id]

    def why_after(self, entry: Entry, earlier: Sequence[Entry]) -> str:
        """Say why it cannot be done before these unfinished tasks are, if it cannot."""
        task_list, plan = self._task_list, self._task_list.plan
        if not earlier:
            return ""
        for each in (*earlier, entry):
            if not each.planned:
                return f"{each.task_id} is not in the plan"
            if task_list.is_checkpoint(each.planned):
                return f"{each.task_id} is a checkpoint"
        assert plan and entry.planned
        needs = prerequisites(plan, entry.planned)
        if names := [each.task_id for each in earlier if each.task_id in needs]:
            return f"the plan does not declare it independent of {listed(names, 3)}"
        for each in earlier:
            if any(_overlap(*pair) for pair in product(self.files(entry), self.files(each))):
                return f"it may share files with {each.task_id}"
        return ""

    def why_not_beside(self, entry: Entry, earlier: Sequence[Entry]) -> str:
        if entry.status != "pending":
            return "it is under way"
        if why := self.why_after(entry, earlier):
            return why
        vague = next((each for each in (*earlier, entry) if not self.files(each)), None)
        return f"{vague.task_id} names no file, and so may need any" if vague else ""


def ready(task_list: TaskList, ahead: Sequence[Entry]) -> Iterator[Entry]:
    """Yield those that may be begun now, beside the earlier ones."""
    ties = _Ties(task_list)
    return (e for n, e in enumerate(ahead) if not ties.why_not_beside(e, ahead[:n]))


def not_held_up(
    task_list: TaskList, ahead: Sequence[Entry], parked: Collection[str]
) -> list[Entry]:
    """Return those that wait for no parked task, not even by way of another."""
    ties, held, free = _Ties(task_list), list[Entry](), list[Entry]()
    for entry in ahead:
        (held if entry.task_id in parked or ties.why_after(entry, held) else free).append(entry)
    return free


def why_in_turn(
    task_list: TaskList, options: DriveOptions, together: list[list[str]]
) -> dict[str, str]:
    """Say of each task but the first why it would not be begun beside the one before it."""
    ties, ahead = _Ties(task_list), tasks_ahead(task_list, options)
    joining = {name for names in together for name in names[1:]}
    return {
        entry.task_id: ties.why_not_beside(entry, [before])
        or ties.why_not_beside(entry, ahead[:position] if options.jobs > 1 else [])
        or ("--jobs is 1" if options.jobs == 1 else "an earlier task goes by itself")
        for position, (before, entry) in enumerate(pairwise(ahead), 1)
        if not (options.reviews_only or entry.task_id in joining)
    }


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
