"""The process that drives one task in its worktree, and parks that once its input ends."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sdd_hooks.agents.briefs import record
from sdd_hooks.agents.drive import children, commit_work, loop, preflight, uncommitted
from sdd_hooks.agents.drive.jobs.pool import Assignment
from sdd_hooks.agents.drive.jobs.records import FAILED, FINISHED, STUCK
from sdd_hooks.agents.drive.jobs.task_worktree import TaskWorktree
from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.agents.drive.log import Activity, Log
from sdd_hooks.agents.drive.turns.calls import Caller
from sdd_hooks.agents.drive.turns.failures import PauseError
from sdd_hooks.agents.programs.runs import News
from sdd_hooks.commands import run as running
from sdd_hooks.git.entry import enter
from sdd_hooks.model.errors import CannotRunError, StopError
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.text import one_line
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.test_commands import Command
from sdd_hooks.state.task_list import TaskList

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.Signals["SIGHUP"])
_CHARS_QUOTED = 300


class _Relay:
    """The console of the drive that started us, for as long as that is there."""

    def __init__(self, worktree: TaskWorktree) -> None:
        self._worktree = worktree
        self._pipe, self._lock = os.dup(1), threading.Lock()
        os.dup2(2, 1)

    def send(self, *message: object) -> None:
        with self._lock, suppress(OSError), open(self._pipe, "wb", closefd=False) as pipe:
            pipe.write(pickle.dumps(message))

    def expect(self, titles: dict[str, str]) -> None:
        pass

    def began(self, step: Activity) -> None:
        self.send("began", step)

    def heard(self, step: Activity, news: News) -> None:
        self.send("heard", news)

    def ended(self, step: Activity) -> None:
        self.send("ended", step)

    def note(self, text: str) -> None:
        self._worktree.note(text)

    def ask(self, question: str) -> str:
        return ""  # it is asked once the task is back in the user's checkout


class _Worker:
    def __init__(self, given: Assignment, relay: _Relay) -> None:
        self._given, self._worktree, self._relay = given, given.worktree, relay
        self._journal = Journal(self._worktree.state)
        self.log = Log("", relay, given.log_folder)
        self.log.task_id, self.log.place = given.options.task or "", given.place
        self.log.tokens_elsewhere = given.tokens

    def work(self) -> dict[str, Any]:
        """Return what the worktree's record is to say."""
        try:
            self._open()
        except StopError as error:
            self._relay.send("unfit")
            why = f"its worktree cannot be used: {_gist(error)}"
            advice = f"`prepare` under [drive] in {POLICY_FILE} can install what a new one lacks"
            return {"outcome": STUCK, "why": f"{why}. {advice}"}
        try:
            return {"outcome": FINISHED, "lessons": self._drive()}
        except PauseError as error:
            self._relay.send("paused", error.refusals[0], error.exit_code)
            return {}
        except StopError as error:
            is_lost = any(each.rule == "escalated" for each in error.refusals)
            return {"outcome": FAILED if is_lost else STUCK, "why": _gist(error)}

    def _open(self) -> None:
        worktree, journal, timeout = self._worktree, self._journal, self._given.options.timeout
        children.wait_for_orphans(journal)
        if is_new := not worktree.is_open:
            worktree.make_worktree()
        worktree.unlock()
        os.chdir(worktree.folder)
        if is_new:
            self._prepare()
            worktree.unpark(journal.notes.work)
        branch = Branch.open()
        preflight.stop_for(preflight.check_hooks(branch))
        if self._given.tries_baseline and not journal.notes.job:
            preflight.check_baseline(branch, journal, self.log, timeout)

    def _prepare(self) -> None:
        if not (line := self._given.prepare):
            return
        where, timeout = enter(), self._given.options.timeout
        env = os.environ | {"SDD_CHECKOUT": self._worktree.where.root}
        with self.log.step("prepare") as step, step.open("output.log") as output:
            with (
                uncommitted.noting_outputs(self._journal, where),
                children.tied_to_us(self._journal),
            ):
                done = running.perform(Command(("sh", "-c", line), line), output, timeout, env)
            step.outcome = commit_work.failure(done) if done.exit_code else "done"
        if done.exit_code:
            raise CannotRunError(f"{step.outcome}: {done.tail[-_CHARS_QUOTED:]}")

    def _drive(self) -> tuple[str, ...]:
        """Take the task to its approval, and return what it has to teach."""
        given, journal = self._given, self._journal
        caller = Caller(given.agents, journal, self.log, given.options)
        caller.lessons = given.lessons
        driver = loop.Driver(given.options, journal, self.log, caller)
        with loop.clearing_up(journal, self.log):
            task_list = TaskList(Branch.open(), given.plan)
            uncommitted.disown_changed_files(journal, task_list.branch)
            while driver.step(task_list):
                task_list = TaskList(Branch.open(), given.plan)
        return tuple(record.of(task_list.started.task)) if task_list.started else ()


def _gist(error: StopError) -> str:
    return one_line(error.refusals[0].message)[: 2 * _CHARS_QUOTED].rstrip(". ")


def _follow_drive(log: Log) -> None:
    """Keep up with what the other worktrees spend. Interrupt our work when the drive has gone."""
    while chunk := os.read(0, 4096):
        log.tokens_elsewhere = int(chunk.split()[-1])
    os.kill(os.getpid(), signal.SIGINT)


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """Let one interrupt end the block, and none get through after it."""

    def stop(*_: object) -> None:
        _on_interrupts(lambda *_: None)
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        try:
            _on_interrupts(stop)
            yield
        finally:
            _on_interrupts(lambda *_: None)


def _on_interrupts(handler: Any) -> None:
    for number in _INTERRUPTS:
        signal.signal(number, handler)


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        given: Assignment = pickle.load(file)
    worker, ending = _Worker(given, _Relay(given.worktree)), dict[str, Any]()
    with _until_interrupted():
        threading.Thread(target=_follow_drive, args=[worker.log], daemon=True).start()
        ending = worker.work()
    os.chdir(given.worktree.where.root)
    given.worktree.park(given.worktree.note, **ending)


if __name__ == "__main__":
    main()
