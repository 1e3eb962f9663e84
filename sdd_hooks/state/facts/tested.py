"""Which of the ledger's runs saw which content."""

import os
from collections.abc import Container, Sequence
from functools import partial

from sdd_hooks.git import diffs
from sdd_hooks.model.evidence import Content, Evidence, Outcome, Run, Trial, fuller_runs
from sdd_hooks.model.file_kinds import SOURCE_ENDINGS, is_bookkeeping
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import plural, shown
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Tested
from sdd_hooks.state import runs
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import test_commands
from sdd_hooks.state.facts.test_commands import Command, policy_as_run
from sdd_hooks.state.ignored_imports import ignored_imports


def as_stamped(task: Task) -> Tested:
    """Return what the task's commits say of its tests."""
    is_required = bool(task.diff.edits) or not task.is_final_fixes
    return Tested(task.task_id, task.diff.paths, task.evidence, is_required, task)


def of_task(branch: Branch, task: Task, tree: str = "") -> Tested:
    """Return what is known of the task's tests on `tree`, or else on HEAD."""
    red = (r.outcome for r in branch.ledger.runs if r.red and r.task_uid == task.uid and r.outcome)
    known = as_stamped(task)._replace(tree=tree)
    found = _with_runs(branch, known, _usable_runs(branch, task), [*red])
    return found._replace(evidence=_with_past(branch, task, found.evidence))


def _with_past(branch: Branch, task: Task, now: Evidence) -> Evidence:
    """Add what the task's other runs, and the files that git ignores, say about this content."""
    stamped, base = task.evidence, task.commits[0].parent_tree if task.commits else None
    own = [run for run in branch.ledger.runs if run.task_uid == task.uid]
    at_base = [run for run in branch.ledger.runs if run.content == Content(base or "", {})]
    ran = [*stamped.earlier, *(run.outcome for run in (*at_base, *own) if run.outcome)]
    trial = last_trial(branch, task) or stamped.trial
    hidden = (
        f"{shown(user)} imports {shown(path)}, which git ignores: a clone will lack it"
        for path, user in ignored_imports(task).items()
    )
    now = now._replace(notices=distinct([*now.notices, *hidden]))
    return now._replace(trial=trial, earlier=fuller_runs(now.outcomes, ran))


def last_trial(branch: Branch, task: Task) -> Trial | None:
    """Return what this worktree last saw the tests say without the task's code."""
    for run in reversed(branch.ledger.runs):
        if run.trial and run.outcome and run.task_uid == task.uid:
            return run.trial._replace(text=run.outcome.command)
    return None


def head_as_stamped(branch: Branch, *, is_required: bool = True) -> Tested:
    """Return what history says of HEAD as a whole. A task's evidence is only for its own diff."""
    paths, stamped = branch.whole_diff.paths, branch.history.evidence_for_tree(branch.head_tree)
    return Tested("HEAD", paths, stamped, is_required and bool(paths))


def of_head(branch: Branch, *, is_required: bool = True) -> Tested:
    return _with_runs(branch, head_as_stamped(branch, is_required=is_required), branch.ledger.runs)


def of_tree(branch: Branch, name: str, tree: str, paths: Sequence[str]) -> Tested:
    """Return what is known of a tree that is no task's, such as a hotfix being committed."""
    return _with_runs(branch, Tested(name, paths, Evidence(), tree=tree), branch.ledger.runs)


def _usable_runs(branch: Branch, task: Task) -> list[Run]:
    known, stamped = branch.ledger.runs, task.evidence
    if branch.is_started(task):
        # A task that changes nothing has the content of the one before, but needs its own run.
        if not task.diff.edits:
            return [run for run in known if run.task_uid == task.uid]
        return [run for run in known if run.outcome or run.task_uid in (task.uid, "")]
    # What a later task broke or waived says nothing about one that was tested.
    was_tested = bool(stamped.outcomes or stamped.no_tests)
    return [
        run
        for run in known
        if run.task_uid in (task.uid, "")
        or (run.outcome and (run.outcome.passed or not was_tested))
    ]


def _comparison(branch: Branch, tested: Tested) -> runs.Comparison:
    return runs.Comparison({*tested.paths}, branch.ledger.outputs, partial(_voids_no_run, branch))


def _voids_no_run(branch: Branch, path: str) -> bool:
    plans, policy = branch.history.plans, branch.policy
    is_plan = path in plans or is_plan_path(path, policy.plans)
    return is_plan or is_bookkeeping(path, plans, policy.bookkeeping)


def _with_runs(
    branch: Branch, known: Tested, usable: Sequence[Run], red: Sequence[Outcome] = ()
) -> Tested:
    """Add the runs that saw this content, and how the latest of the others differs."""
    tree, comparison = known.tree or branch.head_tree, _comparison(branch, known)
    changes = diffs.changes((run.content.tree, tree) for run in usable)
    matches = [
        (run, comparison.against(run, changes[run.content.tree, tree]))
        for run in usable
        if (run.content.tree, tree) in changes
    ]
    doubtful = {path for _, match in matches if not match.differs for path in match.left_out}
    named = _named_by_code(doubtful)
    matching, left_out = [], list[str]()
    for run, match in matches:
        if differs := match.differs or [path for path in match.left_out if path in named]:
            if not (run.trial and known.differs):  # `prove` had files out for that one
                known = known._replace(differs=differs)
        else:
            matching.append(run)
            left_out = match.left_out if run.outcome else left_out
    found = evidence.gather(known.evidence, matching, red, policy_as_run(branch))
    if matching:
        found = found._replace(left_out=plural(len(left_out), "file") if left_out else "")
    return known._replace(evidence=found, left_out=left_out)


def _named_by_code(paths: set[str]) -> set[str]:
    """Return those of the files whose name stands in the source.

    That is read on disk: git would have to download what a sparse, partial clone lacks.
    """
    if not paths:
        return set()
    from sdd_hooks.git.worktree import lines_with  # most commits leave nothing out

    names = sorted({os.path.basename(path).removesuffix(".json") for path in paths})
    source = [f"*.{ending}" for ending in SOURCE_ENDINGS]
    lines = lines_with(names, [*source, "*akefile", "*package.json"])
    return {path for path in paths if runs.is_named_in(lines, path)}


def in_the_way(branch: Branch, tested: Tested) -> list[str]:
    """Return the uncommitted files for which a run made now could not count for the content."""
    now = Run("", branch.working_tree.content, Outcome("", passed=True, is_test=True))
    since = diffs.between(now.content.tree, tested.tree or branch.head_tree)
    match = _comparison(branch, tested).against(now, since)
    # A file that the code names is in the way only once a run has shown that it is no output.
    return [*match.differs, *(path for path in match.left_out if path in tested.differs)]


def runs_due(branch: Branch, tested: Tested, unusable: Container[str] = ()) -> list[Command]:
    """Return what has to run next on this content. Nothing, if a run would not help.

    The `unusable` commands have been tried, and gave nothing.
    """
    policy, outcomes = policy_as_run(branch), tested.evidence.outcomes
    if not tested.is_required or evidence.failures(tested.evidence, policy):
        return []
    commands = test_commands.of_policy(branch.policy, evidence.missing_checks(tested, policy))
    counted = tested.evidence._replace(outcomes=tuple(e for e in outcomes if not e.ran_nothing))
    if not commands and evidence.lacks_tests(tested._replace(evidence=counted), policy):
        ran = {each.command for each in outcomes}
        known = test_commands.for_tests(branch, tested.paths)
        commands = [each for each in known if each.line not in ran and each.line not in unusable][
            :1
        ]
    return [] if not commands or in_the_way(branch, tested) else commands
