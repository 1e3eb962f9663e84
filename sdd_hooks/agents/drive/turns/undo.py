"""Before and after an agent runs: what it changed, and undoing what its role does not allow."""

import os
import shutil
from collections.abc import Callable, Collection

from sdd_hooks.agents.drive import children, route, uncommitted
from sdd_hooks.agents.drive.journal import WORKTREES, Journal, Turn, mark_of
from sdd_hooks.agents.drive.turns import agent_process
from sdd_hooks.agents.drive.uncommitted import is_tasks_own, written_at
from sdd_hooks.git import checkouts, commits, copies, disk, refs, trees, user_files
from sdd_hooks.git.entry import enter
from sdd_hooks.git.refs import DETACHED
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.diff import Change
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.file_kinds import is_litter
from sdd_hooks.model.history import Commit
from sdd_hooks.model.ledger import BranchState, StartedTask
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import WORKERS
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed
from sdd_hooks.state import plan_choice, task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import commit_graph
from sdd_hooks.store import history, ledger

_COPIES = "uncommitted"
# The git commands that can stop halfway, by the file that says so.
_OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class UndoResult(NamedTuple):
    undone: str = ""  # what the agent did out of turn, and how to get that back
    refusals: tuple[Refusal, ...] = ()  # what only a person can put right


def begin(journal: Journal, branch: Branch, role: str, task_id: str) -> None:
    where, notes = branch.repo, journal.notes
    if not (where.head and (index := trees.index_tree())):
        if where.has("index.lock"):
            cause = f"the index is locked. If no git is running, remove {where.git_dir}/index.lock"
            raise CannotRunError(cause, steps.DRIVE)
        raise CannotRunError("the index has conflicts: settle them first", shell("git", "status"))
    dirty = uncommitted.snapshot(where).committed
    ours = {*notes.made, *notes.work}
    # Whole folders of installs and caches are nobody's work.
    files = [path for path in checkouts.uncommitted_files() if not _is_in_a_cache(path)]
    copies.mirror(copied := {*dirty, *files}, journal.file(_COPIES))
    agent_process.forget_span(journal)
    turn = Turn(
        *(role, task_id, where.branch or "", where.head, branch.head_tree, index),
        theirs=tuple(sorted(p for p in copied - ours if p in dirty or not is_litter(p))),
        ledger=branch.ledger,
        plan=plan_choice.plan_at_start(branch, branch.started) if branch.started else None,
        copied=tuple(sorted(copied)),
        stashes=_users_stashes(where),
    )
    outputs = {*notes.rewritten, *branch.ledger.outputs}
    journal.save(
        turn=turn,
        heard=None,
        made=tuple(path for path in notes.made if path in dirty),
        spared=tuple(path for path in notes.spared if path in dirty),
        rewritten=tuple(path for path in turn.theirs if path in outputs),
    )


def _is_in_a_cache(path: str) -> bool:
    return is_litter(os.path.join(os.path.dirname(path), "any"))


def _users_stashes(where: Repo) -> tuple[tuple[str, str], ...]:
    """Return the stash, which all worktrees share, less what other tasks' agents have in it."""
    with children.shared_turn(where):  # hook managers use it too
        found = copies.stashes().items()
    ours = [b for folder, b in refs.worktrees() if f"/{WORKTREES}/" in folder] if found else []
    return tuple(each for each in found if not any(f" {name}: " in each[1] for name in ours))


def drop_copies(journal: Journal) -> None:
    if not journal.notes.turn:
        shutil.rmtree(journal.file(_COPIES), ignore_errors=True)


def close(journal: Journal, tell: Callable[[str], None]) -> UndoResult:
    """End the turn on record, which may be that of a drive that was killed. Safe to repeat."""
    turn, span = journal.notes.turn, agent_process.last_span(journal)
    if not (turn and span):
        journal.save(turn=None)
        return UndoResult()
    where = enter()
    ref = f"refs/heads/{where.branch}" if where.branch else DETACHED
    position, operation = span.position, _half_done(where)
    if turn.left_at:
        if operation:
            return _unsettled(turn, operation)
        position = [turn.left_at, f"refs/heads/{turn.branch}" if turn.branch else DETACHED]
    after = _AfterTurn(journal, turn, span, where, tell)
    if position and position != [where.head, ref]:
        return after.after_a_person(position[0])
    if operation:
        return after.keep_as_it_is(operation)
    return after.after_worker() if turn.role in WORKERS else after.after_reviewer()


