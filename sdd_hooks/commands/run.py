"""`run`: execute commands, and record what they said about which content.

A commit's hook runs tests through here, so what only the command needs is imported late.
"""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import BinaryIO

from sdd_hooks.commands.stamping import masked
from sdd_hooks.git import diffs, programs, worktree
from sdd_hooks.git.disk import relative
from sdd_hooks.git.worktree import Snapshot, tracked_paths
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.evidence import Outcome, Run, Trial
from sdd_hooks.model.file_kinds import without_litter
from sdd_hooks.model.ledger import KnownCommand
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import command_line, one_line, quote
from sdd_hooks.rules import evidence
from sdd_hooks.runners.cause import why_failed
from sdd_hooks.runners.environment import in_project, locate
from sdd_hooks.runners.process import execute
from sdd_hooks.state import runs
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import test_commands
from sdd_hooks.state.facts.test_commands import Command, stamped_form
from sdd_hooks.store.masking import mask

_COMMANDS_KEPT = 30
_CAUSE_CHARS = 200


class Finished(NamedTuple):
    outcome: Outcome
    exit_code: int
    timed_out: bool
    tail: str  # the end of its output
    edited: tuple[str, ...] = ()  # files that were there before it, and changed while it ran

    @property
    def is_red(self) -> bool:
        """Tell whether it failed as a test written before its code does."""
        return self.outcome.is_failure and not self.timed_out

    @property
    def cause(self) -> str:
        """Return the line that says why it failed."""
        return masked(why_failed(self.tail).replace(os.getcwd() + os.sep, ""))[
            :_CAUSE_CHARS
        ].strip()


class NotStartedError(CannotRunError):
    """A command's program is missing."""


def typed_command(argv: Sequence[str], folder: str, branch: Branch) -> Command:
    """Return what was typed. One word that is no program, as "make && make test", is a line."""
    import shutil

    if not argv[0].strip():
        raise UsageError("the command is empty", steps.run(None))
    is_line = len(argv) == 1 and quote(argv[0]) != argv[0]
    is_line = (
        is_line and not shutil.which(argv[0]) and not os.path.exists(os.path.join(folder, argv[0]))
    )
    if not is_line and "=" in argv[0] and argv[0].partition("=")[0].isidentifier():
        argv = ["env", *argv]
    usual = (
        *test_commands.of_policy(branch.policy),
        *test_commands.detected(_paths_in_hand(branch)),
    )
    for command in () if folder else usual:
        with suppress(ValueError):
            if [*argv] in ([command.argv[2]], [*command.argv], shlex.split(command.argv[2])):
                return command
    line = argv[0] if is_line else command_line(argv)
    line = stamped_form(mask(f"cd {quote(folder)} && {line}" if folder else line, os.environ))
    return Command(("sh", "-c", argv[0]) if is_line else tuple(argv), line, folder)


def perform(
    command: Command,
    echo: BinaryIO,
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
) -> Finished:
    """Run a command in the working tree, and record nothing."""
    folder = os.path.abspath(command.folder)
    env = {**(env or programs.environment_for_children()), "PWD": folder}
    junit = [os.path.abspath(path) for path in command.junit]
    argv = (locate(command.argv[0], in_project(env, folder)), *command.argv[1:])
    done = execute(
        argv, cwd=folder, env=env, timeout=timeout, echo=echo, junit=junit, name=command.line
    )
    if done.missing:
        missing = one_line(done.missing)
        raise NotStartedError(f"`{command.line}` needs a program that is missing: {missing}")
    outcome = Outcome(command.line, False, command.is_test or done.counts is not None, done.counts)
    failed = done.exit_code or (done.counts and done.counts.failed)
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
    """Run the command; else the policy's checks, or the project's tests."""
    branch = Branch.open()
    commands = [typed_command(argv, folder, branch)] if argv else _usual_commands(branch)
    tests = [command for command in commands if command.is_test] or commands
    reports = tuple(map(relative, junit))
    chosen = (
        each._replace(junit=reports) if reports and each in tests else each
        for each in (tests if red else commands)
    )
    return record_each(branch, list(chosen), echo, red=red, timeout=timeout)


def _usual_commands(branch: Branch) -> list[Command]:
    """Return the checks that are for the work in hand: with none in hand, all of them."""
    from sdd_hooks.next import test_ways
    from sdd_hooks.state.facts import plan_checks

    policy, names = branch.policy, None
    if not policy.checks and branch.policy_has_changed():
        cause = "the policy had no [checks] when the task started"
        raise UsageError(cause, steps.RELOAD.then(steps.RUN_CHECKS))
    paths = _paths_in_hand(branch)
    if policy.check_paths and branch.started:
        names = evidence.checks_for(paths, policy) or None
    commands = test_commands.of_policy(policy, names) or test_commands.for_tests(branch, paths)[:1]
    planned = plan_checks.commands(branch, branch.task_of(branch.started)) if branch.started else []
    if commands := [*{each.line: each for each in (*planned, *commands)}.values()]:
        return commands
    raise UsageError(
        f"name a command, or list [checks] in {POLICY_FILE}", test_ways.test_step(branch)
    )


