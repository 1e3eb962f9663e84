"""Running what a content still lacks, on behalf of a commit or of `finish`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from sdd_hooks.commands.run import Finished, NotStartedError, record_each
from sdd_hooks.model.errors import Refusal
from sdd_hooks.rules.facts import Tested
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import test_commands
from sdd_hooks.state.facts.test_commands import Command

_LINES_SHOWN = 40


class Runner:
    """It says what it runs, and keeps the output back unless that fails."""

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        self.finished: list[Finished] = []
        self.not_started: list[str] = []
        self._env = env
        self._tried: set[str] = set()

    def run(self, commands: Sequence[Command]) -> bool:
        """Run and record those that it has not tried yet, and tell whether there were any."""
        new = [command for command in commands if command.line not in self._tried]
        with open(os.devnull, "wb") as nowhere:
            for command in new:
                self._tried.add(command.line)
                print(f"sdd-hooks: running `{command.line}`", file=sys.stderr, flush=True)
                try:
                    self.finished += record_each([command], nowhere, env=self._env)
                except NotStartedError as error:
                    self.not_started.append(str(error))
        return bool(new)

    def catch_up(self, branch: Branch, look: Callable[[Branch], Tested]) -> Branch:
        """Run what `look` finds missing, and return the branch with those runs in its ledger."""
        while self.run(test_commands.due(branch, look(branch))):
            branch = branch.reopened()
        return branch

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
