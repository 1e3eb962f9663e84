"""Whose turn it is, from the next step that `status` prints."""

import os
from typing import NamedTuple

from sdd_hooks.agents.briefs.subject import actor
from sdd_hooks.model import steps
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Step
from sdd_hooks.next.due import next_step
from sdd_hooks.rules.reviews import ReviewState
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.tested import working_content
from sdd_hooks.state.task_list import TaskList

_MOST_MOVES = 5


class Due(NamedTuple):
    task_list: TaskList
    step: Step | None
    role: str = ""  # none if no subagent can take the step
    reviews: ReviewState | None = None  # of what the step is about


def take_up() -> Due:
    """Start or advance to the task that is next, and return what is due on it."""
    due = as_it_stands(Branch.refreshed())
    for _ in range(_MOST_MOVES):
        if not (due.step and is_a_move(due)):
            break
        from sdd_hooks.commands import start as starting

        _, *words = map(str, due.step.commands[0])
        if due.step == steps.ADVANCE:
            ahead = due.task_list.to_do
            starting.advance(actor("implementer", ahead[0].task_id) if ahead else None)
        elif due.step.calls("start"):
            entry = due.task_list.named(words[1])
            is_new = entry and not (entry.task and entry.task.commits)
            starting.start(words[1], actor=actor("implementer" if is_new else "fixer", words[1]))
        else:
            os.chdir(words[0])
        due = as_it_stands()
    return due


def is_a_move(due: Due) -> bool:
    """Tell whether the step only leads to the work: to its task, or to its worktree."""
    if not due.step or due.step.commands[1:]:
        return False
    words = due.step.commands[0]
    if words[0] == "cd":
        return True
    is_start = due.step == steps.start(words[-1]) and isinstance(words[-1], str)
    return (is_start or due.step == steps.ADVANCE) and not due.task_list.branch.is_trunk


def as_it_stands(branch: Branch | None = None) -> Due:
    branch = branch or Branch.open()
    branch.require_settled()
    branch.on_disk = working_content(branch)
    task_list = TaskList.of(branch)
    step = next_step(task_list)
    blocked = next((each for each in task_list.waiting if each.blocked_by), None)
    if blocked or not step:
        return Due(task_list, step, reviews=blocked)
    first = Step(step.commands[:1])
    if first.calls("review") or first.calls("brief"):
        name = first.commands[0][-1] if first.commands[0][2:] else None
        is_final = name == FINAL
        reviews = task_list.final_to_record() if is_final else task_list.in_hand(name and str(name))
        reviews = reviews if is_final else task_list.to_record(reviews)
        role = reviews.next_stage if first.calls("review") else str(first.commands[0][2])
        return Due(task_list, step, role, reviews)
    if task_list.started and not (step.exception or _is_for_a_person(first)):
        # A commit or a test run, which takes a shell.
        role = "implementer" if task_list.started.role == "implementer" else "fixer"
        return Due(task_list, step, role, task_list.started)
    return Due(task_list, step)


def _is_for_a_person(step: Step) -> bool:
    return any(map(step.calls, ("advance", "start", "stop", "finish", "install", "plan")))
