"""`prove`: the task's tests, run with its other files put back as they were at its base."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

from sdd_hooks.commands import run as running
from sdd_hooks.commands.run import Finished
from sdd_hooks.git import diffs, trees, user_files
from sdd_hooks.model import file_kinds, steps
from sdd_hooks.model.diff import Change, Edit, is_submodule
from sdd_hooks.model.errors import CannotRunError, Refusal, UsageError
from sdd_hooks.model.evidence import Trial
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.next import test_ways
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import test_commands, tested
from sdd_hooks.state.facts.test_commands import Command
from sdd_hooks.state.facts.work_facts import uncommitted_work
from sdd_hooks.state.history import signals
from sdd_hooks.state.task_list import TaskList


class ProveResult(NamedTuple):
    task_id: str
    put_back: list[str]
    finished: Finished
    trial: Trial

    @property
    def refusals(self) -> list[Refusal]:
        if not self.trial.passed:
            return []
        rule = "passes-without-change"
        cause = (
            f"`{self.trial.text}` passes with {listed(self.put_back, 5)} as before the task, "
            f"so no test needs {self.task_id}'s code. Its reviewers will be told, unless you "
            "commit a test that does and prove it again"
        )
        return [Refusal(rule, cause, (steps.brief("implementer", self.task_id),))]


class Attempt(NamedTuple):
    """The task in hand, and the content that is to be proved."""

    branch: Branch
    task: Task
    tree: str = ""  # if it is not HEAD's

    @property
    def changes_code_and_tests(self) -> bool:
        return file_kinds.changes_code_and_tests(self.task.diff.paths)


def in_hand(*, uncommitted: bool = False) -> Attempt:
    """Return the task's commits, and with `uncommitted` its files as they are now."""
    task_list = TaskList.of(branch := Branch.open())
    branch.require_settled()
    task = task_list.reviews_of().task
    if not (uncommitted and branch.is_started(task) and (paths := uncommitted_work(branch, task))):
        return Attempt(branch, task)
    tree = trees.tree_with(branch.head_tree, paths)
    return Attempt(branch, branch.as_next_stamped(task, branch.next_commit(tree)), tree)


def prove(
    attempt: Attempt, echo: BinaryIO, typed: Command | None = None, timeout: float | None = None
) -> ProveResult:
    """Run the tests without the task's code, and record what they said.

    Raises CannotRunError, and records neither result, if the run could show nothing.
    """
    branch, task, _ = attempt
    origins = _origins(attempt)
    commands = _passing_commands(attempt, typed, echo, timeout)
    with user_files.as_they_are_in(branch.repo, origins, user_files.PROVE):
        for finished in running.record_each(Branch.open(), commands, echo, timeout=timeout):
            if not finished.outcome.passed:
                break
        trial = _trial(task, finished, list(origins))
        running.mark_last_run(task.uid, trial)
    return ProveResult(task.task_id, list(origins), finished, trial)


def _origins(attempt: Attempt) -> dict[str, str]:
    """Return each file to put back, with the tree that has it as the task found it."""
    branch, task, tree = attempt
    edits = [edit for edit in task.diff.edits if file_kinds.is_put_back(edit.path)]
    dirty = branch.working_tree.content.files
    mine = {*task.diff.paths, *(uncommitted_work(branch, task) if branch.is_started(task) else ())}
    if not tree and (edited := sorted(mine.intersection(dirty))):
        ways = [steps.commit(edited).then(steps.PROVE), steps.PROVE.with_words("--uncommitted")]
        cause = f"{task.task_id} has uncommitted edits in {listed(edited)}. Nothing was changed"
        raise CannotRunError(cause, *ways[: 2 if branch.is_started(task) else 1])
    if not edits:
        what = "only tests" if task.diff.edits else "nothing"
        raise CannotRunError(f"{task.task_id} changes {what}, so there is no code to take out")
    if obstacle := _obstacle(edits, tree or branch.head_tree):
        raise CannotRunError(obstacle, test_ways.test_step(branch, task, "--red"))
    user_files.require_clear({e.path: Change(*reversed(e.change)) for e in edits}, "`prove`")
    return {edit.path: edit.stretch.old_tree for edit in edits}


def _obstacle(edits: Sequence[Edit], tree: str) -> str | None:
    """Return why the files cannot be put back, if they cannot."""
    if moved := [e.path for e in edits if any(map(is_submodule, e.change))]:
        return f"{listed(moved)} is a submodule, and `prove` checks out no other commit there"
    times = Counter(edit.path for edit in edits)
    folders = {str(folder) for path in times for folder in PurePosixPath(path).parents}
    if swapped := sorted(folders.intersection(times)):
        return f"the task swaps a file and a folder at {listed(swapped)}"
    # Putting back a file that others have changed too would take their work out as well.
    later = diffs.changes((edit.stretch.new_tree, tree) for edit in edits)
    shared = {
        path
        for path, _, stretch in edits
        if times[path] > 1 or path in later[stretch.new_tree, tree]
    }
    return (
        f"other work has changed {listed(sorted(shared))} since the task began" if shared else None
    )


def _passing_commands(
    attempt: Attempt, typed: Command | None, echo: BinaryIO, timeout: float | None
) -> Sequence[Command]:
    """Return the test commands. Unless they pass with the code, a failure without it is no news."""
    branch, task, tree = attempt
    outcomes = tested.of_task(branch, task, tree).evidence.outcomes
    passed = {each.command for each in outcomes if each.is_test and each.passed}
    usual = {each.line: each for each in test_commands.of_policy(branch.policy)}
    usual |= {each.line: each for each in test_commands.of_branch(branch) if each.line not in usual}
    commands = [typed] if typed else [each for line, each in usual.items() if line in passed]
    if not (commands := commands or test_commands.for_tests(branch, task.diff.paths)[:1]):
        cause = "no test command is known"
        raise UsageError(cause, steps.PROVE.with_words("--", steps.TEST_COMMAND))
    unseen = [each for each in commands if each.line not in passed]
    for finished in running.record_each(branch, unseen, echo, timeout=timeout) if unseen else ():
        if not ((outcome := finished.outcome).passed and outcome.is_test):
            cause = f"`{outcome.command}` must pass as a test run with the task's code first"
            raise CannotRunError(cause, steps.run(outcome.command))
    return [each._replace(is_test=True) for each in commands]


def _trial(task: Task, finished: Finished, paths: list[str]) -> Trial:
    outcome = finished.outcome
    if finished.is_red:
        return Trial(False, outcome.command, finished.cause)
    if not outcome.passed:
        how = "timed out" if finished.timed_out else "ran no tests"
        raise CannotRunError(
            f"without the task's code `{outcome.command}` {how}, which is no proof"
        )
    if mixed := signals.with_new_tests(task, paths):
        cause = (
            f"the new tests in {listed(mixed)} were taken out with the code, so nothing is shown"
        )
        raise CannotRunError(cause, steps.run(outcome.command, "--red"))
    return Trial(True, outcome.command)
