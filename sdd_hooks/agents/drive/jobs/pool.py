"""Worktrees at work, each in a process of its own, with what they report."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from sdd_hooks.agents.drive.jobs.task_worktree import TaskWorktree
from sdd_hooks.agents.drive.log import Activity, Log
from sdd_hooks.agents.drive.route import DriveOptions
from sdd_hooks.agents.drive.turns.failures import PauseError
from sdd_hooks.git import programs
from sdd_hooks.git.disk import locked, replace_file
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import NamedTuple

_PROGRAM = (sys.executable, "-P", "-X", "utf8", "-m", "sdd_hooks.agents.drive.job_process")


class Assignment(NamedTuple):
    """All that a worktree's process is told."""

    worktree: TaskWorktree
    plan: Plan | None
    options: DriveOptions
    agents: dict[str, str]
    place: str
    prepare: str
    lessons: tuple[str, ...]
    tries_baseline: bool = True
    tokens: int = 0  # spent so far
    log_folder: str = ""


class _Running:
    def __init__(self, worktree: TaskWorktree, process: "subprocess.Popen[bytes]") -> None:
        self.worktree, self.process = worktree, process
        self.tokens = 0
        self.step: Activity | None = None


class Pool:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._running: list[_Running] = []
        self._messages: SimpleQueue[tuple[_Running, tuple[Any, ...]]] = SimpleQueue()
        self._is_proven = False  # the checks have passed in a new worktree
        self.is_unfit = False  # a new worktree could not be used
        self.pause: PauseError | None = None

    def __len__(self) -> int:
        return len(self._running)

    def start(self, given: Assignment) -> None:
        worktree, folder = given.worktree, self._log.make_folder()
        given = given._replace(
            tries_baseline=not self._is_proven, tokens=self._log.tokens, log_folder=folder
        )
        replace_file(path := os.path.join(worktree.home, "assignment"), pickle.dumps(given))
        with (
            locked(worktree.lock, is_for_a_child=True) as lock,
            open(self.errors_of(worktree), "ab") as errors,
        ):
            process = subprocess.Popen(
                [*_PROGRAM, path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=programs.environment_for_children(),
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        self._running.append(running := _Running(worktree, process))
        threading.Thread(target=self._listen, args=[running], daemon=True).start()

    def errors_of(self, worktree: TaskWorktree) -> str:
        return os.path.join(self._log.folder, f"{worktree.name}.stderr.log")

    def _listen(self, running: _Running) -> None:
        assert running.process.stdout
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put((running, pickle.load(running.process.stdout)))
        self._messages.put((running, ()))

    def next_to_end(self) -> TaskWorktree:
        """Pass on what the worktrees report until one of them ends, and return that one."""
        while True:
            running, message = self._messages.get()
            if not message:
                with suppress(OSError), running.process:
                    self._running.remove(running)
                if running.step:
                    self._log.console.ended(running.step)
                return running.worktree
            self._take(running, message)

    def _take(self, running: _Running, message: tuple[Any, ...]) -> None:
        console = self._log.console
        match message, running.step:
            case ("began", step), _:
                running.step = step
                self._log.steps.append(step)
                console.began(step)
            case ("heard", news), Activity() as ours:
                console.heard(ours, news)
            case ("ended", step), Activity() as ours:
                vars(ours).update(vars(step))
                running.step, running.tokens = None, running.tokens + ours.usage.tokens
                self._is_proven |= (ours.name, ours.outcome) == ("baseline", "passed")
                self._tell_tokens()
                console.ended(ours)
            case ("paused", refusal, exit_code), _:
                self.pause = self.pause or PauseError(refusal, exit_code)
            case ("unfit",), _:
                self.is_unfit = True

    def _tell_tokens(self) -> None:
        for each in self._running:
            with suppress(OSError, ValueError):  # it has ended, or we have told it to
                assert each.process.stdin
                os.write(each.process.stdin.fileno(), b"%d\n" % (self._log.tokens - each.tokens))

    def close(self) -> None:
        """Have every worktree park itself, and wait for that."""
        for each in self._running:
            assert each.process.stdin
            each.process.stdin.close()
        while self._running:
            self.next_to_end()
