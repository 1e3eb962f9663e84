"""`scope explain`: the scope rule, asked about paths that need not have changed."""

from collections.abc import Sequence

from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.scope import Admission, Scope
from sdd_hooks.plans.names import task_id
from sdd_hooks.rules.scope import admit, owners
from sdd_hooks.rules.scope_check import scope_of
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import repo


def explain(
    branch: Branch, paths: Sequence[str], plan_path: str | None, name: str | None
) -> list[Admission]:
    started = branch.started
    if started and not plan_path and (not name or started.task_id in (name, task_id(name))):
        task = branch.task_of(started)
        scope, plan = scope_of(task, branch.policy), plan_choice.plan_at_start(branch, started)
        own, base = task.task_id, task.base_sha
    elif name := name or (started and started.task_id):
        plan = plan_choice.choose_plan(branch, plan_path)
        planned = plan_choice.require_task(plan, name)
        scope = Scope(plan.path, plan_choice.patterns_of(planned), branch.policy.always)
        own, base = planned.task_id, branch.repo.head
    else:
        raise UsageError(
            "no task is started, so name one", "sdd-hooks scope explain --task <task> <path>"
        )
    existing = repo.files_among(base, paths) if base else set()
    found = []
    for path in paths:
        admission = admit(scope, path, is_new=path not in existing)
        others = [each for each in owners(plan, path) if each != own] if plan else []
        if others and not admission.allowed:
            admission = admission._replace(why=f"belongs to {', '.join(others)}")
        found.append(admission)
    return found
