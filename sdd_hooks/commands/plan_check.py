"""`plan check`: advice on the plans that can be read, and a refusal for each that cannot."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.plan import Advice, Plan
from sdd_hooks.model.text import one_line, plural, shown
from sdd_hooks.plans.reader import NoTasksError, UnreadablePlanError, read_plan
from sdd_hooks.rules.plan_advice import advise
from sdd_hooks.state.plan_files import is_note
from sdd_hooks.store import git


class Checked(NamedTuple):
    plan: Plan
    advice: list[Advice]

    def lines(self) -> Iterator[str]:
        path = shown(self.plan.path)
        for item in self.advice:
            yield f"{path}:{item.line}: advice[{item.rule}]: {one_line(item.message)}"
        verdict = f"{plural(len(self.advice), 'piece')} of advice" if self.advice else "no advice"
        yield f"{path}: {plural(len(self.plan.tasks), 'task')} ({self.plan.format}), {verdict}"


def check(paths: Iterable[str], *, pass_over_notes: bool) -> tuple[list[Checked], list[Refusal]]:
    plans, refusals = [], []
    for path in paths:
        try:
            plans.append(read_plan(path))
        except UnreadablePlanError as error:
            if not (pass_over_notes and _is_note(path, error)):
                refusals.append(bad_plan(error))
    return advised(plans), refusals


def advised(plans: list[Plan]) -> list[Checked]:
    existing = git.fields("ls-files", "-zco", "--exclude-standard") if plans else []
    return [Checked(plan, advise(plan, [*existing, *_ignored(plan)])) for plan in plans]


def bad_plan(error: UnreadablePlanError) -> Refusal:
    return error.refusals[0]._replace(rule="bad-plan")


def _ignored(plan: Plan) -> list[str]:
    """Return the files, such as `.env`, that exist though git does not list them."""
    return [path for task in plan.tasks for path in task.modified if os.path.lexists(path)]


def _is_note(path: str, error: UnreadablePlanError) -> bool:
    return isinstance(error, NoTasksError) and is_note(path, error.title)
