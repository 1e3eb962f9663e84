"""Which plan is in use, and what a task takes from it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from itertools import islice

from sdd_hooks.git import objects, trees, worktree
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.plan import Plan, PlanTask, find_task
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import listed, shown
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.plans.places import design_places, find_plans, is_plan_path
from sdd_hooks.plans.reader import MAX_PLAN_BYTES, read_text
from sdd_hooks.rules.reviews import FINISHED
from sdd_hooks.scope import admission
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import plan_files, plan_revisions
from sdd_hooks.store import ledger

_MOST_LISTED = 10
_AD_HOC = sdd("start", steps.TASK, "--files", Blank("glob"))
_START = steps.start(steps.TASK)


class NoPlanError(UsageError):
    """There is no plan, or there are several and nothing says which."""


def choose_plan(branch: Branch, path: str | None = None, command: Step = _START) -> Plan:
    """Return the named plan, the one in use, or the only one. `command` is what could name one."""
    if path:
        return read(branch.repo, path)
    plan = _plan_in_use(branch)
    if plan and not _is_behind_us(branch):
        return plan
    candidates = candidate_paths(branch)
    if plan:
        others = [each for each in _added(branch, candidates) if each != plan.path]
        return next(_readable(branch.repo, others), plan)
    if len(candidates) > 1:
        return _among_several(branch, candidates, command)
    if candidates:
        return read(branch.repo, candidates[0])
    if last := last_landed(branch):
        return last
    for tracked in worktree.tracked_paths("*.md", "*tasks.json"):
        if is_plan_path(tracked, branch.policy.plans):
            _require_checked_out(branch.repo, tracked)
    raise NoPlanError(
        "there is no plan in the usual places, such as docs/plans/. "
        "Name one, or start an ad hoc task with its files",
        command.with_words("--plan", Blank("file")),
        _AD_HOC,
    )


def _among_several(branch: Branch, candidates: list[str], command: Step) -> Plan:
    """Return the one that the branch adds, the one that trunk last worked on, or the only plan."""
    plans = list(_readable(branch.repo, _added(branch, candidates)))
    if len(plans) == 1:
        return plans[0]
    if not plans and branch.is_trunk and (last := last_landed(branch)):
        return last
    plans = plans or open_plans(branch, candidates)
    if len(plans) == 1:
        return plans[0]
    if not plans:  # they are all shipped, or none is a plan
        found = last_landed(branch) or next(_readable(branch.repo, candidates[::-1]), None)
        return found or read(branch.repo, candidates[0])
    paths = [plan.path for plan in plans]
    raise NoPlanError(
        f"there are several plans, so name one: {listed(paths, _MOST_LISTED)}",
        *(command.with_words("--plan", path) for path in steps.from_root(paths[:_MOST_LISTED])),
    )


def open_plans(branch: Branch, candidates: Sequence[str] = ()) -> list[Plan]:
    """Return the first few plans that have a task left. Names often begin with a date."""
    latest_first = sorted(candidates or candidate_paths(branch), reverse=True)
    found = (plan for plan in _readable(branch.repo, latest_first) if _has_more(branch, plan))
    return [*islice(found, _MOST_LISTED + 1)][::-1]


def _has_more(branch: Branch, plan: Plan) -> bool:
    begun = begun_uids(branch, plan, PlanOutline(plan))
    return any(not (task.ticked or task.task_id in begun) for task in plan.tasks)


def _is_behind_us(branch: Branch) -> bool:
    """Tell whether all work on the ledger's plan has landed, as when a branch is used again."""
    history, started = branch.history, branch.started
    is_begun = any(commit.stamp.task_id for commit in history.open)
    return not is_begun and (not started or started.uid in history.logs)


def plan_if_any(branch: Branch) -> Plan | None:
    """Return the plan, for commands that need none. One in use must still be readable."""
    try:
        return choose_plan(branch)
    except NoPlanError:
        return last_landed(branch)
    except CannotRunError:
        if branch.state.plan:
            raise
        return None


def folder_of(where: Repo, path: str) -> str | None:
    """Return the worktree that has this plan: ours or, if git does not track it, the main one."""
    if os.path.isfile(path):
        return where.root
    main = where.main_worktree
    is_there = (
        main and os.path.isfile(os.path.join(main, path)) and worktree.untracked_in(main, [path])
    )
    return main if is_there else None


