"""Before and after an agent runs: what it changed, and undoing what its role does not allow."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from sdd_hooks.agents.drive import agent_process
from sdd_hooks.agents.drive.journal import Journal, Turn, mark_of
from sdd_hooks.git import commits, disk, process, refs, trees, worktree
from sdd_hooks.git.entry import enter
from sdd_hooks.git.refs import DETACHED
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.diff import Change
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.file_kinds import without_litter
from sdd_hooks.model.history import Commit, task_uid
from sdd_hooks.model.ledger import BranchState, StartedTask
from sdd_hooks.model.review import WORKERS
from sdd_hooks.model.step import shell
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.state import plan_choice, task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import commit_graph
from sdd_hooks.state.task_list import require_started
from sdd_hooks.store import history, ledger

# The git commands that can stop halfway, by the file that says so.
_OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Aftermath(NamedTuple):
    undone: str = ""  # what the agent did out of turn, and where that is kept
    refusals: tuple[Refusal, ...] = ()  # what only a person can put right
    is_unsettled: bool = False  # it left git in the middle of something, so its turn stays open


def begin(journal: Journal, branch: Branch, role: str, task_id: str) -> None:
    where, notes = branch.repo, journal.notes
    if not (where.head and (index := trees.index_tree())):
        raise CannotRunError("the index has conflicts: settle them first", shell("git", "status"))
    dirty = worktree.snapshot(where, without_litter).committed
    ours = {*notes.made, *(notes.job.work if notes.job else ())}
    agent_process.forget_span(journal)
    turn = Turn(
        *(role, task_id, where.branch or "", where.head),
        tree=trees.tree_with(branch.head_tree, dirty),
        staged=index,
        theirs=tuple(path for path in dirty if path not in ours),
        ledger=branch.ledger,
        plan=plan_choice.plan_at_start(branch, branch.started) if branch.started else None,
    )
    outputs = {*notes.rewritten, *branch.ledger.outputs}
    journal.save(
        turn=turn,
        heard=None,
        made=tuple(path for path in notes.made if path in dirty),
        rewritten=tuple(path for path in turn.theirs if path in outputs),
    )


def close(journal: Journal) -> Aftermath:
    """End the turn on record, which may be that of a drive that was killed. Safe to repeat."""
    turn, span = journal.notes.turn, agent_process.last_span(journal)
    if not (turn and span):
        journal.save(turn=None)
        return Aftermath()
    where = enter()
    ref = f"refs/heads/{where.branch}" if where.branch else DETACHED
    position, operation = span.position, _half_done(where)
    if turn.left_at:
        if operation:
            return _unsettled(turn, operation)
        position = [turn.left_at, f"refs/heads/{turn.branch}" if turn.branch else DETACHED]
    if position and position != [where.head, ref]:
        aftermath = _after_a_person(turn, where, position[0])
        journal.save(turn=None, heard=None)
        return aftermath
    scene = _Scene(journal, turn, span, where)
    if operation:
        return _unsettled(turn, operation, scene.keep_as_it_is())
    return scene.after_worker() if turn.role in WORKERS else scene.after_reviewer()


def _half_done(where: Repo) -> str:
    return next((command for name, command in _OPERATIONS.items() if where.has(name)), "")


def _unsettled(turn: Turn, operation: str, kept: str = "") -> Aftermath:
    cause = (
        f"the {turn.role} agent of {turn.task_id} left a {operation} half done. Nothing was moved"
        + (f", and all that it had made is kept as {kept}" if kept else "")
    )
    ways = (shell("git", operation, "--abort").then(steps.DRIVE), shell("git", "status"))
    return Aftermath(refusals=(Refusal("escalated", cause, ways),), is_unsettled=True)


def is_tasks_own(where: Repo, started: StartedTask, path: str, *, tracked: bool) -> bool:
    """Tell whether a file that the checks wrote belongs in the commit, as a lockfile does."""
    (admission,) = task_scope.admissions(where, started.policy, Task.from_ledger(started), [path])
    return admission.allowed and (tracked or admission.exact or admission.pattern == path)


def _started(turn: Turn) -> StartedTask:
    started = turn.ledger.branches[turn.branch or DETACHED].started
    assert started, "workers only run on a started task"
    return started


def _last_fair_commit(turn: Turn, where: Repo, tip: str | None) -> str:
    """Return the last commit that may stay. Decisions and the user's files are not an agent's."""
    if turn.role not in WORKERS or tip == turn.head:
        return turn.head
    commits = history.read_history(where, tip, [], turn.head)
    fair = turn.head
    for commit in commit_graph.first_parents(tip, {each.sha: each for each in commits}):
        if commit.parents != (fair,) or not _is_fair(turn, commit):
            break
        fair = commit.sha
    return fair


def _is_fair(turn: Turn, commit: Commit) -> bool:
    stamp = commit.stamp
    foreign = stamp.task_id and task_uid(stamp.task_id, stamp.key) != _started(turn).uid
    if foreign or stamp.decides or stamp.no_task or stamp.damage:
        return False
    return trees.between(commit.parent_tree, commit.tree).keys().isdisjoint(turn.theirs)


def _after_a_person(turn: Turn, where: Repo, tip: str) -> Aftermath:
    """Undo nothing: HEAD has moved since the agent ended, and that is somebody's work."""
    fair = _last_fair_commit(turn, where, tip)
    if fair == tip or commits.merge_base(tip, [fair]) == tip:
        return Aftermath()
    if not where.head or commits.merge_base(where.head, [tip]) != tip:
        return Aftermath()
    cause = (
        f"the {turn.role} agent of an interrupted drive made commits that are not its to make "
        f"({fair[:7]}..{tip[:7]}), and others have come since. Drop its commits, then drive again"
    )
    way = shell("git", "rebase", "--onto", fair[:12], tip[:12])
    return Aftermath(refusals=(Refusal("escalated", cause, (way,)),))


