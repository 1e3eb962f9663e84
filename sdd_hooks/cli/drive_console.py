"""A drive's progress as plain lines, for a log."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from sdd_hooks.agents.drive.log import Activity, Console
from sdd_hooks.agents.programs.runs import News
from sdd_hooks.cli.common import say
from sdd_hooks.cli.drive_summary import usage_phrase
from sdd_hooks.model.text import clock, cut, one_line


@contextmanager
def live_if_watched(lines: Console, as_json: bool) -> Iterator[Console]:
    """Yield a live table at a terminal, and the plain lines elsewhere."""
    stream = sys.stderr if as_json else sys.stdout
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield lines
        return
    from sdd_hooks.cli.drive_table import LiveTable

    table = LiveTable(stream, lines.ask)
    try:
        yield table
    finally:
        table.stop()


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