def _require_checked_out(where: Repo, path: str) -> None:
    if where.config.get("core.sparsecheckout") == "true" and worktree.tracked_paths(path):
        way = shell("git", "sparse-checkout", "add", os.path.dirname(path) or path)
        raise NoPlanError(f"the plan {shown(path)} is outside this sparse checkout", way)


def read(where: Repo, path: str) -> Plan:
    if not (folder := folder_of(where, path)):
        _require_checked_out(where, path)
    with chdir(folder or where.root):
        text = read_text(path)
    return plan_files.of_text(where, path, text)


def candidate_paths(branch: Branch) -> list[str]:
    """Return the files that may be plans."""
    found = find_plans(branch.policy.plans)
    if main := branch.repo.main_worktree:
        with chdir(main):
            others = [path for path in find_plans(branch.policy.plans) if path not in found]
        found += worktree.untracked_in(main, others) if others else []
    return found


def _readable(where: Repo, paths: Sequence[str]) -> Iterator[Plan]:
    for path in paths:
        with suppress(CannotRunError, UsageError):  # a design note beside the plans, say
            yield read(where, path)


def _added(branch: Branch, candidates: list[str]) -> list[str]:
    """Return the candidates that the branch adds, committed or not."""
    known = trees.files_among(branch.base, candidates)
    return [path for path in candidates if path not in known]


def _plan_in_use(branch: Branch) -> Plan | None:
    stamps = [commit.stamp for commit in reversed(branch.history.open) if commit.stamp.plan]
    if path := branch.state.plan:
        started = branch.started if branch.started and branch.started.scope.plan == path else None
        key = _telling([each.key for each in (started, *stamps) if each])
        try:
            plan = follow(branch, path, key)
        except CannotRunError:
            if not (plan := started and plan_at_start(branch, started)):
                raise
        if plan := plan or (started and plan_at_start(branch, started)):
            return plan
    return follow(branch, stamps[0].plan, _telling([s.key for s in stamps])) if stamps else None


def last_landed(branch: Branch) -> Plan | None:
    named = [(task.plan, task.key) for task in branch.history.shipped.values()]
    named += ((commit.stamp.plan, commit.stamp.key) for commit in branch.history.commits)
    last = next(((plan, key) for plan, key in reversed(named) if plan and _telling([key])), None)
    with suppress(CannotRunError):
        return follow(branch, *last) if last else None
    return None


def _telling(keys: Sequence[str]) -> str:
    """Return the first key that holds a plan's titles."""
    return next(filter(PlanOutline.has_titles, keys), "")


def follow(branch: Branch, path: str, key: str) -> Plan | None:
    """Return the plan at this path or, if it was moved, wherever it is now."""
    if folder_of(branch.repo, path):
        return read(branch.repo, path)
    name = os.path.basename(path)
    paths = [*candidate_paths(branch), *worktree.tracked_paths(f"*/{name}", name)]
    paths.sort(key=lambda each: os.path.basename(each) != name)
    if not PlanOutline.has_titles(key):
        paths = [each for each in paths if os.path.basename(each) == name]
    plans = _readable(branch.repo, distinct(paths))
    return next((plan for plan in plans if PlanOutline(plan).recognises(key)), None)


def plan_at_start(branch: Branch, started: StartedTask) -> Plan | None:
    return ledger.read_plan_copy(branch.repo, started.plan_copy)


def plan_at_outset(branch: Branch, plan: Plan) -> Plan | None:
    """Return the plan as it was when this branch took it up: from git, or else from the ledger."""
    names = plan_revisions.earlier_names(branch.history, branch.base, plan.path)
    if branch.state.plan not in ("", plan.path) and not os.path.exists(branch.state.plan):  # moved
        names += plan_revisions.earlier_names(branch.history, branch.base, branch.state.plan)
    versions = objects.read_blobs(names)
    moved = not versions[0] and plan_revisions.moved_from(branch.history, branch.base, None, plan)
    if moved:
        return moved
    contents = [content for content in versions if content]
    with suppress(OSError), open(plan.path, "rb") as file:
        if contents and contents[0] == file.read():
            return plan
    copy = branch.state.plan_copy if branch.state.plan == plan.path else ""
    committed = plan_revisions.first_version(plan.path, contents, plan)
    return committed or (ledger.read_plan_copy(branch.repo, copy) if copy else None)


