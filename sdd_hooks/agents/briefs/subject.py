"""What a brief is about: the task, its text, and the commits and verdicts that bear on it."""

from functools import cached_property

from sdd_hooks.commands.review import task_under_review
from sdd_hooks.commands.start import final_target
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import FINAL, Commit, Diff
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.scope import Scope
from sdd_hooks.model.task import Task
from sdd_hooks.plans.reader import parse_plan
from sdd_hooks.rules import scope_check
from sdd_hooks.rules.scope import PROTECTED
from sdd_hooks.state import plan_choice
from sdd_hooks.state.facts import Assessment, assess
from sdd_hooks.state.task_history import diffs_of, plans_of
from sdd_hooks.state.task_list import Entry, TaskList
from sdd_hooks.store import repo

WORKERS = ("implementer", "fixer")


def find_subject(task_list: TaskList, role: str, name: str | None) -> "Subject":
    names_final = (name or "").lower() == FINAL
    if role == FINAL and name and not names_final:
        raise UsageError("the final review covers the whole branch", "sdd-hooks brief final")
    if role == FINAL or names_final or (role == "fixer" and not name and task_list.rejected_final):
        task = task_under_review(task_list, True, None)
    elif role in WORKERS and (entry := _not_begun(task_list, name)):
        task = Task(entry.task_id, "", "", entry.title, (), Diff((), ""))
        return Subject(task_list, role, task, entry.planned)
    else:
        task = task_under_review(task_list, False, name)
    if task.task_id != FINAL:
        entries = (
            entry for entry in task_list.planned if entry.task and entry.task.uid == task.uid
        )
        return Subject(task_list, role, task, next((entry.planned for entry in entries), None))
    if role not in (*WORKERS, FINAL):
        raise UsageError(
            "fixes for the final review need only that review", "sdd-hooks brief final"
        )
    return Subject(task_list, FINAL if role == FINAL else "fixer", task, None)


def _not_begun(task_list: TaskList, name: str | None) -> Entry | None:
    if name:
        entry = task_list.require(name)
        return None if entry.standing else entry
    if task_list.branch.started or task_list.unfinished:
        return None
    return next(iter(task_list.to_do), None)


class Subject:
    def __init__(
        self, task_list: TaskList, role: str, task: Task, planned: PlanTask | None
    ) -> None:
        self.task_list, self.role, self.task = task_list, role, task
        self.branch = branch = task_list.branch
        self.is_final = task.task_id == FINAL
        self.is_started = branch.is_started(task)
        self.standing = branch.standing(task)
        self.diff = branch.whole_diff if self.is_final else task.diff
        tip = branch.repo.head or branch.repo.empty_tree
        self.base = branch.base if self.is_final else task.base_sha or tip
        self.head = branch.repo.head if self.is_final else task.head_sha
        self.plan: Plan | None = task_list.plan if planned or self.is_final else None
        self.planned = planned
        if self.is_started and task.assignment:
            self._read_from(plan_choice.plan_at_start(branch, task.assignment))
        if task.plan and not self.plan and not self.is_final:  # it is not of the plan in use
            self._read_from(plan_choice.choose_plan(branch, task.plan))

    def _read_from(self, plan: Plan | None) -> None:
        tasks = (each for each in (plan.tasks if plan else ()) if each.task_id == self.task.task_id)
        planned = next(tasks, None)
        if planned or (plan and self.is_final):
            self.plan, self.planned = plan, planned

    @property
    def text_at_base(self) -> str | None:
        """The task's text before its first commit. The plan is in no diff, so edits could hide."""
        if not (self.plan and self.planned and self.task.commits):
            return None
        if (content := repo.read_file(self.base, self.plan.path)) is None:
            return None
        try:
            then = parse_plan(self.plan.path, content.decode("utf-8-sig", "replace"))
        except CannotRunError:
            return None
        return next((each.text for each in then.tasks if each.task_id == self.task.task_id), None)

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.branch, self.task)

    @property
    def evidence(self) -> Evidence:
        if self.task.evidence.outcomes and not (self.is_started or self.is_final):
            return self.task.evidence  # later runs are of later work
        return self.assessment.evidence

    @property
    def scope(self) -> Scope:
        scope = scope_check.scope_of(self.task, self.branch.policy)
        if self.task.assignment:
            return scope
        if self.is_final:
            return scope._replace(patterns=final_target(self.task_list).patterns)
        declared = plan_choice.patterns_of(self.planned) if self.planned else scope.patterns
        return scope._replace(patterns=declared)

    @cached_property
    def since_base(self) -> list[Commit]:
        """The branch's own commits since the base, whoever's they are."""
        book = self.branch.history
        return book.since(self.base)

    @property
    def commits(self) -> list[Commit]:
        return self.since_base if self.is_final else list(self.task.commits)

    @cached_property
    def tasks(self) -> list[Task]:
        """Those whose work is in the diff."""
        if not self.is_final:
            return [self.task]
        shas = {commit.sha for commit in self.since_base}
        covered = (t for t in self.branch.history.local_tasks if t.commits[-1].sha in shas)
        others = (self.branch.with_ledger(t) for t in covered if t.uid != self.task.uid)
        return [*others, self.task]

    @property
    def changes_checks(self) -> list[str]:
        return [path for path in self.diff.paths if path in PROTECTED]

    @cached_property
    def since_verdict(self) -> Diff | None:
        """What changed since this stage's last verdict, if history still has what it judged."""
        if self.role not in self.standing.latest:
            return None
        judged, commits = self.standing.latest[self.role][1], self.commits
        for position in reversed(range(len(commits))):
            stamp = commits[position].stamp
            if judged == (stamp.branch_fingerprint if self.is_final else stamp.fingerprint):
                later = [commit for commit in commits[position + 1 :] if not commit.is_merge]
                return diffs_of([(later, plans_of(commits) | {self.task.plan})])[0]
        return None
