"""Task Master's `tasks.json`. As in a checklist, a task with sub-tasks gives way to them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sdd_hooks.model.plan import Plan
from sdd_hooks.plans.reader import UnreadablePlanError
from sdd_hooks.plans.tasks import Record, plan_of_records

_FIELDS = {"description": "", "details": "", "testStrategy": "Test strategy: "}
_CLOSED = ("done", "completed", "cancelled")


def read(path: str, text: str) -> Plan | None:
    try:
        root = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UnreadablePlanError(path, f"is not valid JSON: {error}") from error
    # Before there were tags, the file held one list.
    tags = {"master": root} if _list(root, "tasks") or not isinstance(root, dict) else root
    tags = {tag: each for tag, each in tags.items() if _list(each, "tasks")}
    found = [
        record
        for tag, each in tags.items()
        for place, task in enumerate(_list(each, "tasks"), 1)
        for record in _records(task, "" if tag == "master" or len(tags) == 1 else f"{tag}-", place)
    ]
    return plan_of_records(path, "task-master", "", "", _with_lines(found, text)) if found else None


def _list(holder: Any, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    if not isinstance(items, list):
        return []
    return [item if isinstance(item, dict) else {"title": item} for item in items]


def _records(task: dict[str, Any], prefix: str, place: int) -> Iterator[Record]:
    whole = _record(task, f"{prefix}{task.get('id', place)}")
    subtasks = _list(task, "subtasks")
    for number, subtask in enumerate(subtasks, 1):
        own = str(subtask.get("id", number)).rpartition(".")[2]
        part = _record(subtask, f"{whole.label}.{own}")
        is_closed = part.ticked or task.get("status") == "cancelled"
        yield part._replace(ticked=is_closed, part_of=f"{whole.label} {whole.text}")
    if not subtasks:
        yield whole


def _record(task: dict[str, Any], label: str) -> Record:
    title = str(task.get("title") or label)
    parts = [title, *(f"{lead}{task[key]}" for key, lead in _FIELDS.items() if task.get(key))]
    return Record(label, title, "\n\n".join(parts), 1, task.get("status") in _CLOSED)


def _with_lines(records: list[Record], text: str) -> list[Record]:
    """Give each task the line of its title. The JSON parser keeps no positions."""
    lines: dict[str, list[int]] = {}
    for number, line in reversed(list(enumerate(text.split("\n"), 1))):
        if title := re.match(r'\s*"title": *(".*?"),?\s*$', line):
            lines.setdefault(title[1], []).append(number)
    spelled = (json.dumps(record.title, ensure_ascii=False) for record in records)
    return [
        record._replace(line=(lines.get(title) or [1]).pop())
        for record, title in zip(records, spelled, strict=True)
    ]
