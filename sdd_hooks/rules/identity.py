"""Which task a commit means, though plans are moved, ticked, revised and replaced.

A task's key is made at its first `start` and never changes. It is a row of short hashes: where the
plan was, the plan's title, the task's title, and a sample of the other tasks' titles.
"""

import os
import re
from hashlib import sha256

from sdd_hooks.model.plan import Plan, PlanTask

_WIDTH = 4
_SAMPLE = 5


def _digest(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()


def _title_hash(title: str) -> str:
    return _digest(re.sub(r"\W+", "", title.casefold()))[:_WIDTH]


class PlanOutline:
    """A plan's titles, which outlast a move and most revisions."""

    def __init__(self, plan: Plan) -> None:
        self._place = _digest(plan.path)[: 2 * _WIDTH]
        self._title = _title_hash(plan.title)
        self._tasks = {_title_hash(task.title) for task in plan.tasks}

    def key_for(self, task: PlanTask) -> str:
        own = _title_hash(task.title)
        return "".join([self._place, self._title, own, *sorted(self._tasks - {own})[:_SAMPLE]])

    def recognises(self, key: str, task: PlanTask | None = None) -> bool:
        """Whether the key was made from this plan, as it was then, and for this task."""
        hashes = [key[start : start + _WIDTH] for start in range(2 * _WIDTH, len(key), _WIDTH)]
        if len(hashes) < 2:
            return True  # a plain key tells nothing
        title, own, *others = hashes
        if task and own in self._tasks and own != _title_hash(task.title):
            return False  # the plan was renumbered, and the label now names other work
        survivors = [title == self._title, *(each in self._tasks for each in (own, *others))]
        return all(survivors[:2]) or 2 * sum(survivors) > len(survivors)


def plain_key(origin: str) -> str:
    """A key with no titles in it, for a task that is in no plan."""
    return _digest(origin)[: 2 * _WIDTH]
