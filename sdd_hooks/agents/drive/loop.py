"""The loop. Each round reads where the branch stands and takes one step, so any can be first."""

from collections.abc import Iterator
from contextlib import contextmanager

from sdd_hooks.agents.briefs.subject import actor
from sdd_hooks.agents.drive import children, commit_work, preflight, route, undo
from sdd_hooks.agents.drive.calls import Caller
from sdd_hooks.agents.drive.commit_work import Setback, WorkCommitter
from sdd_hooks.agents.drive.journal import LANDED, OWED, RETURNED, Job, Journal, mark_of
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.parallel import Crew
from sdd_hooks.agents.drive.route import Orders
from sdd_hooks.commands import amend, start
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError, refuse_if_any
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import indented, one_line, plural
from sdd_hooks.rules import scope
from sdd_hooks.rules.exceptions import as_offered
from sdd_hooks.rules.facts import Facts, Progress
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import FinalReview, ReviewState
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.task_list import Entry, TaskList, require_started


def drive(orders: Orders, journal: Journal, log: Log) -> None:
    with clearing_up(journal, log):
        task_list = route.open_task_list(orders)
        agents = preflight.choose_agents(task_list, orders)
        for warning in preflight.warnings(agents):
            log.console.note(f"warning: {warning}")
        faults = preflight.check_repository(task_list.branch, orders)
        preflight.stop_for([*faults, *preflight.check_agents(agents)])
        crew = None if orders.reviews_only else Crew(orders, agents, journal, log)
        if crew and crew.resume(task_list):
            task_list = route.open_task_list(orders)
        driver = Driver(orders, journal, log, Caller(agents, journal, log, orders), crew)
        driver.set_out(task_list)
        while driver.step(task_list):
            task_list = route.open_task_list(orders)
    if task_list.branch.started and not orders.task:
        start.advance()
    refuse_if_any(branch_facts.strays(task_list.branch))


@contextmanager
def clearing_up(journal: Journal, log: Log) -> Iterator[None]:
    """Deal with a turn or a commit that was cut short: before the block, and if it is too."""
    _clear_up(journal, log)
    try:
        yield
    except KeyboardInterrupt:
        _clear_up(journal, log)
        raise


def _clear_up(journal: Journal, log: Log) -> None:
    turn = journal.notes.turn
    children.wait_for_orphans(journal)
    aftermath = undo.close(journal)
    if turn and aftermath.undone:
        log.console.note(f"The interrupted {turn.role} agent overstepped: {aftermath.undone}.")
    refuse_if_any(aftermath.refusals)


