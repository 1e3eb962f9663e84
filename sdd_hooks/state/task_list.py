"""The plan's tasks, each matched with its commits."""

from collections.abc import Sequence
from functools import cached_property

from sdd_hooks.git import trees
from sdd_hooks.model import steps
from sdd_hooks.model.errors import RefusedError, UsageError
from sdd_hooks.model.file_kinds import is_test
from sdd_hooks.model.history import RemovedTask, task_uid
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.plan import Plan, PlanTask, find_task, task_id
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.task import Task
from sdd_hooks.plans import identity
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.rules.ownership import not_started
from sdd_hooks.rules.progress import damage_in, may_wait
from sdd_hooks.rules.reviews import FINISHED, Reviews
from sdd_hooks.scope.admission import owners
from sdd_hooks.state import elsewhere, plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import final_review, plan_revisions
from sdd_hooks.state.history.plan_revisions import Revision
from sdd_hooks.state.plan_choice import begun_uids


class Entry(NamedTuple):
    task_id: str
    title: str
    planned: PlanTask | None  # None for a task that the plan does not have
    reviews: Reviews | None  # None until it is begun, and after a squash
    status: str

    @property
    def task(self) -> Task | None:
        return self.reviews.task if self.reviews else None


def names_final(name: str | None) -> bool:
    """Tell whether a typed name means the final review and its fixes, and so no task."""
    return (name or "").lower() == FINAL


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
        return begun_uids(self.branch, self.plan, self._outline) if self.plan else {}

    def uid_for(self, planned: PlanTask) -> str:
        new = task_uid(planned.task_id, self._outline.key_for(planned))
        return self._uids.get(planned.task_id, new)

    def _entry(self, task: Task, planned: PlanTask | None = None) -> Entry:
        reviews = self.branch.reviews(task._replace(task_id=(planned or task).task_id))
        status = reviews.status
        # Records whose code is gone, squashed into trunk or dropped, leave the task to do or skip.
        if status not in FINISHED and not (
            task.work or task.current_stamps or self.branch.is_started(task)
        ):
            status = "pending"
        elif task.work and not task.is_open and may_wait(reviews, self.branch.policy):
            status = "complete"  # it has landed, so the forge held its review
        return Entry(reviews.task.task_id, (planned or task).title, planned, reviews, status)

    @cached_property
    def _begun(self) -> dict[str, Task]:
        branch, history = self.branch, self.branch.history
        uids = list(self._uids.values())
        if branch.is_trunk or not history.open:
            uids += (uid for uid in history.logs if history.named(uid).is_ad_hoc)
        found = [*history.tasks_here, *history.tasks(uids)]
        tasks = {task.uid: branch.with_ledger(task) for task in found}
        for each in filter(None, (*branch.state.stopped, branch.started)):
            if each.uid not in tasks and (each is branch.started or each.questions):
                tasks[each.uid] = branch.task_of(each)
        return {uid: task for uid, task in tasks.items() if not task.is_final_fixes}

    @cached_property
    def planned(self) -> list[Entry]:
        entries = []
        for each in self.plan.tasks if self.plan else ():
            task = self._begun.get(uid := self._uids.get(each.task_id, ""))
            shipped = self.branch.history.shipped.get(uid)
            if task and (not shipped or task.has_changes_here or self.branch.is_started(task)):
                entries.append(self._entry(task, each))
            else:
                status = shipped.status if shipped else "pending"
                entries.append(Entry(each.task_id, each.title, each, None, status))
        return entries

    @cached_property
    def others(self) -> list[Entry]:
        """Return the ad hoc tasks, and those of other plans."""
        taken = set(self._uids.values())
        return [self._entry(task) for uid, task in self._begun.items() if uid not in taken]

    @property
    def entries(self) -> list[Entry]:
        return [*self.planned, *self.others]

    @property
    def shown(self) -> list[Entry]:
        """Return the rows of `status`. An id is there once, and means the plan's task if any."""
        rows = {entry.task_id: entry for entry in self.planned}
        extra = (
            entry
            for entry in self.others
            if entry.task and entry.task_id not in rows
            if not self.plan or entry.task.plan in ("", self.plan.path) or entry in self.unfinished
        )
        return list((rows | {entry.task_id: entry for entry in extra}).values())

    @cached_property
    def unfinished(self) -> list[Entry]:
        """Return the tasks that hold up the branch: started, or with unapproved commits."""
        return [
            entry
            for entry in self.entries
            if (task := entry.task) and (task.is_open or self.branch.is_started(task))
            if entry.status not in FINISHED or damage_in(task)
        ]

    @cached_property
    def outset(self) -> Plan | None:
        """Return the plan as it was when this branch took it up, if there is a copy from then."""
        return self.plan and plan_choice.plan_at_outset(self.branch, self.plan)

    @cached_property
    def at_outset(self) -> dict[str, PlanTask]:
        """Return each task as the plan had it then, by its present id. A later one is left out."""
        assert self.plan
        outset = self.outset or self.plan
        now = identity.successors(outset, self.plan)
        return {now[old.task_id].task_id: old for old in outset.tasks if old.task_id in now}

    def is_checkpoint(self, planned: PlanTask) -> bool:
        return planned.is_checkpoint or self.at_outset.get(planned.task_id, planned).is_checkpoint

    @cached_property
    def revisions(self) -> list[Revision]:
        """Return what the branch has done to this plan, and what it has committed to any."""
        branch = self.branch
        committed = plan_revisions.in_range(branch.history, branch.base, branch.tip)
        own = [Revision(self.outset, self.plan)] if self.outset else []
        return own + [each for each in committed if each not in own]

    @cached_property
    def removed(self) -> list[RemovedTask]:
        return plan_revisions.removed_tasks(self.branch.history, self.revisions)

    @cached_property
    def ticked_at_outset(self) -> set[str]:
        """Return the tasks that the plan already showed as done when this branch began."""
        plan, state = self.plan, self.branch.state
        if not (plan and (ticked := {task.task_id for task in plan.tasks if task.ticked})):
            return set()
        if self.outset:
            return ticked & {name for name, old in self.at_outset.items() if old.ticked}
        if state.plan == plan.path:
            return ticked & set(state.ticked)
        return set() if self.branch.history.start_of_plan(plan.path) else ticked

    @cached_property
    def to_do(self) -> list[Entry]:
        """Return the pending tasks: first those after the one last worked on, then any before."""
        last = self.started or self.last_worked_on
        uids = [entry.task and entry.task.uid for entry in self.planned]
        start = uids.index(last.task.uid) + 1 if last and last.task.uid in uids else 0
        ordered = self.planned[start:] + self.planned[:start]
        pending = [entry for entry in ordered if entry.status == "pending"]
        return [entry for entry in pending if entry.task_id not in self.ticked_at_outset]

    @cached_property
    def ahead(self) -> list[Entry]:
        """Return the tasks that are still to be finished, in the order in which they come."""
        branch = self.branch
        started = (each for each in self.entries if self.started and each.reviews is self.started)
        first = [each for each in started if each in self.unfinished or branch.adoptable]
        return first + [each for each in (*self.unfinished, *self.to_do) if each not in first]

    @property
    def owed(self) -> list[Entry]:
        """Return the tasks due before the end. A branch of ad hoc tasks owes trunk's plan none."""
        branch, here = self.branch, self.branch.history.tasks_here
        is_ad_hoc = here and branch.landed and not any(task.plan for task in here)
        if is_ad_hoc and self.plan and trees.files_among(branch.base, [self.plan.path]):
            return []
        return self.to_do

    @cached_property
    def _latest_first(self) -> list[Entry]:
        order = {commit.sha: n for n, commit in enumerate(self.branch.history.commits)}
        last = [
            (order[e.task.commits[-1].sha], e) for e in self.entries if e.task and e.task.commits
        ]
        return [entry for _, entry in sorted(last, key=lambda pair: -pair[0])]

    @property
    def last_worked_on(self) -> Reviews | None:
        return next((e.reviews for e in self._latest_first if e.status != "skipped"), None)

    @cached_property
    def started(self) -> Reviews | None:
        """Return the reviews of the started task or, under `start final`, the final review."""
        if not (started := self.branch.started):
            return None
        ours = (entry for entry in self.entries if entry.task and entry.task.uid == started.uid)
        entry = next(ours, None)
        return entry.reviews if entry else self.branch.reviews(self.branch.task_of(started))

    @property
    def is_fixing_the_branch(self) -> bool:
        """Tell whether `start final` is in force."""
        return bool(self.started and self.started.subject.is_branch)

    @property
    def has_unreviewed_fixes(self) -> bool:
        """Tell whether those fixes must be stopped before a task can start."""
        return bool(self.is_fixing_the_branch and self.started and self.started.due)

    @cached_property
    def final(self) -> Reviews | None:
        """Return the final review, once it or its fixes have begun."""
        branch, history = self.branch, self.branch.history
        if self.is_fixing_the_branch:
            return self.started
        fixes = history.has_final_review and final_review.begun_fixes(history, branch.base)
        if fixes:
            return branch.reviews(branch.with_ledger(fixes))
        if not any(each.stage == FINAL for each in branch.ledger.rejections):
            return None
        unrecorded = self._final_not_begun()  # a reset may have dropped a rejection's record
        return unrecorded if unrecorded.needs_fix else None

    def _final_not_begun(self) -> Reviews:
        plan = self.plan.path if self.plan else ""
        return self.branch.reviews(final_review.no_fixes(self.branch.base, plan))

    @property
    def waiting(self) -> list[Reviews]:
        """Return the started task, the unfinished ones and the final review, each once."""
        found = [self.started, *(entry.reviews for entry in self.unfinished), self.final]
        return list({each.task.uid: each for each in found if each}.values())

    @property
    def final_outcome(self) -> str:
        return self.final.outcome if self.final else "missing"

    def reviews_of(self, name: str | None = None) -> Reviews:
        """Return those of a task or, by the name `final`, of the branch: begun or not.

        They are as their next record will have them, with the commits that it adopts.
        """
        if names_final(name) and not self.final:
            return self._final_not_begun()
        return self.branch.to_record(self.in_hand(name))

    def under_review(self, stage: str, name: str | None) -> Reviews:
        """Return what a review at this stage is of."""
        reviews = self.reviews_of(FINAL if stage == FINAL else name)
        if stage not in reviews.stages:
            cause = "fixes for the final review need only that review"
            raise UsageError(cause, steps.review(FINAL))
        return reviews

    @property
    def rejected_final(self) -> Reviews | None:
        """Return the final review, if its rejection is all that holds up the branch."""
        return self.final if self.final and self.final.rejections and not self.unfinished else None

    def named(self, name: str) -> Entry | None:
        wanted = task_id(name)
        if self.plan and wanted.lower() not in self._planned_ids:
            wanted = planned.task_id if (planned := find_task(self.plan, name)) else wanted
        found = filter(None, map(self._ranked.get, (name.lower(), wanted.lower())))
        return min(found, key=lambda each: each[0], default=(0, None))[1]

    @cached_property
    def _planned_ids(self) -> set[str]:
        return {entry.task_id.lower() for entry in self.planned}

    @cached_property
    def _ranked(self) -> dict[str, tuple[int, Entry]]:
        """Return the entry with the best claim to each id, and the rank of that claim."""
        ranked = [*enumerate((*self.unfinished, *self.planned, *reversed(self.others)))]
        return {entry.task_id.lower(): (rank, entry) for rank, entry in reversed(ranked)}

    def require(self, name: str) -> Entry:
        if entry := self.named(name):
            return entry
        if self.plan and not names_final(name):
            plan_choice.require_task(self.plan, name)
        raise UsageError(f"there is no task {name!r} on this branch", steps.STATUS)

    def in_hand(self, name: str | None = None) -> Reviews:
        """Return the named task; else the started one, the first unfinished, or the latest."""
        if names_final(name) and self.final:
            return self.final
        if not name and self.started:
            return self.started
        if name:
            # Hooks read no plan, so they know a renumbered task by its first id.
            asked = self.require(name)
            firsts = (e for e in self.entries if e.task and e.task.first_id == asked.task_id)
            entry: Entry | None = asked if asked.reviews else next(firsts, asked)
        else:
            waiting = (each for each in self._latest_first if each.status not in FINISHED)
            entry = next(iter([*self.unfinished, *waiting, *self._latest_first]), None)
        if entry and entry.reviews:
            return entry.reviews
        raise no_task(self.branch, entry.task_id if entry else self.likely_next())

    def likely_next(self, paths: Sequence[str] = ()) -> str | None:
        """Return the task that someone who has changed these files most probably means to start."""
        if self.unfinished:
            return self.unfinished[0].task_id
        if self.final and self.final.due:
            return self.final.task.task_id
        owning = [each for path in paths[:20] if self.plan for each in owners(self.plan, path)]
        is_a_side_fix = paths and not (owning or any(map(is_test, paths)))
        if is_a_side_fix and all(entry.planned and entry.planned.files for entry in self.to_do):
            return None  # any task of the plan would refuse these files
        pending = [entry.task_id for entry in self.to_do]
        return next(iter([*(each for each in pending if each in owning), *owning, *pending]), None)


def no_task(branch: Branch, task_id: str | None) -> RefusedError:
    cause, ways = elsewhere.no_task_here(branch, task_id)
    return RefusedError([not_started(cause).with_ways(*ways)])


def require_started(branch: Branch) -> StartedTask:
    if branch.started:
        return branch.started
    raise no_task(branch, TaskList.of(branch).likely_next())
