"""What an interactive agent is told, and kept from, before git's hooks get their turn.

This runs before every tool call, so each function imports only what it has come to need.
"""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from sdd_hooks.model.errors import CannotRunError, Refusal

if TYPE_CHECKING:
    from sdd_hooks.model.ledger import StartedTask
    from sdd_hooks.state.task_list import TaskList
    from sdd_hooks.store.repo import Repo

MAX_CONTEXT_CHARS = 10_000
_PROJECT = "CLAUDE_PROJECT_DIR"  # where the session began


def check_command(cwd: str, command: str, agent_id: str) -> Refusal | None:
    from sdd_hooks.agents import shell_guard

    if (bypass := shell_guard.hook_bypass(command)) and _enter_session(cwd):
        cause = (
            f"{bypass}. Run it with the hooks on, and if they refuse, follow a `next:` line. "
            "Skipping them gains nothing: reviews and `verify` judge every commit again"
        )
        return Refusal("hook-bypass", cause, ("sdd-hooks status --short",))
    if agent_id and shell_guard.records_verdict(command) and (task_list := _task_list(cwd)):
        task = task_list.in_hand(shell_guard.named_task(command)).task
        edited = task.assignment and agent_id in task.assignment.editors
        if edited and not task_list.branch.policy.allow_self_review:
            cause = (
                f"you edited the files of {task.task_id}, so you cannot give a verdict on it. "
                "Report back, and the controller will have a fresh subagent review it"
            )
            return Refusal("self-review", cause, ("sdd-hooks status --short",))
    return None


def check_edit(cwd: str, file: str, agent_id: str) -> Refusal | None:
    """The file is judged where it really is, by the task started in that worktree."""
    from sdd_hooks.store import ledger

    file = os.path.realpath(os.path.join(cwd, file))
    where = _enter(os.path.dirname(file))
    if not where or where.merging or where.rebasing:  # a conflict may be in any file
        return None
    state = ledger.read_ledger(where).branches.get(where.branch or "HEAD")
    if not (started := state and state.started):
        return None
    path = os.path.relpath(file, where.root)
    in_scope = _admits(where, started, path)
    is_news = bool(agent_id) and agent_id not in started.editors
    if (in_scope and not is_news) or not _is_task_work(where, started, path):
        return None
    if not _is_the_sessions(where, cwd):
        return None
    refusal = None if in_scope else _check_with_history(where, started, path, cwd)
    if is_news and not refusal:
        _remember_editor(started, agent_id)
    return refusal


def _admits(where: "Repo", started: "StartedTask", path: str) -> bool:
    from sdd_hooks.rules.scope import admit
    from sdd_hooks.store.repo import files_among

    if admit(started.scope, path, is_new=False).allowed:
        return True
    base = started.base.sha or where.empty_tree
    return admit(started.scope, path, is_new=True).allowed and not files_among(base, [path])


def _is_task_work(where: "Repo", started: "StartedTask", path: str) -> bool:
    from sdd_hooks.plans.places import is_plan_path
    from sdd_hooks.store import git

    if path == started.scope.plan or is_plan_path(path, started.policy.plans):
        return False
    return git.ask("check-ignore", "-q", "--", f"./{path}", cwd=where.root) is None


