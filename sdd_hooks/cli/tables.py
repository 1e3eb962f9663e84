"""Columns that line up in a terminal, whatever the script."""

import unicodedata
from collections.abc import Sequence
from itertools import compress
from typing import Any

import click

from sdd_hooks.model.text import one_line
from sdd_hooks.summary.wording import legend

_TITLE_COLUMNS = 48
_COLOURS = {
    "in_progress": "cyan",
    "spec_review": "yellow",
    "quality_review": "yellow",
    "complete": "green",
}


def width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    if (text := click.unstyle(text)).isascii():
        return len(text)
    return sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # combining or invisible
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def clipped(title: str) -> str:
    """Return the title on one line, cut with an ellipsis if it is too wide."""
    text = one_line(title)
    if width(text) <= _TITLE_COLUMNS:
        return text
    text = text[:_TITLE_COLUMNS]
    while width(text) >= _TITLE_COLUMNS:
        text = text[:-1]
    return f"{text}…"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the lines of a table whose columns line up. An empty column is left out."""
    used = [any(column) for column in zip(*rows, strict=True)]
    styled = [click.style(cell, dim=True) for cell in header]
    lines = [[*compress(line, used)] for line in (styled, *rows)]
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(
            cell + " " * (room - width(cell)) for cell, room in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    ]


def status_cell(row: dict[str, Any]) -> str:
    """Return a task's status in its colour, with the reason if the task is blocked."""
    if row["blocked"]:
        return click.style(f"{row['status']}, blocked: {row['blocked']}", fg="red")
    return click.style(row["status"], fg=_COLOURS.get(row["status"]))


def rejections_cell(row: dict[str, Any]) -> str:
    """Return how often each review rejected the task, such as `2 spec, 1 quality`."""
    cycles = {stage: row[f"{stage}_review_cycles"] for stage in ("spec", "quality")}
    return ", ".join(f"{count} {stage}" for stage, count in cycles.items() if count)


def proof_cell(row: dict[str, Any]) -> str:
    """Return the proof of a task's passes, stage by stage unless it is the same for both."""
    proofs: dict[str, str | None] = row["proof"]
    if len(set(proofs.values())) == 1:
        return proofs["spec"] or ""
    return ", ".join(f"{stage} {proof}" for stage, proof in proofs.items() if proof)


def proofs_explained(document: dict[str, Any]) -> list[str]:
    """Return what the words in the column of reviews mean."""
    proofs = (proof for row in document["tasks"] for proof in row["proof"].values())
    return [click.style(each, dim=True) for each in legend([*proofs, document["final_proof"]])]
