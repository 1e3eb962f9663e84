"""Which of the ledger's runs saw which content."""

import os
from collections.abc import Iterable, Sequence

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Evidence, Outcome, Run
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import command_line
from sdd_hooks.rules import evidence
from sdd_hooks.rules.evidence import Missed
from sdd_hooks.rules.runs import Comparison
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import diffs


def stamped_form(line: str) -> str:
    """A shell line as a trailer gives it: on one line, with no secret and no home directory."""
    from sdd_hooks.runners.masking import mask

    masked = mask(line, {"HOME": os.path.expanduser("~")})
    return masked if masked.isprintable() else command_line(["sh", "-c", masked])


def with_stamped_checks(policy: Policy, seen: Iterable[Outcome | None] = ()) -> Policy:
    """The policy, with its commands spelled as runs and trailers spell them.

    A command that is among those `seen` is in that form already, which spares a hook the masking.
    """
    known = {outcome.command for outcome in seen if outcome}
    lines = policy.checks.items()
    return policy._replace(checks={k: v if v in known else stamped_form(v) for k, v in lines})


def policy_as_run(branch: Branch) -> Policy:
    return with_stamped_checks(branch.policy, (run.outcome for run in branch.ledger.runs))


def test_step(branch: Branch, task: Task | None = None) -> str:
    stamped = [each for stamp in (task.stamps if task else ()) for each in stamp.evidence.outcomes]
    ran = [run.outcome for run in branch.ledger.runs if run.outcome and not run.red]
    return evidence.test_step(policy_as_run(branch), [*stamped, *ran])


def usable_runs(branch: Branch, task: Task, policy: Policy) -> list[Run]:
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
    return [run for run in runs if run.outcome or run.task_uid in (task.uid, "")]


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
        if branch.history.is_plan(path):
            return True
        # The user's own unfinished business, unless the task names it and it looks like the work.
        untouched = bool(changed) and dirty.get(path) == tested
        return path in dirty and (untouched or path not in named)

    comparison = Comparison(branch.ledger.runs, changed, is_spare)
    target = tree or branch.head_tree
    changes = diffs.changes((run.content.tree, target) for run in runs)
    matching, missed = [], None
    for run in runs:
        if (since := changes.get((run.content.tree, target))) is None:
            continue
        if paths := comparison.differences(run, since):
            files = run.content.files
            seen = [p for p in paths if p in files and (os.path.lexists(p) or not files[p])]
            left_out = [path for path in seen if path not in since and branch.repo.head]
            missed = Missed(paths, left_out, seen if tree else [])
        else:
            matching.append(run)
    return matching, missed


def runs_on_head(branch: Branch) -> tuple[list[Run], Missed | None]:
    return runs_on(branch, branch.ledger.runs, "", branch.whole_diff.paths)


def evidence_for_head(branch: Branch) -> tuple[Evidence, list[Refusal]]:
    """Whether HEAD was tested as a whole. A task's evidence is only for that task's diff."""
    policy, paths = policy_as_run(branch), branch.whole_diff.paths
    runs, missed = runs_on_head(branch)
    found = evidence.gather(branch.history.evidence_for_tree(branch.head_tree), runs, (), policy)
    needs_tests = bool(paths) and not evidence.is_prose(paths, policy)
    run = test_step(branch)
    return found, evidence.check_content("HEAD", found, policy, run, missed, needs_tests)
