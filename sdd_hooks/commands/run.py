"""`run`: execute commands, and record what they said about which content."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from sdd_hooks.commands.stamping import masked
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.evidence import Outcome, Run
from sdd_hooks.model.policy import POLICY_FILE, Policy
from sdd_hooks.model.text import command_line, one_line, quote
from sdd_hooks.rules.exceptions import require_allowed
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.runners.masking import mask
from sdd_hooks.runners.process import execute
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.tested import stamped_form, test_step
from sdd_hooks.store import diffs, git, worktree
from sdd_hooks.store.worktree import Snapshot

_CONTENTS_KEPT = 8
_NOT_FOUND = 127  # the shell's code for a missing program


class Command(NamedTuple):
    argv: tuple[str, ...]
    line: str  # as it is stamped
    folder: str = ""  # from the root
    is_test: bool = False  # the policy says so, whatever it prints


class Finished(NamedTuple):
    outcome: Outcome
    exit_code: int
    timed_out: bool
    tail: str  # the end of its output
    edited: tuple[str, ...] = ()  # files that were there before it, and changed while it ran


def policy_commands(policy: Policy) -> list[Command]:
    return [
        Command(("sh", "-c", line), stamped_form(line), is_test=name == "test")
        for name, line in policy.checks.items()
    ]


def typed_command(argv: Sequence[str], folder: str, policy: Policy) -> Command:
    """Return what was typed. One word that is no program, as "make && make test", is a line."""
    if not argv[0].strip():
        raise UsageError("the command is empty", steps.run(None))
    is_line = len(argv) == 1 and quote(argv[0]) != argv[0]
    is_line = (
        is_line and not shutil.which(argv[0]) and not os.path.exists(os.path.join(folder, argv[0]))
    )
    if not is_line and "=" in argv[0] and argv[0].partition("=")[0].isidentifier():
        argv = ["env", *argv]
    for command in () if folder else policy_commands(policy):
        with suppress(ValueError):
            if [*argv] in ([command.argv[2]], [*command.argv]):
                return command
            if [*argv] == shlex.split(command.argv[2]):
                return command
    line = argv[0] if is_line else command_line(argv)
    line = stamped_form(mask(f"cd {quote(folder)} && {line}" if folder else line, os.environ))
    return Command(("sh", "-c", argv[0]) if is_line else tuple(argv), line, folder)


def perform(
    command: Command, echo: BinaryIO, timeout: float | None = None, junit: Sequence[str] = ()
) -> Finished:
    """Run a command in the working tree, and record nothing."""
    folder = os.path.abspath(command.folder)
    env: Mapping[str, str] = git.environment_for_children() | {"PWD": folder}
    done = execute(command.argv, cwd=folder, env=env, timeout=timeout, echo=echo, junit=junit)
    if done.exit_code == _NOT_FOUND and done.counts is None:
        missing = one_line(done.tail.strip().rpartition("\n")[2])
        raise CannotRunError(f"`{command.line}` needs a program that is missing: {missing}")
    outcome = Outcome(command.line, False, command.is_test or done.counts is not None, done.counts)
    failed = done.exit_code or done.timed_out or (done.counts and done.counts.failed)
    if done.timed_out and outcome.ran_nothing:
        outcome = outcome._replace(counts=None)
    outcome = outcome._replace(passed=not (failed or outcome.ran_nothing))
    return Finished(outcome, done.exit_code, done.timed_out, done.tail)


def run(
    argv: Sequence[str],
    echo: BinaryIO,
    *,
    folder: str = "",
    red: bool = False,
    timeout: float | None = None,
    junit: Sequence[str] = (),
) -> Iterator[Finished]:
    """Run the command, or else the policy's checks. Each is recorded as it ends."""
    with Branch.editing() as branch:  # which fails now, not after the suite, if we may not write
        policy = branch.policy
    commands = [typed_command(argv, folder, policy)] if argv else policy_commands(policy)
    if not commands and branch.policy_has_changed():
        cause = "the policy had no [checks] when the task started"
        raise UsageError(cause, steps.RELOAD.then(steps.RUN_CHECKS))
    if not commands:
        raise UsageError(f"name a command, or list [checks] in {POLICY_FILE}", test_step(branch))
    tests = [command for command in commands if command.is_test] or commands
    uid = branch.started.uid if branch.started else ""
    before = worktree.snapshot(branch.repo, is_litter)
    for command in tests if red else commands:
        finished = perform(command, echo, timeout, junit if command in tests else ())
        after = worktree.snapshot(branch.repo, is_litter)
        wrote = _written(before, after)
        untracked = tuple(path for path in wrote if path in after.untracked)
        is_red = red and is_failure(finished)
        _record(Run(uid, before.content, finished.outcome, wrote or None, untracked, is_red))
        yield finished._replace(edited=tuple(path for path in wrote if path not in untracked))
        before = after


def is_failure(finished: Finished) -> bool:
    """Tell whether it failed as a test written before its code does."""
    return finished.outcome.is_failure and not finished.timed_out


def _written(before: Snapshot, after: Snapshot) -> dict[str, str]:
    moved = diffs.between(before.content.tree, after.content.tree)  # by a commit made meanwhile
    wrote = {}
    for path in {*before.content.files, *after.content.files, *moved}:
        unmoved = before.committed.get(path) or after.committed.get(path, "")
        in_old, in_new = moved.get(path, (unmoved, unmoved))
        old, new = before.content.files.get(path, in_old), after.content.files.get(path, in_new)
        rewritten = path in after.untracked and after.untracked[path] != before.untracked.get(path)
        if old != new or rewritten:
            wrote[path] = new
    return wrote


def declare(*, no_tests: str = "", excuse: str = "") -> None:
    """Record a reason in place of a passing run."""
    branch = Branch.open()
    exception = "no-tests" if no_tests else "excuse"
    require_allowed(branch.policy, exception, f"run --{exception}", test_step(branch))
    if excuse and all(not run.outcome or run.outcome.passed for run in branch.ledger.runs):
        raise UsageError(
            "no failing run is on record, so there is nothing to excuse", test_step(branch)
        )
    content = worktree.snapshot(branch.repo, is_litter).content
    uid = branch.started.uid if branch.started else ""
    _record(Run(uid, content, no_tests=masked(no_tests), excuse=masked(excuse)))


def _record(new: Run) -> None:
    with Branch.editing() as branch:
        branch.save(whole=branch.ledger._replace(runs=_worth_keeping(branch.ledger.runs, new)))


def _worth_keeping(runs: Sequence[Run], new: Run) -> tuple[Run, ...]:
    """Return the runs that can still matter. Every hook reads the ledger, so it keeps no more."""
    kept, contents, red_tasks = [new], [new.content], {new.task_uid} if new.red else set()
    for run in reversed(runs):
        if run.content not in contents:
            contents.append(run.content)
        repeated = any(_same_question(run, later) for later in kept)
        recent = run.content in contents[:_CONTENTS_KEPT] and not repeated
        needed_red = run.red and run.task_uid == new.task_uid and run.task_uid not in red_tasks
        made = (path for path in run.untracked if path not in run.content.files)
        explains_a_file = any(path in new.content.files for path in made)
        if recent or needed_red or explains_a_file:
            kept.append(run)
            red_tasks |= {run.task_uid} if run.red else set()
    return tuple(reversed(kept))


def _same_question(one: Run, other: Run) -> bool:
    if not (one.outcome and other.outcome):
        return one == other
    return (*one[:2], one.outcome.command) == (*other[:2], other.outcome.command)
