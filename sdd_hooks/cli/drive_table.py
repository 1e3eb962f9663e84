"""A drive's progress as a live table, for a terminal. Nothing else imports rich."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TextIO

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from sdd_hooks.agents.drive import log
from sdd_hooks.agents.drive.log import Activity, usage_of
from sdd_hooks.agents.programs.runs import News
from sdd_hooks.cli.drive_console import details_of, role_of
from sdd_hooks.model.text import clock, one_line

_TROUBLES = ("fail", "void", "refused", "timed out", "interrupted", "stopped", "BLOCKED", "NEEDS")
_SPARE_LINES = 4  # the header, the total, and what is left out


@dataclass
class _Row:
    last: Text  # the last thing that happened; at first, the task's title
    steps: list[Activity] = field(default_factory=list)
    since: float | None = None  # when the step now running began

    @property
    def seconds(self) -> float:
        running = time.monotonic() - self.since if self.since else 0
        return running + sum(step.seconds for step in self.steps)


def _is_trouble(step: Activity) -> bool:
    failed = step.name in ("checks", "baseline", "prepare") and step.outcome.startswith("`")
    return failed or step.outcome.startswith(_TROUBLES)


class LiveTable:
    def __init__(self, stream: TextIO, prompt: Callable[[str], str]) -> None:
        self._rows: dict[str, _Row] = {}
        self._prompt, self._began = prompt, time.monotonic()
        self._console = Console(file=stream, highlight=False)
        self._spinner = Spinner("dots", style="cyan")
        self._live: Live | None = None

    def expect(self, titles: dict[str, str]) -> None:
        for task_id, title in titles.items():
            self._rows.setdefault(task_id, _Row(Text(one_line(title), "dim")))

    def began(self, step: Activity) -> None:
        row = self._rows.setdefault(step.task_id, _Row(Text()))
        row.steps.append(step)
        row.since = time.monotonic()
        if not self._live:
            self._live = Live(
                console=self._console,
                get_renderable=self._table,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)

    def heard(self, step: Activity, news: News) -> None:
        self._rows[step.task_id].last = Text(
            one_line(news.text), "yellow" if news.is_trouble else ""
        )

    def ended(self, step: Activity) -> None:
        row, details = self._rows[step.task_id], details_of(step)
        words = one_line(f"{role_of(step)}: {step.outcome}")
        style = "red" if _is_trouble(step) else ""
        row.since, row.last = None, Text(": ".join([words, *details[:1]]), style)
        if details or style:  # the table has room for one line, and these must not be missed
            self._console.print(Text(f"{step.task_id} {words}", style))
            for line in details:
                self._console.print(Text(f"    {line}"))

    def note(self, text: str) -> None:
        self._console.print(Text(text), soft_wrap=True)

    def ask(self, question: str) -> str:
        self.stop()
        return self._prompt(question)

    def stop(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _table(self) -> Table:
        table = Table(box=None, expand=True, pad_edge=False, header_style="bold")
        for name in ("", "task", "role"):
            table.add_column(name, no_wrap=True, min_width=11 if name == "role" else 1)
        for name in ("time", "tokens"):
            table.add_column(name, no_wrap=True, justify="right")
        table.add_column("last", no_wrap=True, ratio=1)
        rows = dict(self._rows)  # a thread of rich's draws, while ours adds
        shown = self._those_that_fit(rows)
        for task_id in shown:
            row = rows[task_id]
            role, took = (role_of(row.steps[-1]), clock(row.seconds)) if row.steps else ("", "")
            tokens = usage_of(row.steps).tokens
            cells = (Text(one_line(task_id)), role, took, f"{tokens:,}" if tokens else "", row.last)
            table.add_row(self._mark(row), *cells)
        usage = usage_of([step for row in rows.values() for step in row.steps])
        remarks = [f"${usage.cost_usd:,.2f}"] if usage.cost_usd else []
        if hidden := len(rows) - len(shown):
            remarks.append(f"{hidden} more tasks are not shown")
        tokens_in_all = f"{usage.tokens:,}" if usage.tokens else ""
        took = clock(time.monotonic() - self._began)
        table.add_row("", "in all", "", took, tokens_in_all, ", ".join(remarks), style="bold")
        return table

    def _those_that_fit(self, rows: dict[str, _Row]) -> list[str]:
        """Return the running tasks, and as many as there is room for around the latest."""
        places = {task_id: place for place, task_id in enumerate(rows)}
        here = max((places[name] for name, row in rows.items() if row.steps), default=0)
        nearest = sorted(rows, key=lambda name: (not rows[name].since, abs(places[name] - here)))
        return sorted(
            nearest[: max(self._console.height - _SPARE_LINES, 1)], key=places.__getitem__
        )

    def _mark(self, row: _Row) -> RenderableType:
        if row.since or not row.steps:
            return self._spinner if row.since else ""
        if _is_trouble(row.steps[-1]):
            return Text("✗", "red")
        is_approved = row.steps[-1].outcome.startswith("pass") and row.steps[-1].name != "spec"
        return Text("✓", "green") if is_approved else "·"


@contextmanager
def live_if_watched(lines: log.Console, as_json: bool) -> Iterator[log.Console]:
    """Yield a live table at a terminal, and the plain lines elsewhere."""
    stream = sys.stderr if as_json else sys.stdout
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield lines
        return
    table = LiveTable(stream, lines.ask)
    try:
        yield table
    finally:
        table.stop()
