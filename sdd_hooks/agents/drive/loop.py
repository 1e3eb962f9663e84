"""The loop. Each round reads where the branch stands and takes one step, so any can be first."""

from sdd_hooks.agents.drive import agent_process, commit_work, preflight, route, undo
from sdd_hooks.agents.drive.agent_commands import actor
from sdd_hooks.agents.drive.calls import Caller
from sdd_hooks.agents.drive.commit_work import Setback, WorkCommitter
from sdd_hooks.agents.drive.journal import LANDED, OWED, RETURNED, Job, Journal, mark_of
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.route import Orders
from sdd_hooks.commands import amend as amending
from sdd_hooks.commands import review as reviewing
from sdd_hooks.commands import start as starting
from sdd_hooks.model.errors import Refusal, RefusedError, refuse_if_any
from sdd_hooks.model.history import FINAL
from sdd_hooks.model.text import one_line, plural
from sdd_hooks.rules import status
from sdd_hooks.rules.reviews import ReviewState, fix_step, resolve_step
from sdd_hooks.state import next_step as progress
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import Entry, TaskList, require_started


def drive(orders: Orders, journal: Journal, log: Log) -> None:
    _clear_up(journal, log)
    task_list = route.open_task_list(orders)
    agents = preflight.choose_agents(task_list, orders)
    faults = [
        *preflight.check_repository(task_list.branch, orders),
        *preflight.check_agents(agents),
    ]
    preflight.stop_for(faults)
    driver = _Driver(orders, journal, log, Caller(agents, journal, log, orders.timeout))
    try:
        driver.set_out(task_list)
        while entries := route.ahead(task_list, orders):
            driver.step(task_list, entries[0])
            task_list = route.open_task_list(orders)
    except KeyboardInterrupt:
        _clear_up(journal, log)
        raise
    if task_list.branch.started and not orders.task:
        starting.advance()
    refuse_if_any(progress.check_strays(task_list.branch))


def _clear_up(journal: Journal, log: Log) -> None:
    """After a turn or a commit that was cut short."""
    turn = journal.notes.turn
    with agent_process.busy(journal):
        aftermath = undo.close(journal, cut_short=True)
    if turn and aftermath.undone:
        log.console.note(f"The interrupted {turn.role} agent overstepped: {aftermath.undone}.")
    refuse_if_any(aftermath.refusals)


