"""Which of the ledger's runs saw which content."""

import os
from collections.abc import Sequence
from functools import partial

from sdd_hooks.git import diffs, trees
from sdd_hooks.model import steps
from sdd_hooks.model.evidence import Content, Evidence, Outcome, Run, fuller_runs
from sdd_hooks.model.file_kinds import SOURCE_ENDINGS, is_bookkeeping, is_litter
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Facts, Tested
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.scope import fit_to_state
from sdd_hooks.scope.admission import may_state_files
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import runs, test_commands
from sdd_hooks.state.facts.test_commands import policy_as_run

_MOST_SHOWN = 5


def known_runs(branch: Branch, task: Task | None = None) -> list[Outcome]:
    """Return runs that show how the project is tested, the likeliest to be wanted last."""
    stamped = [each for stamp in (task.stamps if task else ()) for each in stamp.outcomes]
    return [*stamped, *(run.outcome for run in branch.ledger.runs if run.outcome and not run.red)]


def test_step(branch: Branch, task: Task | None = None, *flags: str) -> Step:
    return evidence.test_step(policy_as_run(branch), _or_detected(known_runs(branch, task)), *flags)


def _or_detected(known: Sequence[Outcome]) -> Sequence[Outcome]:
    if any(each.can_repeat for each in known):
        return known
    return [Outcome(each.line, True, True) for each in test_commands.detected()]


def of_task(branch: Branch, task: Task, tree: str = "") -> Tested:
    """Return what is known of the task's tests on `tree`, or else on HEAD."""
    red = (r.outcome for r in branch.ledger.runs if r.red and r.task_uid == task.uid and r.outcome)
    known = Tested(
        task.task_id,
        task.diff.paths,
        task.evidence,
        known_runs(branch, task),
        is_required=bool(task.diff.edits) or not task.is_final_fixes,
        commit=task.head_sha,
        leave=steps.STOP if branch.started and not branch.is_started(task) else None,
    )
    content = _Content(branch, tree, known.paths)
    found = content.with_runs(known, _usable_runs(branch, task), [*red])
    return content.with_ways(
        found._replace(evidence=_with_past(branch, task, found.evidence)), task
    )


def _with_past(branch: Branch, task: Task, now: Evidence) -> Evidence:
    """Add what the task's runs on other contents say about this one."""
    stamped, base = task.evidence, task.commits[0].parent_tree if task.commits else None
    own = [run for run in branch.ledger.runs if run.task_uid == task.uid]
    at_base = [run for run in branch.ledger.runs if run.content == Content(base or "", {})]
    ran = [*stamped.earlier, *(run.outcome for run in (*at_base, *own) if run.outcome)]
    trial = next((run.trial for run in reversed(own) if run.trial), stamped.trial)
    return now._replace(trial=trial, earlier=fuller_runs(now.outcomes, ran))


def of_head(branch: Branch, *, is_required: bool = True) -> Tested:
    """Return what is known of HEAD as a whole. A task's evidence is only for that task's diff."""
    paths, stamped = branch.whole_diff.paths, branch.history.evidence_for_tree(branch.head_tree)
    known = Tested("HEAD", paths, stamped, known_runs(branch), is_required and bool(paths))
    content = _Content(branch, "", paths)
    return content.with_ways(content.with_runs(known, branch.ledger.runs), None)


def of_tree(branch: Branch, name: str, tree: str, paths: Sequence[str]) -> Tested:
    """Return what is known of a tree that is no task's: a hotfix being committed, or a merge."""
    content = _Content(branch, tree, paths)
    known = Tested(name, paths, Evidence(), known_runs(branch))
    return content.with_ways(content.with_runs(known, branch.ledger.runs), None)


def before_any_run(branch: Branch, merged_tree: str = "") -> Tested:
    """Return HEAD as if it had never been tested, with the files that stand in a run's way."""
    content = _Content(branch, merged_tree, branch.whole_diff.paths)
    name = "the merged result" if merged_tree else "HEAD"
    seen = content.with_runs(Tested(name, (), Evidence(), known_runs(branch)), branch.ledger.runs)
    return content.with_ways(seen._replace(evidence=Evidence()), None)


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


def working_content(branch: Branch) -> Content:
    """Return the working tree as a run would note it."""
    from sdd_hooks.git import worktree

    return branch.on_disk or worktree.snapshot(branch.repo, partial(noted, branch)).content


def noted(branch: Branch, untracked: Sequence[str]) -> list[str]:
    scope = branch.started.scope if branch.started else None
    own = (*scope.patterns, *(added.path for added in scope.additions)) if scope else ()
    return runs.worth_noting((p for p in untracked if not is_litter(p)), branch.ledger.outputs, own)


