"""`skip`: a record that tasks are dropped, or were done elsewhere."""

from collections.abc import Sequence

from sdd_hooks.commands import records
from sdd_hooks.commands.stamping import naming
from sdd_hooks.model import steps
from sdd_hooks.model.history import Stamp, name_for_skipping, task_uid
from sdd_hooks.model.task import Task
from sdd_hooks.next import ways_out
from sdd_hooks.plans.identity import plain_key
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history.diffing import diffs_of
from sdd_hooks.state.task_list import TaskList, names_final
from sdd_hooks.state.typist import as_named, require_a_person


def skip(names: Sequence[str], reason: str, actor: str | None = None) -> list[str]:
    """Skip tasks that have no net change here, and return their ids."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        named = {task.task_id: task for task in (_find(task_list, name) for name in names)}
        tasks = [task for task in named.values() if not task.is_skipped]
        ways_out.require(Facts(branch.policy, skipping=tasks), Gate.SKIP, branch)
        entries = filter(None, (task_list.named(task.task_id) for task in tasks))
        if any(each.planned and task_list.is_checkpoint(each.planned) for each in entries):
            require_a_person("skip a checkpoint", steps.STATUS)
        by = as_named(branch.actor(actor))
        if tasks:
            records.append(
                branch, [("skip the task", _stamp(branch, t, reason, by)) for t in tasks]
            )
        gone = {task.uid for task in tasks}
        started = branch.started if branch.started and branch.started.uid not in gone else None
        stopped = tuple(each for each in branch.state.stopped if each.uid not in gone)
        if any(map(branch.state.task, gone)):
            branch.save(branch.state._replace(started=started, stopped=stopped))
        return list(named)


def _find(task_list: TaskList, name: str) -> Task:
    if names_final(name):
        return task_list.reviews_of(name).task
    (nothing,) = diffs_of([((), ())])
    plan = task_list.plan.path if task_list.plan else ""
    for removed in () if task_list.named(name) else task_list.removed:
        if name in (removed.task_id, task_id := name_for_skipping(removed)):
            return Task(
                task_uid(task_id, plain_key(plan)), task_id, plan, removed.title, (), nothing
            )
    entry = task_list.require(name)
    if entry.reviews:
        return task_list.branch.to_record(entry.reviews).task
    assert entry.planned
    return Task(task_list.uid_for(entry.planned), entry.task_id, plan, entry.title, (), nothing)


def _stamp(branch: Branch, task: Task, reason: str, by: str) -> Stamp:
    adopts = tuple(commit.mark for commit in task.commits if commit in branch.adoptable)
    return naming(task, task.base_sha or branch.tip)._replace(skip=reason, adopts=adopts, by=(by,))
