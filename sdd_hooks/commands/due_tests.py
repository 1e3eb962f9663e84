"""Running what a content still lacks, on behalf of a commit or of `finish`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from sdd_hooks.git import diffs
from sdd_hooks.model.diff import is_submodule
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.file_kinds import is_prose
from sdd_hooks.model.quick_typing import TYPE_CHECKING
from sdd_hooks.rules.evidence import suffices
from sdd_hooks.rules.facts import Tested
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.test_commands import Command, policy_as_run
from sdd_hooks.state.facts.tested import runs_due

if TYPE_CHECKING:
    from sdd_hooks.commands.run import Finished

_LINES_SHOWN = 40


@contextmanager
def _as_staged(branch: Branch, known: Tested, tried: set[str]) -> Iterator[None]:
    """Set aside the edits that a commit leaves out, if tests are to run on it."""
    if not (paths := _left_out(branch, known, tried)):
        yield
        return
    from sdd_hooks.git import user_files  # most commits leave nothing out

    try:
        origins = dict.fromkeys(paths, known.tree)
        with user_files.as_they_are_in(branch.repo, origins, user_files.COMMIT):
            del branch.working_tree
            yield
    finally:
        vars(branch).pop("working_tree", None)


def _left_out(branch: Branch, known: Tested, tried: set[str]) -> list[str]:
    """Return the commit's files that differ on disk. None, unless a run is due without them."""
    if not known.tree or suffices(known, policy_as_run(branch)):
        return []
    now, staged = branch.working_tree, diffs.between(branch.head_tree, known.tree)
    states = now.committed | {path: change.new for path, change in staged.items()}
    on_disk = now.committed | {p: change.old for p, change in staged.items()} | now.content.files
    paths = [
        path
        for path, state in states.items()
        if state not in ("", on_disk[path]) and not is_submodule(state) and not os.path.isdir(path)
        if path in known.paths or not (is_prose(path) or branch.history.is_paperwork(path))
    ]
    if not paths:
        return []
    files = now.content.files | {path: states[path] for path in paths}
    files = {path: state for path, state in files.items() if state != now.committed.get(path)}
    branch.working_tree = now._replace(content=now.content._replace(files=files))
    is_due = runs_due(branch, known, tried)
    branch.working_tree = now
    return paths if is_due else []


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
        from sdd_hooks.runners.environment import users_environment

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
        with _as_staged(branch, known, self._tried):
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
