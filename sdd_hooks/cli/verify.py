"""`verify`."""

import sys
from typing import Any

import click

from sdd_hooks.cli.common import emit, examples, json_option, say
from sdd_hooks.cli.markdown import summary_markdown
from sdd_hooks.cli.tables import clipped, proof_cell, proofs_explained, status_cell, table
from sdd_hooks.commands import verify as verifying
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.text import one_line, plural
from sdd_hooks.next.printing import render
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state import ranges
from sdd_hooks.summary import wording

_FINAL_REVIEW = {
    "missing": "no final review yet",
    "approved": "final review approved",
    "rejected": "final review rejected",
    "stale": "final review out of date",
}

range_argument = click.argument(
    "span",
    metavar="[RANGE]",
    required=False,
    help="The commits, as BASE..HEAD. Default: trunk..HEAD.",
)
pr_option = click.option(
    "--pr", type=click.IntRange(1), metavar="N", help="Count the reviews of this pull request."
)


@click.command(
    epilog=examples(
        "sdd-hooks verify",
        "sdd-hooks verify --pr 12",
        "sdd-hooks verify origin/main..HEAD --require-final --format github",
    )
)
@range_argument
@click.option("--allow-open", is_flag=True, help="Let reviews and test evidence be outstanding.")
@click.option("--require-final", is_flag=True, help="Demand a current final review too.")
@click.option("--rerun", is_flag=True, help="Run the policy's checks on the checkout as well.")
@pr_option
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "github", "markdown"]),
    default="text",
    help="github: workflow annotations. markdown: a pull-request summary.",
)
@json_option
def verify(
    span: str | None,
    allow_open: bool,
    require_final: bool,
    rerun: bool,
    pr: int | None,
    layout: str,
    as_json: bool,
) -> int:
    """Judge a range from its commits alone."""
    where = enter()
    gate = Gate.PUSH if allow_open else Gate.VERIFY
    gate = gate | Gate.REQUIRE_FINAL if require_final else gate
    judgement = judged(where, span, gate, pr, reruns=rerun)
    if rerun:
        judgement = verifying.rerun(judgement, sys.stderr.buffer)
    if as_json:
        emit(True, judgement.document(), "")
    elif layout == "markdown":
        rules = ", ".join(dict.fromkeys(f"`{each.rule}`" for each in judgement.refusals))
        say(f"## sdd-hooks: {f'refused ({rules})' if rules else 'passed'}\n")
        say(summary_markdown(judgement.summary(judgement.reruns)))
    else:
        say((_annotations if layout == "github" else _text)(judgement.document()))
    # A workflow reads commands from stderr too, and the annotations have said it all.
    if judgement.refusals and (as_json or layout != "github"):
        say(render(judgement.refusals), err=True)
    return 1 if judgement.refusals else 0


def judged(
    where: Repo, span: str | None, gate: Gate, pr: int | None, *, reruns: bool = False
) -> verifying.Judgement:
    commits = None
    if not pr or span is not None:
        commits = ranges.parse_range(where, span)
        ranges.require_forward(where, commits)
        if not pr:
            return verifying.verify(where, commits, gate)
    from sdd_hooks.commands import pull_request  # it brings in all that records a review

    return pull_request.verify(where, commits, gate, pr, reruns=reruns)


def _verdict(document: dict[str, Any]) -> str:
    word = click.style("passed", fg="green") if document["ok"] else click.style("refused", fg="red")
    tasks, final = len(document["tasks"]), document["final_review"]
    if not tasks and final == "missing":
        return f"{document['range']} {word}: no commit here belongs to a task"
    return f"{document['range']} {word}: {plural(tasks, 'task')}, {_FINAL_REVIEW[final]}"


def _text(document: dict[str, Any]) -> str:
    rows = [
        (
            one_line(row["task_id"]),
            clipped(row["title"]),
            status_cell(row),
            wording.tests(row["tests"]),
            proof_cell(row),
        )
        for row in document["tasks"]
    ]
    lines = table(("task", "title", "status", "tests", "reviews"), rows) if rows else []
    notices = (f"notice: {one_line(notice)}" for notice in document["notices"])
    return "\n".join([*lines, *proofs_explained(document), *notices, _verdict(document)])


def _annotations(document: dict[str, Any]) -> str:
    def escaped(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    lines = []
    for refusal in document["refusals"]:
        lines.append(f"::error title=sdd-hooks {refusal.rule}::{escaped(render([refusal]))}")
    lines += (f"::notice title=sdd-hooks::{escaped(notice)}" for notice in document["notices"])
    return "\n".join([*lines, _verdict(document)])
