"""Test runs, and what a commit says about them."""

from collections.abc import Iterable

from sdd_hooks.model.quick_typing import NamedTuple

MASK = "REDACTED"  # stands for a secret. Asterisks would glob when the command is pasted


class Counts(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        """Return the least that it can be: one test may fail in each of its cases."""
        return self.passed + min(self.failed, 1)


class Outcome(NamedTuple):
    command: str  # one shell line, with secrets masked
    passed: bool
    is_test: bool
    counts: Counts | None = None

    @property
    def can_repeat(self) -> bool:
        """Tell whether it runs tests, and had no secret that keeps it from being run again."""
        return self.is_test and not self.ran_nothing and MASK not in self.command

    @property
    def ran_nothing(self) -> bool:
        return self.counts is not None and self.counts.passed + self.counts.failed == 0

    @property
    def counts_shown(self) -> str:
        """Return the counts, if there are any, as they follow the word for the result."""
        return " ({} passed, {} failed, {} skipped)".format(*self.counts) if self.counts else ""

    @property
    def is_failure(self) -> bool:
        return not (self.passed or self.ran_nothing)


class Trial(NamedTuple):
    """What the tests said without the task's code."""

    passed: bool
    text: str  # the command. Earlier releases have the cause here
    cause: str = ""  # the line of output that says why they failed. It never goes into history


class Evidence(NamedTuple):
    outcomes: tuple[Outcome, ...] = ()
    no_tests: str = ""  # why this content needs no test run
    excuse: str = ""  # why its failing runs are known failures
    red: tuple[Outcome, ...] = ()  # failures seen before the code was written
    left_out: str = ""  # how many uncommitted files, which no code names, were there for the run
    trial: Trial | None = None  # the latest
    earlier: tuple[Outcome, ...] = ()  # runs that no commit has, and that had more tests
    instead_of: str = ""  # the project's test command, if only others have passed
    notices: tuple[str, ...] = ()  # what else makes its pass worth less


class Content(NamedTuple):
    """The working tree: a tree in git, and the files that differ from it."""

    tree: str
    files: dict[str, str]  # path to "mode blob", or to "" if it is deleted


class Run(NamedTuple):
    """One `run`: an outcome, or a reason given in place of one."""

    task_uid: str  # empty if no task was started
    content: Content
    outcome: Outcome | None = None
    wrote: dict[str, str] | None = None  # files written while it ran, as it left them
    red: bool = False
    no_tests: str = ""
    excuse: str = ""
    trial: Trial | None = None
    instead_of: str = ""  # the project's test command, if this is another


def fuller_runs(now: Iterable[Outcome], before: Iterable[Outcome]) -> tuple[Outcome, ...]:
    """Return for each command the earlier run with the most tests, if it now has fewer."""
    most = {each.command: each.counts.ran for each in now if each.counts and each.passed}
    found = {}
    for each in before:
        if each.counts and each.counts.ran > most.get(each.command, each.counts.ran):
            most[each.command], found[each.command] = each.counts.ran, each
    return tuple(found.values())
