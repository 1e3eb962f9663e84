"""The loop. Each round reads where the branch stands and takes one step, so any can be first."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sdd_hooks.agents.drive import children, commit_work, preflight, route, uncommitted
from sdd_hooks.agents.drive.commit_work import Setback, WorkCommitter, escalated
from sdd_hooks.agents.drive.jobs.parallel import ParallelTasks
from sdd_hooks.agents.drive.journal import LANDED, OWED, RETURNED, Job, Journal, mark_of
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.route import DriveOptions
from sdd_hooks.agents.drive.turns import undo
from sdd_hooks.agents.drive.turns.calls import Caller
from sdd_hooks.commands import amend, start
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError, StopError, Violation, refuse_if_any
from sdd_hooks.model.review import actor_for
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import indented, one_line, plural
from sdd_hooks.next import ways_out
from sdd_hooks.next.due import what_is_due
from sdd_hooks.next.task_due import Due
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.policy import read_policy

_NEEDS_A_PERSON = {"blocked", "review-cap", "escalated", "unfixed", "undelivered"}


def drive(options: DriveOptions, journal: Journal, log: Log) -> None:
    with clearing_up(journal, log):
        task_list = route.open_task_list(options)
        options = options.under(read_policy())
        agents = preflight.choose_agents(task_list, options)
        for warning in preflight.warnings(agents):
            log.console.note(f"warning: {warning}")
        faults = preflight.check_repository(task_list.branch, options)
        preflight.stop_for([*faults, *preflight.check_agents(agents)])
        parallel = None if options.reviews_only else ParallelTasks(options, agents, journal, log)
        if parallel and parallel.resume(task_list):
            task_list = route.open_task_list(options)
        driver = Driver(options, journal, log, Caller(agents, journal, log, options), parallel)
        driver.set_out(task_list)
        try:
            while driver.step(task_list):
                task_list = route.open_task_list(options)
        except StopError as error:
            error.refusals = distinct([*error.refusals, *driver.left_parked()])
            raise
    if task_list.branch.started and not options.task:
        start.advance()
    _refuse_strays(task_list.branch)


@contextmanager
def clearing_up(journal: Journal, log: Log) -> Iterator[None]:
    """Deal with a turn or a commit that was cut short: before the block, and if it is too."""
    _clear_up(journal, log)
    try:
        yield
    except KeyboardInterrupt:
        _clear_up(journal, log)
        raise
    finally:
        undo.drop_copies(journal)


def _clear_up(journal: Journal, log: Log) -> None:
    turn = journal.notes.turn
    children.wait_for_orphans(journal)
    result = undo.close(journal, log.console.note)
    if turn and result.undone:
        log.console.note(f"The interrupted {turn.role} agent overstepped: {result.undone}.")
    refuse_if_any(result.refusals)


class Driver:
    def __init__(
        self,
        options: DriveOptions,
        journal: Journal,
        log: Log,
        caller: Caller,
        parallel: ParallelTasks | None = None,
    ) -> None:
        self._options, self._journal, self._log, self._caller = options, journal, log, caller
        self._parallel = parallel
        self._fixers = 0  # since the last verdict
        self._held: dict[str, Sequence[Refusal]] = {}  # why each task needs a person

    def set_out(self, task_list: TaskList) -> None:
        """Tell the workers' files from the user's, and try the baseline unless in mid-task."""
        branch = task_list.branch
        uncommitted.disown_changed_files(self._journal, branch)
        ahead = route.tasks_ahead(task_list, self._options)
        self._log.console.expect({each.task_id: each.title for each in ahead})
        entry = next(iter(ahead), None)
        if not entry or self._options.reviews_only:
            return
        task = entry.reviews and branch.to_record(entry.reviews).task
        if not (task and (task.commits or self._journal.job_for(task))):
            self._log.task_id = entry.task_id
            self._log.place = route.place_of(task_list, entry.task_id)
            preflight.check_baseline(branch, self._journal, self._log, self._options.timeout)

    def step(self, task_list: TaskList) -> bool:
        """Take one step, and tell whether there was one to take."""
        options, branch, only = self._options, task_list.branch, self._options.task
        if self._parallel:
            ahead = self._parallel.open_tasks(task_list, self._held)
            if self._held and not ahead:
                first = next(e.task_id for e in task_list.planned if e.task_id in self._held)
                if self._parallel.bring_back(task_list, first):
                    self._turn_to_a_person(first)
                else:  # it no longer fits the branch, and is done afresh
                    del self._held[first]
                return True
            if self._parallel.step(task_list, ahead):
                return True
            if ahead != route.tasks_ahead(task_list, options):
                only = ahead[0].task_id
        # Which uncommitted files are a worker's is for the journal to say.
        due = what_is_due(task_list, only, on_disk=False)
        if not (due.reviews or due.to_start or due.closes or due.refusals):
            return False
        _refuse_strays(branch, but_adoptable=True)
        if due.to_start or due.closes:
            start.take_up(task_list, due, for_agents=not options.reviews_only)
        elif due.reviews:
            self._log.task_id = due.reviews.task.task_id
            self._log.place = route.place_of(task_list, self._log.task_id)
            try:
                self._go_on(task_list, due, due.reviews)
            except RefusedError as error:
                if self._journal.notes.turn or {e.rule for e in error.refusals} - _NEEDS_A_PERSON:
                    raise
                self._held[task_id := self._log.task_id], self._fixers = error.refusals, 0
                # Behind another that waits it goes in any case, so that answers go in plan order.
                if not self._park(task_id, in_any_case=len(self._held) > 1):
                    self._turn_to_a_person(task_id)
        else:
            raise RefusedError(due.refusals)
        return True

    def _go_on(self, task_list: TaskList, due: Due, reviews: Reviews) -> None:
        if damage_in(reviews.task) or reviews.blocked_by:
            raise RefusedError(due.refusals)
        if self._options.reviews_only:
            self._review_for_a_person(task_list, due, reviews)
        else:
            self._push_on(task_list, due, reviews)

    def _park(self, task_id: str, *, in_any_case: bool = False) -> bool:
        """Take the task out of the way of those that can go on. Tell whether that was done."""
        if not (parallel := self._parallel):
            return False
        task_list, why = route.open_task_list(self._options), self._held[task_id][0].message
        is_started = task_list.started and task_list.started.task.task_id == task_id
        is_wanted = in_any_case or parallel.open_tasks(task_list, self._held)
        if not (is_started and is_wanted and parallel.park(task_list, one_line(why))):
            return False
        self._log.console.note(f"Parked {task_id}, to come back to it: {why}")
        return True

    def _turn_to_a_person(self, in_hand: str) -> None:
        """Ask all that is open, now that nothing else can be done. Stop unless that helps."""
        while (questions := _open_questions()) and (
            answer := one_line(self._log.console.ask(questions[0].message))
        ):
            amend.answer(answer)
            self._held = {k: v for k, v in self._held.items() if v[-1].rule != "blocked"}
        if in_hand in self._held and not self._park(in_hand):
            raise RefusedError(self._held.pop(in_hand))

    def left_parked(self) -> list[Refusal]:
        """Return what each parked task needs. Only an answer reaches one that is not here."""
        return [
            each._replace(
                next=(steps.ANSWER,)
                if each.rule == "blocked"
                else (steps.DRIVE.with_words("--task", name).glossed("bring it back to work on"),)
            )
            for name, refusals in self._held.items()
            for each in refusals
        ]

    def _push_on(self, task_list: TaskList, due: Due, reviews: Reviews) -> None:
        task, job = reviews.task, self._journal.job_for(reviews.task)
        story = tuple(each.why for each in self._journal.notes.sent_back if each.uid == task.uid)
        fresh = Job(task.uid, "implementer", OWED, mark_of(task), {}, problems=story[-1:])
        if job and job.phase != LANDED:
            self._carry_out(task_list, reviews, job)
        elif due.role in reviews.stages:
            self._review(task_list, reviews)
        elif not job and due.role == "implementer":
            self._carry_out(task_list, reviews, fresh)
        elif reviews.needs_fix:
            self._send_to_fixer(Setback(_rejection(reviews), (), _unfixed(reviews)), task)
        else:
            self._mend_for_review(task_list, reviews, job, fresh)

    def _mend_for_review(
        self, task_list: TaskList, reviews: Reviews, job: Job | None, fresh: Job
    ) -> None:
        branch, (known, gate) = task_list.branch, branch_facts.for_review(task_list, reviews)
        if not (of_work := ways_out.refusals(Facts(known.policy, known.work), gate, branch)):
            ways_out.require(known, gate, branch)
            self._review(task_list, reviews)
        elif job:
            messages = tuple(each.message for each in of_work)
            refusal = (
                of_work[0] if of_work[0].rule == "undelivered" else escalated(*of_work[0].next)
            )
            self._send_to_fixer(Setback("\n".join(messages), messages, refusal), reviews.task)
        elif not branch.is_started(reviews.task):
            _start_fixes(reviews.task)
        else:  # a run may be all that it lacks
            self._journal.save(job=fresh._replace(phase=RETURNED))

    def _carry_out(self, task_list: TaskList, reviews: Reviews, job: Job) -> None:
        journal, task = self._journal, reviews.task
        if job.phase == OWED:
            uncommitted.spare_users_files(journal, job, task_list.branch)
            others = tuple(each for each in journal.notes.sent_back if each.uid != task.uid)
            journal.save(job=job, sent_back=others)
            self._caller.work(task_list, reviews)
            return
        refuse_if_any(preflight.check_hooks(task_list.branch))
        if setback := WorkCommitter(journal, self._log, self._options.timeout).land(
            task_list.branch
        ):
            self._send_to_fixer(setback, task)
            return
        mark = mark_of(route.started_task(Branch.open()))
        assert journal.notes.job
        journal.save(job=journal.notes.job._replace(phase=LANDED, mark=mark))

    def _send_to_fixer(self, setback: Setback, task: Task) -> None:
        if not (branch := Branch.open()).is_started(task):
            _start_fixes(task)
            return
        job = self._journal.job_for(task) or Job(task.uid, "fixer", OWED, mark_of(task), {})
        content = commit_work.digest(branch, job)
        if job.given == content or self._fixers >= branch.policy.max_review_cycles:
            # The next drive tries the work as it then stands, and has a new fixer to call on.
            self._journal.save(job=job._replace(phase=RETURNED, given=""))
            how = f"{plural(self._fixers, 'fixer')} in a row did not mend it"
            how = "the fixer changed nothing" if job.given == content else how
            cause = f"{task.task_id} needs a person, since {how}: {setback.summary}"
            if self._caller.last_words:
                cause += f"\n    The fixer said: {self._caller.last_words}"
            ways = (*setback.refusal.next, steps.DRIVE)
            refusal = setback.refusal._replace(message=cause, next=ways)
            raise RefusedError([refusal.as_offered(branch.policy)])
        self._fixers += 1
        owed = job._replace(role="fixer", phase=OWED, problems=setback.details, given=content)
        self._journal.save(job=owed)

    def _review(self, task_list: TaskList, reviews: Reviews) -> None:
        role = route.reviewers_due(reviews, self._options)[0]
        self._caller.review(task_list, reviews.task.task_id, role)
        self._fixers = 0

    def _review_for_a_person(self, task_list: TaskList, due: Due, reviews: Reviews) -> None:
        if due.role in reviews.stages:
            self._review(task_list, reviews)
            return
        again = "then run `drive --reviews-only` again"
        if reviews.needs_fix:
            cause = f"{reviews.task.task_id} needs a fix. Test and commit one, {again}: "
            raise RefusedError([_unfixed(reviews)._replace(message=cause + _rejection(reviews))])
        refuse_if_any(due.refusals)
        (unfinished,) = judge(Facts(task_list.branch.policy, tasks=[reviews]), Gate.START)
        cause = f"{reviews.name} has no commit to review. Do the task, test and commit, {again}"
        raise RefusedError([unfinished._replace(message=cause).with_ways(due.step)])


def _open_questions() -> list[Violation]:
    """Return them in the order in which `answer` takes them."""
    branch = Branch.open()
    askers = map(branch.task_of, branch.state.tasks)
    facts = Facts(branch.policy, tasks=[*map(branch.reviews, askers)])
    return [each for each in judge(facts, Gate.REVIEW) if each.rule == "blocked"]


def _refuse_strays(branch: Branch, *, but_adoptable: bool = False) -> None:
    strays = branch_facts.of_strays(branch, but_adoptable=but_adoptable)
    ways_out.require(strays, Gate.ADVANCE, branch)


def _unfixed(reviews: Reviews) -> Refusal:
    task_id = reviews.task.task_id
    return reviews.unfixed().with_ways(steps.brief("fixer", task_id), steps.resolve(task_id))


def _start_fixes(fixes: Task) -> None:
    """Start the fixes for the final review: all other work is started before it comes to this."""
    start.start(fixes.task_id, actor=actor_for("fixer", fixes.task_id))


def _rejection(reviews: Reviews) -> str:
    findings = (finding for verdict in reviews.rejections for finding in verdict.findings)
    return f"its {reviews.next_stage} review found:{indented(findings)}"