def _paths_in_hand(branch: Branch) -> list[str]:
    diff = branch.task_of(branch.started).diff if branch.started else branch.whole_diff
    return [*diff.paths, *branch.working_tree.content.files]


def record_each(
    branch: Branch,
    commands: Sequence[Command],
    echo: BinaryIO,
    *,
    red: bool = False,
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[Finished]:
    """Run the commands in turn, and record each as it ends."""
    with branch.editing_runs():  # which fails now, not after the suite, if we may not write
        before = branch.working_tree
    uid = branch.started.uid if branch.started else ""
    for command in commands:
        finished = perform(command, echo, timeout, env)
        with branch.editing_runs():
            after, places = _left_behind(branch, before)
            before = _without(places, before)
            wrote = _written(before, after)
            run = Run(uid, before.content, finished.outcome, wrote or None, red and finished.is_red)
            run = run._replace(
                trial=Trial(False, command.line, finished.cause) if run.red else None
            )
            run = run._replace(instead_of=_instead_of(branch, command, finished.outcome))
            outputs = runs.outputs_after(branch.ledger.outputs, run, after.untracked)
            _record(branch, run, outputs | dict.fromkeys(places, ""), command)
        branch.working_tree = after
        yield finished._replace(edited=tuple(p for p in wrote if p not in after.untracked))
        before = after


def _instead_of(branch: Branch, command: Command, outcome: Outcome) -> str:
    """Return the project's test command, if this is a pass of tests by one that was typed."""
    if not (outcome.passed and outcome.is_test) or command.is_the_projects:
        return ""
    own = test_commands.of_project(branch, _paths_in_hand(branch))
    return next((each.line for each in own if each.line != outcome.command), "")


def mark_last_run(uid: str, trial: Trial) -> None:
    """Note that the last run was this task's, and was made without its code."""
    with Branch.editing() as branch:
        run = branch.ledger.runs[-1]._replace(task_uid=uid, red=not trial.passed, trial=trial)
        _record(branch, run, branch.ledger.outputs)


def _left_behind(branch: Branch, before: Snapshot) -> tuple[Snapshot, set[str]]:
    """Return the working tree after a run, and the places that hold nothing but runs' output."""
    outputs, places = branch.ledger.outputs, set[str]()

    def choose(untracked: Sequence[str]) -> list[str]:
        theirs = before.untracked.keys() - outputs.keys()
        made = [path for path in without_litter(untracked) if path not in theirs]
        places.update(runs.output_places(made, outputs, lambda: [*theirs, *tracked_paths()]))
        return branch.worth_noting([p for p in untracked if not runs.is_in_one_of(places, p)])

    return worktree.snapshot(branch.repo, choose), places


def _without(places: set[str], snapshot: Snapshot) -> Snapshot:
    gone = {path for path in snapshot.untracked if runs.is_in_one_of(places, path)}
    files = {path: state for path, state in snapshot.content.files.items() if path not in gone}
    return snapshot._replace(content=snapshot.content._replace(files=files))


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
    from sdd_hooks.next import test_ways
    from sdd_hooks.next.ways_out import require_allowed

    with Branch.editing() as branch:
        exception, way = "no-tests" if no_tests else "excuse", test_ways.test_step(branch)
        require_allowed(branch.policy, exception, f"run --{exception}", way)
        if excuse and all(not run.outcome or run.outcome.passed for run in branch.ledger.runs):
            raise UsageError("no failing run is on record, so there is nothing to excuse", way)
        uid, content = branch.started.uid if branch.started else "", branch.working_tree.content
        run = Run(uid, content, no_tests=masked(no_tests), excuse=masked(excuse))
        _record(branch, run, branch.ledger.outputs)


def _record(
    branch: Branch, run: Run, outputs: dict[str, str], command: Command | None = None
) -> None:
    state = None
    if command and run.outcome and run.outcome.can_repeat:
        others = (each for each in branch.state.commands if each.line != command.line)
        known = (*others, KnownCommand(command.line, command.junit))
        state = branch.state._replace(commands=known[-_COMMANDS_KEPT:])
    kept = runs.worth_keeping(branch.ledger.runs, run)
    branch.save(state, branch.ledger._replace(runs=kept, outputs=outputs))
