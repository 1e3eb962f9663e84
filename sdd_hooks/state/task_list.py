"""The plan's tasks, each matched with its commits."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sdd_hooks.model.errors import RefusedError, UsageError
from sdd_hooks.model.history import FINAL, task_uid
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.task import Task
from sdd_hooks.plans.names import find_task, task_id
from sdd_hooks.rules.identity import PlanOutline
from sdd_hooks.rules.reviews import ReviewState
from sdd_hooks.rules.scope import owners
from sdd_hooks.rules.status import FINISHED, check_undamaged, status_of
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.elsewhere import no_task


class Entry(NamedTuple):
    task_id: str
    title: str
    planned: PlanTask | None  # None for a task that the plan does not have
    standing: ReviewState | None  # None until it is begun
    status: str

    @property
    def task(self) -> Task | None:
        return self.standing.task if self.standing else None


class TaskList:
    def __init__(self, branch: Branch, plan: Plan | None) -> None:
        self.branch, self.plan = branch, plan

    @classmethod
    def of(cls, branch: Branch) -> "TaskList":
        return cls(branch, plan_choice.plan_if_any(branch))

    @cached_property
    def _outline(self) -> PlanOutline:
        assert self.plan
        return PlanOutline(self.plan)

    @cached_property
    def _uids(self) -> dict[str, str]:
        """The uid under which each planned task was begun, if it was. The latest wins."""
        if not self.plan:
            return {}
        state, logs = self.branch.state, self.branch.history.logs
        known = [(each.uid, each.task_id, each.key, each.scope.plan) for each in state.stopped]
        for uid, log in logs.items():
            known.append((uid, log[-1].stamp.task_id, log[-1].stamp.key, log[-1].stamp.plan))
        if started := state.started:
            known.append((started.uid, started.task_id, started.key, started.scope.plan))
        planned = {task.task_id: task for task in self.plan.tasks}
        return {
            name: uid
            for uid, name, key, path in known
            if name in planned
            and (path == self.plan.path or (path and not os.path.exists(path)))
            and (self._outline.recognises(key, planned[name]) or self._is_started_here(uid, path))
        }

    def _is_started_here(self, uid: str, path: str) -> bool:
        """However much the plan is revised in mid-task, the task in hand stays its task."""
        started = self.branch.started
        ours = started and self.plan and (uid, path) == (started.uid, self.plan.path)
        return bool(
            ours and started and self._entry(self.branch.task_of(started)).status not in FINISHED
        )

    def key_for(self, planned: PlanTask) -> str:
        uid = self._uids.get(planned.task_id)
        return (
            uid.removeprefix(task_uid(planned.task_id, ""))
            if uid
            else self._outline.key_for(planned)
        )

    def _entry(self, task: Task, planned: PlanTask | None = None) -> Entry:
        standing = self.branch.standing(task)
        status = status_of(standing)
        # Records whose code is gone, squashed into trunk or dropped, leave the task to do or skip.
        if status not in FINISHED and not (
            task.work or task.current_stamps or self.branch.is_started(task)
        ):
            status = "pending"
        return Entry(
            task.task_id, planned.title if planned else task.title, planned, standing, status
        )

    @cached_property
    def _begun(self) -> dict[str, Task]:
        book, state = self.branch.history, self.branch.state
        ad_hoc = [uid for uid, log in book.logs.items() if not log[-1].stamp.plan]
        on_trunk = self.branch.repo.branch == self.branch.trunk.name or not book.open
        found = [
            *book.local_tasks,
            *book.tasks([*self._uids.values(), *(ad_hoc if on_trunk else ())]),
        ]
        tasks = {task.uid: self.branch.with_ledger(task) for task in found}
        for assignment in filter(None, (*state.stopped, state.started)):
            if assignment.uid not in tasks and (
                assignment is state.started or assignment.questions
            ):
                tasks[assignment.uid] = self.branch.task_of(assignment)
        return tasks

    @cached_property
    def planned(self) -> list[Entry]:
        entries = []
        for each in self.plan.tasks if self.plan else ():
            task = self._begun.get(self._uids.get(each.task_id, ""))
            pending = Entry(each.task_id, each.title, each, None, "pending")
            entries.append(self._entry(task, each) if task else pending)
        return entries

    @cached_property
    def others(self) -> list[Entry]:
        """Ad hoc tasks, and those of other plans."""
        taken = set(self._uids.values())
        rest = (task for uid, task in self._begun.items() if uid not in taken)
        return [self._entry(task) for task in rest if task.task_id != FINAL]

    @property
    def shown(self) -> list[Entry]:
        """The rows of `status`. An id is there once, and means the plan's task if it has one."""
        rows = {entry.task_id: entry for entry in self.planned}
        extra = (
            entry
            for entry in self.others
            if entry.task and entry.task_id not in rows
            if not entry.task.plan
            or not self.plan
            or entry.task.plan == self.plan.path
            or entry in self.unfinished
        )
        return list((rows | {entry.task_id: entry for entry in extra}).values())

    @cached_property
    def unfinished(self) -> list[Entry]:
        """The tasks that hold up the branch: started, or with commits that are not approved."""
        return [
            entry
            for entry in (*self.planned, *self.others)
            if (task := entry.task) and (task.is_open or self.branch.is_started(task))
            if entry.status not in FINISHED or check_undamaged(task)
        ]

    @cached_property
    def to_do(self) -> list[Entry]:
        """The pending tasks: first those after the one last worked on, then any before it."""
        ticked = plan_choice.ticked_at_outset(self.branch, self.plan) if self.plan else set()
        stamps = (commit.stamp for commit in reversed(self.branch.history.commits))
        worked = (each.task_id for each in stamps if each.task_id and not each.skip)
        last = self.branch.started.task_id if self.branch.started else next(worked, None)
        begun = [entry.task_id if entry.standing else "" for entry in self.planned]
        start = begun.index(last) + 1 if last in begun else 0
        ordered = self.planned[start:] + self.planned[:start]
        return [e for e in ordered if e.status == "pending" and e.task_id not in ticked]

    @cached_property
    def final(self) -> Entry | None:
        """The final review and its fixes, once either has begun."""
        started = self.branch.started
        if started and started.task_id == FINAL:
            return self._entry(self.branch.task_of(started))
        task = self.branch.history.final_task(self.branch.base)
        return self._entry(self.branch.with_ledger(task)) if task else None

    @property
    def rejected_final(self) -> ReviewState | None:
        """The final review, if its rejection is all that holds up the branch."""
        final = self.final and self.final.standing
        return final if final and final.rejections and not self.unfinished else None

    def named(self, name: str) -> Entry | None:
        if name.lower() == FINAL:
            return self.final
        planned = self.plan and find_task(self.plan, name)
        wanted = {name.lower(), (planned.task_id if planned else task_id(name)).lower()}
        entries = (*self.unfinished, *self.planned, *reversed(self.others))
        return next((entry for entry in entries if entry.task_id.lower() in wanted), None)

    def require(self, name: str) -> Entry:
        if entry := self.named(name):
            return entry
        if self.plan and name.lower() != FINAL:
            plan_choice.require_task(self.plan, name)
        raise UsageError(f"there is no task {name!r} on this branch", "sdd-hooks status")

    def in_hand(self, name: str | None = None) -> ReviewState:
        """The named task; else the started one, the first unfinished, or the last worked on."""
        if name:
            entry: Entry | None = self.require(name)
        elif self.branch.started:
            return self.branch.standing(self.branch.task_of(self.branch.started))
        else:
            begun = [e for e in (*self.planned, *self.others) if e.task and e.task.commits]
            order = {commit.sha: n for n, commit in enumerate(self.branch.history.commits)}
            begun.sort(key=lambda each: -order[each.task.commits[-1].sha] if each.task else 0)
            waiting = (each for each in begun if each.status not in FINISHED)
            entry = next(iter([*self.unfinished, *waiting, *begun]), None)
        if entry and entry.standing:
            return entry.standing
        raise RefusedError([no_task(self.branch, entry.task_id if entry else self.likely_next())])

    def likely_next(self, paths: Sequence[str] = ()) -> str | None:
        """The task that someone who has changed these files most probably means to start."""
        if self.unfinished:
            return self.unfinished[0].task_id
        if self.final and self.final.status != "complete":
            return FINAL
        owning = [each for path in paths[:20] if self.plan for each in owners(self.plan, path)]
        pending = [entry.task_id for entry in self.to_do]
        return next(iter([*(each for each in pending if each in owning), *owning, *pending]), None)


def require_started(branch: Branch) -> StartedTask:
    if branch.started:
        return branch.started
    raise RefusedError([no_task(branch, TaskList.of(branch).likely_next())])
