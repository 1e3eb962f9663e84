"""One agent's go at a role: its brief, its reply, and a second try if the first came to nothing."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from sdd_hooks.agents.briefs import compose
from sdd_hooks.agents.drive import agent_commands
from sdd_hooks.agents.drive.journal import Heard, Journal
from sdd_hooks.agents.drive.log import Activity, Log
from sdd_hooks.agents.drive.route import DEFAULT_SILENCE, DriveOptions
from sdd_hooks.agents.drive.turns import agent_process, undo, work_reply
from sdd_hooks.agents.drive.turns.agent_process import Launch, Listener
from sdd_hooks.agents.drive.turns.failures import (
    Failure,
    PauseError,
    Remedy,
    VoidError,
    failure_of,
)
from sdd_hooks.agents.programs import presets, roles
from sdd_hooks.agents.programs.runs import SCHEMA_VARIABLE, Envelope, News
from sdd_hooks.agents.replies.reviewer import read_review
from sdd_hooks.agents.verdicts import FAULTS_OF_A_REPLY, record_reply
from sdd_hooks.git import programs
from sdd_hooks.git.disk import replace_file
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError, refuse_if_any
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import WORKERS, Verdict, actor_for, stages_of
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.text import clock, one_line, plural
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList

_TRIES = 2
_FIRST_PAUSE = 1.0  # seconds


class _Patience(NamedTuple):
    state: str  # the agent's, in words
    longest_pause: float
    unasked: float  # how long it is waited out without `--wait`


_PATIENCE = {
    Remedy.WAITING: _Patience("is at a limit", 600, 0),
    Remedy.BACKING_OFF: _Patience("gets no answer from its server", 60, 300),
}


class _Part(NamedTuple):
    """What an agent is called on to do."""

    role: str
    task_id: str
    line: str
    about: str  # changes once its reply has been taken in
    take: Callable[[Envelope, Activity, str], str]  # given also the program and model
    problems: Sequence[str] = ()
    postscript: str = ""


class Caller:
    def __init__(
        self,
        agents: dict[str, str],
        journal: Journal,
        log: Log,
        options: DriveOptions,
        again: Step = steps.DRIVE,
    ) -> None:
        """`again` is the command that a person would go on with."""
        self._agents, self._journal, self._log = agents, journal, log
        self._options, self._again = options, again
        self.last_words = ""  # the gist of the latest worker's reply
        self.lessons: Sequence[str] = ()  # of tasks that are not in this worktree's history

    def work(self, task_list: TaskList, reviews: Reviews) -> None:
        """Have a worker do the journal's job. It is returned once the worker says so."""
        job, task = self._journal.notes.job, reviews.task
        assert job
        line = agent_commands.line_for(job.role, self._agents, reviews.cycles.total())
        about = f"{job.role} {task.uid} {len(task.questions)}"
        part = _Part(job.role, task.task_id, line, about, self._take_work, job.problems)
        self._engage(task_list, part._replace(postscript=work_reply.reminder(job)))

    def review(self, task_list: TaskList, task_id: str, stage: str) -> None:
        """Have a reviewer give its verdict at a stage, or at both."""
        token = task_list.under_review(stages_of(stage)[0], task_id).token
        about = f"{stage} {token} {task_list.branch.repo.head}"
        take = partial(_record, stage, task_id, token)
        self._engage(task_list, _Part(stage, task_id, self._agents[stage], about, take))

    def _take_work(self, envelope: Envelope, _step: Activity, agent: str) -> str:
        outcome, self.last_words = work_reply.take(
            envelope.text, agent, self._journal, self._log.console
        )
        return outcome

    def _engage(self, task_list: TaskList, part: _Part) -> None:
        faults: list[Failure] = []
        waited, pause = 0.0, _FIRST_PAUSE
        while failure := self._try(task_list, part, faults):
            if patience := _PATIENCE.get(failure.remedy):
                # A try in which the model got to work is no time spent waiting.
                if waited and not (step := self._log.steps[-1]).usage.output_tokens:
                    waited += step.seconds
                pause = min(pause, patience.longest_pause)
                waited += self._wait(part, failure, pause, waited)
                pause *= 2
            else:
                faults.append(failure)
                waited, pause = 0.0, _FIRST_PAUSE
                if len(faults) >= _TRIES or failure.remedy is Remedy.A_PERSON:
                    raise self._given_up(part, faults)
            task_list = TaskList(Branch.open(), task_list.plan)

    def _try(self, task_list: TaskList, part: _Part, faults: list[Failure]) -> Failure | None:
        """Start the agent, unless a drive that was killed had heard it out already."""
        heard, failure = self._journal.notes.heard, None
        if not (heard := heard if heard and heard.about == part.about else None):
            self._require_budget()
        result = undo.UndoResult()
        with self._log.step(part.role) as step:
            if heard:
                envelope, agent = Envelope(heard.text), heard.agent
            else:
                envelope, failure = self._run(task_list, part, faults, step)
                agent = roles.on_record(part.line, envelope)
                result = undo.close(self._journal, self._log.console.note)
            if self._journal.notes.turn:  # it left git in the middle of something
                step.outcome = "stopped"
                raise RefusedError(result.refusals)
            spoiled = heard.spoiled if heard else "" if part.role in WORKERS else result.undone
            try:
                if spoiled:
                    envelope = _rejection_in(None if failure else envelope, part.role, spoiled)
                if not failure:
                    step.outcome = part.take(envelope, step, agent)
            except VoidError as error:
                failure = error.failure
            finally:
                if result.undone and part.role in WORKERS:
                    self._log.console.note(f"The {part.role} overstepped: {result.undone}.")
            if failure:
                step.outcome = f"void: {failure.reason}"
            self._journal.save(heard=None)
        refuse_if_any(result.refusals)
        return failure

    def _run(
        self, task_list: TaskList, part: _Part, faults: list[Failure], step: Activity
    ) -> tuple[Envelope, Failure | None]:
        launch = self._launch(task_list, part, faults)
        step.keep("brief.md", launch.brief)
        undo.begin(self._journal, task_list.branch, part.role, part.task_id)
        with step.open("stdout.log") as output, step.open("stderr.log") as errors:
            listener = Listener(output, errors, partial(self._log.console.heard, step))
            with agent_process.call(self._journal, launch, listener) as reply:
                envelope, failure = reply.envelope, failure_of(reply)
                if not (failure or envelope.over_limit):
                    agent = roles.on_record(part.line, envelope)
                    self._journal.save(heard=Heard(part.about, envelope.text, agent=agent))
        step.keep("reply.md", envelope.text)
        step.usage, step.denied = envelope.usage, envelope.denied
        if self._options.token_budget and not (failure or envelope.usage.tokens):
            self._log.console.heard(step, News("it reports no tokens for the budget", True))
        return envelope, failure

    def _launch(self, task_list: TaskList, part: _Part, faults: list[Failure]) -> Launch:
        role, task_id = part.role, part.task_id
        brief = compose(
            task_list, role, task_id, problems=part.problems, lessons=self.lessons, driven=True
        ).text
        brief += part.postscript + "".join(
            f"\nAn earlier try counted for nothing: {each.fault or each.reason}. "
            "See that yours does not.\n"
            for each in faults
        )
        env = programs.environment_for_children() | {"PWD": os.getcwd(), "SDD_ROLE": role}
        env |= {"SDD_TASK": task_id, "SDD_ACTOR": actor_for(role, task_id)}
        env["SDD_AGENT"] = roles.on_record(part.line)  # for a worker that commits by itself
        if SCHEMA_VARIABLE in part.line and role not in WORKERS:
            env[SCHEMA_VARIABLE] = path = self._journal.file("reply.schema.json")
            replace_file(path, presets.strict_schema(role).encode())
        silence = self._options.silence or (DEFAULT_SILENCE if presets.streams(part.line) else None)
        argv = agent_commands.arguments(part.line)
        return Launch(argv, brief, env, self._options.timeout, silence)

    def _require_budget(self) -> None:
        if (budget := self._options.token_budget) and self._log.tokens >= budget:
            cause = (
                f"the agents have used {self._log.tokens:,} tokens, and the budget is {budget:,}. "
                "Nothing is lost: another drive goes on from here"
            )
            raise PauseError(Refusal("token-budget", cause, (self._again,)), RefusedError.exit_code)

    def _wait(self, part: _Part, failure: Failure, pause: float, waited: float) -> float:
        """Pause, and return for how long. Stop once the waiting has lasted as long as it may."""
        patience = _PATIENCE[failure.remedy]
        if (left := (self._options.wait or patience.unasked) - waited) <= 0:
            still = f", still after {clock(waited)}" if waited else ""
            cause = f"the {part.role} agent of {part.task_id} {patience.state}{still}: "
            longer = self._again.with_words("--wait", "6h")
            ways = (longer, self._again) if self._again.calls("drive") else (self._again,)
            refusal = Refusal("could-not-run", cause + failure.reason, ways)
            raise PauseError(refusal, CannotRunError.exit_code)
        with self._log.step("wait") as step:
            pause = min(pause, left)
            news = News(f"trying again in {clock(pause)}: {failure.reason}", is_trouble=True)
            self._log.console.heard(step, news)
            time.sleep(pause)
            step.outcome = "over"
        return pause

    def _given_up(self, part: _Part, faults: list[Failure]) -> CannotRunError:
        how = "failed twice" if faults[1:] else "cannot work"
        prefix = self._log.steps[-1].prefix
        return CannotRunError(
            f"the {part.role} agent {how} on {part.task_id}, which counts as no rejection: "
            + ", then ".join(dict.fromkeys(each.reason for each in faults)),
            self._again,
            shell(
                "tail",
                f"{prefix}.reply.md",
                f"{prefix}.stderr.log",
                gloss="see what the agent printed last",
            ),
        )