class _Driver:
    def __init__(self, orders: Orders, journal: Journal, log: Log, caller: Caller) -> None:
        self._orders, self._journal, self._log, self._caller = orders, journal, log, caller
        self._fixers = 0  # since the last verdict

    def set_out(self, task_list: TaskList) -> None:
        """Tell the workers' files from the user's, and try the baseline unless in mid-task."""
        branch = task_list.branch
        commit_work.disown_changed_files(self._journal, branch)
        entry = next(iter(route.ahead(task_list, self._orders)), None)
        if not entry or entry.task_id == FINAL or self._orders.reviews_only:
            return
        standing = route.standing_of(task_list, entry)
        if not (standing and (standing.task.commits or self._job_for(standing))):
            self._log.task_id, self._log.place = entry.task_id, route.place_of(task_list, entry)
            preflight.check_baseline(branch, self._journal, self._log, self._orders.timeout)

    def step(self, task_list: TaskList, entry: Entry) -> None:
        branch = task_list.branch
        self._log.task_id, self._log.place = entry.task_id, route.place_of(task_list, entry)
        adoptable = {commit.sha for commit in branch.adoptable}
        refuse_if_any(r for r in progress.check_strays(branch) if r.commit not in adoptable)
        # The final review needs no start until it has something to fix.
        unready = entry.task_id != FINAL or (branch.started and not self._orders.task)
        if unready and not route.is_started(task_list, entry):
            self._take_up(task_list, entry)
            return
        standing = route.standing_of(task_list, entry)
        assert standing
        refuse_if_any(status.check_undamaged(standing.task))
        if blocks := status.check_unblocked(standing):
            self._get_answer(standing, blocks)
        elif self._orders.reviews_only:
            self._review_for_a_person(task_list, standing)
        else:
            self._push_on(task_list, standing)

    def _take_up(self, task_list: TaskList, entry: Entry) -> None:
        branch, orders = task_list.branch, self._orders
        is_new = not (entry.task and entry.task.commits)
        name = actor("implementer", entry.task_id) if is_new and not orders.reviews_only else None
        same_plan = not task_list.plan or task_list.plan.path == branch.state.plan
        in_order = same_plan and not (orders.task or task_list.unfinished)
        if entry.task_id == FINAL or (
            in_order and branch.started and branch.started.task_id != FINAL
        ):
            starting.advance(name)
            return
        if branch.started and branch.started.task_id == FINAL:
            starting.stop()  # it is due again once this task is done
        plan = task_list.plan.path if task_list.plan and entry.planned else None
        starting.start(entry.task_id, plan_path=plan, actor=name)
        if Branch.open().started == branch.started:  # two plans each have a task of this name
            raise RefusedError(progress.check_all_done(task_list))

    def _get_answer(self, standing: ReviewState, blocks: list[Refusal]) -> None:
        if standing.capped or not (answer := one_line(self._log.console.ask(blocks[0].message))):
            raise RefusedError(blocks)
        amending.answer(answer)

    def _job_for(self, standing: ReviewState) -> Job | None:
        """It lapses once a verdict or a person has moved the task on, unless files await us."""
        job, task = self._journal.notes.job, standing.task
        if job and job.uid == task.uid and (job.work or job.mark == mark_of(task)):
            return job
        return None

    def _push_on(self, task_list: TaskList, standing: ReviewState) -> None:
        task, job, stage = standing.task, self._job_for(standing), _stage(standing)
        fresh = Job(task.uid, "implementer", OWED, mark_of(task), {})
        if job and job.phase != LANDED:
            self._carry_out(task_list, standing, job)
        elif not job and task.task_id != FINAL and not _is_implemented(standing):
            self._carry_out(task_list, standing, fresh)
        elif standing.is_unfixed(stage):
            ways = (resolve_step(task.task_id), fix_step(task.task_id))
            self._send_to_fixer(Setback(_rejection(standing), (), ways, "unfixed"), standing)
        else:
            assessment, refusals = reviewing.check_reviewable(task_list, task)
            if not refusals:
                self._review(task_list, standing)
            elif not assessment.refusals:
                raise RefusedError(refusals)
            elif job:
                messages = tuple(each.message for each in assessment.refusals)
                setback = Setback("\n".join(messages), messages, assessment.refusals[0].next)
                self._send_to_fixer(setback, standing)
            elif not task_list.branch.is_started(task):
                starting.start(FINAL, actor=actor("fixer", FINAL))
            else:  # a run may be all that it lacks
                self._journal.save(job=fresh._replace(phase=RETURNED))

    def _carry_out(self, task_list: TaskList, standing: ReviewState, job: Job) -> None:
        journal, task = self._journal, standing.task
        if job.phase == OWED:
            commit_work.spare_users_files(journal, job)
            journal.save(job=job)
            task_list = TaskList(Branch.open(), task_list.plan)
            self._caller.work(task_list, task.task_id, job.role, job.problems)
            return
        refuse_if_any(preflight.check_hooks(task_list.branch))
        if setback := WorkCommitter(journal, self._log, self._orders.timeout).land():
            self._send_to_fixer(setback, standing)
            return
        branch = Branch.open()
        mark = mark_of(branch.as_next_stamped(require_started(branch)))
        assert journal.notes.job
        journal.save(job=journal.notes.job._replace(phase=LANDED, mark=mark))

    def _send_to_fixer(self, setback: Setback, standing: ReviewState) -> None:
        task = standing.task
        if not (branch := Branch.open()).is_started(task):
            starting.start(FINAL, actor=actor("fixer", FINAL))
            return
        job = self._job_for(standing) or Job(task.uid, "fixer", OWED, mark_of(task), {})
        content = commit_work.digest(branch, job)
        if job.given == content or self._fixers >= branch.policy.max_review_cycles:
            # The next drive tries the work as it then stands, and has a new fixer to call on.
            self._journal.save(job=job._replace(phase=RETURNED, given=""))
            how = f"{plural(self._fixers, 'fixer')} in a row did not mend it"
            how = "the fixer changed nothing" if job.given == content else how
            cause = f"{task.task_id} needs a person, since {how}: {setback.summary}"
            if self._caller.last_words:
                cause += f"\n    The fixer said: {self._caller.last_words}"
            raise RefusedError([Refusal(setback.rule, cause, (*setback.steps, "sdd-hooks drive"))])
        self._fixers += 1
        owed = job._replace(role="fixer", phase=OWED, problems=setback.details, given=content)
        self._journal.save(job=owed)

    def _review(self, task_list: TaskList, standing: ReviewState) -> None:
        self._caller.review(task_list, standing.task.task_id, _stage(standing))
        self._fixers = 0

    def _review_for_a_person(self, task_list: TaskList, standing: ReviewState) -> None:
        task = standing.task
        start = f"sdd-hooks start {FINAL} && " * (not task_list.branch.is_started(task))
        again = "then run `drive --reviews-only` again"
        if not task.commits and task.task_id != FINAL:
            cause = f"{task.task_id} has no commit to review. Do the task, test and commit, {again}"
            steps = (f"sdd-hooks brief implementer {task.task_id}",)
            raise RefusedError([Refusal("task-open", cause, steps)])
        if standing.is_unfixed(_stage(standing)):
            cause = f"{task.task_id} needs a fix. Test and commit one, {again}: "
            ways = (start + fix_step(task.task_id), resolve_step(task.task_id))
            raise RefusedError([Refusal("unfixed", cause + _rejection(standing), ways)])
        refuse_if_any(reviewing.check_reviewable(task_list, task)[1])
        self._review(task_list, standing)


def _stage(standing: ReviewState) -> str:
    """With none due, commits that cancel out still need a record to adopt them."""
    return standing.due or (FINAL if standing.task.task_id == FINAL else "spec")


def _is_implemented(standing: ReviewState) -> bool:
    return status.status_of(standing) != "in_progress"


def _rejection(standing: ReviewState) -> str:
    findings = (finding for verdict in standing.rejections for finding in verdict.findings)
    return f"its {_stage(standing)} review found:" + "".join(f"\n    {each}" for each in findings)
