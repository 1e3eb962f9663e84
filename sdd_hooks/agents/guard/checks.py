"""What an interactive agent is told, and kept from, before git's hooks get their turn.

This runs before every tool call, so each function imports only what it has come to need.
"""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from sdd_hooks.agents.guard import shell_guard
from sdd_hooks.agents.guard.place import enter_folder, enter_session, is_the_sessions
from sdd_hooks.agents.programs.events import TRIGGER, Event
from sdd_hooks.git.disk import slashed
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.step import Blank, sdd

if TYPE_CHECKING:
    from sdd_hooks.git.repo import Repo
    from sdd_hooks.model.ledger import StartedTask
    from sdd_hooks.state.task_list import TaskList

MAX_CONTEXT_CHARS = 10_000
_STATUS = sdd("status", "--short")
_OUR_CALL = r"sdd[-_]hooks\S* hook\b"
_ALL_OFF = r'"disableAllHooks"\s*:\s*true|"hooksConfig"[^}]*"enabled"\s*:\s*false'


def check_command(cwd: str, command: str) -> Refusal | None:
    if (bypass := shell_guard.hook_bypass(command)) and enter_session(cwd):
        return _bypass(bypass)
    if (how := shell_guard.own_verdict(command)) and enter_session(cwd):
        cause = (
            f"`{how}` is no verdict that sdd-hooks could witness. Dispatch a fresh subagent with "
            f"the prompt `{TRIGGER}`, or have a reviewer started"
        )
        return Refusal("unwitnessed", cause, (sdd("review", "--agent", Blank("agent program")),))
    return None


def for_the_person(cwd: str, command: str) -> str:
    """Say why the command is a person's to approve, if it is."""
    verb = shell_guard.persons_command(command)
    return f"`sdd-hooks {verb}` is a person's decision" if verb and enter_session(cwd) else ""


def _bypass(how: str) -> Refusal:
    cause = (
        f"{how}. Work with the hooks on, and if they refuse, follow a `next:` line. "
        "Skipping them gains nothing: reviews and `verify` judge every commit again"
    )
    return Refusal("hook-bypass", cause, (_STATUS,))


def check_edit(edit: Event, file: str) -> Refusal | None:
    """Judge the file where it really is, by the task started in that worktree."""
    from sdd_hooks.model.task import Task
    from sdd_hooks.state import task_scope
    from sdd_hooks.store import ledger

    cwd = edit.cwd
    file = os.path.realpath(os.path.join(cwd, file))
    if _unhooks(edit, file) and enter_session(cwd):
        return _bypass(f"an edit of {file} could switch the hooks off")
    where = enter_folder(os.path.dirname(file))
    if not where or where.merging or where.rebasing:  # a conflict may be in any file
        return None
    if not (started := ledger.state_of(where, ledger.read_ledger(where)).started):
        return None
    path = slashed(os.path.relpath(file, where.root))
    # Most edits are settled without reading the task's commits, which can only allow more.
    if task_scope.allowed(where, started.policy, Task.from_ledger(started), [path]):
        return None
    if not (_is_task_work(where, started, path) and is_the_sessions(where, cwd)):
        return None
    return _check_with_history(where, started, path, edit)


def _unhooks(edit: Event, file: str) -> bool:
    """Tell whether the edit is of git's own files, or takes our hooks out of the settings."""
    if not shell_guard.is_wiring(file):
        return False
    if shell_guard.is_wiring(file, in_git_only=True) or re.search(_ALL_OFF, edit.text):
        return True
    old = edit.replaced or ""
    if edit.replaced is None:
        with suppress(OSError), open(file, encoding="utf-8", errors="replace") as whole:
            old = whole.read()
    return len(re.findall(_OUR_CALL, edit.text)) < len(re.findall(_OUR_CALL, old))


