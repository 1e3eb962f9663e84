"""One agent's go at a role: its brief, its reply, and a second try if the first came to nothing."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from sdd_hooks.agents.briefs import compose
from sdd_hooks.agents.briefs.subject import WORKERS
from sdd_hooks.agents.drive import agent_commands, agent_process, undo
from sdd_hooks.agents.drive.agent_process import Reply
from sdd_hooks.agents.drive.journal import RETURNED, Journal
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.replies.implementer import read_status
from sdd_hooks.agents.verdicts import FAULTS_OF_A_REPLY, record_reply
from sdd_hooks.commands import amend as amending
from sdd_hooks.commands import review as reviewing
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, RefusedError, refuse_if_any
from sdd_hooks.model.patterns import canonical
from sdd_hooks.model.review import stages_of
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line, plural
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList, require_started
from sdd_hooks.store import git

_TRIES = 2


class _VoidError(Exception):
    """Why a try counts for nothing."""


class Caller:
    def __init__(self, agents: dict[str, str], journal: Journal, log: Log, timeout: float) -> None:
        self._agents, self._journal, self._log, self._timeout = agents, journal, log, timeout
        self.last_words = ""  # the gist of the latest worker's reply

    def work(self, task_list: TaskList, task_id: str, role: str, problems: Sequence[str]) -> None:
        """Have a worker do the journal's job. It is returned unless the worker asks a question."""
        self._engage(task_list, task_id, role, problems, self._take_work)

    def review(self, task_list: TaskList, task_id: str, stage: str) -> None:
        """Have a reviewer give its verdict at a stage, or at both."""
        token = reviewing.under_review(task_list, stages_of(stage)[0], task_id).token
        self._engage(task_list, task_id, stage, (), partial(_record, stage, task_id, token))

    def _engage(
        self,
        task_list: TaskList,
        task_id: str,
        role: str,
        problems: Sequence[str],
        take: Callable[[Reply], str],
    ) -> None:
        faults: list[str] = []
        while len(faults) < _TRIES:
            task_list = TaskList(Branch.open(), task_list.plan) if faults else task_list
            brief = compose(task_list, role, task_id, problems=problems, driven=True).text
            brief += "".join(
                f"\nAn earlier try counted for nothing: {fault}. See that yours does not.\n"
                for fault in faults
            )
            with self._log.step(role) as step, step.open("stderr.log") as errors:
                step.keep("brief.md", brief)
                env = git.environment_for_children() | {"PWD": os.getcwd(), "SDD_ROLE": role}
                env |= {"SDD_TASK": task_id, "SDD_ACTOR": agent_commands.actor(role, task_id)}
                argv = agent_commands.arguments(self._agents[role])
                undo.begin(self._journal, task_list.branch, role, task_id)
                reply = agent_process.call(self._journal, argv, brief, env, self._timeout, errors)
                step.keep("reply.md", reply.text)
                aftermath = undo.close(self._journal)
                try:
                    self._require_sound(reply, "" if role in WORKERS else aftermath.undone)
                    step.outcome = take(reply)
                    faults.clear()
                except _VoidError as error:
                    faults.append(str(error))
                    step.outcome = f"void: {error}"
            if aftermath.undone and role in WORKERS:
                self._log.console.note(f"The {role} overstepped: {aftermath.undone}.")
            refuse_if_any(aftermath.refusals)
            if not faults:
                return
        raise CannotRunError(
            f"the {role} agent failed twice on {task_id}, and no cycle was spent: "
            + ", then ".join(dict.fromkeys(faults)),
            shell("tail", f"{step.prefix}.reply.md", f"{step.prefix}.stderr.log"),
            steps.DRIVE,
        )

    def _require_sound(self, reply: Reply, tampering: str) -> None:
        if tampering:
            raise _VoidError(tampering)
        if reply.timed_out:
            raise _VoidError(f"it timed out after {self._timeout:g} s")
        if reply.exit_code:
            raise _VoidError(f"it exited with code {reply.exit_code}")

    def _take_work(self, reply: Reply) -> str:
        said, job = read_status(reply.text), self._journal.notes.job
        assert job
        branch = Branch.open()
        task = branch.as_next_stamped(branch.task_of(require_started(branch)))
        asked = task.open_question  # with `sdd-hooks ask`
        if not (said.status or asked):
            if job.role == "implementer" and not (job.work or task.work):
                raise _VoidError("it changed nothing, and its reply has no `Status:` line")
            said = said._replace(status="DONE")  # the checks and the reviews will judge the work
        self.last_words = said.detail
        self._widen_scope(said.scope_requests)
        if said.status == "DONE_WITH_CONCERNS":
            amending.note_concern(said.detail or f"the {job.role} has concerns, and names none")
        if not asked and (said.revise_plan or not said.status.startswith("DONE")):
            question = said.detail or f"the {job.role} says {said.status}, and gives no reason"
            amending.ask(question, revise_plan=said.revise_plan)
        elif not asked:
            subject = job.subject or one_line(said.subject)
            self._journal.save(job=job._replace(phase=RETURNED, subject=subject))
        return said.status or "NEEDS_CONTEXT"

    def _widen_scope(self, requests: Sequence[Addition]) -> None:
        inside = [
            each._replace(path=canonical(path) + ("/" if path.endswith("/") else ""))
            for each in requests
            if canonical(path := each.path.removeprefix(os.getcwd() + "/"))
            if not path.startswith("/") and ".." not in path.split("/")
        ]
        if inside:
            try:
                amending.add_scope(inside, in_reply=True)
            except RefusedError as error:  # the scope rule will now send the files to a fixer
                self._log.console.note(f"A request for more scope was turned down: {error}.")


def _record(stage: str, task_id: str, token: str, reply: Reply) -> str:
    if reply.over_limit:  # its end alone may not tell all
        raise _VoidError("its reply is over the limit of 1 MB")
    try:
        actor = agent_commands.actor(stage, task_id)
        _, stamp = record_reply(reply.text, stages_of(stage), task_id, actor, witnessed=token)
    except RefusedError as error:
        if {each.rule for each in error.refusals} <= {*FAULTS_OF_A_REPLY, "review-stale"}:
            raise _VoidError(one_line(str(error))) from None
        raise
    verdict = stamp.verdicts[-1]
    findings = f", {plural(len(verdict.findings), 'finding')}" if verdict.findings else ""
    return ("pass" if verdict.passed else "fail") + findings
