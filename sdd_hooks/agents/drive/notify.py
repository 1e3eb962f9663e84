"""The policy's command for telling a person that a drive has ended, or waits for them."""

import os
from collections.abc import Callable

from sdd_hooks.git import programs
from sdd_hooks.model.errors import RefusedError, StopError
from sdd_hooks.model.text import one_line
from sdd_hooks.runners.group import process_group

_TIMEOUT = 60.0
_MOST_CHARS = 2000


class Notifier:
    def __init__(self, line: str, warn: Callable[[str], None]) -> None:
        self._line, self._warn = line, warn

    def asks(self, question: str) -> None:
        self._run("needs-person", question)

    def is_interrupted(self, summary: str) -> None:
        self._run("interrupted", summary)

    def ends(self, stop: StopError | None, summary: str) -> None:
        if not stop:
            self._run("done", summary)
        else:
            event = "needs-person" if stop.exit_code == RefusedError.exit_code else "failed"
            self._run(event, stop.refusals[0].message)

    def _run(self, event: str, message: str) -> None:
        """Run the command. The message is an agent's words, and so never part of its line."""
        if not self._line:
            return
        message = one_line(message)[:_MOST_CHARS]
        env = programs.environment_for_children() | {"SDD_EVENT": event, "SDD_MESSAGE": message}
        stdin, said = f"{message}\n".encode(), b""
        argv = ["sh", "-c", self._line]
        with process_group(argv, cwd=os.getcwd(), env=env, timeout=_TIMEOUT, stdin=stdin) as group:
            for chunk in group.output():
                said = (said + chunk)[-_MOST_CHARS:]
        if group.exit_code:
            why = one_line(said.decode(errors="replace")) or f"exit code {group.exit_code}"
            self._warn(f"warning: the notify command failed: {why}")
