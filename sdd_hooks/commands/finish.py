"""`finish`: is the branch ready, and if so, merging it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sdd_hooks.commands import run
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.ledger import BranchState
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Step, sdd, shell
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.state import facts, tested
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.ranges import Range
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import diffs, git, history, merges, records, repo, trees


def check_ready(task_list: TaskList) -> Judgement:
    """Refuse unless all that is known here passes, and so would a plain clone."""
    branch = task_list.branch
    branch.require_settled()
    refuse_if_any(judge(facts.for_finishing(task_list), Gate.FINISH))
    judgement = verify(branch.repo, Range.of(branch), Gate.VERIFY | Gate.REQUIRE_FINAL)
    refuse_if_any(judgement.refusals)
    return judgement


def close(done: Branch, merged: str = "") -> None:
    """Leave no task started on the branch, and nothing further for `status` to suggest."""
    with Branch.editing() as now:
        closed = {done.name: done.state._replace(started=None, finished=done.repo.head or "")}
        if merged:
            trunk = now.ledger.branches.get(done.trunk.name, BranchState({}))
            closed[done.trunk.name] = trunk._replace(finished=merged)
        now.save(whole=now.ledger._replace(branches=now.ledger.branches | closed))


def merge(branch: Branch, echo: BinaryIO) -> str:
    """Merge into trunk, if the checks pass on the result. Return trunk's new tip."""
    trunk, name, head = branch.trunk, branch.repo.branch, branch.repo.head
    target = trunk.local or trunk.published
    if not (target and name and head):
        cause = "--merge needs a branch, and a trunk to merge it into"
        raise UsageError(cause, sdd("finish", "--keep"))
    with Branch.editing():  # which fails now, and not after the tests, if we may not write
        _refuse_uncommitted(branch)
    merged = head
    if history.merge_base(head, [target]) != target:
        catch_up = shell("git", "merge", trunk.name if trunk.local else target[:12])
        tree, conflicts = merges.automatic_merge(target, head)
        if conflicts:
            cause = f"the branch conflicts with {trunk.name} in {listed(conflicts)}"
            raise RefusedError([Refusal("merge-conflict", cause, (catch_up,))])
        merged = records.write_commit(tree, [target, head], f"Merge branch '{name}'\n")
        if tree != branch.head_tree:  # else it is the content that HEAD's evidence is for
            _test_merged(branch, target, tree, catch_up, echo)
    _move_trunk(branch, target, merged)
    close(branch, merged)
    return merged


def _refuse_uncommitted(branch: Branch) -> None:
    if not (paths := repo.uncommitted_paths()):
        return
    own = [path for path in paths if path in branch.whole_diff.paths]
    ways = []
    if others := [path for path in paths if path not in own]:
        ways.append(shell("git", "stash", "push", "-q", "--", *steps.pathspecs(others)))
    if own:
        ways += [steps.start(FINAL), tested.test_step(branch), steps.commit(own)]
    cause = f"--merge has to change the checkout, which has uncommitted changes in {listed(paths)}"
    raise RefusedError([Refusal("uncommitted", cause, (steps.in_turn(ways),))])


def _test_merged(branch: Branch, target: str, tree: str, catch_up: Step, echo: BinaryIO) -> None:
    """Test in the checkout itself, since tests need its ignored files and editable installs."""
    own = [each.outcome for each in tested.runs_on_head(branch) if each.outcome]
    lines = distinct(each.command for each in own if not each.ran_nothing)
    commands = run.policy_commands(branch.policy)
    commands = commands or [run.Command(("sh", "-c", line), line) for line in lines]
    ways = (catch_up.then(tested.test_step(branch)),)
    # A command from a trailer is never run, and a masked one cannot be.
    is_unknown = not own and tested.of_head(branch).evidence.outcomes
    if not branch.policy.checks and (is_unknown or any(each.is_masked for each in own)):
        cause = "the merged result needs testing, and no command is known that can do it"
        raise RefusedError([Refusal("untested", cause, ways)])
    with _merged_in(branch, target, tree, echo):
        outcomes = [run.perform(command, echo).outcome for command in commands]
    causes = (f"`{e.command}` fails on the merged result" for e in outcomes if not e.passed)
    refuse_if_any(Refusal("tests-failed", f"{c}, so nothing was merged", ways) for c in causes)


@contextmanager
def _merged_in(branch: Branch, target: str, tree: str, echo: BinaryIO) -> Iterator[None]:
    """Hold a merge of trunk open. HEAD stays put, so after a kill `git merge --abort` does."""
    added = (
        path for path, change in diffs.between(branch.head_tree, tree).items() if not change.old
    )
    if in_the_way := [path for path in added if os.path.isfile(path) or os.path.islink(path)]:
        cause = f"{branch.trunk.name} would overwrite your untracked {listed(in_the_way)}"
        raise CannotRunError(cause, shell("git", "status", "--ignored"))
    git.run("merge", "-q", "--no-commit", "--no-ff", "--strategy=ours", target)
    try:
        git.run("read-tree", "-m", "-u", "HEAD", tree)
        yield
    finally:
        if changed := repo.uncommitted_paths(tree):  # by a check, or by the user meanwhile
            kept = trees.set_aside(
                trees.photograph(tree, changed), branch.tip, "Set aside by finish"
            )
            echo.write(f"{listed(changed)} changed meanwhile, and is kept as {kept}\n".encode())
        git.run("reset", "-q", "--hard")


def _move_trunk(branch: Branch, expected: str, merged: str) -> None:
    name = branch.trunk.name
    if folder := next((f for f, held in repo.worktrees() if held == name), None):
        # Another worktree has trunk checked out, and its files must move with it.
        git.run("merge", "-q", "--ff-only", "--no-overwrite-ignore", merged, cwd=folder)
    elif branch.trunk.local and repo.resolve_commit(f"refs/heads/{name}") != expected:
        raise CannotRunError(f"{name} has moved meanwhile", sdd("finish", "--merge"))
    else:  # one command, which moves trunk only once the checkout has followed
        git.run("switch", "-q", "--no-overwrite-ignore", "-C", name, merged)
