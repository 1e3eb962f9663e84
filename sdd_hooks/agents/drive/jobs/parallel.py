"""Tasks away from the branch: in the worktrees of `--jobs`, or parked until a person helps."""

from collections.abc import Collection, Sequence

from sdd_hooks.agents.drive import commit_work, route, uncommitted
from sdd_hooks.agents.drive.jobs import independence, landing
from sdd_hooks.agents.drive.jobs.landing import ClashError, Replayed
from sdd_hooks.agents.drive.jobs.pool import Assignment, Pool
from sdd_hooks.agents.drive.jobs.records import FAILED, FINISHED, STUCK
from sdd_hooks.agents.drive.jobs.task_worktree import TaskWorktree, worktrees_of
from sdd_hooks.agents.drive.journal import LANDED, Journal, Move, SentBack, mark_of
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.route import DriveOptions
from sdd_hooks.commands import amend, start
from sdd_hooks.git import commits, refs, trees, user_files
from sdd_hooks.git.entry import enter
from sdd_hooks.git.refs import DETACHED
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.review import actor_for
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line
from sdd_hooks.next import ways_out
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.task_list import Entry, TaskList, require_started
from sdd_hooks.store.policy import read_policy


class ParallelTasks:
    """It runs whatever worktrees there are, whatever `--jobs` says now: no work is left behind."""

    def __init__(
        self, options: DriveOptions, agents: dict[str, str], journal: Journal, log: Log
    ) -> None:
        self._options, self._agents, self._journal, self._log = options, agents, journal, log
        self._pool = Pool(log)
        self._is_singly = False  # the checks failed on several tasks together

    def resume(self, task_list: TaskList) -> bool:
        """Finish a landing that was cut short, and tell whether there was one."""
        if not (move := self._journal.notes.move):
            return False
        branch, job = task_list.branch, self._journal.notes.job
        if move.parks and job and branch.tip == move.old:
            landing.remove_copied_files(branch, job)
        user_files.move(branch.repo.git_dir, move.old, move.new, "drive", move.tree)
        if refs.resolve_commit("HEAD") != move.new:  # a person has moved on since
            self._journal.save(move=None)
        elif move.parks:
            start.stop()  # its questions stay in the ledger, where `answer` finds them
            self._journal.save(move=None, job=None)
        else:
            self._settle(task_list, move)
        return True

    def open_tasks(self, task_list: TaskList, held: Collection[str]) -> list[Entry]:
        """Return the tasks ahead, less those that need a person and those that wait for them."""
        ahead = route.tasks_ahead(task_list, self._options)
        if not (held or worktrees_of(task_list.branch)):
            return ahead
        # Tasks have been passed over, so the one last worked on does not tell which is next.
        order = {entry.task_id: place for place, entry in enumerate(task_list.planned)}
        ahead.sort(key=lambda entry: order.get(entry.task_id, -1))
        free = independence.not_held_up(task_list, ahead, held)
        return sorted(free, key=lambda entry: entry.status == "pending")

    def park(self, task_list: TaskList, why: str = "") -> bool:
        """Take the started task off the branch, with its files. Tell whether that could be done."""
        branch, started = task_list.branch, task_list.started
        if not (started and any(entry.reviews is started for entry in task_list.planned)):
            return False
        if dispute := started.dispute:  # which only its commits tell of
            amend.ask(dispute.text)
            branch = Branch.open()
        task = branch.to_record(started).task
        self._journal.save(job=(job := self._journal.job_for(task)))
        if not (move := landing.copy_out(branch, task, job, "" if started.open_question else why)):
            return False
        self._journal.save(move=move)
        return self.resume(task_list)

    def bring_back(self, task_list: TaskList, name: str) -> bool:
        """Have a parked task in the checkout, where a person can get at it, if it still fits."""
        uid = _uid(task_list, task_list.require(name))
        if worktree := self._worktrees(task_list).get(uid):
            self._land(task_list, [worktree])
        started = Branch.open().started
        return bool(started and started.uid == uid)

    def step(self, task_list: TaskList, ahead: Sequence[Entry]) -> bool:
        """Take one step, and tell whether there was one. If not, the next task is done in turn."""
        worktrees = self._worktrees(task_list)
        if not ahead or ahead[0].status != "pending" or not task_list.plan:
            return False
        mine = {
            e.task_id: worktrees[uid] for e in ahead if (uid := _uid(task_list, e)) in worktrees
        }
        waiting = [e for e in ahead if e.task_id in mine and not mine[e.task_id].record.outcome]
        if ahead[0].task_id not in mine or waiting:
            waiting += self._to_hand_out(task_list, ahead, mine)
        if waiting and not self._pool.pause:
            self._run(task_list, waiting, mine)
        elif (first := mine.get(ahead[0].task_id)) and first.record.outcome:
            if not (task_list.unfinished and self.park(task_list)):  # `--task` asks for another
                self._land(task_list, [mine.get(entry.task_id) for entry in ahead])
        elif self._pool.pause:
            raise self._pool.pause
        else:
            return False
        return True

    def _worktrees(self, task_list: TaskList) -> dict[str, TaskWorktree]:
        """Return the worktrees that have work to bring, and do away with the others."""
        pending = {_uid(task_list, e) for e in task_list.planned if e.status == "pending"}
        kept, plan = {}, task_list.plan and task_list.plan.path
        for uid, worktree in worktrees_of(task_list.branch).items():
            worktree.pass_on_notes(self._log.console.note)
            if (started := worktree.started) and started.scope.plan != plan:
                continue
            if worktree.record.outcome == FAILED:
                self._send_back(worktree, worktree.record.why)
            elif uid not in pending:
                if ref := worktree.set_aside(self._log.console.note):
                    self._note(
                        worktree, f"has moved on since. What its worktree held is kept as {ref}"
                    )
                worktree.remove()
            else:
                kept[uid] = worktree
        return kept

    def _to_hand_out(
        self, task_list: TaskList, ahead: Sequence[Entry], mine: dict[str, TaskWorktree]
    ) -> list[Entry]:
        """Return the tasks that get new worktrees: none, unless the next task has company."""
        if self._options.jobs == 1 or self._pool.is_unfit:
            return []
        in_turn = {each.uid for each in self._journal.notes.sent_back}
        ready = independence.ready(task_list, ahead)
        new = [e for e in ready if e.task_id not in mine and _uid(task_list, e) not in in_turn]
        return new if ahead[0].task_id in mine or (new[1:] and new[0] is ahead[0]) else []

    def _run(
        self, task_list: TaskList, waiting: list[Entry], mine: dict[str, TaskWorktree]
    ) -> None:
        pool, prepare, lessons = self._pool, read_policy().prepare, list[str]()
        lessons += (each for worktree in mine.values() for each in worktree.record.lessons)
        try:
            while waiting or pool:
                if waiting and len(pool) < self._options.jobs:
                    entry = waiting.pop(0)
                    worktree = mine.get(entry.task_id) or _hand_out(task_list, entry)
                    options = self._options._replace(task=entry.task_id)
                    place = route.place_of(task_list, entry.task_id)
                    told = (task_list.plan, options, self._agents, place, prepare, (*lessons,))
                    pool.start(Assignment(worktree, *told))
                    continue
                lessons += self._take_stock(pool.next_to_end())
                if pool.pause or pool.is_unfit:
                    waiting = [] if pool.pause else [e for e in waiting if e.task_id in mine]
        finally:
            pool.close()
        _require_same_branch(task_list)

    def _take_stock(self, worktree: TaskWorktree) -> Sequence[str]:
        """Return the lessons of a worktree whose process has ended."""
        worktree.reload()
        worktree.pass_on_notes(self._log.console.note)
        if not (worktree.record.outcome or self._pool.pause):
            cause = (
                f"the process for {worktree.record.task_id} was ended, or broke. Its work is kept"
            )
            raise CannotRunError(
                cause,
                steps.DRIVE,
                shell(
                    "tail",
                    self._pool.errors_of(worktree),
                    gloss="see what that process printed last",
                ),
            )
        if worktree.record.outcome == STUCK:
            self._note(worktree, f"will be taken up alone: {worktree.record.why}")
        return worktree.record.lessons

    def _land(self, task_list: TaskList, in_order: list[TaskWorktree | None]) -> None:
        """Bring back the next worktree and, if it is finished, the finished ones that follow it."""
        branch, landed = task_list.branch, list[TaskWorktree]()
        at = Replayed(branch.tip, branch.head_tree)
        for worktree in in_order:
            if not worktree or (
                landed and (self._is_singly or worktree.record.outcome != FINISHED)
            ):
                break
            worktree.park(self._log.console.note)
            try:
                at = landing.replay(task_list, worktree, at.tip)
            except ClashError as clash:
                if landed:
                    break
                self._send_back(worktree, str(clash))
                return
            landing.spare_users_files(branch, at.tree, worktree.record.task_id)
            landed.append(worktree)
            if worktree.record.outcome != FINISHED:
                break
        ways_out.require(branch_facts.for_advancing(task_list), Gate.ADVANCE, branch)
        with Branch.editing() as now:
            now.save(now.state._replace(started=None))
        uids = tuple(worktree.record.uid for worktree in landed)
        self._journal.save(move=Move(branch.tip, *at, uids))
        self.resume(task_list)

    def _settle(self, task_list: TaskList, move: Move) -> None:
        """Deal with the worktrees whose commits the move has brought."""
        worktrees = [
            worktree for uid, worktree in worktrees_of(task_list.branch).items() if uid in move.uids
        ]
        worktrees.sort(key=lambda worktree: move.uids.index(worktree.record.uid))
        for worktree in worktrees:
            worktree.hand_over(self._log.console.note)
        if worktrees and worktrees[0].record.outcome == STUCK:
            self._take_over(task_list, worktrees[0], move)
        elif (
            worktrees
            and worktrees[0].record.uid == move.uids[0]
            and (why := self._check(task_list, worktrees))
        ):
            self._is_singly = True
            if not worktrees[1:]:
                worktrees[0].save(outcome=FAILED, why=why)
            self._journal.save(move=Move(move.new, move.old, commits.tree_of(move.old)))
            self.resume(task_list)
            return
        for worktree in worktrees:
            worktree.remove()
        self._journal.save(move=None)

    def _check(self, task_list: TaskList, worktrees: list[TaskWorktree]) -> str:
        """Run the checks on the whole, and say what is wrong with it."""
        if worktrees[0].record.outcome == FAILED:  # a drive that was killed had seen them fail
            return worktrees[0].record.why
        names = [worktree.record.task_id for worktree in worktrees]
        self._log.task_id, self._log.place = names[-1], "whole branch"
        passed = f"passed with {', '.join(names)} back on the branch"
        with uncommitted.noting_outputs(self._journal, task_list.branch.repo):
            setback = commit_work.run_checks(
                self._journal, self._log, self._options.timeout, passed
            )
        if not setback:
            return ""
        return f"together with earlier work, {setback.summary}\n\n" + "\n\n".join(setback.details)

    def _take_over(self, task_list: TaskList, worktree: TaskWorktree, move: Move) -> None:
        """Have the unfinished task started here, with all that its worktree knew of it."""
        assert task_list.plan
        theirs, job = worktree.started, Journal(worktree.state).notes.job
        # It begins before its commits, of which some may have been made without the hooks.
        name, actor = worktree.record.task_id, theirs and theirs.actor
        start.start(name, plan_path=task_list.plan.path, base=move.old, actor=actor)
        with Branch.editing() as branch:
            ours = require_started(branch)
            if theirs:
                # One that was parked from here may have had its answer since.
                known = ours._replace(concerns=theirs.concerns) if ours.questions else theirs
                known = known._replace(base=ours.base, started_at=ours.base)
                branch.save(branch.state_with(known._replace(plan_copy=ours.plan_copy)))
        branch = Branch.open()
        work = {p: each.new for p, each in trees.between(branch.head_tree, move.tree).items()}
        if job:
            mark = mark_of(route.started_task(branch))
            job = job._replace(work=work, mark=mark, given="", tested="")
        self._journal.save(job=job if job and (work or job.phase != LANDED) else None, move=None)
        trees.restore_index("HEAD", work)

    def _send_back(self, worktree: TaskWorktree, why: str) -> None:
        ref, notes = worktree.set_aside(self._log.console.note), self._journal.notes
        kept = (
            f"What it had done is kept: `git diff {worktree.record.base[:12]} {ref}`" if ref else ""
        )
        story = f"This task was first tried beside others, and was sent back: {why}\n\n{kept}"
        self._journal.save(
            sent_back=(*notes.sent_back, SentBack(worktree.record.uid, story.strip()))
        )
        cause = one_line(why.partition("\n\n")[0])
        self._note(worktree, f"is sent back, to be done in turn: {cause}. {kept}".strip(" ."))
        worktree.remove()

    def _note(self, worktree: TaskWorktree, text: str) -> None:
        self._log.console.note(f"{worktree.record.task_id} {text}")


def _uid(task_list: TaskList, entry: Entry) -> str:
    return task_list.uid_for(entry.planned) if entry.planned else ""


def _hand_out(task_list: TaskList, entry: Entry) -> TaskWorktree:
    assert task_list.plan
    _require_same_branch(task_list)
    name = actor_for("implementer", entry.task_id)
    return TaskWorktree.create(*start.hand_out(entry.task_id, task_list.plan.path, name))


def _require_same_branch(task_list: TaskList) -> None:
    if (now := enter().branch or DETACHED) != (then := task_list.branch.name):
        cause = f"the checkout has moved from {then} to {now}. The tasks' work is kept for {then}"
        raise CannotRunError(cause, shell("git", "switch", then).then(steps.DRIVE))
