"""The one way to ask whether a task may touch a path."""

from collections.abc import Sequence

from sdd_hooks.git.repo import Repo
from sdd_hooks.git.trees import files_among
from sdd_hooks.model.history import Mark
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission, Scope
from sdd_hooks.model.task import Task
from sdd_hooks.scope.admission import PROTECTED, admit_all, granted, net_changes, owners
from sdd_hooks.store import ledger


def admissions(
    repo: Repo, policy: Policy, task: Task, paths: Sequence[str], plan: Plan | None = None
) -> list[Admission]:
    """Say of each path whether the task may change it, be it in the task's diff yet or not."""
    found = _by_patterns(repo, policy, task, paths)
    refused = [each.path for each in found if not each.allowed and each.path not in PROTECTED]
    if not refused:
        return found
    from sdd_hooks.state import related_files  # it reads files, which most commits are spared

    def covered(some: Sequence[str]) -> list[str]:
        return [each.path for each in _by_patterns(repo, policy, task, some) if each.allowed]

    plan = plan or _plan_at_start(repo, task)
    reasons = related_files.reasons(repo, task, granted(task, policy), plan, refused, covered)
    let_in = {path: Admission(path, True, reasons[path], path) for path in reasons.keys() & refused}
    return [let_in.get(each.path, each) for each in found]


def _by_patterns(repo: Repo, policy: Policy, task: Task, paths: Sequence[str]) -> list[Admission]:
    is_new = {path: not change.old for path, change in net_changes(task).items()}
    found = admit_all(task, policy, paths, {path for path in paths if is_new.get(path)})
    # Few answers turn on whether a file is new, so git is asked about those alone.
    if not (unknown := {each.path: each for each in found if each.path not in is_new}):
        return found
    if_new = {each.path: each for each in admit_all(task, policy, unknown, unknown)}
    doubtful = [path for path, each in if_new.items() if each != unknown[path]]
    new = set(doubtful) - (files_among(repo.head, doubtful) if repo.head else set())
    return [if_new[each.path] if each.path in new else each for each in found]


def _plan_at_start(repo: Repo, task: Task) -> Plan | None:
    return ledger.read_plan_copy(repo, task.started.plan_copy) if task.started else None


def companions(
    repo: Repo, policy: Policy, task: Task, scope: Scope, plan: Plan | None
) -> list[Admission]:
    """Return the files in the task's diff that are allowed though no pattern covers them.

    A stamp says that a file came in but not why, so the task is judged again by `scope` alone.
    """
    unstamped = task._replace(
        stamps=(), started=StartedTask(task.task_id, "", "", Mark(), Mark(), "", scope, policy)
    )
    is_in = set(allowed(repo, policy, task, task.diff.paths))
    return [
        each if each.allowed else each._replace(why="it was in scope when it was committed")
        for each in admissions(repo, policy, unstamped, task.diff.paths, plan)
        if each.path in is_in and not each.exact and each.pattern in ("", each.path)
    ]


def allowed(repo: Repo, policy: Policy, task: Task, paths: Sequence[str]) -> list[str]:
    return [each.path for each in admissions(repo, policy, task, paths) if each.allowed]


def with_owners(
    repo: Repo, task: Task, found: list[Admission], plan: Plan | None = None
) -> list[Admission]:
    """Add to the first refused paths the other tasks that declare them."""
    refused = [each.path for each in found if not each.allowed][:50]
    if refused:
        plan = plan or _plan_at_start(repo, task)
    others = {
        path: tuple(name for name in owners(plan, path) if name != task.task_id)
        for path in (refused if plan else ())
        if plan
    }
    return [each._replace(owners=others.get(each.path, ())) for each in found] if others else found
