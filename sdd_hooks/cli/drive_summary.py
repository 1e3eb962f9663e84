"""What a drive did, and what it cost."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from sdd_hooks.agents.drive.log import Activity, Log, usage_of
from sdd_hooks.agents.programs.runs import Usage, total
from sdd_hooks.cli import summary_text
from sdd_hooks.commands.verify import verify
from sdd_hooks.git.disk import replace_file, state_path
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.text import clock, plural
from sdd_hooks.rules.reviews import FINISHED
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.task_list import TaskList

_SPENT = "spent.json"  # in the folder of a drive's logs


def as_document(task_list: TaskList, log: Log, seconds: float) -> dict[str, Any]:
    def spent_on(task_id: str) -> dict[str, Any]:
        return _spent([step for step in log.steps if step.task_id == task_id])

    branch = task_list.branch
    if log.folder:
        uids = {e.task_id: e.task.uid for e in task_list.shown if e.task}
        uids[FINAL] = f"{FINAL} {task_list.plan.path if task_list.plan else ''}"
        spent = {uid: spent_on(name) for name, uid in uids.items()}
        replace_file(f"{log.folder}/{_SPENT}", json.dumps(spent).encode())
    summary = None
    with suppress(CannotRunError):  # as in a shallow clone: what the drive did is still told
        summary = verify(branch.repo, branch.range).summary() if branch.repo.head else None
    return {
        "summary": summary,
        "plan": task_list.plan and task_list.plan.path,
        "tasks": [
            {
                "task_id": entry.task_id,
                "status": entry.status,
                "rejections": entry.reviews.cycles.total() if entry.reviews else 0,
                "concerns": list(entry.task.concerns if entry.task else ()),
                "added_scope": [each.path for each in entry.task.additions] if entry.task else [],
                **spent_on(entry.task_id),
            }
            for entry in task_list.shown
        ],
        "final": task_list.final_outcome,
        "final_spent": spent_on(FINAL),
        "steps": [
            {
                "task_id": step.task_id,
                "step": step.name,
                "outcome": step.outcome,
                "denied": list(step.denied),
                **_spent([step]),
            }
            for step in log.steps
        ],
        **_spent(log.steps),
        "seconds": round(seconds, 1),  # less than the steps' sum, if some ran at once
        "log": log.folder or None,
    }


def _spent(steps: Sequence[Activity]) -> dict[str, Any]:
    usage = usage_of(steps)
    usage = usage._replace(cost_usd=usage.cost_usd and round(usage.cost_usd, 6))
    return {"seconds": round(sum(step.seconds for step in steps), 1), **usage._asdict()}


def as_text(drive: dict[str, Any]) -> str:
    done = sum(task["status"] in FINISHED for task in drive["tasks"])
    heading = (
        f"{done} of {plural(len(drive['tasks']), 'task')} done, "
        f"after {plural(len(drive['steps']), 'step')} in {_cost(drive)}"
    )
    spent = {task["task_id"]: task for task in drive["tasks"]} | {FINAL: drive["final_spent"]}
    cells = {name: _cost(each) for name, each in spent.items() if each["seconds"]}
    parts = (
        click.style(heading, bold=True),
        drive["summary"]
        and drive["summary"]["commits"]
        and summary_text.as_text(drive["summary"], costs=cells),
        drive["log"] and f"Briefs and replies: {drive['log']}",
    )
    return "\n\n".join(filter(None, parts))


def costs(found: RangeFacts) -> dict[str, str]:
    """Return what this clone's drives spent on each task of the range, and under "" on them all."""
    logs = Path(state_path(found.history.repo.git_dir, "drive", "logs"))
    drives = [json.loads(file.read_bytes()) for file in logs.glob(f"*/{_SPENT}")]
    names = {each.task.uid: each.name for each in found.facts.tasks}
    names |= {f"{FINAL} {each.task.plan}": FINAL for each in found.facts.tasks}
    spent: dict[str, list[dict[str, Any]]] = {}
    for uid, each in (pair for drive in drives for pair in drive.items()):
        for name in (names[uid], "") if uid in names and each["seconds"] else ():
            spent.setdefault(name, []).append(each)
    return {name: _cost(*some) for name, some in spent.items()}


def spending(log: Log) -> str:
    """Return one line, for a drive that ends with no summary."""
    return f"Stopped after {plural(len(log.steps), 'step')}, which took {_cost(_spent(log.steps))}"


def _cost(*spent: dict[str, Any]) -> str:
    usage = total(Usage(*(each[key] for key in Usage._fields)) for each in spent)
    return ", ".join(filter(None, [clock(sum(e["seconds"] for e in spent)), usage_phrase(usage)]))


def usage_phrase(usage: Usage) -> str:
    parts = []
    if usage.tokens:
        parts.append(f"{usage.input_tokens or 0:,} tokens in and {usage.output_tokens or 0:,} out")
    if usage.cost_usd:
        parts.append(f"${usage.cost_usd:,.{2 if usage.cost_usd >= 0.01 else 4}f}")
    return ", ".join(parts)


def listing(heading: str, rows: dict[str, str]) -> list[str]:
    width = max(map(len, rows), default=0)
    lines = [f"  {name:{width}}  {text}" for name, text in rows.items()]
    return [click.style(f"{heading}:", bold=True), *lines] if rows else []
