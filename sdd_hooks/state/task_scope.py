"""The one way to ask whether a task may touch a path."""

from collections.abc import Sequence

from sdd_hooks.model.plan import Plan
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.task import Task
from sdd_hooks.rules.scope import admit_all, owners
from sdd_hooks.store import ledger
from sdd_hooks.store.repo import Repo, files_among


def admissions(repo: Repo, policy: Policy, task: Task, paths: Sequence[str]) -> list[Admission]:
    """Say of each path whether the task may change it, be it in the task's diff yet or not."""
    is_new = {edit.path: not edit.change.old for edit in reversed(task.diff.edits)}
    found = admit_all(task, policy, paths, {path for path in paths if is_new.get(path)})
    # Few answers turn on whether a file is new, so git is asked about those alone.
    refused = [each.path for each in found if not (each.allowed or each.path in is_new)]
    if_new = {each.path: each for each in admit_all(task, policy, refused, {*refused})}
    doubtful = [path for path, each in if_new.items() if each.allowed]
    new = set(doubtful) - (files_among(repo.head, doubtful) if repo.head else set())
    return [if_new[each.path] if each.path in new else each for each in found]


def allowed(repo: Repo, policy: Policy, task: Task, paths: Sequence[str]) -> list[str]:
    return [each.path for each in admissions(repo, policy, task, paths) if each.allowed]


def with_owners(
    repo: Repo, task: Task, found: list[Admission], plan: Plan | None = None
) -> list[Admission]:
    """Add to the first refused paths the other tasks that declare them."""
    refused = [each.path for each in found if not each.allowed][:50]
    if refused and task.started:
        plan = plan or ledger.read_plan_copy(repo, task.started.plan_copy)
    others = {
        path: tuple(name for name in owners(plan, path) if name != task.task_id)
        for path in (refused if plan else ())
        if plan
    }
    return [each._replace(owners=others.get(each.path, ())) for each in found] if others else found
