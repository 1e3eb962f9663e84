"""Which tasks a plan says must come before which."""

import re
from collections.abc import Iterator

from sdd_hooks.model.plan import Plan, PlanTask, find_task
from sdd_hooks.plans.document import passage_of
from sdd_hooks.plans.tasks import TASK_WORD

_WAVE = re.compile(r"(?im)(?:<task\b[^>]*\swave=|<wave>|^[\s*_-]*wave[*_]*:)[\s\"'*_]*(\d{1,6})")
_DEPENDS = r"depends(?:[ _-]on)?|dependenc(?:y|ies)|blocked[ _-]by|依赖"
# With a colon, or as an element or attribute, it lists all that the task needs.
_LIST = re.compile(
    rf"(?im)(?:(?:^|[(\[|.;,—])[\s*_>-]*(?:{_DEPENDS})[*_]*[:：]|\bdepends on:|<(?:{_DEPENDS})>"
    rf"|\s(?:{_DEPENDS})=\")([^\n<\"]*(?:\n +[-*] .*)*)"
)
_REMARK = re.compile(r"(?i)\b(?:depends on|after|requires|blocked by) ([^\n)]*)")
_NOTHING = re.compile(r"(?i)[\W_]*(?:none|nothing|n/a|no\b|无)|[\s*_]*(?:\[\s*\]|[-—–])[\s*_)]*$")
_LABEL = r"[a-z]?\d+[a-z]?(?:\.\d+)*"
_NAMED = re.compile(
    rf"(?i)(?<![^\W_])(?:{TASK_WORD}s?[ -]?)?({_LABEL})"
    rf"(?: ?(?:[-–—]|\.\.|to|through) ?(?:{TASK_WORD} ?)?({_LABEL}))?(?![^\W_])"
)


def prerequisites(plan: Plan, task: PlanTask) -> set[str]:
    """Return the tasks that this one waits for: all earlier ones, unless the plan frees it."""
    earlier = list(plan.tasks[: plan.tasks.index(task)])
    prose = "\n".join(passage_of(task.text).prose)
    lists = [each for each in _LIST.findall(prose) if not _NOTHING.match(each)]
    if wave := _wave(task):
        earlier = [each for each in earlier if _wave(each) < wave]
    elif task.parallel_group:
        while earlier and earlier[-1].parallel_group == task.parallel_group:
            earlier.pop()
    elif _LIST.search(prose) and all(_is_about_tasks(plan, each) for each in lists):
        earlier = []
    named = (name for each in (*lists, *_REMARK.findall(prose)) for name in _named_in(plan, each))
    return {*(each.task_id for each in earlier), *named} - {task.task_id}


def _is_about_tasks(plan: Plan, words: str) -> bool:
    """Tell whether it lists tasks, and not packages or things that we cannot place."""
    return bool(_NAMED.match(words.lstrip(" \n*_#[`-")) and any(_named_in(plan, words)))


def _wave(task: PlanTask) -> int:
    return int(found[1]) if (found := _WAVE.search(task.text)) else 0


def _named_in(plan: Plan, words: str) -> Iterator[str]:
    """Yield the tasks that the words name: singly, as a range, or by the item that they are in."""
    for first, last in _NAMED.findall(words):
        places = [*_places(plan, first), *_places(plan, last or first)]
        if places:
            yield from (each.task_id for each in plan.tasks[min(places) : max(places) + 1])


def _places(plan: Plan, label: str) -> list[int]:
    itself = find_task(plan, label)
    return [n for n, e in enumerate(plan.tasks) if e is itself or e.label.startswith(f"{label}.")]