class _Scene:
    """The repository as an agent left it."""

    def __init__(self, journal: Journal, turn: Turn, span: agent_process.Span, where: Repo) -> None:
        self._journal, self._turn, self._span, self._where = journal, turn, span, where
        snapshot = worktree.snapshot(where, without_litter)
        # The user's files are named, since the agent may have had git ignore them.
        self._tree = trees.tree_with(snapshot.content.tree, {*snapshot.committed, *turn.theirs})
        changes = trees.between(turn.tree, self._tree)
        self._unveiled: set[str] = set()
        if any(os.path.basename(path) == ".gitignore" for path in changes):
            added = (path for path, change in changes.items() if not change.old)
            self._unveiled = {path for path in added if written_at(path) < span.began}
        outputs = {*journal.notes.made, *journal.notes.rewritten}
        self._changes = {path: each for path, each in changes.items() if self._is_agents(path)}
        self._edits = {path: each for path, each in self._changes.items() if path not in outputs}
        staged = trees.between(turn.staged, trees.index_tree() or turn.staged)
        self._staged = set(filter(self._is_agents, staged))

    def _is_agents(self, path: str) -> bool:
        return path not in self._unveiled and written_at(path) <= self._span.ended

    def keep_as_it_is(self) -> str:
        """Return the refs that now hold it all. The rest waits until a person has settled git."""
        self._restore_ledger()
        kept = self._keep()
        self._journal.save(turn=self._turn._replace(left_at=self._branch_tip()), heard=None)
        return kept

    def after_reviewer(self) -> Aftermath:
        turn, undone = self._turn, ""
        self._restore_ledger()
        if (moved := self._has_left(turn.head)) or self._edits or self._staged:
            self._journal.save(heard=None)
            what = listed(sorted(self._edits or self._staged)[:10])
            what = " and ".join(filter(None, ["HEAD" if moved else "", what]))
            undone = f"it changed {what}. That is undone, and kept as {self._keep()}"
            trees.restore_files(turn.tree, self._edits)
            trees.restore_index(turn.staged, self._staged)
            self._return_to(turn.head)
        self._journal.save(turn=None)
        return Aftermath(undone)

    def after_worker(self) -> Aftermath:
        turn, job, undone = self._turn, self._journal.notes.job, ""
        assert job
        self._restore_ledger()
        fair = _last_fair_commit(turn, self._where, self._where.head)
        job = job._replace(work=self._work(trees.between(commits.tree_of(fair), self._tree)))
        self._journal.save(job=job)
        trees.restore_index(turn.staged, self._staged & set(turn.theirs))
        if self._has_left(fair):
            undone = (
                "it made commits that are not its to make. The changes in them stay in the "
                f"working tree, and the commits are kept as {self._keep()}"
            )
            self._return_to(fair)
        branch = Branch.open()
        task = branch.as_next_stamped(Task.from_ledger(require_started(branch)))
        touched = [path for path in turn.theirs if path in self._edits and path != task.plan]
        refusals = (self._clash(touched),) if touched else ()
        self._journal.save(turn=None, job=job._replace(mark=mark_of(task)))
        return Aftermath(undone, refusals)

    def _work(self, uncommitted: dict[str, Change]) -> dict[str, str]:
        notes, started = self._journal.notes, _started(self._turn)
        edited = (path for path in notes.made if path in self._changes and path in uncommitted)
        taken = {
            p
            for p in edited
            if is_tasks_own(self._where, started, p, tracked=bool(uncommitted[p].old))
        }
        outputs = set(notes.made) - taken
        others = {*self._turn.theirs, *outputs} - (notes.job.work.keys() if notes.job else set())
        return {
            path: change.new
            for path, change in uncommitted.items()
            if path not in others and self._is_agents(path)
        }

    def _clash(self, paths: Collection[str]) -> Refusal:
        turn = self._turn
        subject = f"Uncommitted files before the {turn.role} of {turn.task_id} ran"
        before = trees.set_aside(turn.tree, turn.head, subject)
        cause = (
            f"files with uncommitted changes of yours changed while the {turn.role} ran: "
            f"{listed(paths)}. Drive never commits them. Put your version back, or drive again "
            "if the edits are your own"
        )
        restore = shell("git", "restore", f"--source={before}", "--", *steps.pathspecs(paths))
        return Refusal("dirty-file", cause, (restore, steps.DRIVE))

    def _has_left(self, commit: str) -> bool:
        return (self._where.branch or "", self._where.head) != (self._turn.branch, commit)

    def _keep(self) -> str:
        turn = self._turn
        subject = f"What the {turn.role} agent of {turn.task_id} left"
        parent = self._where.head or turn.head
        tree, tip = trees.tree_with(commits.tree_of(parent), self._changes), self._branch_tip()
        kept = trees.set_aside(tree, parent, subject)
        is_held = tip == turn.head or commits.merge_base(parent, [tip]) == tip
        return kept if is_held else f"{kept} and {trees.hold(tip)}"

    def _branch_tip(self) -> str:
        """Return the tip of the branch on which it began, wherever HEAD is now."""
        turn = self._turn
        detached = "ORIG_HEAD" if self._where.rebasing else "HEAD"
        ref = f"refs/heads/{turn.branch}" if turn.branch else detached
        return refs.resolve_commit(ref) or turn.head

    def _return_to(self, commit: str) -> None:
        """Move HEAD, and nothing else."""
        branch, why = self._turn.branch, ("-m", f"sdd-hooks: undo the {self._turn.role} agent")
        process.run(
            "update-ref", *why, "--no-deref", f"refs/heads/{branch}" if branch else "HEAD", commit
        )
        if branch and branch != self._where.branch:
            process.run("symbolic-ref", *why, "HEAD", f"refs/heads/{branch}")

    def _restore_ledger(self) -> None:
        """Put the ledger back, but for a worker's runs, questions and requests for scope."""
        turn, where = self._turn, self._where
        with ledger.locked(where):
            now, before = ledger.read_ledger(where), turn.ledger
            path = disk.state_path(where.git_dir, "ledger.toml")
            if now == before or written_at(path) > self._span.ended:
                return
            if turn.role in WORKERS:
                name = turn.branch or DETACHED
                started = _with_requests(_started(turn), now.branches.get(name, BranchState()))
                before = before._replace(
                    branches=before.branches
                    | {name: before.branches[name]._replace(started=started)},
                    outputs=now.outputs,
                    runs=tuple(run for run in now.runs if run.outcome or run in before.runs),
                )
            if turn.plan:
                ledger.write_plan_copy(where, turn.plan)
            ledger.write_ledger(where, before)


def _with_requests(before: StartedTask, state: BranchState) -> StartedTask:
    known = (each for each in (state.started, *state.stopped) if each and each.uid == before.uid)
    after = next(known, before)
    asked = (each._replace(answer="") for each in after.questions[len(before.questions) :])
    return before._replace(
        scope=before.scope._replace(additions=after.scope.additions),
        questions=(*before.questions, *asked),
    )


def written_at(path: str) -> int:
    """Return when the file last changed, or zero if it is gone."""
    with suppress(OSError):
        return os.lstat(path).st_ctime_ns
    return 0