class _Content:
    """A tree that is being committed or, given none, HEAD's."""

    def __init__(self, branch: Branch, tree: str, changed: Sequence[str]) -> None:
        self._branch, self._changed = branch, set(changed)
        self._is_staged, self._tree = bool(tree), tree or branch.head_tree
        self._comparison = runs.Comparison(self._changed, branch.ledger.outputs, self._is_paperwork)
        self._is_named: dict[str, bool] = {}

    def _is_paperwork(self, path: str) -> bool:
        plans, policy = self._branch.history.plans, self._branch.policy
        is_plan = path in plans or is_plan_path(path, policy.plans)
        return is_plan or is_bookkeeping(path, plans, policy.bookkeeping)

    def with_runs(
        self, known: Tested, usable: Sequence[Run], red: Sequence[Outcome] = ()
    ) -> Tested:
        """Add the runs that saw this content, and how the latest of the others differs."""
        changes = diffs.changes((run.content.tree, self._tree) for run in usable)
        matching, left_out = [], list[str]()
        for run in usable:
            if (since := changes.get((run.content.tree, self._tree))) is None:
                continue
            match = self._comparison.against(run, since)
            if differs := match.differs or self._named_by_code(match.left_out):
                if not (run.trial and known.differs):  # `prove` had files out for that one
                    known = known._replace(differs=differs)
            else:
                matching.append(run)
                left_out = match.left_out if run.outcome else left_out
        found = evidence.gather(known.evidence, matching, red, policy_as_run(self._branch))
        if matching:
            found = found._replace(left_out=listed(left_out, _MOST_SHOWN))
        return known._replace(evidence=found)

    def _named_by_code(self, paths: Sequence[str]) -> list[str]:
        """Return those of the files whose name stands in the content's source."""
        if unknown := [path for path in paths if path not in self._is_named]:
            names = sorted({os.path.basename(path).removesuffix(".json") for path in unknown})
            source = [f"*.{ending}" for ending in SOURCE_ENDINGS]
            lines = trees.lines_with(self._tree, names, [*source, "*akefile", "*package.json"])
            self._is_named |= {path: runs.is_named_in(lines, path) for path in unknown}
        return [path for path in paths if self._is_named[path]]

    def uncommitted(self) -> list[str]:
        """Return the files for which a run made now could not count, whatever it wrote."""
        now = Run("", working_content(self._branch), Outcome("", passed=True, is_test=True))
        match = self._comparison.against(now, diffs.between(now.content.tree, self._tree))
        # A file that the code names is in the way only once a run has shown that it is no output.
        return [*match.differs, *filter(self._is_named.get, match.left_out)]

    def with_ways(self, tested: Tested, task: Task | None) -> Tested:
        """Add what a run needs in order to count, if the judge is going to ask for one."""
        branch = self._branch
        if not judge(Facts(policy_as_run(branch), contents=[tested]), Gate.REVIEW):
            return tested
        from sdd_hooks.git.worktree import changed_besides

        uncommitted = self.uncommitted()
        own, before = self._own(task, uncommitted), []
        if branch.started and (unstated := self._to_state(uncommitted, own)):
            before.append(steps.state_files(branch.started.task_id, unstated))
            own += unstated
        if own and self._is_staged:
            before.append(shell("git", "add", "--", *steps.pathspecs(own, changed_besides(own))))
        elif own and not branch.started:
            before.append(steps.start(task.task_id if task else FINAL))
        if (others := sorted({*uncommitted} - {*own})) and branch.repo.head:
            before.append(steps.stash(others, changed_besides(others)))
        return tested._replace(
            known=_or_detected(tested.known),
            uncommitted=uncommitted,
            before=steps.in_turn(before) if before else None,
            after=steps.commit(own, changed_besides(own)) if own and not self._is_staged else None,
        )

    def _to_state(self, paths: Sequence[str], own: Sequence[str]) -> list[str]:
        """Return the files that are the started task's work, though it has yet to name any."""
        started = self._branch.started
        if not (started and may_state_files(self._branch.task_of(started))):
            return []
        return fit_to_state([path for path in paths if path not in own])

    def _own(self, task: Task | None, paths: Sequence[str]) -> list[str]:
        """Return those of the files that are the work in hand, which no step may set aside."""
        branch = self._branch
        if branch.started and not self._is_staged:
            task = branch.task_of(branch.started)
        if task:
            return task_scope.allowed(branch.repo, branch.policy, task, paths)
        return [path for path in paths if path in self._changed]
