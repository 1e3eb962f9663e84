"""Whose each uncommitted file is: a worker's, the checks' or the user's."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial

from sdd_hooks.agents.drive.journal import Job, Journal
from sdd_hooks.git import trees, user_files, worktree
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.worktree import Snapshot
from sdd_hooks.model import steps
from sdd_hooks.model.diff import Change
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.file_kinds import bears_on_tests, without_litter
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.step import shell
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import listed
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import require_started


def declared(started: StartedTask | None) -> tuple[str, ...]:
    """Return the patterns of the files that the task was given."""
    return started.scope.given if started else ()


def snapshot(where: Repo) -> Snapshot:
    """Return the uncommitted files, less what tools leave about and the task does not declare."""
    choose = partial(without_litter, declared=declared(Branch(where).started))
    return worktree.snapshot(where, choose)


def since(tree: str, now: Snapshot) -> dict[str, Change]:
    """Return the changes that lead from a tree to the working tree."""
    found = trees.between(tree, now.content.tree)
    found = found | {
        path: Change(found[path].old if path in found else now.committed[path], state)
        for path, state in now.content.files.items()
    }
    return {path: change for path, change in found.items() if change.old != change.new}


def written_at(path: str) -> int:
    """Return when the file last changed, or zero if it is gone."""
    with suppress(OSError):
        return os.lstat(path).st_ctime_ns
    return 0


def is_tasks_own(where: Repo, started: StartedTask, path: str, *, tracked: bool) -> bool:
    """Tell whether a file that the checks wrote belongs in the commit, as a lockfile does."""
    (admission,) = task_scope.admissions(where, started.policy, Task.from_ledger(started), [path])
    return admission.allowed and (tracked or admission.exact or admission.pattern == path)


@contextmanager
def noting_outputs(journal: Journal, where: Repo) -> Iterator[None]:
    before = snapshot(where)
    yield
    note_outputs(journal, before, snapshot(where))


def without_spared(journal: Journal, branch: Branch) -> AbstractContextManager[None]:
    """Keep from the checks the source that turned up during a review, and will not be committed."""
    paths = [p for p in journal.notes.spared if bears_on_tests(p) and os.path.isfile(p)]
    origins = dict.fromkeys(paths, branch.head_tree)
    return user_files.as_they_are_in(branch.repo, origins, "drive") if paths else nullcontext()


def note_outputs(journal: Journal, before: Snapshot, after: Snapshot) -> list[str]:
    """Remember what the checks wrote, so that it is taken for nobody's edit. Returns the paths."""
    files, notes, work = before.content.files, journal.notes, journal.notes.work
    wrote = [
        path
        for path, state in after.content.files.items()
        if files.get(path) != state or before.untracked.get(path) != after.untracked.get(path)
    ]
    journal.save(
        made=distinct([*notes.made, *(path for path in wrote if path not in files)]),
        rewritten=distinct([*notes.rewritten, *(p for p in wrote if p in files and p not in work)]),
    )
    return wrote


def disown_changed_files(journal: Journal, branch: Branch) -> None:
    """Take whatever has changed since the last drive for the user's, whoever wrote it first."""
    notes, job = journal.notes, None
    if notes.job and branch.started and branch.started.uid == notes.job.uid:
        files = snapshot(branch.repo).content.files
        work = {path: state for path, state in notes.job.work.items() if files.get(path) == state}
        job = notes.job._replace(work=work)
    since = written_at(journal.path)
    changed = [path for path in notes.made if written_at(path) > since]
    made = tuple(path for path in notes.made if path not in changed)
    journal.save(job=job, made=made, rewritten=distinct([*notes.rewritten, *changed]))


def spare_users_files(journal: Journal, job: Job, branch: Branch) -> None:
    """Refuse if the task may need an uncommitted file of the user's, or tests would see one."""
    started = require_started(branch)
    theirs = snapshot(branch.repo).committed.keys() - job.work.keys()
    own = Task.from_ledger(started._replace(scope=started.scope._replace(always=())))
    theirs -= {*journal.notes.made, *branch.ledger.outputs}
    suspects = sorted(path for path in theirs if not branch.history.is_paperwork(path))
    if needed := task_scope.allowed(branch.repo, branch.policy, own, suspects):
        raise RefusedError([_in_the_way(started, needed)])
    if seen := [
        path for path in suspects if bears_on_tests(path) and path not in journal.notes.spared
    ]:
        cause = f"the tests would see your uncommitted changes in {listed(seen)}. Set them aside"
        raise RefusedError([Refusal("dirty-file", cause, (steps.stash(seen).then(steps.DRIVE),))])


def _in_the_way(started: StartedTask, paths: list[str]) -> Refusal:
    cause = (
        f"you have uncommitted changes in {started.task_id}'s scope, which drive never commits: "
        f"{listed(paths)}. Commit them as part of the task, or set them aside, then drive again"
    )
    named = steps.pathspecs(paths)
    message = ("-m", "chore: hand over my changes", "--trailer", "Sdd-Wip: for drive to go on")
    commit = shell("git", "add", "--", *named).then(shell("git", "commit", *message, "--", *named))
    return Refusal("dirty-file", cause, (commit, steps.stash(paths)))
