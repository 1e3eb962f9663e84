"""What a brief is about: the task, its text, and the commits and verdicts that bear on it."""

import os
from collections.abc import Sequence
from contextlib import chdir
from functools import cached_property
from glob import glob
from pathlib import Path

from sdd_hooks.model.diff import Diff
from sdd_hooks.model.errors import UsageError, Violation
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit
from sdd_hooks.model.patterns import matches
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.review import FINAL, WORKERS, stages_of
from sdd_hooks.model.scope import Admission, Scope
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Subject, Task
from sdd_hooks.plans.reader import MAX_PLAN_BYTES
from sdd_hooks.plans.spec import spec_paths, spec_places
from sdd_hooks.rules.facts import Facts, Work
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.scope.admission import scope_of
from sdd_hooks.state import plan_choice, targets, task_scope
from sdd_hooks.state.facts import work_facts
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.history.diffing import diffs_of, plans_of
from sdd_hooks.state.task_list import Entry, TaskList, names_final
from sdd_hooks.summary import findings
from sdd_hooks.summary.findings import Tracked


def find_material(task_list: TaskList, role: str, name: str | None) -> "Material":
    if role == FINAL and name and not names_final(name):
        raise UsageError("the final review covers the whole branch", sdd("brief", FINAL))
    if role not in WORKERS:
        reviews = task_list.under_review(stages_of(role)[0], name)
    elif role == "fixer" and not name and task_list.rejected_final:
        reviews = task_list.reviews_of(FINAL)
    elif entry := not names_final(name) and _not_begun(task_list, name):
        unbegun = Subject.of(Task("", entry.task_id, "", entry.title))
        return Material(task_list, role, Reviews(unbegun, task_list.branch.policy), entry.planned)
    else:
        reviews = task_list.reviews_of(name)
    if reviews.subject.is_branch and role in WORKERS:
        role = "fixer"
    entries = (e for e in task_list.planned if e.task and e.task.uid == reviews.task.uid)
    return Material(task_list, role, reviews, next((entry.planned for entry in entries), None))


def _not_begun(task_list: TaskList, name: str | None) -> Entry | None:
    if name:
        entry = task_list.require(name)
        return None if entry.reviews else entry
    if task_list.branch.started or task_list.unfinished:
        return None
    return next(iter(task_list.to_do), None)


class Material:
    def __init__(
        self, task_list: TaskList, role: str, reviews: Reviews, planned: PlanTask | None
    ) -> None:
        self.task_list, self.role, self.reviews = task_list, role, reviews
        self.branch, self.task, self.diff = task_list.branch, reviews.task, reviews.diff
        self.stages = stages_of(role)
        branch, task = self.branch, self.task
        self.is_final = reviews.subject.is_branch
        self.is_started = branch.is_started(task)
        self.base = reviews.subject.base or branch.tip
        self.head, self.commits = reviews.subject.head_sha, reviews.subject.commits
        self.plan: Plan | None = task_list.plan if planned or self.is_final else None
        self.planned = planned
        if self.is_started and task.started:
            self._read_from(plan_choice.plan_at_start(branch, task.started))
        if task.plan and not self.plan and not self.is_final:  # it is not of the plan in use
            self._read_from(plan_choice.choose_plan(branch, task.plan))

    def _read_from(self, plan: Plan | None) -> None:
        planned = plan and plan_choice.planned_as(plan, self.task)
        if planned or (plan and self.is_final):
            self.plan, self.planned = plan, planned

    @cached_property
    def spec_texts(self) -> dict[str, str]:
        """Return the documents that go with the plan, by their paths."""
        if not self.plan:
            return {}
        with chdir(plan_choice.folder_of(self.branch.repo, self.plan.path) or os.curdir):
            found = (
                path for place in spec_places(self.plan) for path in glob(place, recursive=True)
            )
            paths = spec_paths(self.plan, filter(os.path.isfile, found))
            return {p: Path(p).read_text("utf-8-sig", "replace")[:MAX_PLAN_BYTES] for p in paths}

    @cached_property
    def _work(self) -> Work:
        return work_facts.of_task(self.branch, self.task)

    def violations(self, gate: Gate) -> list[Violation]:
        """Return what this gate has against the task's diff."""
        return judge(Facts(policy_as_run(self.branch), [self._work]), gate)

    @property
    def evidence(self) -> Evidence:
        return work_facts.evidence_to_show(self.branch, self._work)

    @property
    def left_out(self) -> Sequence[str]:
        """Return the uncommitted files that a run in this worktree saw."""
        return self._work.tested.left_out if self.evidence.left_out else ()

    @property
    def scope(self) -> Scope:
        scope = scope_of(self.task, self.branch.policy)
        if self.task.started:
            return scope
        if self.is_final:
            return scope._replace(patterns=targets.final_fixes(self.task_list).scope.patterns)
        declared = plan_choice.patterns_of(self.planned) if self.planned else scope.patterns
        return scope._replace(patterns=declared)

    @property
    def companions(self) -> list[Admission]:
        """Return the changed files that the task does not name, each with why it came in."""
        if self.is_final or not self.diff.edits:
            return []
        scope, task = self.scope, self.task
        if self.plan and self.planned and not task.started:
            scope = scope._replace(designed=plan_choice.designed_files(self.branch, self.plan))
        return task_scope.companions(self.branch.repo, self.branch.policy, task, scope, self.plan)

    @cached_property
    def since_base(self) -> list[Commit]:
        """Return the branch's own commits since the base, whoever's they are."""
        return self.branch.history.since(self.base)

    @cached_property
    def tasks(self) -> list[Task]:
        """Return the tasks whose work is in the diff."""
        if not self.is_final:
            return [self.task]
        shas = {commit.sha for commit in self.since_base}
        covered = (t for t in self.branch.history.tasks_here if t.commits[-1].sha in shas)
        return [*map(self.branch.with_ledger, covered), self.task]

    @cached_property
    def open_findings(self) -> list[Tracked]:
        """Return the work's own open findings, and others' in its files. Those that block lead."""
        known, uid = findings.of_branch(self.branch), self.task.uid
        # A ledger remembers a rejection that history has lost, and a ruling may ask for a fix.
        for verdict in self.reviews.rejections:
            for each in verdict.findings:
                if each.id not in known or (each.blocks and self.task.rulings):
                    known[each.id] = Tracked(each, self.task.task_id, uid, verdict)
        patterns = self.scope.patterns if self.role in WORKERS else ()

        def bears(each: Tracked) -> bool:
            path = each.finding.path
            is_here = path in self.diff.paths or any(path and matches(p, path) for p in patterns)
            return self.is_final or each.uid == uid or is_here

        found = (each for each in known.values() if each.is_open and bears(each))
        return sorted(found, key=lambda each: not each.finding.blocks)

    @cached_property
    def since_verdict(self) -> Diff | None:
        """Return what changed since this role's last verdicts, if history has what they judged."""
        latest = [self.reviews.latest.get(stage) for stage in self.stages]
        if not (latest[0] and all(each and each[1] == latest[0][1] for each in latest)):
            return None
        (verdict, version), commits = latest[0], self.commits
        for position in reversed(range(len(commits))):
            stamp, later = commits[position].stamp, commits[position + 1 :]
            if stamp.verdicts and version.startswith(stamp.fingerprint_for(verdict) or " "):
                # A rebase or a merge may have changed what the later commits do not show.
                if any(c.is_merge for c in later) or all(c.sha != stamp.head for c in commits):
                    return None
                return diffs_of([(later, plans_of(commits) | {self.task.plan})])[0]
        return None
