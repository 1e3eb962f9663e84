"""What a person is told of a drive: plain lines, and the policy's command for notices."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace

import click

from sdd_hooks.agents.drive.log import Activity
from sdd_hooks.agents.programs.runs import News
from sdd_hooks.cli.common import say
from sdd_hooks.cli.drive_summary import usage_phrase
from sdd_hooks.git import programs
from sdd_hooks.model.errors import RefusedError, StopError
from sdd_hooks.model.text import clock, cut, one_line
from sdd_hooks.runners.group import process_group

_TIMEOUT = 60.0
_MOST_CHARS = 2000


def role_of(step: Activity) -> str:
    return "review" if step.name == step.task_id else step.name


def details_of(step: Activity) -> list[str]:
    denials = (f"denied: {each}" for each in dict.fromkeys(step.denied))
    return cut(map(one_line, [*step.findings, *denials]))


class Lines:
    """A line as each step begins and ends."""

    def __init__(self, to_stderr: bool, on_question: Callable[[str], None] | None = None) -> None:
        self._err, self._on_question = to_stderr, on_question
        self._troubles: set[tuple[str, str]] = set()

    def _tell(self, step: Activity, words: str) -> None:
        self.note(f"[{step.place}] {step.task_id} {role_of(step)} {one_line(words)}")

    def expect(self, titles: dict[str, str]) -> None:
        pass

    def began(self, step: Activity) -> None:
        self._tell(step, f"{clock(0)} started")

    def heard(self, step: Activity, news: News) -> None:
        if news.is_trouble and (step.prefix, news.text) not in self._troubles:
            self._troubles.add((step.prefix, news.text))
            self._tell(step, f"- {news.text}")

    def ended(self, step: Activity) -> None:
        cost = f" ({phrase})" if (phrase := usage_phrase(step.usage)) else ""
        self._tell(step, f"{clock(step.seconds)} {step.outcome}{cost}")
        for line in details_of(step):
            self.note(f"    {line}")

    def note(self, text: str) -> None:
        say(text, err=self._err)

    def ask(self, question: str) -> str:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return ""
        if self._on_question:
            self._on_question(question)
        click.echo(f"{question}\nAnswer (or nothing, to stop here): ", nl=False, err=True)
        return sys.stdin.readline()


class LinesBeforeRecords(Lines):
    """For a command that goes on to show each record, with its findings."""

    def ended(self, step: Activity) -> None:
        super().ended(replace(step, findings=()))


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
            self._run(event, "; ".join(each.message for each in stop.refusals))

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