def _check_with_history(
    where: "Repo", started: "StartedTask", path: str, cwd: str
) -> Refusal | None:
    """What the task has already committed stays in its scope."""
    from sdd_hooks.model.text import from_root, listed, quote, shown
    from sdd_hooks.rules import scope_check
    from sdd_hooks.rules.scope import admit
    from sdd_hooks.state.branch import Branch
    from sdd_hooks.state.facts import plan_owners

    branch = Branch(where, narrow=True)
    task = branch.task_of(started)
    scope = scope_check.scope_of(task, branch.policy)
    found = [admit(scope, path, is_new=False), *scope_check.admissions(task, branch.policy)]
    if any(each.allowed and each.path == path for each in found):
        return None
    owners = plan_owners(branch, task)(path)
    cause = (
        f"{shown(path)} is outside the scope of {task.task_id}: "
        + (f"it belongs to {', '.join(owners)}" if owners else found[0].why)
        + f". The task names {listed(scope.patterns[:20]) or 'no file'}. "
        "Leave the file alone unless this task needs it"
    )
    steps = [f'sdd-hooks scope add {from_root([path])} --reason "<why>"']
    if "scope-add" in branch.policy.deny:
        steps = ['sdd-hooks ask --revise-plan "<why the task needs this file>"']
    if task.commits and not branch.standing(task).due:
        steps.insert(0, "sdd-hooks advance")
    if (here := _enter(cwd)) is None or here.root != where.root:
        steps = [f"cd {quote(where.root)} && {step}" for step in steps]
    return Refusal("out-of-scope", cause, tuple(steps))


def _remember_editor(started: "StartedTask", agent_id: str) -> None:
    from sdd_hooks.state.branch import Branch

    with Branch.editing() as branch:
        if (now := branch.assignment(started.uid)) and agent_id not in now.editors:
            branch.save(branch.state_with(now._replace(editors=(*now.editors, agent_id))))


def reminder(cwd: str) -> str:
    """What `status --short` prints, if there is any work to remember."""
    from sdd_hooks.commands.report import status_document
    from sdd_hooks.commands.status import recap
    from sdd_hooks.state.program import runnable

    task_list = _task_list(cwd)
    if not (task_list and (task_list.shown or task_list.branch.started)):
        return ""
    document = status_document(task_list)
    ending = f"\nnext: {runnable(document['next'])}"[: MAX_CONTEXT_CHARS // 2]
    return "\n".join(recap(task_list, document))[: MAX_CONTEXT_CHARS - len(ending) - 1] + ending


def check_stop(cwd: str) -> Refusal | None:
    from sdd_hooks.rules import status
    from sdd_hooks.state.next_step import step_for

    if not (task_list := _task_list(cwd)):
        return None
    standings = [task_list.in_hand()] if task_list.branch.started else []
    standings += (entry.standing for entry in task_list.unfinished if entry.standing)
    if any(map(status.blocked_by, standings)):  # only a person can move things on
        return None
    for standing in standings:
        task, stage = standing.task, standing.due
        ready = task.work and status.status_of(standing) != "in_progress"
        if ready and stage and not standing.is_unfixed(stage):
            cause = (
                f"{task.task_id} is committed, and awaits its {stage} review. Have a fresh "
                "subagent review it before you stop, or tell the user that it is unreviewed"
            )
            step = step_for(task_list.branch, standing)
            steps = [step] * (not step.startswith("sdd-hooks review "))
            steps.append(f"sdd-hooks brief {stage} {task.task_id}")
            return Refusal("review-missing", cause, tuple(steps))
    return None


def _task_list(cwd: str) -> "TaskList | None":
    from sdd_hooks.state.branch import Branch
    from sdd_hooks.state.task_list import TaskList

    where = _enter_session(cwd)
    return TaskList.of(Branch(where)) if where else None


def _enter_session(cwd: str) -> "Repo | None":
    project = os.environ.get(_PROJECT)
    return _enter(cwd) or (_enter(project) if project else None)


def _is_the_sessions(where: "Repo", cwd: str) -> bool:
    """Whether the agent works in some worktree of this repository, or began there."""
    folders = filter(None, [cwd, os.environ.get(_PROJECT)])
    found = any(each and each.common_dir == where.common_dir for each in map(_enter, folders))
    os.chdir(where.root)
    return found


def _enter(folder: str) -> "Repo | None":
    """The worktree that holds this folder, or will once it is made."""
    from sdd_hooks.store import repo

    folder = os.path.abspath(folder)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    os.chdir(folder)
    with suppress(CannotRunError):
        return repo.enter()
    return None