def _half_done(where: Repo) -> str:
    return next((command for name, command in _OPERATIONS.items() if where.has(name)), "")


def _unsettled(turn: Turn, operation: str) -> UndoResult:
    cause = (
        f"the {turn.role} agent of {turn.task_id} left a {operation} half done. Nothing was moved"
    )
    ways = (shell("git", operation, "--abort").then(steps.DRIVE), shell("git", "status"))
    return UndoResult(refusals=(Refusal("escalated", cause, ways),))


def _started(turn: Turn) -> StartedTask:
    started = turn.ledger.branches[turn.branch or DETACHED].started
    assert started, "workers only run on a started task"
    return started


def _last_fair_commit(turn: Turn, where: Repo, tip: str | None, made: Collection[str]) -> str:
    """Return the last commit that may stay. Decisions and the user's files are not an agent's."""
    if turn.role not in WORKERS or tip == turn.head:
        return turn.head
    commits = history.read_history(where, tip, [], turn.head)
    fair = turn.head
    for commit in commit_graph.first_parents(tip, {each.sha: each for each in commits}):
        if commit.parents != (fair,) or not _is_fair(turn, where, commit, made):
            break
        fair = commit.sha
    return fair


def _is_fair(turn: Turn, where: Repo, commit: Commit, made: Collection[str]) -> bool:
    stamp = commit.stamp
    foreign = stamp.task_id and stamp.uid != _started(turn).uid
    if foreign or stamp.decides or stamp.no_task or stamp.damage:
        return False
    changes = trees.between(commit.parent_tree, commit.tree)
    # What `prepare` or the checks have put there may be as private as the user's own.
    added = (path for path in made if path in changes and not changes[path].old)
    return changes.keys().isdisjoint(turn.theirs) and all(
        is_tasks_own(where, _started(turn), path, tracked=False) for path in added
    )


