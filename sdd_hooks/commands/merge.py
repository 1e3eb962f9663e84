"""`finish --merge`: landing a branch on trunk, without ever moving HEAD off a branch."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sdd_hooks.commands import finish, records
from sdd_hooks.commands.squash import message_for
from sdd_hooks.commands.verify import verify
from sdd_hooks.git import commits, diffs, merges, process, refs, trees, worktree
from sdd_hooks.git.trunk import onto_key, own_copy
from sdd_hooks.git.worktree import changed_besides
from sdd_hooks.git.writing import write_commit
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import sdd, shell
from sdd_hooks.model.text import listed
from sdd_hooks.next import test_ways, ways_out
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.ranges import Range


class Manner(NamedTuple):
    fold: bool = True
    squash: bool = False
    no_ff: bool = False


def merge(branch: Branch, title: str, manner: Manner) -> tuple[str, list[str]]:
    """Merge into trunk, if the suite passes on the result. Return trunk's new tip, and notices."""
    trunk, name = branch.trunk, branch.repo.branch
    target = _target(branch)
    if not (target and name):
        cause = "--merge needs a branch, and a trunk to merge it into"
        raise UsageError(cause, sdd("finish", "--keep"))
    has_moved = commits.merge_base(branch.tip, [target]) != target
    _refuse_uncommitted(branch, has_moved)
    _refuse_what_comes_along(branch)
    tree, notices = (
        _test(branch, target) if has_moved else (branch.head_tree, finish.test_whole(branch))
    )
    if manner.fold and not manner.squash:
        notices += finish.fold_if_possible()
    merged = (branch := branch.reopened()).tip
    if manner.squash:
        merged = write_commit(tree, [target], message_for(branch, title, target, tree))
    elif has_moved or manner.no_ff:
        message = "\n\n".join([f"Merge branch '{name}'", *records.sign_off(branch)])
        merged = write_commit(tree, [target, merged], f"{message}\n")
    _move_trunk(branch, trunk.local, merged)
    finish.close(name, trunk.name)
    return merged, notices


def _target(branch: Branch) -> str | None:
    """Return trunk's tip: the remote's if ours is merely behind it, as the push will need."""
    trunk = branch.trunk
    if not (trunk.local and trunk.published):
        return trunk.local or trunk.published
    is_behind = commits.merge_base(trunk.published, [trunk.local]) == trunk.local
    return trunk.published if is_behind and not own_copy(branch.repo, trunk) else trunk.local


def _refuse_what_comes_along(branch: Branch) -> None:
    """Judge the commits of another remote's trunk too, if the merge would bring them to ours."""
    if own := own_copy(branch.repo, branch.trunk):
        span = Range(own.tips, branch.tip)
        rebased = shell("git", "config", onto_key(branch.name), str(own)).then(steps.STATUS)
        refuse_if_any(each._replace(next=(rebased,)) for each in verify(branch.repo, span).refusals)


def _refuse_uncommitted(branch: Branch, has_moved: bool) -> None:
    paths = worktree.uncommitted_paths()
    if not has_moved:  # no file changes, so a ticked plan or a tracker's file comes along
        paths = [path for path in paths if not branch.history.is_paperwork(path)]
    if not paths:
        return
    own = [path for path in paths if path in branch.whole_diff.paths]
    ways = []
    if others := [path for path in paths if path not in own]:
        aside = steps.pathspecs(others, changed_besides(others))
        ways.append(shell("git", "stash", "push", "-q", "--", *aside))
    if own:
        ways += [steps.start(FINAL), steps.commit(own, changed_besides(own))]
    cause = f"--merge has to change the checkout, which has uncommitted changes in {listed(paths)}"
    raise RefusedError([Refusal("uncommitted", cause, (steps.in_turn(ways),))])


def _test(branch: Branch, target: str) -> tuple[str, list[str]]:
    """Test the merged tree in the checkout, since tests need its ignored files and installs."""
    trunk = branch.trunk
    catch_up = shell("git", "merge", trunk.name if target == trunk.local else str(trunk))
    tree, conflicts = merges.automatic_merge(target, branch.tip)
    if conflicts:
        cause = f"the branch conflicts with {trunk.name} in {listed(conflicts)}"
        raise RefusedError([Refusal("merge-conflict", cause, (catch_up,))])
    if tree == branch.head_tree:
        return tree, finish.test_whole(branch)
    ways_out.require(branch_facts.for_testing_head(branch, again=True), Gate.COMMIT, branch)
    try:
        with _merged_in(branch, target, tree):
            return tree, finish.test_whole(branch, tree)
    except RefusedError as error:
        way = catch_up.then(test_ways.test_step(branch))
        raise RefusedError(each._replace(next=(way,)) for each in error.refusals) from None


@contextmanager
def _merged_in(branch: Branch, target: str, tree: str) -> Iterator[None]:
    """Hold a merge of trunk open. HEAD stays put, so after a kill `git merge --abort` does."""
    changes = diffs.between(branch.head_tree, tree)
    added = (path for path, change in changes.items() if not change.old)
    if in_the_way := [path for path in added if os.path.isfile(path) or os.path.islink(path)]:
        cause = f"{branch.trunk.name} would overwrite your untracked {listed(in_the_way)}"
        raise CannotRunError(cause, shell("git", "status", "--ignored"))
    process.run(
        "merge", "-q", "--no-commit", "--no-ff", "--strategy=ours", "-m", merges.TRIAL, target
    )
    try:
        process.run("read-tree", "-m", "-u", "HEAD", tree)
    except CannotRunError:
        process.run("merge", "--abort")
        raise
    try:
        yield
    finally:
        if changed := worktree.uncommitted_paths(tree):  # by a check, or by the user meanwhile
            kept = trees.set_aside(
                trees.tree_with(tree, changed), branch.tip, "Set aside by finish"
            )
            print(f"{listed(changed)} changed meanwhile, and is kept as {kept}", file=sys.stderr)
        process.run("reset", "-q", "--hard")


def _move_trunk(branch: Branch, expected: str | None, merged: str) -> None:
    name = branch.trunk.name
    if folder := next((f for f, held in refs.worktrees() if held == name), None):
        # Another worktree has trunk checked out, and its files must move with it.
        process.run("merge", "-q", "--ff-only", "--no-overwrite-ignore", merged, cwd=folder)
    elif refs.resolve_commit(f"refs/heads/{name}") != expected:
        raise CannotRunError(f"{name} has moved meanwhile", sdd("finish", "--merge"))
    else:  # one command, which moves trunk only once the checkout has followed
        process.run("switch", "-q", "--no-overwrite-ignore", "-C", name, merged)
