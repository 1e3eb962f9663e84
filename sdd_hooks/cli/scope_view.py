"""A task's scope, as `scope` and `start` show it."""

from typing import Any

from sdd_hooks.model.task import Task
from sdd_hooks.model.text import cut, plural, shown
from sdd_hooks.scope.admission import granted, may_state_files, scope_of
from sdd_hooks.state.branch import Branch


def scope_document(branch: Branch, task: Task) -> dict[str, Any]:
    found = scope_of(task, branch.policy)
    return {
        "task_id": task.task_id,
        "plan": task.plan or None,
        "files": list(found.patterns),
        "always": list(found.always),
        "added": [addition._asdict() for addition in found.additions],
    }


def scope_lines(branch: Branch, task: Task) -> list[str]:
    found = scope_of(task, branch.policy)
    marks = dict.fromkeys(found.additions, "denied by the policy")
    marks |= dict.fromkeys(granted(task, branch.policy).additions, "added")
    entries = [
        *map(shown, found.patterns),
        *(f"{shown(path)} (always)" for path in found.always),
        *(f"{shown(path)} ({mark}: {reason})" for (path, reason), mark in marks.items()),
    ]
    if found.designed:
        entries.append(f"the {plural(len(found.designed), 'file')} that the plan's design names")
    if may_state_files(task):
        entries.append("the task names no file: state its files, once, with `start --files`")
    entries = cut(entries, 50) or ["no files are named: add them with `scope add`"]
    return [f"  {'' if number else 'scope':7}{entry}" for number, entry in enumerate(entries)]
