"""`finish`: is the branch ready, and if so, merging it."""

from typing import BinaryIO

from sdd_hooks.commands import run as running
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.ledger import BranchState
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed, quote
from sdd_hooks.state import next_step as progress
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.ranges import Range
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.state.tested import evidence_for_head, runs_on_head, test_step
from sdd_hooks.store import git, history, merges, records, repo


def check_ready(task_list: TaskList) -> Judgement:
    """Every task done, the final review current, the commits valid, and HEAD itself tested."""
    branch = task_list.branch
    branch.require_settled()
    if not (branch.repo.head and branch.history.local_tasks):
        raise RefusedError([progress.NOTHING_DONE])
    refuse_if_any(progress.check_all_done(task_list))
    own_start = (branch.base,) if branch.base != branch.repo.empty_tree else ()
    span = Range(branch.trunk.landed(branch.repo.branch) or own_start, branch.repo.head)
    judgement = verify(branch.repo, span, require_final=True)
    final = task_list.final and task_list.final.standing
    remembered = final.check_approved() if final else []
    refuse_if_any([*(judgement.refusals or remembered), *evidence_for_head(branch)[1]])
    return judgement


def close(done: Branch, merged: str = "") -> None:
    """No task is started on the branch any more, and `status` has nothing further to suggest."""
    with Branch.editing() as now:
        closed = {done.name: done.state._replace(started=None, finished=done.repo.head or "")}
        if merged:
            trunk = now.ledger.branches.get(done.trunk.name, BranchState({}))
            closed[done.trunk.name] = trunk._replace(finished=merged)
        now.save(book=now.ledger._replace(branches=now.ledger.branches | closed))


def merge(branch: Branch, echo: BinaryIO) -> str:
    """Merge into trunk, if the checks pass on the result. Returns trunk's new tip."""
    trunk, name, head = branch.trunk, branch.repo.branch, branch.repo.head
    target = trunk.local or next(iter(trunk.remotes), None)
    if not (target and name and head):
        raise UsageError(
            "--merge needs a branch, and a trunk to merge it into", "sdd-hooks finish --keep"
        )
    if repo.differs_from_checkout("HEAD"):
        cause = "there are uncommitted changes, and --merge has to change the checkout"
        raise RefusedError([Refusal("uncommitted", cause, ("git stash",))])
    merged = head
    catch_up = f"git merge {quote(trunk.name if trunk.local else target[:12])}"
    if history.merge_base(head, [target]) != target:
        tree, conflicts = merges.automatic_merge(target, head)
        if conflicts:
            cause = f"the branch conflicts with {trunk.name} in {listed(conflicts)}"
            raise RefusedError([Refusal("merge-conflict", cause, (catch_up,))])
        merged = records.write_commit(tree, [target, head], f"Merge branch '{name}'\n")
        if tree != branch.head_tree:  # else it is the content that HEAD's evidence is for
            _test_merged(branch, merged, catch_up, echo)
    _move_trunk(branch, target, merged)
    close(branch, merged)
    return merged


def _test_merged(branch: Branch, merged: str, catch_up: str, echo: BinaryIO) -> None:
    """In the checkout itself, since tests need its ignored files and editable installs."""
    own = [run.outcome for run in runs_on_head(branch)[0] if run.outcome]
    commands = running.policy_commands(branch.policy)
    lines = distinct(each.command for each in own if not each.ran_nothing)
    commands = commands or [running.Command(("sh", "-c", line), line) for line in lines]
    steps = (f"{catch_up} && {test_step(branch)}",)
    # A command from a trailer is never run, and a masked one cannot be.
    unknown = not own and evidence_for_head(branch)[0].outcomes
    if not branch.policy.checks and (unknown or any(each.is_masked for each in own)):
        cause = "the merged result needs testing, and no command is known that can do it"
        raise RefusedError([Refusal("untested", cause, steps)])
    _switch("--detach", merged)
    try:
        outcomes = [running.perform(command, echo).outcome for command in commands]
    finally:
        _switch(str(branch.repo.branch))
    refuse_if_any(
        Refusal(
            "tests-failed",
            f"`{each.command}` fails on the merged result, so nothing was merged",
            steps,
        )
        for each in outcomes
        if not each.passed
    )


def _move_trunk(branch: Branch, expected: str, merged: str) -> None:
    name = branch.trunk.name
    if folder := next((f for f, held in repo.worktrees() if held == name), None):
        # Another worktree has trunk checked out, and its files must move with it.
        git.run("merge", "-q", "--ff-only", "--no-overwrite-ignore", merged, cwd=folder)
        return
    _switch("--detach", merged)  # first, so that trunk moves only if the checkout can follow
    try:
        old = expected if branch.trunk.local else ""
        git.run("update-ref", "-m", "sdd-hooks: finish", f"refs/heads/{name}", merged, old)
    except CannotRunError:
        _switch(str(branch.repo.branch))
        raise
    _switch(name)


def _switch(*target: str) -> None:
    git.run("switch", "-q", "--no-overwrite-ignore", *target)
