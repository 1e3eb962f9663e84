"""Which of the ledger's runs saw which content."""

import os
from collections.abc import Collection, Iterable, Sequence

from sdd_hooks.model import steps
from sdd_hooks.model.evidence import Outcome, Run
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import command_line
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Facts, Tested
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.runs import Comparison
from sdd_hooks.rules.scope import scope_of
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import diffs


def stamped_form(line: str) -> str:
    """Return a shell line as a trailer has it: on one line, with no secret or home directory."""
    from sdd_hooks.runners.masking import mask

    masked = mask(line, {"HOME": os.path.expanduser("~")})
    return masked if masked.isprintable() else command_line(["sh", "-c", masked])


def with_stamped_checks(policy: Policy, seen: Iterable[Outcome | None] = ()) -> Policy:
    """Return the policy, with its commands spelled as runs and trailers spell them.

    A command that is among those `seen` is in that form already, which spares a hook the masking.
    """
    known = {outcome.command for outcome in seen if outcome}
    lines = policy.checks.items()
    return policy._replace(checks={k: v if v in known else stamped_form(v) for k, v in lines})


def policy_as_run(branch: Branch) -> Policy:
    return with_stamped_checks(branch.policy, (run.outcome for run in branch.ledger.runs))


def known_runs(branch: Branch, task: Task | None = None) -> list[Outcome]:
    stamped = [each for stamp in (task.stamps if task else ()) for each in stamp.outcomes]
    return [*stamped, *(run.outcome for run in branch.ledger.runs if run.outcome and not run.red)]


def test_step(branch: Branch, task: Task | None = None, *flags: str) -> Step:
    return evidence.test_step(policy_as_run(branch), known_runs(branch, task), *flags)


def of_task(branch: Branch, task: Task, tree: str = "") -> Tested:
    """Return what is known of the task's tests on `tree`, or else on HEAD."""
    paths, policy = task.diff.paths, policy_as_run(branch)
    content = _Content(branch, tree, paths, scope_of(task, policy).patterns)
    runs, differs = content.runs_that_saw_it(_usable_runs(branch, task))
    red = (r.outcome for r in branch.ledger.runs if r.red and r.task_uid == task.uid and r.outcome)
    tested = Tested(
        task.task_id,
        paths,
        evidence.gather(task.evidence, runs, red, policy),
        known_runs(branch, task),
        is_required=bool(paths) or not task.is_final_fixes,
        commit=task.head_sha,
        differs=differs,
        leave=steps.STOP if branch.started and not branch.is_started(task) else None,
    )
    return content.with_ways(tested, task)


def of_head(branch: Branch, *, is_required: bool = True) -> Tested:
    """Return what is known of HEAD as a whole. A task's evidence is only for that task's diff."""
    paths, policy = branch.whole_diff.paths, policy_as_run(branch)
    content = _Content(branch, "", paths)
    runs, differs = content.runs_that_saw_it(branch.ledger.runs)
    found = evidence.gather(branch.history.evidence_for_tree(branch.head_tree), runs, (), policy)
    is_required = is_required and bool(paths)
    tested = Tested("HEAD", paths, found, known_runs(branch), is_required, differs=differs)
    return content.with_ways(tested, None)


def runs_on_head(branch: Branch) -> list[Run]:
    return _Content(branch, "", branch.whole_diff.paths).runs_that_saw_it(branch.ledger.runs)[0]


def _usable_runs(branch: Branch, task: Task) -> list[Run]:
    runs, stamped = branch.ledger.runs, task.evidence
    if branch.is_started(task):
        # A task that changes nothing has the content of the one before, but needs its own run.
        accepted = (task.uid, "") if task.diff.edits else (task.uid,)
        return [run for run in runs if run.task_uid in accepted]
    # What a later task broke or waived says nothing about one that was tested.
    was_tested = bool(stamped.outcomes or stamped.no_tests)
    return [
        run
        for run in runs
        if run.task_uid in (task.uid, "")
        or (run.outcome and (run.outcome.passed or not was_tested))
    ]


class _Content:
    """A tree that is being committed or, given none, HEAD's."""

    def __init__(
        self, branch: Branch, tree: str, changed: Sequence[str], named: Collection[str] = ()
    ) -> None:
        self._branch, self._changed, self._named = branch, changed, named
        self._is_staged, self._tree = bool(tree), tree or branch.head_tree
        self._comparison = Comparison(branch.ledger.runs, changed, self._is_spare)

    def _is_spare(self, path: str, tested: str) -> bool:
        branch = self._branch
        if path in branch.history.plans or is_plan_path(path, branch.policy.plans):
            return True
        # The user's own unfinished business, unless the task names it and it looks like the work.
        untouched = bool(self._changed) and branch.state.dirty.get(path) == tested
        return path in branch.state.dirty and (untouched or path not in self._named)

    def runs_that_saw_it(self, runs: Sequence[Run]) -> tuple[list[Run], Sequence[str]]:
        """Return those runs, and the files in which the latest of the others differs."""
        changes = diffs.changes((run.content.tree, self._tree) for run in runs)
        matching: list[Run] = []
        differs: Sequence[str] = ()
        for run in runs:
            if (since := changes.get((run.content.tree, self._tree))) is None:
                continue
            if paths := self._comparison.differences(run, since):
                differs = paths
            else:
                matching.append(run)
        return matching, differs

    def with_ways(self, tested: Tested, task: Task | None) -> Tested:
        """Add what a run needs in order to count, if the judge is going to ask for one."""
        branch = self._branch
        if not judge(Facts(policy_as_run(branch), contents=[tested]), Gate.REVIEW):
            return tested
        uncommitted = self._uncommitted()
        in_hand = task if self._is_staged or not branch.started else branch.task_of(branch.started)
        if in_hand:
            own = task_scope.allowed(branch.repo, branch.policy, in_hand, uncommitted)
        else:
            own = [path for path in uncommitted if path in self._changed]
        before = []
        if own and self._is_staged:
            before.append(shell("git", "add", "--", *steps.pathspecs(own)))
        elif own and not branch.started:
            before.append(steps.start(task.task_id if task else FINAL))
        if (others := sorted({*uncommitted} - {*own})) and branch.repo.head:
            before.append(shell("git", "stash", "push", "-qu", "--", *steps.pathspecs(others)))
        return tested._replace(
            uncommitted=uncommitted,
            before=steps.in_turn(before) if before else None,
            after=steps.commit(own) if own and not self._is_staged else None,
        )

    def _uncommitted(self) -> list[str]:
        """Return the files for which a run made now would not count."""
        from sdd_hooks.store import worktree

        content = worktree.snapshot(self._branch.repo, is_litter).content
        now = Run("", content, Outcome("", passed=True, is_test=False))
        return self._comparison.differences(now, diffs.between(content.tree, self._tree))
