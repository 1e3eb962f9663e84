"""`scope explain`: what the hook would say of paths that need not have changed yet."""

from collections.abc import Sequence

from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.step import sdd
from sdd_hooks.state import targets, task_scope
from sdd_hooks.state.branch import Branch


def explain(
    branch: Branch, paths: Sequence[str], plan_path: str | None, name: str | None
) -> list[Admission]:
    started, plan = branch.started, None
    if name or (started and plan_path):
        target = targets.find(branch, name or (started.task_id if started else ""), plan_path)
        started, plan = targets.as_started(target), target.plan
    if not started:
        way = sdd("scope", "explain", "--task", steps.TASK, *steps.from_root(paths))
        raise UsageError("no task is started, so name one", way)
    task = branch.as_next_stamped(branch.task_of(started))
    found = task_scope.admissions(branch.repo, started.policy, task, paths, plan)
    return task_scope.with_owners(branch.repo, task, found, plan)
