"""A task's diff held against the scope and evidence rules, and the stamp that says so."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Evidence, Run
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import command_line, one_line
from sdd_hooks.rules import evidence, footprint, ownership
from sdd_hooks.rules.evidence import Missed
from sdd_hooks.rules.runs import Comparison
from sdd_hooks.rules.scope import owners
from sdd_hooks.store import diffs, ledger, repo
from sdd_hooks.workflow.branch import Branch, own_address


class Assessment(NamedTuple):
    task: Task
    admissions: list[Admission]
    evidence: Evidence
    out_of_scope: list[Refusal]
    untested: list[Refusal]

    @property
    def refusals(self) -> list[Refusal]:
        return [*self.out_of_scope, *self.untested]


def stamped_form(line: str) -> str:
    """A shell line as a trailer gives it: on one line, with no secret and no home directory."""
    from sdd_hooks.runners.masking import mask

    masked = mask(line, {"HOME": os.path.expanduser("~")})
    return masked if masked.isprintable() else command_line(["sh", "-c", masked])


def with_stamped_checks(policy: Policy) -> Policy:
    """The policy, with its commands spelled as runs and trailers spell them."""
    return policy._replace(
        checks={name: stamped_form(line) for name, line in policy.checks.items()}
    )


def judge_scope(
    task: Task, policy: Policy, owners_of: Callable[[str], list[str]] = lambda _: []
) -> tuple[list[Admission], list[Refusal]]:
    found = footprint.admissions(task, policy)
    loose = {each.path for each in found if each.allowed and not each.exact}
    judged = any(stamp.implementers for stamp in task.current_stamps)  # a ruling judges nothing
    edits = [] if judged else [edit for edit in task.diff.edits if edit.path in loose]
    # A file that the task changed in several stretches must be cosmetic in all of them.
    cosmetic = set(diffs.whitespace_only(edits))
    reformatted = sorted({e.path for e in cosmetic} - {e.path for e in edits if e not in cosmetic})
    return found, footprint.check_scope(task, found, reformatted, policy, owners_of)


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
    policy = with_stamped_checks(branch.policy)
    found, out_of_scope = judge_scope(task, policy, plan_owners(branch, task))
    named = {each.path for each in found} | set(footprint.scope_of(task, policy).patterns)
    runs, missed = runs_on(branch, _usable_runs(branch, task, policy), tree, task.diff.paths, named)
    own = (run for run in branch.ledger.runs if run.red and run.task_uid == task.uid)
    gathered = evidence.gather(task.evidence, runs, (r.outcome for r in own if r.outcome), policy)
    untested = evidence.check_evidence(task, gathered, policy, test_step(branch, task), missed)
    return Assessment(task, found, gathered, out_of_scope, untested)


def test_step(branch: Branch, task: Task | None = None) -> str:
    stamped = [each for stamp in (task.stamps if task else ()) for each in stamp.evidence.outcomes]
    ran = [run.outcome for run in branch.ledger.runs if run.outcome and not run.red]
    return evidence.test_step(with_stamped_checks(branch.policy), [*stamped, *ran])


def _usable_runs(branch: Branch, task: Task, policy: Policy) -> list[Run]:
    runs = branch.ledger.runs
    if branch.is_started(task):
        # A task that changes nothing has the content of the one before, but needs its own run.
        accepted = (task.uid, "") if task.diff.edits else (task.uid,)
        return [run for run in runs if run.task_uid in accepted]
    if task.evidence.outcomes or task.evidence.no_tests:
        # What a later task broke or waived says nothing about this one.
        owed = set(policy.checks.values()) - {each.command for each in task.evidence.outcomes}
        return [
            run
            for run in runs
            if run.task_uid in (task.uid, "") or (run.outcome and run.outcome.command in owed)
        ]
    return list(runs)


def runs_on(
    branch: Branch,
    runs: Sequence[Run],
    tree: str,
    changed: Sequence[str],
    named: set[str] | frozenset[str] = frozenset(),
) -> tuple[list[Run], Missed | None]:
    """The runs that saw this content, and how the latest one differs if it did not."""
    dirty = branch.state.dirty

    def is_spare(path: str, tested: str) -> bool:
        if branch.chronicle.is_plan(path):
            return True
        # The user's own unfinished business, unless the task names it and has since changed it.
        return path in dirty and (dirty[path] == tested or path not in named)

    comparison = Comparison(branch.ledger.runs, changed, is_spare)
    target = tree or branch.head_tree
    changes = diffs.changes((run.content.tree, target) for run in runs)
    matching, missed = [], None
    for run in runs:
        if (since := changes.get((run.content.tree, target))) is None:
            continue
        if paths := comparison.differences(run, since):
            seen = [path for path in paths if path in run.content.files]
            missed = Missed(
                paths, [path for path in seen if path not in since], seen if tree else []
            )
        else:
            matching.append(run)
    return matching, missed


def _implementers(
    task: Task, unstamped: Sequence[Commit], committer: str | None
) -> tuple[str, ...]:
    """`committer` is None for a record, whose maker implements nothing."""
    names = list(task.implementers)
    if task.assignment and (committer is not None or unstamped or not names):
        names += [*filter(None, [task.assignment.actor, committer])] or [own_address()]
    # Our own address is accounted for already, under whatever name we declared.
    names += (commit.author for commit in unstamped if commit.author != repo.config("user.email"))
    return distinct(filter(None, map(one_line, names)))


def stamp_of(branch: Branch, assessment: Assessment, committer: str | None = None) -> Stamp:
    """The task's report, as trailers. It repeats all that earlier stamps said of the whole task."""
    task = assessment.task
    unstamped = [commit for commit in task.commits if commit in branch.adoptable]
    added = {addition.path for addition in task.additions}
    return Stamp(
        task_id=task.task_id,
        plan=task.plan,
        title=task.title[:100],
        key=task.key,
        base=task.base_sha or branch.repo.empty_tree,
        fingerprint=task.diff.fingerprint,
        implementers=_implementers(task, unstamped, committer),
        scope=distinct(
            each.pattern
            for each in assessment.admissions
            if each.allowed and each.pattern not in added
        ),
        additions=task.additions,
        adopts=distinct(
            [
                *(m for stamp in task.stamps for m in stamp.adopts),
                *map(ownership.mark_of, unstamped),
            ]
        ),
        evidence=assessment.evidence,
    )
