"""A plan, as its reader understood it, and the names by which people call its tasks."""

import re
import unicodedata

from sdd_hooks.model.quick_typing import NamedTuple

# The formats whose tasks are a sentence or two, and leave files and tests to the rest of the plan.
CHECKLISTS = ("spec-kit", "kiro", "openspec", "cursor", "task-master")


class PlanTask(NamedTuple):
    task_id: str  # "task-3"; distinct within the plan even where labels repeat
    label: str  # as the plan writes it: "3", "4a", "1.2", "T003"
    title: str
    text: str
    files: tuple[str, ...] = ()  # declared files, folders and globs
    ticked: bool = False
    line: int = 0
    mentioned: tuple[str, ...] = ()  # other paths that its text gives it
    staged: tuple[str, ...] = ()  # the paths that its `git add` lines name
    created: tuple[str, ...] = ()  # those of its files that it says are new
    modified: tuple[str, ...] = ()  # those that it says are there already
    parallel_group: int = 0  # shared by the tasks of one section that are marked [P], or a wave
    deleted: tuple[str, ...] = ()  # those of its files that it says are to go
    checks: tuple[str, ...] = ()  # the commands that the plan gives it for a program to run
    is_checkpoint: bool = False  # only a person can pass it


class Box(NamedTuple):
    """A checkbox that is not ticked."""

    line: int
    text: str


class Doubt(NamedTuple):
    """What looks like the start of a task, after a code fence that seems not to be closed."""

    line: int
    text: str
    is_read: bool  # the fence was taken to end before it


class Plan(NamedTuple):
    path: str  # from the repository's root
    format: str
    title: str
    context: str  # what the plan says to all of its tasks
    tasks: tuple[PlanTask, ...]
    loose_boxes: tuple[Box, ...] = ()  # the open boxes that belong to no open task
    doubts: tuple[Doubt, ...] = ()
    requirements: tuple[str, ...] = ()  # the ids that its front matter gives to all its tasks


class Advice(NamedTuple):
    rule: str
    line: int
    task_id: str  # empty if the advice is about no task
    message: str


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
