"""Which task a commit means, though plans are moved, ticked, renumbered, revised and replaced.

A task's key is made at its first `start` and never changes. It is a row of short hashes: where the
plan was, the plan's title, the task's title, and a sample of the other tasks' titles.
"""

import os
import re
from collections.abc import Sequence

from sdd_hooks.model.hashing import sha256
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.scope import Addition, Scope
from sdd_hooks.model.task import Task

TITLE_CHARS = 100  # of a title, in a stamp
_WIDTH = 4
_SAMPLE = 5


def _digest(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()


def plain_title(title: str) -> str:
    return re.sub(r"\W+", "", title.casefold())


def _title_hash(title: str) -> str:
    return _digest(plain_title(title))[:_WIDTH]


def _title_hashes(key: str) -> list[str]:
    return [key[start : start + _WIDTH] for start in range(2 * _WIDTH, len(key), _WIDTH)]


class PlanOutline:
    """A plan's titles, which outlast a move and most revisions."""

    def __init__(self, plan: Plan) -> None:
        self._place = _digest(plan.path)[: 2 * _WIDTH]
        self._title = _title_hash(plan.title)
        self._by_id = {task.task_id: task for task in plan.tasks}
        self._by_title: dict[str, list[PlanTask]] = {}
        for task in plan.tasks:
            self._by_title.setdefault(_title_hash(task.title), []).append(task)
        self._sample = sorted(self._by_title)[: _SAMPLE + 1]

    @staticmethod
    def has_titles(key: str) -> bool:
        return len(_title_hashes(key)) > 1

    def key_for(self, task: PlanTask) -> str:
        own = _title_hash(task.title)
        others = [each for each in self._sample if each != own]
        return "".join([self._place, self._title, own, *others[:_SAMPLE]])

    def recognises(self, key: str) -> bool:
        """Tell whether the key was made from this plan, as it was then."""
        if len(hashes := _title_hashes(key)) < 2:
            return True  # a plain key tells nothing
        title, *tasks = hashes
        survivors = [title == self._title, *(each in self._by_title for each in tasks)]
        return all(survivors[:2]) or 2 * sum(survivors) > len(survivors)

    def task_for(self, task: Task) -> PlanTask | None:
        """Return the planned task with this one's title, under any label; else with its label."""
        labelled, hashes = self._by_id.get(task.first_id), _title_hashes(task.key)
        titled = self._by_title.get(hashes[1], []) if hashes[1:] else []
        if labelled in titled or not hashes[1:]:
            return labelled
        title = plain_title(task.title[:TITLE_CHARS])  # the hashes are too short to go by alone
        if same := [each for each in titled if plain_title(each.title[:TITLE_CHARS]) == title]:
            return same[0] if len(same) == 1 else None
        return labelled if labelled and _is_retitled(task, labelled, hashes[2:]) else None


def _is_retitled(task: Task, labelled: PlanTask, other_titles: list[str]) -> bool:
    """Tell a task that was reworded from one whose label has passed to other work."""
    if _title_hash(labelled.title) in other_titles:
        return False
    known = task.started.scope.patterns if task.started else task.stamped_patterns
    names = {os.path.basename(path.rstrip("/")) for path in labelled.files}
    return not (known and names) or any(os.path.basename(p.rstrip("/")) in names for p in known)


def plain_key(origin: str) -> str:
    """Return a key with no titles in it, for a task that is in no plan."""
    return _digest(origin)[: 2 * _WIDTH]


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
    known = {*scope.given, *scope.always}
    return scope._replace(
        patterns=tuple(each for each in scope.patterns if each in patterns),
        always=tuple(each for each in scope.always if each in always),
        additions=(
            *scope.additions,
            *(Addition(path, why) for path in patterns if path not in known),
            *(Addition(path, "the policy was revised") for path in always if path not in known),
        ),
    )
