"""`summary`, and its text for a terminal."""

import sys
from collections.abc import Mapping
from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill

import click

from sdd_hooks.cli.common import emit, examples, json_option
from sdd_hooks.cli.markdown import summary_markdown
from sdd_hooks.cli.tables import clipped, table
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.git.disk import replace_file, state_path
from sdd_hooks.git.entry import enter
from sdd_hooks.model.text import one_line
from sdd_hooks.state import ranges
from sdd_hooks.summary import wording
from sdd_hooks.summary.wording import Document


@click.command(
    epilog=examples(
        "sdd-hooks summary --open", "sdd-hooks summary origin/main..HEAD --format markdown"
    )
)
@click.argument("span", metavar="[RANGE]", required=False)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "markdown", "html"]),
    default="text",
    help="markdown: for a pull request. html: one page, with the diffs.",
)
@click.option("--open", "opens", is_flag=True, help="Show the page in a browser.")
@json_option
def summary(span: str | None, layout: str, opens: bool, as_json: bool) -> None:
    """Show what whoever merges should know. Default: trunk..HEAD."""
    where = enter()
    commits = ranges.parse_range(where, span)
    ranges.require_forward(where, commits)
    judgement = verify(where, commits)
    document = judgement.summary()
    if opens:
        file = Path(state_path(where.git_dir, "summary.html"))
        replace_file(str(file), _page(judgement, document))
        emit(as_json, document, f"The page is {file}")
        click.launch(file.as_uri())
    elif layout == "html" and not as_json:
        click.echo(_page(judgement, document))
    else:
        emit(as_json, document, (summary_markdown if layout == "markdown" else as_text)(document))


def _page(judgement: Judgement, document: Document) -> bytes:
    # Only the page needs Jinja2 and Pygments, which are slow to import.
    from sdd_hooks.cli.drive_summary import costs
    from sdd_hooks.summary.page import render

    return render(judgement.found, document, costs(judgement.found)).encode(errors="replace")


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
    words = ": ".join(filter(None, [wording.place(finding), finding["text"]]))
    return _item(f"{words} ({finding['severity']}, {finding['task_id']}, {finding['id']})")
