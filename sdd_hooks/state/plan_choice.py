"""Which plan is in use, and what a task takes from it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.history import FINAL
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import from_root, listed
from sdd_hooks.plans.names import find_task
from sdd_hooks.plans.places import find_plans
from sdd_hooks.plans.reader import parse_plan, read_plan
from sdd_hooks.rules.identity import PlanOutline
from sdd_hooks.rules.scope import task_patterns
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import git, ledger, repo, worktree

_MOST_LISTED = 10


class NoPlanError(UsageError):
    """There is no plan, or there are several and nothing says which."""


def choose_plan(branch: Branch, path: str | None = None) -> Plan:
    if path:
        return read_plan(path)
    plan = _plan_in_use(branch)
    if plan and not _is_behind_us(branch):
        return plan
    candidates = find_plans(branch.policy.plans)
    if plan:
        return next(_readable([p for p in _added(branch, candidates) if p != plan.path]), plan)
    if len(candidates) > 1:
        added = _added(branch, candidates)
        if len(plans := list(_readable(added))) == 1:
            return plans[0]
        if not plans and branch.repo.branch == branch.trunk.name and (last := last_landed(branch)):
            return last
        plans = plans or list(_readable(candidates[: 2 * _MOST_LISTED]))
        if len(plans) > 1 or candidates[2 * _MOST_LISTED :]:
            raise _which_plan([plan.path for plan in plans] or candidates, len(candidates))
        candidates = [plan.path for plan in plans] or candidates
    if candidates:
        return read_plan(candidates[0])
    if last := last_landed(branch):
        return last
    raise NoPlanError(
        "there is no plan in the usual places, such as docs/plans/. "
        "Name one, or start an ad hoc task with its files",
        "sdd-hooks start <task> --plan <file>",
        "sdd-hooks start <task> --files <glob>",
    )


def _is_behind_us(branch: Branch) -> bool:
    """Whether all work on the ledger's plan has landed, as when a branch's name is used again."""
    book, started = branch.history, branch.started
    begun = any(commit.stamp.task_id for commit in book.open)
    return not begun and (not started or started.uid in book.logs)


def _which_plan(paths: Sequence[str], total: int) -> NoPlanError:
    some = paths[:_MOST_LISTED]
    more = f", among {total} files" if paths[_MOST_LISTED:] else ""
    return NoPlanError(
        f"there are several plans, so name one: {listed(some)}{more}",
        *(f"sdd-hooks start <task> --plan {from_root([path])}" for path in some),
    )


def plan_if_any(branch: Branch) -> Plan | None:
    """For commands that work without a plan. One in use that cannot be read is still an error."""
    try:
        return choose_plan(branch)
    except NoPlanError:
        return last_landed(branch)
    except CannotRunError:
        if branch.state.plan:
            raise
        return None


def _readable(paths: Sequence[str]) -> Iterator[Plan]:
    for path in paths:
        with suppress(CannotRunError, UsageError):  # a design note beside the plans, say
            yield read_plan(path)


def _added(branch: Branch, candidates: list[str]) -> list[str]:
    """The candidates that the branch adds, committed or not."""
    known = repo.files_among(branch.base, candidates)
    return [path for path in candidates if path not in known]


def _plan_in_use(branch: Branch) -> Plan | None:
    stamps = [commit.stamp for commit in reversed(branch.history.open) if commit.stamp.plan]
    if path := branch.state.plan:
        started = branch.started if branch.started and branch.started.scope.plan == path else None
        keys = [each.key for each in (started, *stamps) if each and each.task_id != FINAL]
        try:
            plan = follow(branch, path, keys[0] if keys else "")
        except CannotRunError:
            if not (plan := started and plan_at_start(branch, started)):
                raise
        if plan := plan or (started and plan_at_start(branch, started)):
            return plan
    stamps.sort(key=lambda stamp: stamp.task_id == FINAL)
    return follow(branch, stamps[0].plan, stamps[0].key) if stamps else None


def last_landed(branch: Branch) -> Plan | None:
    stamps = (commit.stamp for commit in reversed(branch.history.commits))
    stamp = next((each for each in stamps if each.plan and each.task_id != FINAL), None)
    with suppress(CannotRunError):
        return stamp and follow(branch, stamp.plan, stamp.key)
    return None


def follow(branch: Branch, path: str, key: str) -> Plan | None:
    """The plan at this path or, if it was moved, wherever it is now."""
    if os.path.isfile(path):
        return read_plan(path)
    name = os.path.basename(path)
    paths = [
        *find_plans(branch.policy.plans),
        *git.fields("ls-files", "-z", "--", f"*/{name}", name),
    ]
    paths.sort(key=lambda each: os.path.basename(each) != name)
    plans = _readable(distinct(paths) if key else [p for p in paths if os.path.basename(p) == name])
    return next((plan for plan in plans if PlanOutline(plan).recognises(key)), None)


def plan_at_start(branch: Branch, assignment: StartedTask) -> Plan | None:
    return ledger.read_plan_copy(branch.repo, assignment.plan_copy)


def require_task(plan: Plan, name: str) -> PlanTask:
    if task := find_task(plan, name):
        return task
    ids = [task.task_id for task in plan.tasks]
    known = ", ".join(ids) if len(ids) <= 20 else f"{ids[0]} to {ids[-1]}"
    raise UsageError(
        f"{plan.path} has no task {name!r}. It has {known}",
        f"sdd-hooks plan show {from_root([plan.path])}",
        "sdd-hooks start <task> --files <glob>",
    )


def patterns_of(*tasks: PlanTask) -> tuple[str, ...]:
    tracked = worktree.tracked_paths()
    return distinct(pattern for task in tasks for pattern in task_patterns(task, tracked))


def ticked_at_outset(branch: Branch, plan: Plan) -> set[str]:
    """The tasks that the plan already showed as done when this branch began."""
    if not (ticked := {task.task_id for task in plan.tasks if task.ticked}):
        return ticked
    tasks = branch.history.local_tasks
    begun = [task.commits[0].before for task in tasks if task.plan == plan.path]
    for commit in (branch.base, *begun[:1]):
        if content := repo.read_file(commit, plan.path):
            with suppress(CannotRunError):
                then = parse_plan(plan.path, content.decode("utf-8-sig", "replace"))
                return ticked & {task.task_id for task in then.tasks if task.ticked}
    # Git has no copy from back then.
    if branch.state.plan == plan.path:
        return ticked & set(branch.state.ticked)
    return set() if begun else ticked
