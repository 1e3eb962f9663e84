"""A task's diff held against the scope and evidence rules."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.task import Task
from sdd_hooks.rules import evidence, ownership, scope_check
from sdd_hooks.rules.scope import admit, owners
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.tested import (
    evidence_for_head,
    policy_as_run,
    runs_on,
    test_step,
    usable_runs,
)
from sdd_hooks.store import diffs, ledger


class Assessment(NamedTuple):
    task: Task
    admissions: list[Admission]
    evidence: Evidence
    out_of_scope: list[Refusal]
    untested: list[Refusal]

    @property
    def refusals(self) -> list[Refusal]:
        return [*self.out_of_scope, *self.untested]


def judge_scope(
    task: Task, policy: Policy, owners_of: Callable[[str], list[str]] = lambda _: []
) -> tuple[list[Admission], list[Refusal]]:
    found = scope_check.admissions(task, policy)
    loose = {each.path for each in found if each.allowed and not each.exact}
    judged = any(stamp.implementers for stamp in task.current_stamps)  # a ruling judges nothing
    edits = [] if judged else [edit for edit in task.diff.edits if edit.path in loose]
    # A file that the task changed in several stretches must be cosmetic in all of them.
    cosmetic = set(diffs.whitespace_only(edits))
    reformatted = sorted({e.path for e in cosmetic} - {e.path for e in edits if e not in cosmetic})
    return found, scope_check.check_scope(task, found, reformatted, policy, owners_of)


def plan_owners(branch: Branch, task: Task) -> Callable[[str], list[str]]:
    """Tells which other tasks declare a path. The plan is loaded only to word a refusal."""
    name = task.assignment.plan_copy if task.assignment else ""
    plan = cache(lambda: ledger.read_plan_copy(branch.repo, name))

    def other_owners(path: str) -> list[str]:
        found = plan()
        return [each for each in owners(found, path) if each != task.task_id] if found else []

    return other_owners


def offer_excuses(branch: Branch, refusals: list[Refusal]) -> list[Refusal]:
    """A stray may have come with an unstamped commit, which can be excused instead of adopted."""
    steps = [step for c in branch.adoptable for step in ownership.excuse_step(c, branch.policy)]
    extra = (" && ".join(steps),) if steps else ()
    return [refusal._replace(next=refusal.next + extra) for refusal in refusals]


def assess(branch: Branch, task: Task, tree: str = "") -> Assessment:
    """Judge the task on `tree`, or else on HEAD, with the ledger's runs on that content."""
    policy = policy_as_run(branch)
    found, out_of_scope = judge_scope(task, policy, plan_owners(branch, task))
    scope = scope_check.scope_of(task, policy)
    named = {each.path for each in found} | set(scope.patterns)
    runs, missed = runs_on(branch, usable_runs(branch, task, policy), tree, task.diff.paths, named)
    if missed:  # never advise staging what the scope would refuse, such as a file of secrets
        ours = [p for p in missed.stageable if p in named or admit(scope, p, is_new=True).allowed]
        missed = missed._replace(stageable=ours)
    own = (run for run in branch.ledger.runs if run.red and run.task_uid == task.uid)
    gathered = evidence.gather(task.evidence, runs, (r.outcome for r in own if r.outcome), policy)
    untested = evidence.check_evidence(task, gathered, policy, test_step(branch, task), missed)
    return Assessment(task, found, gathered, out_of_scope, untested)


def assess_final(branch: Branch, task: Task) -> Assessment:
    """The final review also answers for what was done by hand in merges, which no hook tested."""
    own = assess(branch, task)
    whole, refusals = evidence_for_head(branch)
    if branch.history.edited_merges:
        return own._replace(evidence=whole, untested=refusals)
    if task.diff.edits:
        return own
    return own._replace(evidence=whole, untested=[r for r in refusals if r.rule == "tests-failed"])