class Driver:
    def __init__(
        self, orders: Orders, journal: Journal, log: Log, caller: Caller, crew: Crew | None = None
    ) -> None:
        self._orders, self._journal, self._log, self._caller = orders, journal, log, caller
        self._crew = crew
        self._fixers = 0  # since the last verdict

    def set_out(self, task_list: TaskList) -> None:
        """Tell the workers' files from the user's, and try the baseline unless in mid-task."""
        branch = task_list.branch
        commit_work.disown_changed_files(self._journal, branch)
        ahead = route.tasks_ahead(task_list, self._orders)
        self._log.console.expect({each.task_id: each.title for each in ahead})
        entry = next(iter(ahead), None)
        if not entry or self._orders.reviews_only:
            return
        task = entry.reviews and task_list.to_record(entry.reviews).task
        if not (task and (task.commits or self._job_for(task))):
            self._log.task_id, self._log.place = entry.task_id, route.place_of(task_list, entry)
            preflight.check_baseline(branch, self._journal, self._log, self._orders.timeout)

    def step(self, task_list: TaskList) -> bool:
        """Take one step, and tell whether there was one to take."""
        ahead = route.tasks_ahead(task_list, self._orders)
        if self._crew and self._crew.step(task_list, ahead):
            return True
        if not (ahead or route.is_final_review_ahead(task_list, self._orders)):
            return False
        refuse_if_any(branch_facts.strays(task_list.branch, but_adoptable=True))
        if ahead:
            self._step_in_task(task_list, ahead[0])
        elif task_list.started and not (task_list.started is task_list.final or self._orders.task):
            start.advance()
        else:  # the final review needs no start until it has something to fix
            final = task_list.final_to_record()
            self._log.task_id, self._log.place = final.task.task_id, "whole branch"
            self._go_on(task_list, final)
        return True

    def _step_in_task(self, task_list: TaskList, entry: Entry) -> None:
        self._log.task_id, self._log.place = entry.task_id, route.place_of(task_list, entry)
        if entry.reviews and route.is_started(task_list, entry):
            self._go_on(task_list, task_list.to_record(entry.reviews))
        else:
            self._take_up(task_list, entry)

    def _go_on(self, task_list: TaskList, reviews: ReviewState) -> None:
        refuse_if_any(damage_in(reviews.task))
        if blocks := judge(Facts(task_list.branch.policy, tasks=[Progress(reviews)]), Gate.REVIEW):
            self._get_answer(reviews, blocks)
        elif self._orders.reviews_only:
            self._review_for_a_person(task_list, reviews)
        else:
            self._push_on(task_list, reviews)

    def _take_up(self, task_list: TaskList, entry: Entry) -> None:
        branch, orders = task_list.branch, self._orders
        is_new = not (entry.task and entry.task.commits)
        name = actor("implementer", entry.task_id) if is_new and not orders.reviews_only else None
        same_plan = not task_list.plan or task_list.plan.path == branch.state.plan
        if isinstance(task_list.started, FinalReview):
            start.stop()  # it is due again once this task is done
        elif branch.started and same_plan and not (orders.task or task_list.unfinished):
            start.advance(name)
            return
        plan = task_list.plan.path if task_list.plan and entry.planned else None
        start.start(entry.task_id, plan_path=plan, actor=name)
        if Branch.open().started == branch.started:  # two plans each have a task of this name
            raise RefusedError(judge(branch_facts.for_ending(task_list), Gate.FINAL_REVIEW))

    def _get_answer(self, reviews: ReviewState, blocks: list[Refusal]) -> None:
        if reviews.capped or not (answer := one_line(self._log.console.ask(blocks[0].message))):
            raise RefusedError(blocks)
        amend.answer(answer)

    def _job_for(self, task: Task) -> Job | None:
        """Return its job. That lapses once the task has moved on, unless files await us."""
        job = self._journal.notes.job
        if job and job.uid == task.uid and (job.work or job.mark == mark_of(task)):
            return job
        return None

    def _push_on(self, task_list: TaskList, reviews: ReviewState) -> None:
        task, job = reviews.task, self._job_for(reviews.task)
        story = tuple(each.why for each in self._journal.notes.sent_back if each.uid == task.uid)
        fresh = Job(task.uid, "implementer", OWED, mark_of(task), {}, problems=story[-1:])
        if job and job.phase != LANDED:
            self._carry_out(task_list, reviews, job)
        elif not job and reviews.role == "implementer":
            self._carry_out(task_list, reviews, fresh)
        elif reviews.role == "fixer":
            ways = (steps.brief("fixer", task.task_id), steps.resolve(task.task_id))
            self._send_to_fixer(Setback(_rejection(reviews), (), ways, "unfixed"), task)
        else:
            self._review_if_fit(task_list, reviews, job, fresh)

    def _review_if_fit(
        self, task_list: TaskList, reviews: ReviewState, job: Job | None, fresh: Job
    ) -> None:
        known, gate = branch_facts.for_review(task_list, reviews)
        if not (refusals := judge(known, gate)):
            self._review(task_list, reviews)
        elif not (of_work := judge(Facts(known.policy, known.work), gate)):
            raise RefusedError(refusals)
        elif job:
            messages = tuple(each.message for each in of_work)
            setback = Setback("\n".join(messages), messages, of_work[0].next)
            if of_work[0].rule == scope.RULE:
                setback = setback._replace(rule=scope.RULE)
            self._send_to_fixer(setback, reviews.task)
        elif not task_list.branch.is_started(reviews.task):
            _start_fixes(reviews.task)
        else:  # a run may be all that it lacks
            self._journal.save(job=fresh._replace(phase=RETURNED))

    def _carry_out(self, task_list: TaskList, reviews: ReviewState, job: Job) -> None:
        journal, task = self._journal, reviews.task
        if job.phase == OWED:
            commit_work.spare_users_files(journal, job, task_list.branch)
            others = tuple(each for each in journal.notes.sent_back if each.uid != task.uid)
            journal.save(job=job, sent_back=others)
            self._caller.work(task_list, reviews)
            return
        refuse_if_any(preflight.check_hooks(task_list.branch))
        if setback := WorkCommitter(journal, self._log, self._orders.timeout).land(
            task_list.branch
        ):
            self._send_to_fixer(setback, task)
            return
        branch = Branch.open()
        mark = mark_of(branch.as_next_stamped(Task.from_ledger(require_started(branch))))
        assert journal.notes.job
        journal.save(job=journal.notes.job._replace(phase=LANDED, mark=mark))

    def _send_to_fixer(self, setback: Setback, task: Task) -> None:
        if not (branch := Branch.open()).is_started(task):
            _start_fixes(task)
            return
        job = self._job_for(task) or Job(task.uid, "fixer", OWED, mark_of(task), {})
        content = commit_work.digest(branch, job)
        if job.given == content or self._fixers >= branch.policy.max_review_cycles:
            # The next drive tries the work as it then stands, and has a new fixer to call on.
            self._journal.save(job=job._replace(phase=RETURNED, given=""))
            how = f"{plural(self._fixers, 'fixer')} in a row did not mend it"
            how = "the fixer changed nothing" if job.given == content else how
            cause = f"{task.task_id} needs a person, since {how}: {setback.summary}"
            if self._caller.last_words:
                cause += f"\n    The fixer said: {self._caller.last_words}"
            refusal = Refusal(setback.rule, cause, (*setback.ways, steps.DRIVE))
            raise RefusedError([as_offered(refusal, branch.policy)])
        self._fixers += 1
        owed = job._replace(role="fixer", phase=OWED, problems=setback.details, given=content)
        self._journal.save(job=owed)

    def _review(self, task_list: TaskList, reviews: ReviewState) -> None:
        role = route.reviewers_due(reviews, self._orders)[0]
        self._caller.review(task_list, reviews.task.task_id, role)
        self._fixers = 0

    def _review_for_a_person(self, task_list: TaskList, reviews: ReviewState) -> None:
        task, again = reviews.task, "then run `drive --reviews-only` again"
        if not (task.commits or task.is_final_fixes):
            cause = f"{task.task_id} has no commit to review. Do the task, test and commit, {again}"
            way = steps.brief("implementer", task.task_id)
            raise RefusedError([Refusal("task-open", cause, (way,))])
        if reviews.needs_fix:
            cause = f"{task.task_id} needs a fix. Test and commit one, {again}: "
            take_up = None if task_list.branch.is_started(task) else steps.start(task.task_id)
            ways = (steps.brief("fixer", task.task_id).after(take_up), steps.resolve(task.task_id))
            raise RefusedError([Refusal("unfixed", cause + _rejection(reviews), ways)])
        refuse_if_any(judge(*branch_facts.for_review(task_list, reviews)))
        self._review(task_list, reviews)


def _start_fixes(fixes: Task) -> None:
    """Start the fixes for the final review: all other work is started before it comes to this."""
    start.start(fixes.task_id, actor=actor("fixer", fixes.task_id))


def _rejection(reviews: ReviewState) -> str:
    findings = (finding for verdict in reviews.rejections for finding in verdict.findings)
    return f"its {reviews.next_stage} review found:{indented(findings)}"