def _is_task_work(where: "Repo", started: "StartedTask", path: str) -> bool:
    from sdd_hooks.git import worktree
    from sdd_hooks.plans.places import is_plan_path

    # What it will hold is not known yet. If it turns out to be no plan, git's hook says so.
    if path == started.scope.plan or is_plan_path(path, started.policy.plans):
        return False
    return not worktree.is_ignored(where.root, path)


def _check_with_history(
    where: "Repo", started: "StartedTask", path: str, edit: Event
) -> Refusal | None:
    from sdd_hooks.model import steps
    from sdd_hooks.model.step import shell
    from sdd_hooks.next import ways_out
    from sdd_hooks.rules.facts import Facts
    from sdd_hooks.rules.judge import Gate
    from sdd_hooks.rules.reviews import FINISHED
    from sdd_hooks.state.branch import Branch
    from sdd_hooks.state.facts import work_facts
    from sdd_hooks.store import dispatches

    branch = Branch(where, narrow=True)
    work = work_facts.of_edit(branch, task := branch.task_of(started), path)
    if not (refusals := ways_out.refusals(Facts(branch.policy, [work]), Gate.STAGE, branch)):
        return None
    if (status := branch.reviews(task).status) in FINISHED:  # this is between two tasks
        return None
    cause = f"{refusals[0].message}\n    Leave the file alone unless this task needs it"
    ways, state = [*refusals[0].next], dispatches.of_worktree(where)
    if branch.policy.allows("no-task") and not state.at_work:
        cause += (
            ", or the user wants a fix beside the plan. For that, set the task aside with `stop`, "
            'which keeps its reviews, and commit with --trailer "Sdd-No-Task: WHY"'
        )
        # Whoever has subagents do the task, or has handed it in, is not at work on it.
        is_likely = state.session == edit.session or status.endswith("_review")
        ways.insert(0 if is_likely else len(ways), steps.STOP._replace(exception="no-task"))
    here = enter_folder(edit.cwd)
    go_there = None if here and here.root == where.root else shell("cd", where.root)
    return refusals[0]._replace(message=cause, next=tuple(s.after(go_there) for s in ways))


def reminder(cwd: str) -> str:
    """Return what `status --short` prints, if there is any work to remember."""
    from sdd_hooks.commands import status
    from sdd_hooks.next.due import what_is_due
    from sdd_hooks.next.printing import runnable

    task_list = _task_list(cwd)
    if not (task_list and (task_list.shown or task_list.branch.started)):
        return ""
    document = status.document(task_list, due := what_is_due(task_list))
    ending = f"\nnext: {runnable(document['next'])}" if document["next"] else ""
    if document["next"] and not document["next"].calls("finish"):
        ending += (
            f"\nTo go on with the plan, dispatch a fresh subagent with the prompt `{TRIGGER}`."
        )
    ending = ending[: MAX_CONTEXT_CHARS // 2]
    return (
        "\n".join(status.recap(task_list, due, document))[: MAX_CONTEXT_CHARS - len(ending) - 1]
        + ending
    )


def check_stop(cwd: str) -> Refusal | None:
    """Object to the end of a turn that leaves committed work unreviewed."""
    from sdd_hooks.next.due import what_is_due
    from sdd_hooks.rules.progress import unapproved

    if not (task_list := _task_list(cwd)) or not (task_list.started or task_list.unfinished):
        return None
    due = what_is_due(task_list)
    if not (reviews := due.reviews) or not (reviews.task.work and reviews.due):
        return None
    if reviews.blocked_by or reviews.needs_fix or reviews.status == "in_progress":
        return None
    way = None if due.role in reviews.stages else due.step
    more = f". Dispatch a fresh subagent with the prompt `{TRIGGER}`, or tell the user of this"
    return next(unapproved(reviews)).with_ways(way, more=more)


def _task_list(cwd: str) -> "TaskList | None":
    from sdd_hooks.state.branch import Branch
    from sdd_hooks.state.task_list import TaskList

    where = enter_session(cwd)
    return TaskList.of(Branch(where)) if where else None