def planned_as(plan: Plan, task: Task) -> PlanTask | None:
    """Return a begun task's entry in its plan: by its title, or else by its label."""
    labelled = (each for each in plan.tasks if each.task_id == task.task_id)
    return PlanOutline(plan).task_for(task) or next(labelled, None)


def require_task(plan: Plan, name: str) -> PlanTask:
    if task := find_task(plan, name):
        return task
    ids = [task.task_id for task in plan.tasks]
    known = ", ".join(ids) if len(ids) <= 20 else f"{ids[0]} to {ids[-1]}"
    show = sdd("plan", "show", *steps.from_root([plan.path]))
    raise UsageError(f"{plan.path} has no task {name!r}. It has {known}", show, _AD_HOC)


def designed_files(branch: Branch, plan: Plan) -> tuple[str, ...]:
    """Return the files that the plan's design gave when the branch took up the plan.

    A design may be edited with no task, so a later version would be a silent way to more scope.
    """
    written = []
    for path in design_places(plan):
        from sdd_hooks.plans import spec

        commits = filter(None, (branch.base, branch.history.start_of_plan(plan.path)))
        content = next(filter(None, objects.read_blobs([f"{c}:{path}" for c in commits])), b"")
        if not content and (folder := folder_of(branch.repo, path)):
            with open(os.path.join(folder, path), "rb") as file:
                content = file.read(MAX_PLAN_BYTES)
        written += spec.files_in(content[:MAX_PLAN_BYTES].decode(errors="replace"))
    return admission.designed_files(written, worktree.tracked_paths()) if written else ()


def patterns_of(*tasks: PlanTask) -> tuple[str, ...]:
    tracked = worktree.tracked_paths()
    return distinct(pattern for task in tasks for pattern in admission.task_patterns(task, tracked))


def begun_uids(branch: Branch, plan: Plan, outline: PlanOutline) -> dict[str, str]:
    """Return the uid under which each planned task was begun, if it was. The latest wins."""
    state, history = branch.state, branch.history
    known = [*history.shipped_tasks, *map(Task.from_ledger, state.stopped)]
    known += map(history.named, history.logs)
    if state.started:
        known.append(Task.from_ledger(state.started))
    found = [(_planned_as(branch, plan, outline, t), t) for t in known if not t.is_final_fixes]
    # A task that has kept its title has the better claim than one that has kept its label.
    found.sort(key=lambda pair: bool(pair[0] and pair[0].title.startswith(pair[1].title)))
    return {planned.task_id: task.uid for planned, task in found if planned}


def _planned_as(branch: Branch, plan: Plan, outline: PlanOutline, task: Task) -> PlanTask | None:
    is_same_file = task.plan == plan.path
    if not is_same_file and (not task.plan or folder_of(branch.repo, task.plan)):
        return None  # its own plan, if it has one, has not moved
    if outline.recognises(task.key) and (planned := outline.task_for(task)):
        return planned
    # However much the plan is revised in mid-task, the task in hand stays its task.
    if is_same_file and task.started and branch.is_started(task):
        is_in_hand = branch.reviews(branch.task_of(task.started)).status not in FINISHED
        return planned_as(plan, task) if is_in_hand else None
    return None


def as_first_planned(branch: Branch, task: Task) -> PlanTask | None:
    """Return the task as its plan had it at the first task's base, where no agent has written."""
    if not task.plan or task.is_final_fixes:
        return None
    state = branch.state
    base = branch.history.start_of_plan(task.plan) or (task.started and task.started.base.sha)
    plan = plan_files.parsed(task.plan, objects.read_file(base or branch.tip, task.plan))
    if not plan and state.plan == task.plan:  # it was not committed then, or had another name
        plan = ledger.read_plan_copy(branch.repo, state.plan_copy)
    return plan and PlanOutline(plan).task_for(task)
