"""`finish --merge`: landing a branch on trunk, without ever moving HEAD off a branch."""

from contextlib import chdir

from sdd_hooks.commands import finish, records
from sdd_hooks.commands.squash import message_for
from sdd_hooks.commands.verify import verify
from sdd_hooks.git import commits, diffs, merges, refs, user_files, worktree
from sdd_hooks.git.entry import enter
from sdd_hooks.git.trunk import onto_key, own_copy
from sdd_hooks.git.worktree import changed_besides
from sdd_hooks.git.writing import copy_notes, write_commit
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import sdd, shell
from sdd_hooks.model.text import listed
from sdd_hooks.next import ways_out
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.ranges import Range


def merge(
    branch: Branch, title: str, *, fold: bool, squash: bool, no_ff: bool
) -> tuple[str, list[str]]:
    """Merge into trunk, if the suite passes on the result. Return trunk's new tip, and notices.

    Nothing is ever undone: a trunk that has moved is merged into the branch, and tested there.
    """
    trunk, name, own = branch.trunk, branch.name, branch.history.since(branch.base)
    if not (target := _target(branch)):
        cause = "--merge needs a branch, and a trunk to merge it into"
        raise UsageError(cause, sdd("finish", "--keep"))
    _refuse_uncommitted(branch)
    _refuse_what_comes_along(branch)
    tree = _merged_tree(branch, target)
    _refuse_a_second_copy(branch, target, tree)
    is_as_it_lands = tree == branch.head_tree
    notices = _test(branch) if is_as_it_lands else []
    merged, more = finish.to_land(branch) if fold and not squash else (branch.tip, [])
    tip, notices = (branch := branch.reopened()).tip, notices + more
    is_copy = merged != tip
    if squash:
        merged = write_commit(tree, [target], message_for(branch, title, target, tree))
    elif no_ff or not _is_straight_on(branch, target):
        merged = _merge_commit(branch, tree, [target, merged], f"Merge branch '{name}'")
    if not is_as_it_lands:
        notices += _catch_up(branch, target, tree)
    if squash:  # first, so that a kill cannot land it without them
        copy_notes({commit.sha: merged for commit in own})
    _move_trunk(branch, trunk.local, merged)
    # Trunk has a merge of its own, so the branch's can go, as long as no file has to change.
    if enter().branch != name:
        refs.point(f"refs/heads/{name}", tip)
    elif not (is_as_it_lands or squash or is_copy):
        refs.point(f"refs/heads/{name}", merged)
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
        gloss = f"measure the branch from {own}"
        rebased = shell("git", "config", onto_key(branch.name), str(own), gloss=gloss).then(
            steps.STATUS
        )
        refuse_if_any(each._replace(next=(rebased,)) for each in verify(branch.repo, span).refusals)


def _refuse_a_second_copy(branch: Branch, target: str, tree: str) -> None:
    """A branch that landed as a folded copy or a squash still looks unmerged to git."""
    tip, trunk = branch.tip, branch.trunk.name
    is_there = branch.state.finished == tip and tree == commits.tree_of(target)
    if is_there and branch.whole_diff.edits and commits.merge_base(tip, [target]) != tip:
        cause = f"{branch.name} is finished, and {trunk} already has all of its changes"
        raise UsageError(cause, shell("git", "switch", trunk))


def _refuse_uncommitted(branch: Branch) -> None:
    # A ticked plan or a tracker's file comes along.
    paths = [p for p in worktree.uncommitted_paths() if not branch.history.is_paperwork(p)]
    if not paths:
        return
    own = [path for path in paths if path in branch.whole_diff.paths]
    ways = []
    if others := [path for path in paths if path not in own]:
        aside = steps.pathspecs(others, changed_besides(others))
        ways.append(
            shell("git", "stash", "push", "-q", "--", *aside, gloss="set the other files aside")
        )
    if own:
        ways += [steps.start(FINAL), steps.commit(own, changed_besides(own))]
    cause = f"--merge has to change the checkout, which has uncommitted changes in {listed(paths)}"
    raise RefusedError([Refusal("uncommitted", cause, (steps.in_turn(ways),))])


def _merged_tree(branch: Branch, target: str) -> str:
    """Return what will land, once nothing is in the way of having that in the checkout."""
    trunk = branch.trunk
    tree, conflicts = merges.automatic_merge(branch.tip, target)
    if conflicts:
        cause = f"the branch conflicts with {trunk.name} in {listed(conflicts)}"
        catch_up = shell("git", "merge", trunk.name if target == trunk.local else str(trunk))
        catch_up = catch_up.glossed("bring it in, and resolve the conflicts")
        raise RefusedError([Refusal("merge-conflict", cause, (catch_up,))])
    if changes := diffs.between(branch.head_tree, tree):
        user_files.require_clear(changes, f"merging {trunk.name}")
        ways_out.require(branch_facts.for_testing_head(branch, again=True), Gate.COMMIT, branch)
    return tree


def _is_straight_on(branch: Branch, target: str) -> bool:
    """Tell whether a fast-forward would leave trunk's own commits as its first parents."""
    line = commits.walk(branch.repo, ["--first-parent", branch.tip, f"^{target}"])[0]
    return branch.tip == target or any(commit.before == target for commit in line)


def _merge_commit(branch: Branch, tree: str, parents: list[str], subject: str) -> str:
    return write_commit(tree, parents, "\n\n".join([subject, *records.sign_off(branch)]) + "\n")


def _test(branch: Branch) -> list[str]:
    notices = finish.test_whole(branch)
    now = enter()
    if (now.head, now.branch) != (branch.tip, branch.name):
        raise CannotRunError("HEAD has moved while the tests ran", sdd("finish", "--merge"))
    return notices


def _catch_up(branch: Branch, target: str, tree: str) -> list[str]:
    """Merge trunk in and test that, in the checkout, where tests have their ignored files."""
    trunk = branch.trunk.name
    subject = f"Merge branch '{trunk}' into {branch.name}"
    merged = _merge_commit(branch, tree, [branch.tip, target], subject)
    user_files.move(branch.repo.git_dir, branch.tip, merged, f"merging {trunk}")
    try:
        return _test(Branch(branch.repo._replace(head=merged)))
    except RefusedError as error:
        told = f"{trunk} is merged into {branch.name} now, and has not moved. There, "
        raise RefusedError(
            each._replace(
                message=told + each.message,
                next=(steps.start(FINAL), *each.next) if each.rule == "tests-failed" else each.next,
            )
            for each in error.refusals
        ) from None


def _move_trunk(branch: Branch, expected: str | None, merged: str) -> None:
    name = branch.trunk.name
    if refs.resolve_commit(f"refs/heads/{name}") != expected:
        raise CannotRunError(f"{name} has moved meanwhile", sdd("finish", "--merge"))
    folder = next((folder for folder, held in refs.worktrees() if held == name), None)
    if folder and expected:  # another worktree has trunk checked out, and its files must follow
        with chdir(folder):
            user_files.move(branch.repo.git_dir, expected, merged, f"merging {branch.name}")
    else:
        merges.switch_to(name, merged)
