"""`summary`."""

from pathlib import Path

import click

from sdd_hooks.cli.common import emit, examples, json_option
from sdd_hooks.cli.markdown import summary_markdown
from sdd_hooks.cli.summary_text import as_text
from sdd_hooks.cli.verify import judged, pr_option, range_argument
from sdd_hooks.commands.verify import Judgement
from sdd_hooks.git.disk import replace_file, state_path
from sdd_hooks.git.entry import enter
from sdd_hooks.rules.judge import Gate
from sdd_hooks.store.reports import Document


@click.command(
    epilog=examples(
        "sdd-hooks summary --open", "sdd-hooks summary origin/main..HEAD --format markdown"
    )
)
@range_argument
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "markdown", "html"]),
    default="text",
    help="markdown: for a pull request. html: one page, with the diffs.",
)
@click.option("--open", "opens", is_flag=True, help="Show the page in a browser.")
@pr_option
@json_option
def summary(span: str | None, layout: str, opens: bool, pr: int | None, as_json: bool) -> None:
    """Show what whoever merges should know."""
    where = enter()
    judgement = judged(where, span, Gate.VERIFY, pr)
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
