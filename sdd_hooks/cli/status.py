"""`status`."""

from typing import Any

import click

from sdd_hooks.agents.drive.jobs import records
from sdd_hooks.cli.common import emit, examples, json_option
from sdd_hooks.cli.tables import (
    clipped,
    proof_cell,
    proofs_explained,
    rejections_cell,
    status_cell,
    table,
)
from sdd_hooks.commands import status as state_of_work
from sdd_hooks.commands.status import recap, who_must_act
from sdd_hooks.model.text import shown
from sdd_hooks.next.due import what_is_due
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList


@click.command(epilog=examples("sdd-hooks status", "sdd-hooks status --short"))
@click.option("--short", is_flag=True, help="A few lines from which to carry on.")
@json_option
def status(short: bool, as_json: bool) -> None:
    """Show every task, and the one command to run next."""
    task_list = TaskList.of(Branch.open())
    due = what_is_due(task_list)
    document = state_of_work.document(task_list, due)
    document["notices"] += records.notices(task_list.branch)
    lines = recap(task_list, due, document) if short else _overview(task_list, document)
    ending = [] if due.step else [state_of_work.last_word(task_list)]
    told = state_of_work.counts_line(document["counts"])
    emit(as_json, document, "\n".join(filter(None, [*lines, told, *ending])))


def _overview(task_list: TaskList, document: dict[str, Any]) -> list[str]:
    ticked = {
        e.task_id for e in task_list.planned if e.status == "pending"
    } & task_list.ticked_at_outset
    rows = [
        (
            f"{'>' if row['task_id'] == document['current'] else ' '} {row['task_id']}",
            clipped(row["title"]),
            "pending (ticked)" if row["task_id"] in ticked else status_cell(row),
            f"{row['base_sha'][:7]}..{row['head_sha'][:7]}" if row["head_sha"] else "",
            proof_cell(row),
            rejections_cell(row),
        )
        for row in document["tasks"]
    ]
    lines = [click.style(shown(document["plan"]), bold=True)] if document["plan"] else []
    if rows:
        lines += table(("  task", "title", "status", "commits", "reviews", "rejections"), rows)
    else:
        lines.append("No plan is in use. Write one in docs/plans/, or name one.")
    if document["final_review"] != "missing":
        proof = f" ({document['final_proof']})" if document["final_proof"] else ""
        lines.append(f"final review: {document['final_review']}{proof}")
    lines += proofs_explained(document)
    return [*lines, *who_must_act(task_list), *(f"warning: {each}" for each in document["notices"])]
