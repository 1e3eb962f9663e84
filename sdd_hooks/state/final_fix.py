"""Whether a commit comes after the last task, and so is a fix for the final review."""

from collections.abc import Collection
from contextlib import suppress

from sdd_hooks.model.errors import StopError
from sdd_hooks.model.task import Task
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.state import targets, task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.task_list import TaskList


def would_take(branch: Branch, paths: Collection[str]) -> bool:
    """Tell whether `start final` would pass and admit these files, and no task awaits them."""
    if branch.is_trunk or not any(task.is_open for task in branch.history.tasks_here):
        return False
    with suppress(StopError):  # a plan that cannot be read is for other commands to tell of
        task_list = TaskList.of(branch)
        is_awaited = any(each.reviews and each.reviews.needs_fix for each in task_list.unfinished)
        if is_awaited or (task_list.started and task_list.started.due):
            return False
        fixes = Task.from_ledger(targets.as_started(targets.final_fixes(task_list)))
        work = [path for path in paths if not branch.history.is_paperwork(path)]
        is_admitted = task_scope.allowed(branch.repo, branch.policy, fixes, work) == work
        return is_admitted and not judge(branch_facts.for_final_fixes(task_list), Gate.FINAL_REVIEW)
    return False
