"""`finish --merge`: landing a branch on trunk, without ever moving HEAD off a branch."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sdd_hooks.commands import finish, records, squash
from sdd_hooks.commands.stamping import conventional_subject, masked
from sdd_hooks.commands.verify import verify
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.history import Commit
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import sdd, shell
from sdd_hooks.model.text import cut, listed, one_line
from sdd_hooks.state import facts, tested
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import diffs, git, history, merges, repo, stamps, trailers, trees
from sdd_hooks.store.records import write_commit
from sdd_hooks.store.trunk import onto_key, own_copy
from sdd_hooks.store.worktree import changed_besides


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
    has_moved = history.merge_base(branch.tip, [target]) != target
    _refuse_uncommitted(branch, has_moved)
    _refuse_what_comes_along(branch)
    tree, notices = (
        _test(branch, target) if has_moved else (branch.head_tree, finish.test_whole(branch))
    )
    if manner.fold and not manner.squash:
        notices += finish.fold_if_possible()
    merged = (branch := branch.reopened()).tip
    if manner.squash:
        merged = write_commit(tree, [target], _squash_message(branch, title, target, tree))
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
    is_behind = history.merge_base(trunk.published, [trunk.local]) == trunk.local
    return trunk.published if is_behind and not own_copy(branch.repo, trunk) else trunk.local


def _refuse_what_comes_along(branch: Branch) -> None:
    """Judge the commits of another remote's trunk too, if the merge would bring them to ours."""
    if own := own_copy(branch.repo, branch.trunk):
        span = Range(own.tips, branch.tip)
        rebased = shell("git", "config", onto_key(branch.name), str(own)).then(steps.STATUS)
        refuse_if_any(each._replace(next=(rebased,)) for each in verify(branch.repo, span).refusals)


def _refuse_uncommitted(branch: Branch, has_moved: bool) -> None:
    paths = repo.uncommitted_paths()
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
    refuse_if_any(facts.unless_committed(branch))
    try:
        with _merged_in(branch, target, tree):
            return tree, finish.test_whole(branch, tree)
    except RefusedError as error:
        way = catch_up.then(tested.test_step(branch))
        raise RefusedError(each._replace(next=(way,)) for each in error.refusals) from None


@contextmanager
def _merged_in(branch: Branch, target: str, tree: str) -> Iterator[None]:
    """Hold a merge of trunk open. HEAD stays put, so after a kill `git merge --abort` does."""
    changes = diffs.between(branch.head_tree, tree)
    added = (path for path, change in changes.items() if not change.old)
    if in_the_way := [path for path in added if os.path.isfile(path) or os.path.islink(path)]:
        cause = f"{branch.trunk.name} would overwrite your untracked {listed(in_the_way)}"
        raise CannotRunError(cause, shell("git", "status", "--ignored"))
    git.run("merge", "-q", "--no-commit", "--no-ff", "--strategy=ours", "-m", merges.TRIAL, target)
    try:
        git.run("read-tree", "-m", "-u", "HEAD", tree)
    except CannotRunError:
        git.run("merge", "--abort")
        raise
    try:
        yield
    finally:
        if changed := repo.uncommitted_paths(tree):  # by a check, or by the user meanwhile
            kept = trees.set_aside(
                trees.photograph(tree, changed), branch.tip, "Set aside by finish"
            )
            print(f"{listed(changed)} changed meanwhile, and is kept as {kept}", file=sys.stderr)
        git.run("reset", "-q", "--hard")


def _squash_message(branch: Branch, title: str, target: str, tree: str) -> str:
    """Return a message that keeps what the records said: the tasks, exceptions and findings."""
    judgement = finish.verified(branch)
    stamp = squash.stamp_for(Commit("", tree, (target,), history.tree_of(target)), judgement)
    sections = {
        "Tasks:": [f"{each.name} ({each.status}): {each.task.title}" for each in judgement.tasks],
        "Exceptions:": cut(judgement.notices),
        "Deferred findings:": cut(judgement.minor_findings),
    }
    body = [
        "\n".join([heading, *(trailers.fold(f"- {masked(one_line(line))}") for line in lines)])
        for heading, lines in sections.items()
        if lines
    ]
    last = "\n".join([*records.sign_off(branch), *stamps.render(stamp)])
    return "\n\n".join([conventional_subject("feat", masked(title)), *body, last]) + "\n"


def _move_trunk(branch: Branch, expected: str | None, merged: str) -> None:
    name = branch.trunk.name
    if folder := next((f for f, held in repo.worktrees() if held == name), None):
        # Another worktree has trunk checked out, and its files must move with it.
        git.run("merge", "-q", "--ff-only", "--no-overwrite-ignore", merged, cwd=folder)
    elif repo.resolve_commit(f"refs/heads/{name}") != expected:
        raise CannotRunError(f"{name} has moved meanwhile", sdd("finish", "--merge"))
    else:  # one command, which moves trunk only once the checkout has followed
        git.run("switch", "-q", "--no-overwrite-ignore", "-C", name, merged)