def _rejection_in(envelope: Envelope | None, stage: str, spoiled: str) -> Envelope:
    """Return what still counts of the reply of a reviewer that changed something."""
    verdicts: Sequence[Verdict] = ()
    with suppress(RefusedError):
        verdicts = read_review(envelope.text, stages_of(stage)) if envelope else ()
    if not envelope or all(each.passed for each in verdicts):
        raise VoidError(Failure(spoiled))
    if not verdicts[0].passed:
        return envelope
    # Its first verdict is a pass, which is void, so the findings hold the task at that stage.
    findings = [str(finding) for each in verdicts for finding in each.findings]
    return Envelope(json.dumps({"verdict": "fail", "findings": findings}))


def _record(
    stage: str, task_id: str, token: str, envelope: Envelope, step: Activity, agent: str
) -> str:
    if envelope.over_limit:  # its end alone may not tell all
        raise VoidError(Failure("its reply is over the limit of 1 MB"))
    try:
        name = actor_for(stage, task_id)
        _, stamp = record_reply(
            envelope.text, stages_of(stage), task_id, name, witnessed=token, agent=agent
        )
    except RefusedError as error:
        if {each.rule for each in error.refusals} <= {*FAULTS_OF_A_REPLY, "review-stale"}:
            raise VoidError(Failure(one_line(str(error)))) from None
        raise
    step.findings = tuple(str(each) for verdict in stamp.verdicts for each in verdict.findings)
    findings = f", {plural(len(step.findings), 'finding')}" if step.findings else ""
    return ("pass" if all(verdict.passed for verdict in stamp.verdicts) else "fail") + findings
