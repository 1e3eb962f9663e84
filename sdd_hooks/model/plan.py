"""A plan, as its reader understood it."""

from typing import NamedTuple


class PlanTask(NamedTuple):
    task_id: str  # "task-3"; distinct within the plan even where labels repeat
    label: str  # as the plan writes it: "3", "4a", "1.2", "T003"
    title: str
    text: str
    files: tuple[str, ...] = ()  # declared files, folders and globs
    ticked: bool = False
    line: int = 0


class Plan(NamedTuple):
    path: str  # from the repository's root
    format: str
    title: str
    context: str  # what the plan says to all of its tasks
    tasks: tuple[PlanTask, ...]
