"""A summary as text for a terminal."""

import sys
from collections.abc import Mapping
from shutil import get_terminal_size
from textwrap import fill

import click

from sdd_hooks.cli.tables import clipped, table
from sdd_hooks.model.text import one_line
from sdd_hooks.store.reports import Document
from sdd_hooks.summary import wording


def as_text(summary: Document, headline: str = "", costs: Mapping[str, str] | None = None) -> str:
    """Return the summary, under its own headline or another. `costs` are by task."""
    colour = "green" if summary["ready"] else "yellow"
    lead = click.style(headline or wording.headline(summary), fg=colour, bold=True)
    name = f"{summary['title']} ({summary['range']})" if summary["title"] else summary["range"]
    parts = [[lead if headline else f"{lead}: {name}", *map(_item, wording.turns(summary))]]
    sections = {
        **{
            title: [_item(wording.point(each)) for each in summary[key]]
            for key, title in wording.HEADINGS.items()
        },
        "Open findings": [*map(_finding, wording.open_findings(summary))],
    }
    parts += ([click.style(h, bold=True), *lines] for h, lines in sections.items() if lines)
    header, cells = wording.table(summary)
    rows = [[*map(clipped, row), (costs or {}).get(row[0], "")] for row in cells]
    notes = (click.style(one_line(each), dim=True) for each in wording.footnotes(summary))
    parts.append([*table((*header, "spent"), rows), *notes] if rows else [])
    return "\n\n".join("\n".join(part) for part in parts if part)


def _item(text: str) -> str:
    """Return an item of a list. Only a terminal has a width, so a pipe gets one line for each."""
    width = min(get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    return fill(
        f"- {one_line(text)}",
        width,
        initial_indent="  ",
        subsequent_indent="    ",
        break_on_hyphens=False,
        break_long_words=False,
    )


def _finding(finding: Document) -> str:
    words = wording.placed(finding)
    return _item(f"{words} ({finding['severity']}, {finding['task_id']}, {finding['id']})")
