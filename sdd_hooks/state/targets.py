"""The task that a name means, and the scope with which it would start."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from sdd_hooks.git import commits
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.history import task_uid
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.patterns import is_glob
from sdd_hooks.model.plan import Plan, find_task
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL, Question
from sdd_hooks.model.scope import STATED, Addition, Scope
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.plans.identity import plain_key, revised
from sdd_hooks.scope.admission import PROTECTED, may_state_files, promises, swept_folders
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch, declared_actor
from sdd_hooks.state.task_list import TaskList, names_final
from sdd_hooks.store import ledger
from sdd_hooks.store.policy import committed_policy, read_policy


class Target(NamedTuple):
    task_list: TaskList
    uid: str
    title: str
    scope: Scope  # without the policy's part
    plan: Plan | None = None
    questions: tuple[Question, ...] = ()  # which must be answered before any work on it


def find(
    branch: Branch, name: str, plan_path: str | None, files: Sequence[str] = (), title: str = ""
) -> Target:
    named_plan = plan_choice.choose_plan(branch, plan_path) if plan_path else None
    task_list = TaskList(branch, named_plan) if named_plan else TaskList.of(branch)
    if names_final(name):
        return final_fixes(task_list)
    if not plan_path and (task := _begun_outside_the_plan(task_list, name)):
        return Target(task_list, task.uid, task.title, Scope(task.plan, task.stamped_patterns))
    if files and not (task_list.plan and find_task(task_list.plan, name)):
        return _ad_hoc(task_list, name, files, title)
    plan = named_plan or plan_choice.choose_plan(branch)
    return planned(task_list if plan == task_list.plan else TaskList(branch, plan), name)


def _begun_outside_the_plan(task_list: TaskList, name: str) -> Task | None:
    entry = task_list.named(name)
    if not (entry and (task := entry.task)) or entry.planned:
        return None
    # An ad hoc id that is used again after its task has landed is a new task.
    has_landed = task.commits and all(commit.landed for commit in task.commits)
    return task if not has_landed and (entry in task_list.unfinished or not task.plan) else None


def _ad_hoc(task_list: TaskList, name: str, files: Sequence[str], title: str) -> Target:
    if not re.fullmatch(r"\w[\w.+/#-]{0,63}", name):
        raise UsageError(f"{name!r} cannot be a task's id: use one word, such as fix-login")
    task_id = f"task-{name}" if name[0].isdigit() else name
    uid = task_uid(task_id, plain_key(task_list.branch.repo.head or ""))
    return Target(task_list, uid, title or task_id, Scope(patterns=tuple(files)))


def is_wide(pattern: str) -> bool:
    return is_glob(pattern) or pattern.endswith("/") or os.path.isdir(pattern)


def as_stated(
    branch: Branch, started: StartedTask, additions: Sequence[Addition]
) -> list[Addition] | None:
    """Return them as the first scope of a started task that names no file, if they can be."""
    if not (started.scope.names_no_file and may_state_files(branch.task_of(started))):
        return None
    too_much = any(is_wide(path) or path in PROTECTED for path, _ in additions)
    if too_much and not started.policy.allows("scope-add"):
        return None
    return [Addition(path, f"{STATED}: {reason}") for path, reason in additions]


def planned(task_list: TaskList, name: str) -> Target:
    """Return a task of the plan. Files that this branch has added to its list are additions."""
    plan = task_list.plan
    assert plan
    task = plan_choice.require_task(plan, name)
    patterns, before = plan_choice.patterns_of(task), task_list.at_outset.get(task.task_id)
    scope = Scope(plan.path, patterns)
    if not before:
        scope = revised(
            Scope(plan.path), patterns, (), "the task was put in the plan on this branch"
        )
    elif before is not task:
        scope = scope._replace(patterns=plan_choice.patterns_of(before))
        scope = revised(scope, patterns, (), "the plan was revised")
    scope = scope._replace(
        designed=plan_choice.designed_files(task_list.branch, plan),
        swept=swept_folders(task),
        promises=promises(task, plan.path),
        # Or else taking a task's files out of the plan would let it choose others.
        names_no_file=bool(before and not (patterns or plan_choice.patterns_of(before))),
    )
    asked = f"This checkpoint is for a person. Does it pass, and what is decided? {task.title}"
    questions = (Question(asked, is_checkpoint=True),) if task_list.is_checkpoint(task) else ()
    return Target(task_list, task_list.uid_for(task), task.title, scope, plan, questions)


def final_fixes(task_list: TaskList) -> Target:
    """Return the fixes for the final review, which may touch whatever any task could."""
    plan, fixes = task_list.plan, task_list.reviews_of(FINAL).task
    declared = plan_choice.patterns_of(*task_list.at_outset.values()) if plan else ()
    changed = (p for task in task_list.branch.history.all_here for p in task.diff.paths)
    scope = Scope(plan.path if plan else "", distinct([*declared, *changed]))
    return Target(task_list, fixes.uid, fixes.title, scope, plan)


def _always_at_base(branch: Branch, policy: Policy) -> tuple[str, ...]:
    """Return what every task may touch by trunk's policy. What a branch adds to that shows."""
    with suppress(CannotRunError):  # a branch must be able to mend a broken one
        if policy.always and branch.landed and (theirs := committed_policy(branch.landed[0])):
            return theirs.always
    return policy.always


def as_started(target: Target, actor: str | None = None) -> StartedTask:
    """Return the ledger's entry for the task, were it started now."""
    branch = target.task_list.branch
    known = branch.state.task(target.uid)
    here, begun = commits.mark(branch.repo.head), branch.history.tasks([target.uid])
    if known and known is branch.started:
        # After a final review, it takes a new start for a commit to be the task's.
        at = here if branch.history.has_final_review else known.started_at
        return known._replace(actor=actor or known.actor, started_at=at)
    base = commits.mark(next(iter(begun[0].commits[0].parents), None)) if begun else here
    if known and begun:  # leaving a task and coming back must not reread its scope
        scope = known.scope._replace(plan=target.scope.plan)
        return known._replace(base=base, started_at=here, actor=actor or known.actor, scope=scope)
    policy = read_policy()
    scope = target.scope._replace(always=_always_at_base(branch, policy))
    patterns = scope.given
    scope = revised(scope, patterns, policy.always, "")
    if known:
        kept = known.scope._replace(plan=scope.plan, promises=scope.promises)
        scope = revised(kept, patterns, policy.always, "the plan was revised")
    first_id, _, key = target.uid.rpartition(" ")
    return StartedTask(
        *(first_id, key, target.title, base, here, declared_actor(actor), scope, policy),
        plan_copy=ledger.plan_copy_name(target.plan) if target.plan else "",
        questions=known.questions if known else () if begun else target.questions,
    )