class _AfterTurn:
    """The repository as an agent left it. Whatever is displaced is kept and named before that."""

    def __init__(
        self,
        journal: Journal,
        turn: Turn,
        span: agent_process.Span,
        where: Repo,
        tell: Callable[[str], None],
    ) -> None:
        self._journal, self._turn, self._span, self._where = journal, turn, span, where
        self._tell, self._copies = tell, journal.file(_COPIES)
        self._label = f"{turn.task_id}-{turn.role}"
        self._now = uncommitted.snapshot(where)
        copied, changes = set(turn.copied), uncommitted.since(turn.tree, self._now)
        self._new = {path for path in changes.keys() - copied if not changes[path].old}
        self._touched = (changes.keys() - copied) | set(filter(self._differs, copied))
        self._unveiled: set[str] = set()
        if any(os.path.basename(path) == ".gitignore" for path in self._touched):
            self._unveiled = {path for path in self._new if written_at(path) < span.began}
        self._changes = set(filter(self._is_agents, self._touched))
        self._edits = self._changes - {*journal.notes.made, *journal.notes.rewritten}
        # These void nothing, but what the user saved while checks ran looks just the same.
        self._outputs = (self._changes - self._edits) & {*turn.theirs, *copied}
        staged = trees.between(turn.staged, trees.index_tree() or turn.staged)
        self._staged = set(filter(self._is_agents, staged))
        self._popped = self._keep_lost_stashes() & self._changes

    def _differs(self, path: str) -> bool:
        copy = f"{self._copies}/{path}"
        if is_litter(path) and path not in self._now.committed:  # tools write it all the time
            return copies.is_file(copy) and not copies.is_file(path)
        return not copies.are_same(path, copy)

    def _is_agents(self, path: str) -> bool:
        return path not in self._unveiled and written_at(path) <= self._span.ended

    def _keep_lost_stashes(self) -> set[str]:
        """Return the files of the entries that have left the stash: they may have been popped."""
        paths, left = set[str](), copies.stashes() if self._turn.stashes else {}
        for commit, message in reversed(self._turn.stashes):
            if commit not in left and checkouts.has_commit(".", commit):
                way = copies.keep_stash(self._where, commit, message).render()
                self._tell(f"Your stash `{message}` went during {self._during}. To undo: {way}")
                paths.update(copies.paths_in_stash(commit))
        return paths

    @property
    def _during(self) -> str:
        return f"the turn of {self._turn.task_id}'s {self._turn.role}"

    def _as_before(self, paths: Collection[str]) -> str:
        """Return a folder that has these files as they were before the turn, or lacks them."""
        if committed := {*paths} - {*self._turn.copied}:
            for path in committed:
                copies.copy("", f"{self._copies}/{path}")  # of a drive that was killed right here
            trees.export(self._turn.tree, committed, f"{self._copies}/")
        return self._copies

    def _name_the_lost(self, paths: Collection[str]) -> Step | None:
        """Keep the earlier versions of these files, and return the way to have them back."""
        folder = self._as_before(paths)
        if not (lost := sorted(path for path in paths if copies.is_file(f"{folder}/{path}"))):
            return None
        way = copies.keep_files(self._where, f"before-{self._label}", lost, folder)
        self._tell(f"{listed(lost)} changed or went during {self._during}. To undo: {way.render()}")
        return way

    def after_a_person(self, tip: str) -> UndoResult:
        """Undo nothing: HEAD has moved since the agent ended, and that is somebody's work."""
        turn, head, refusals = self._turn, self._where.head, []
        self._name_the_lost(self._touched & {*turn.theirs, *turn.copied})
        fair = _last_fair_commit(turn, self._where, tip, self._journal.notes.made)
        has_unfair = fair != tip and commits.merge_base(tip, [fair]) != tip
        if has_unfair and head and commits.merge_base(head, [tip]) == tip:
            cause = (
                f"the {turn.role} agent of an interrupted drive made commits that are not its to "
                f"make ({fair[:7]}..{tip[:7]}), and others have come since. Drop its commits, "
                "then drive again"
            )
            way = shell(
                "git",
                "rebase",
                "--onto",
                fair[:12],
                tip[:12],
                gloss="drop the agent's commits, and keep the later ones",
            )
            refusals.append(Refusal("escalated", cause, (way,)))
        self._journal.save(turn=None, heard=None)
        return UndoResult(refusals=tuple(refusals))

    def keep_as_it_is(self, operation: str) -> UndoResult:
        """Keep all that an abort could take. The rest waits until a person has settled git."""
        turn, heard = self._turn, self._journal.notes.heard
        self._restore_ledger()
        self._name_the_lost(self._touched & {*turn.theirs, *turn.copied})
        self._tell(f"What was made during {self._during} is kept{self._keep(self._changes)}")
        heard = heard._replace(spoiled="it moved HEAD") if heard else None
        heard = None if turn.role in WORKERS else heard
        self._journal.save(turn=turn._replace(left_at=self._branch_tip()), heard=heard)
        return _unsettled(turn, operation)

    def after_reviewer(self) -> UndoResult:
        turn, heard, undone = self._turn, self._journal.notes.heard, ""
        self._restore_ledger()
        self._name_the_lost(self._outputs)
        # A new file outside the scope is no change: the user may have saved it.
        new = (self._edits & self._new & self._now.untracked.keys()) - self._popped
        others = {f"{path}/" for path in self._edits - new}  # it may have taken the place of one
        new = {p for p in new if not any(e.startswith(f"{p}/") or p.startswith(e) for e in others)}
        edits = self._edits - (spared := new - self._in_scope(new))
        self._journal.save(spared=distinct([*self._journal.notes.spared, *sorted(spared)]))
        if (moved := self._has_left(turn.head)) or edits or self._staged:
            what = listed(sorted(edits or self._staged)[:10])
            undone = "it changed " + " and ".join(filter(None, ["HEAD" if moved else "", what]))
            self._journal.save(heard=heard and heard._replace(spoiled=undone))
            # Likewise a file that the user was editing, unless it has only lost their edits.
            worth = {*filter(copies.is_file, checkouts.uncommitted_files())} & edits
            self._name_the_lost(saved := worth & {*turn.theirs} - self._popped)
            if moved or edits - saved:
                kept = self._keep(edits - saved - ({*turn.theirs} - worth))
                self._tell(f"What changed during {self._during} is undone{kept}")
            user_files.put(self._as_before(edits - saved), edits - saved)
            trees.restore_index(turn.staged, self._staged)
            self._return_to(turn.head)
        self._journal.save(turn=None)
        return UndoResult(undone)

    def _in_scope(self, paths: Collection[str]) -> set[str]:
        """Return the paths that the turn's task may change or, at the end, that any task may."""
        if not paths:
            return set()
        branch = Branch(self._where)
        started = [branch.task_of(branch.started)] if branch.started else []
        tasks = [*started, *branch.history.tasks_here]
        own = [task for task in tasks if task.task_id == self._turn.task_id][:1] or tasks
        return {p for t in own for p in task_scope.allowed(self._where, branch.policy, t, [*paths])}

    def after_worker(self) -> UndoResult:
        turn, notes, undone = self._turn, self._journal.notes, ""
        job = notes.job
        assert job
        self._restore_ledger()
        # A file that an earlier worker seemed to leave outside the scope may be the user's save.
        again = self._changes & job.work.keys()
        others = self._changes & {*turn.copied, *turn.theirs, *self._popped}
        way_back = self._name_the_lost(others - self._in_scope(again))
        turn = self._turn = turn._replace(theirs=distinct([*turn.theirs, *sorted(self._popped)]))
        fair = _last_fair_commit(turn, self._where, self._where.head, notes.made)
        job = job._replace(work=self._work(uncommitted.since(commits.tree_of(fair), self._now)))
        self._journal.save(job=job)
        trees.restore_index(turn.staged, self._staged & set(turn.theirs))
        if self._has_left(fair):
            undone = "it made commits that are not its to make. Their changes stay in the working "
            undone += f"tree{self._keep(())}"
            self._return_to(fair)
        task = route.started_task(Branch.open())
        touched = [path for path in turn.theirs if path in self._edits and path != task.plan]
        refusals = (self._clash(touched, way_back),) if touched else ()
        self._journal.save(turn=None, job=job._replace(mark=mark_of(task)))
        return UndoResult(undone, refusals)

    def _work(self, changes: dict[str, Change]) -> dict[str, str]:
        notes, started = self._journal.notes, _started(self._turn)
        edited = (path for path in notes.made if path in self._changes and path in changes)
        taken = {
            p for p in edited if is_tasks_own(self._where, started, p, tracked=bool(changes[p].old))
        }
        others = {*self._turn.theirs, *notes.made} - taken
        others -= notes.work.keys() - self._popped
        return {
            path: change.new
            for path, change in changes.items()
            if path not in others and self._is_agents(path)
        }

    def _clash(self, paths: Collection[str], way_back: Step | None) -> Refusal:
        cause = (
            f"files with uncommitted changes of yours changed while the {self._turn.role} ran: "
            f"{listed(paths)}. Drive never commits them. Put your version back, or drive again "
            "if the edits are your own"
        )
        return Refusal("dirty-file", cause, (*filter(None, [way_back]), steps.DRIVE))

    def _has_left(self, commit: str) -> bool:
        return (self._where.branch or "", self._where.head) != (self._turn.branch, commit)

    def _keep(self, paths: Collection[str]) -> str:
        """Keep these files and the agent's commits. Return the end of a sentence that says so."""
        where, head, said = self._where, self._turn.head, ""
        if there := [path for path in paths if copies.is_file(path)]:
            way = copies.keep_files(where, self._label, there).render()
            said += f". To have {listed(sorted(there))} back: {way}"
        if tips := sorted({where.head or head, self._branch_tip()} - {head}):
            way = copies.keep_commits(where, self._label, tips, head).render()
            said += f". To see its commits: {way} && git log -p {' '.join(tips)} ^{head[:12]}"
        return said

    def _branch_tip(self) -> str:
        """Return the tip of the branch on which it began, wherever HEAD is now."""
        turn = self._turn
        detached = "ORIG_HEAD" if self._where.rebasing else "HEAD"
        ref = f"refs/heads/{turn.branch}" if turn.branch else detached
        return refs.resolve_commit(ref) or turn.head

    def _return_to(self, commit: str) -> None:
        trees.return_head(self._turn.branch, commit, f"undo the {self._turn.role} agent")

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
    after = state.task(before.uid) or before
    asked = (each._replace(answer="") for each in after.questions[len(before.questions) :])
    return before._replace(
        scope=before.scope._replace(additions=after.scope.additions),
        questions=(*before.questions, *asked),
    )
