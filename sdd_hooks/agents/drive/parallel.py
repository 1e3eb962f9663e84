"""`--jobs`: independent tasks go out to lanes, and come back in plan order."""

from collections.abc import Sequence

from sdd_hooks.agents.drive import commit_work, independence, landing, route
from sdd_hooks.agents.drive.journal import LANDED, Journal, Move, SentBack, mark_of
from sdd_hooks.agents.drive.landing import ClashError, Replayed
from sdd_hooks.agents.drive.lanes import FAILED, FINISHED, STUCK, Lane, lanes_of
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.pool import Assignment, Pool
from sdd_hooks.agents.drive.route import Orders
from sdd_hooks.commands import start
from sdd_hooks.git import commits, refs, trees, worktree
from sdd_hooks.git.entry import enter
from sdd_hooks.git.refs import DETACHED
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.file_kinds import without_litter
from sdd_hooks.model.review import actor_for
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line
from sdd_hooks.next import ways_out
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.task_list import Entry, TaskList, require_started
from sdd_hooks.store.policy import read_policy


class Crew:
    """It runs whatever lanes there are, whatever `--jobs` says now: no work is left behind."""

    def __init__(self, orders: Orders, agents: dict[str, str], journal: Journal, log: Log) -> None:
        self._orders, self._agents, self._journal, self._log = orders, agents, journal, log
        self._pool = Pool(log)
        self._is_singly = False  # the checks failed on several tasks together

    def resume(self, task_list: TaskList) -> bool:
        """Finish a landing that was cut short, and tell whether there was one."""
        if not (move := self._journal.notes.move):
            return False
        if refs.resolve_commit("HEAD") == move.old:
            landing.carry_out(self._journal, move, self._orders.timeout)
        if refs.resolve_commit("HEAD") == move.new:
            self._settle(task_list, move)
        else:  # a person has moved on since
            self._journal.save(move=None)
        return True

    def step(self, task_list: TaskList, ahead: Sequence[Entry]) -> bool:
        """Take one step, and tell whether there was one. If not, the next task is done in turn."""
        lanes = self._lanes(task_list)
        if not ahead or ahead[0].status != "pending" or not task_list.plan:
            return False
        mine = {e.task_id: lanes[uid] for e in ahead if (uid := _uid(task_list, e)) in lanes}
        waiting = [e for e in ahead if e.task_id in mine and not mine[e.task_id].record.outcome]
        if ahead[0].task_id not in mine or waiting:
            waiting += self._to_hand_out(task_list, ahead, mine)
        if waiting and not self._pool.pause:
            self._run(task_list, waiting, mine)
        elif (first := mine.get(ahead[0].task_id)) and first.record.outcome:
            self._land(task_list, [mine.get(entry.task_id) for entry in ahead])
        elif self._pool.pause:
            raise self._pool.pause
        else:
            return False
        return True

    def _lanes(self, task_list: TaskList) -> dict[str, Lane]:
        """Return the lanes that have work to bring, and do away with the others."""
        pending = {_uid(task_list, e) for e in task_list.planned if e.status == "pending"}
        kept, plan = {}, task_list.plan and task_list.plan.path
        for uid, lane in lanes_of(task_list.branch).items():
            if (started := lane.started) and started.scope.plan != plan:
                continue
            if lane.record.outcome == FAILED:
                self._send_back(lane, lane.record.why)
            elif uid not in pending:
                if ref := lane.set_aside():
                    self._note(lane, f"has moved on since. What its worktree held is kept as {ref}")
                lane.remove()
            else:
                kept[uid] = lane
        return kept

    def _to_hand_out(
        self, task_list: TaskList, ahead: Sequence[Entry], mine: dict[str, Lane]
    ) -> list[Entry]:
        """Return the tasks that get new lanes: none, unless the next task has company."""
        if self._orders.jobs == 1 or self._pool.is_unfit:
            return []
        in_turn = {each.uid for each in self._journal.notes.sent_back}
        ready = independence.ready(task_list, ahead)
        new = [e for e in ready if e.task_id not in mine and _uid(task_list, e) not in in_turn]
        return new if ahead[0].task_id in mine or (new[1:] and new[0] is ahead[0]) else []

    def _run(self, task_list: TaskList, waiting: list[Entry], mine: dict[str, Lane]) -> None:
        pool, prepare, lessons = self._pool, read_policy().prepare, list[str]()
        lessons += (each for lane in mine.values() for each in lane.record.lessons)
        try:
            while waiting or pool:
                if waiting and len(pool) < self._orders.jobs:
                    entry = waiting.pop(0)
                    lane = mine.get(entry.task_id) or _hand_out(task_list, entry)
                    orders = self._orders._replace(task=entry.task_id, jobs=1)
                    place = route.place_of(task_list, entry.task_id)
                    told = (task_list.plan, orders, self._agents, place, prepare, (*lessons,))
                    pool.start(Assignment(lane, *told))
                    continue
                lessons += self._take_stock(pool.next_to_end())
                if pool.pause or pool.is_unfit:
                    waiting = [] if pool.pause else [e for e in waiting if e.task_id in mine]
        finally:
            pool.close()
        _require_same_branch(task_list)

    def _take_stock(self, lane: Lane) -> Sequence[str]:
        """Return the lessons of a lane whose process has ended."""
        lane.reload()
        if not (lane.record.outcome or self._pool.pause):
            cause = f"the process for {lane.record.task_id} was ended, or broke. Its work is kept"
            raise CannotRunError(cause, steps.DRIVE, shell("tail", self._pool.errors_of(lane)))
        if lane.record.outcome == STUCK:
            self._note(lane, f"goes on in turn: {lane.record.why}")
        return lane.record.lessons

    def _land(self, task_list: TaskList, in_order: list[Lane | None]) -> None:
        """Bring back the next lane and, if it is finished, the finished ones that follow it."""
        branch, landed = task_list.branch, list[Lane]()
        at = Replayed(branch.tip, branch.head_tree)
        for lane in in_order:
            if not lane or (landed and (self._is_singly or lane.record.outcome != FINISHED)):
                break
            lane.park()
            try:
                at = landing.replay(task_list, lane, at.tip)
            except ClashError as clash:
                if landed:
                    break
                self._send_back(lane, str(clash))
                return
            landing.spare_users_files(branch, at.tree, lane.record.task_id)
            landed.append(lane)
            if lane.record.outcome != FINISHED:
                break
        ways_out.require(branch_facts.for_advancing(task_list), Gate.ADVANCE, branch)
        with Branch.editing() as now:
            now.save(now.state._replace(started=None))
        uids = tuple(lane.record.uid for lane in landed)
        self._journal.save(move=Move(branch.tip, *at, uids))
        self.resume(task_list)

    def _settle(self, task_list: TaskList, move: Move) -> None:
        """Deal with the lanes whose commits the move has brought."""
        lanes = [lane for uid, lane in lanes_of(task_list.branch).items() if uid in move.uids]
        lanes.sort(key=lambda lane: move.uids.index(lane.record.uid))
        if lanes and lanes[0].record.outcome == STUCK:
            self._take_over(task_list, lanes[0], move)
        elif (
            lanes and lanes[0].record.uid == move.uids[0] and (why := self._check(task_list, lanes))
        ):
            self._is_singly = True
            if not lanes[1:]:
                lanes[0].save(outcome=FAILED, why=why)
            self._journal.save(move=Move(move.new, move.old, commits.tree_of(move.old)))
            self.resume(task_list)
            return
        for lane in lanes:
            lane.remove()
        self._journal.save(move=None)

    def _check(self, task_list: TaskList, lanes: list[Lane]) -> str:
        """Run the checks on the whole, and say what is wrong with it."""
        if lanes[0].record.outcome == FAILED:  # a drive that was killed had seen them fail
            return lanes[0].record.why
        names = [lane.record.task_id for lane in lanes]
        self._log.task_id, self._log.place = names[-1], "whole branch"
        passed = f"passed with {', '.join(names)} back on the branch"
        where = task_list.branch.repo
        before = worktree.snapshot(where, without_litter)
        setback = commit_work.run_checks(self._journal, self._log, self._orders.timeout, passed)
        commit_work.note_outputs(self._journal, before, worktree.snapshot(where, without_litter))
        if not setback:
            return ""
        return f"together with earlier work, {setback.summary}\n\n" + "\n\n".join(setback.details)

    def _take_over(self, task_list: TaskList, lane: Lane, move: Move) -> None:
        """Have the unfinished task started here, with all that its lane knew of it."""
        assert task_list.plan
        theirs, job = lane.started, Journal(lane.state).notes.job
        start.start(
            lane.record.task_id, plan_path=task_list.plan.path, actor=theirs and theirs.actor
        )
        with Branch.editing() as branch:
            ours = require_started(branch)
            if theirs:
                known = theirs._replace(base=ours.base, started_at=ours.started_at)
                branch.save(branch.state_with(known._replace(plan_copy=ours.plan_copy)))
        branch = Branch.open()
        work = {p: each.new for p, each in trees.between(branch.head_tree, move.tree).items()}
        if job:
            mark = mark_of(branch.as_next_stamped(branch.task_of(require_started(branch))))
            job = job._replace(work=work, mark=mark, given="", tested="")
        self._journal.save(job=job if job and (work or job.phase != LANDED) else None, move=None)
        trees.restore_index("HEAD", work)

    def _send_back(self, lane: Lane, why: str) -> None:
        ref, notes = lane.set_aside(), self._journal.notes
        kept = f"What it had done is kept: `git diff {lane.record.base[:12]} {ref}`" if ref else ""
        story = f"This task was first tried beside others, and was sent back: {why}\n\n{kept}"
        self._journal.save(sent_back=(*notes.sent_back, SentBack(lane.record.uid, story.strip())))
        cause = one_line(why.partition("\n\n")[0])
        self._note(lane, f"is sent back, to be done in turn: {cause}. {kept}".strip(" ."))
        lane.remove()

    def _note(self, lane: Lane, text: str) -> None:
        self._log.console.note(f"{lane.record.task_id} {text}")


def _uid(task_list: TaskList, entry: Entry) -> str:
    return task_list.uid_for(entry.planned) if entry.planned else ""


def _hand_out(task_list: TaskList, entry: Entry) -> Lane:
    assert task_list.plan
    _require_same_branch(task_list)
    name = actor_for("implementer", entry.task_id)
    return Lane.create(*start.hand_out(entry.task_id, task_list.plan.path, name))


def _require_same_branch(task_list: TaskList) -> None:
    if (now := enter().branch or DETACHED) != (then := task_list.branch.name):
        cause = f"the checkout has moved from {then} to {now}. The tasks' work is kept for {then}"
        raise CannotRunError(cause, shell("git", "switch", then).then(steps.DRIVE))
