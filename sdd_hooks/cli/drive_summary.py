"""What a drive did, and what it cost."""

from collections.abc import Sequence
from typing import Any

import click

from sdd_hooks.agents.drive.log import Activity, Log, usage_of
from sdd_hooks.agents.programs.runs import Usage
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.text import clock, one_line, plural
from sdd_hooks.rules.reviews import FINISHED
from sdd_hooks.state.task_list import TaskList


def as_document(task_list: TaskList, log: Log, seconds: float) -> dict[str, Any]:
    def spent_on(task_id: str) -> dict[str, Any]:
        return _spent([step for step in log.steps if step.task_id == task_id])

    return {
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


def as_text(summary: dict[str, Any]) -> str:
    rows = {}
    for task in summary["tasks"]:
        remarks = [_with_cost(task["status"], task)]
        if task["rejections"]:
            remarks.append(plural(task["rejections"], "rejection"))
        remarks += (f"scope added: {path}" for path in task["added_scope"])
        remarks += (f"concern: {concern}" for concern in task["concerns"])
        rows[task["task_id"]] = one_line("; ".join(remarks))
    done = sum(task["status"] in FINISHED for task in summary["tasks"])
    heading = (
        f"{done} of {plural(len(rows), 'task')} done, "
        f"after {plural(len(summary['steps']), 'step')} in {_cost(summary)}"
    )
    rows["final review"] = _with_cost(summary["final"], summary["final_spent"])
    lines = listing(heading, rows)
    if summary["log"]:
        lines.append(f"Briefs and replies: {summary['log']}")
    return "\n".join(lines)


def spending(log: Log) -> str:
    """Return one line, for a drive that ends with no summary."""
    return f"Stopped after {plural(len(log.steps), 'step')}, which took {_cost(_spent(log.steps))}"


def _with_cost(words: str, spent: dict[str, Any]) -> str:
    return f"{words} ({_cost(spent)})" if spent["seconds"] or spent["input_tokens"] else words


def _cost(spent: dict[str, Any]) -> str:
    usage = Usage(*(spent[key] for key in Usage._fields))
    return ", ".join(filter(None, [clock(spent["seconds"]), usage_phrase(usage)]))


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
