"""Running what a content still lacks, on behalf of a commit or of `finish`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from sdd_hooks.model.errors import Refusal
from sdd_hooks.rules.facts import Tested
from sdd_hooks.runners.environment import users_environment
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.test_commands import Command
from sdd_hooks.state.facts.tested import runs_due

if TYPE_CHECKING:
    from sdd_hooks.commands.run import Finished

_LINES_SHOWN = 40


class Runner:
    """It says what it runs, and keeps the output back unless that fails."""

    def __init__(self, *, is_in_a_hook: bool = False) -> None:
        self.finished: list[Finished] = []
        self.not_started: list[str] = []
        self._is_in_a_hook = is_in_a_hook
        self._tried: set[str] = set()

    def run(self, branch: Branch, commands: Sequence[Command]) -> bool:
        """Run and record those that it has not tried yet, and tell whether there were any."""
        if not (new := [command for command in commands if command.line not in self._tried]):
            return False
        from sdd_hooks.commands.run import NotStartedError, record_each  # most commits run nothing

        env = users_environment() if self._is_in_a_hook else None
        with open(os.devnull, "wb") as nowhere:
            for command in new:
                self._tried.add(command.line)
                print(f"sdd-hooks: running `{command.line}`", file=sys.stderr, flush=True)
                try:
                    self.finished += record_each(branch, [command], nowhere, env=env)
                except NotStartedError as error:
                    self.not_started.append(str(error))
        return True

    def catch_up(self, branch: Branch, known: Tested, look: Callable[[], Tested]) -> Tested:
        """Run what the content lacks, and return what `look` then finds of it."""
        while self.run(branch, runs_due(branch, known, self._tried)):
            known = look()
        return known

    def explained(self, refusals: Iterable[Refusal]) -> Iterator[Refusal]:
        """Add to the refusals what was seen here: the end of the output, or a missing program."""
        for refusal in refusals:
            lines = []
            if refusal.rule in ("tests-failed", "no-tests"):
                failed = (each for each in self.finished if not each.outcome.passed)
                lines = [line for e in failed for line in e.tail.splitlines()[-_LINES_SHOWN:]]
            elif refusal.rule in ("untested", "check-missing"):
                lines = self.not_started
            details = "".join(f"\n    {line}".rstrip() or "\n    " for line in lines)
            yield refusal._replace(message=refusal.message + details)
