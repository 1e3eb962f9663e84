"""`plan check`: advice on the plans that can be read, and a refusal for each that cannot."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.plan import Advice, Plan
from sdd_hooks.model.text import one_line, plural, shown
from sdd_hooks.plans.reader import NoTasksError, UnreadablePlanError, read_plan
from sdd_hooks.rules.plan_advice import advise
from sdd_hooks.store import git

_NOTE = re.compile(
    r"(?i)(?<![a-z])(?:readme|index|design|notes?|spec(?:ification)?s?|requirements|research|adr"
    r"|rfc|proposal|brainstorm\w*|analysis|report|review|results?|summary|template|roadmap|backlog"
    r"|decisions?|architecture|overview|findings|handoff|retro\w*|prd)(?![a-z])"
    r"|设计|設計|说明|說明|笔记|调研|需求|方案|报告|总结|仕様|メモ"
)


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
    """Files such as `.env` exist though git does not list them."""
    return [path for task in plan.tasks for path in task.modified if os.path.lexists(path)]


def _is_note(path: str, error: UnreadablePlanError) -> bool:
    """A document without tasks, whose name or title says that it was not meant to have any."""
    if not isinstance(error, NoTasksError):
        return False
    name = os.path.basename(path)
    return bool(_NOTE.search(name) or _NOTE.search(error.title))
