"""`start` and `stop`: taking up a task, and leaving it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.model.errors import Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.history import FINAL, Mark, task_uid
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.scope import Addition, Scope
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import one_line
from sdd_hooks.plans.names import find_task
from sdd_hooks.rules.exceptions import denied
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.rules.identity import plain_key
from sdd_hooks.rules.scope_check import revised, stamped_patterns
from sdd_hooks.state import next_step as progress
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import DETACHED, Branch, declared_actor
from sdd_hooks.state.elsewhere import no_task
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import history, ledger, repo, worktree
from sdd_hooks.store.policy import read_policy

FINAL_TITLE = "Final review"


class Target(NamedTuple):
    """The task that `start` was asked for."""

    task_id: str
    key: str
    title: str
    patterns: tuple[str, ...]
    plan: Plan | None
    plan_path: str

    @property
    def uid(self) -> str:
        return task_uid(self.task_id, self.key)


def start(
    name: str,
    *,
    plan_path: str | None = None,
    files: Sequence[str] = (),
    title: str = "",
    base: str | None = None,
    actor: str | None = None,
) -> None:
    with Branch.editing() as branch:
        branch.require_settled()
        task_list, target = _find(branch, name, plan_path, files, one_line(title))
        _refuse_if_another_is_open(task_list, target)
        take_up(branch, target, files=files, base=base, actor=actor)


def _find(
    branch: Branch, name: str, plan_path: str | None, files: Sequence[str], title: str
) -> tuple[TaskList, Target]:
    task_list = (
        TaskList(branch, plan_choice.choose_plan(branch, plan_path))
        if plan_path
        else TaskList.of(branch)
    )
    if name.lower() == FINAL:
        refuse_if_any(progress.check_all_done(task_list))
        return task_list, final_target(task_list)
    entry = task_list.named(name)
    if entry and entry.task and not entry.planned and not plan_path:
        # An ad hoc id that is used again after its task has landed is a new task.
        landed = entry.task.commits and all(commit.landed for commit in entry.task.commits)
        if (entry in task_list.unfinished and not landed) or not (entry.task.plan or landed):
            return task_list, _begun_target(entry.task)
    if files and not (task_list.plan and find_task(task_list.plan, name)):
        if not re.fullmatch(r"\w[\w.+/#-]{0,63}", name):
            raise UsageError(f"{name!r} cannot be a task's id: use one word, such as fix-login")
        task_id = f"task-{name}" if name[0].isdigit() else name
        key = plain_key(branch.repo.head or "")
        return task_list, Target(task_id, key, title or task_id, tuple(files), None, "")
    plan = plan_choice.choose_plan(branch, plan_path)
    task_list = task_list if plan == task_list.plan else TaskList(branch, plan)
    return task_list, planned_target(task_list, name)


def planned_target(task_list: TaskList, name: str) -> Target:
    assert task_list.plan
    task = plan_choice.require_task(task_list.plan, name)
    patterns = plan_choice.patterns_of(task)
    return Target(
        task.task_id,
        task_list.key_for(task),
        task.title,
        patterns,
        task_list.plan,
        task_list.plan.path,
    )


def _begun_target(task: Task) -> Target:
    return Target(task.task_id, task.key, task.title, stamped_patterns(task), None, task.plan)


def final_target(task_list: TaskList) -> Target:
    """Fixes for the final review may touch whatever any task could."""
    branch, plan = task_list.branch, task_list.plan
    begun = task_list.final.task if task_list.final else None
    patterns = distinct(
        [
            *(plan_choice.patterns_of(*plan.tasks) if plan else ()),
            *(path for task in branch.history.local_tasks for path in task.diff.paths),
        ]
    )
    key = begun.key if begun else plain_key(branch.base)
    return Target(FINAL, key, FINAL_TITLE, patterns, plan, plan.path if plan else "")


def _refuse_if_another_is_open(task_list: TaskList, target: Target) -> None:
    branch = task_list.branch
    unfinished = [entry for entry in task_list.unfinished if entry.task]
    if branch.started and branch.started.task_id == FINAL and task_list.final:
        unfinished += [task_list.final] * (task_list.final.status != "complete")
    resuming = any(entry.task and entry.task.uid == target.uid for entry in unfinished)
    refusals = []
    for entry in unfinished:
        assert entry.standing
        task = entry.standing.task
        started = branch.is_started(task)
        # Two tasks can lapse at once. Each must be able to go first, or neither could.
        if task.uid == target.uid or (resuming and not started):
            continue
        cause = f"{task.task_id} is unfinished ({entry.status}), and tasks go one at a time"
        can_leave = started and (resuming or not task.is_open or task.task_id == FINAL)
        steps = (*["sdd-hooks stop"] * can_leave, *progress.ways_to_finish(branch, entry.standing))
        refusals.append(Refusal("task-open", cause, steps))
    refuse_if_any(refusals)


def take_up(
    branch: Branch,
    target: Target,
    *,
    files: Sequence[str] = (),
    base: str | None = None,
    actor: str | None = None,
) -> None:
    state = branch.state
    if branch.started and branch.started.uid == target.uid:
        assignment = branch.started._replace(actor=one_line(actor or "") or branch.started.actor)
    else:
        assignment = _assign(branch, target, actor)
        state = _state_on_entering(branch, target)
    if base:
        assignment = assignment._replace(base=_earlier_base(branch, assignment, base))
    covered = {*assignment.scope.patterns, *(added.path for added in assignment.scope.additions)}
    if extra := [Addition(path, "named at start") for path in files if path not in covered]:
        if "scope-add" in assignment.policy.deny:
            step = f"sdd-hooks start {target.task_id}"
            raise RefusedError([denied("scope-add", "adding files to a task", step)])
        scope = assignment.scope._replace(additions=(*assignment.scope.additions, *extra))
        assignment = assignment._replace(scope=scope)
    state = state._replace(started=assignment, began=state.began or assignment.base)
    branch.save(state, _less_deleted_branches(branch.ledger))


def _less_deleted_branches(book: Ledger) -> Ledger:
    """Every hook reads the ledger, so it must not grow with each branch that there ever was."""
    alive = {DETACHED, *repo.local_branches()}
    return book._replace(branches={k: state for k, state in book.branches.items() if k in alive})


def _assign(branch: Branch, target: Target, actor: str | None) -> StartedTask:
    here = history.mark(branch.repo.head)
    stopped = branch.assignment(target.uid)
    begun = branch.history.tasks([target.uid])
    base = _mark_before(branch, begun[0]) if begun else here
    if stopped and begun:  # leaving a task and coming back must not reread its scope
        scope = stopped.scope._replace(plan=target.plan_path)
        name = one_line(actor or "") or stopped.actor
        return stopped._replace(base=base, started_at=here, actor=name, scope=scope)
    policy = read_policy()
    scope = Scope(target.plan_path, target.patterns, policy.always)
    if stopped:
        scope = revised(stopped.scope._replace(plan=scope.plan), scope.patterns, scope.always)
    return StartedTask(
        *(target.task_id, target.key, target.title, base, here, declared_actor(actor)),
        scope=scope,
        policy=policy,
        plan_copy=ledger.write_plan_copy(branch.repo, target.plan) if target.plan else "",
        questions=stopped.questions if stopped else (),
    )


def _mark_before(branch: Branch, task: Task) -> Mark:
    return history.mark(task.commits[0].parents[0] if task.commits[0].parents else None)


def _state_on_entering(branch: Branch, target: Target) -> BranchState:
    state = branch.state
    dirty = worktree.snapshot(branch.repo, is_litter).content.files
    if state.stopped and state.stopped[-1].uid == target.uid and not state.started:
        # What was made since the task first started is the task's, not the user's own business.
        dirty = {path: before for path, before in state.dirty.items() if path in dirty}
    if target.plan and target.plan.path != state.plan:
        ticked = tuple(plan_choice.ticked_at_outset(branch, target.plan))
        state = state._replace(plan=target.plan.path, ticked=ticked)
    stopped = tuple(each for each in state.stopped if each.uid != target.uid)
    return state._replace(dirty=dirty, stopped=stopped)


def _earlier_base(branch: Branch, assignment: StartedTask, revision: str) -> Mark:
    """The base that was asked for, or the present one if that comes first."""
    if branch.repo.empty_tree.startswith(revision) and len(revision) >= 7:
        return Mark()
    commit = repo.resolve_commit(revision)
    if not commit:
        raise UsageError(f"--base {revision} is not a commit", "git log --oneline")
    if not branch.repo.head or history.merge_base(branch.repo.head, [commit]) != commit:
        raise UsageError(f"--base {revision} is not an ancestor of HEAD", "git log --oneline")
    present = assignment.base.sha
    if not present or history.merge_base(commit, [present]) == present:
        return assignment.base
    return history.mark(commit)


def stop() -> StartedTask | None:
    """Leave the started task, if there is one. No file and no commit changes."""
    with Branch.editing() as branch:
        if started := branch.started:
            branch.save(
                branch.state._replace(started=None, stopped=(*branch.state.stopped, started))
            )
        return started


def advance(actor: str | None = None) -> str | None:
    """Close the task in hand and start the next. Returns the id of the one that was closed."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        refuse_if_any(progress.check_can_advance(task_list))
        if task_list.to_do:
            take_up(branch, planned_target(task_list, task_list.to_do[0].task_id), actor=actor)
        elif branch.started:
            branch.save(branch.state._replace(started=None))
        elif not (task_list.shown or task_list.final):
            raise RefusedError([no_task(branch, None)])
        return branch.started.task_id if branch.started else None
