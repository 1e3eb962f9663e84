"""Plans whose tasks are data: Cursor's `.plan.md`, and Task Master's `tasks.json`."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from sdd_hooks.model.plan import Plan
from sdd_hooks.plans import checklists
from sdd_hooks.plans.document import Document
from sdd_hooks.plans.tasks import Record, plan_of_records, undecorated

_CLOSED = frozenset({"completed", "complete", "done", "cancelled", "canceled"})
_FIELDS = {"description": "", "details": "", "testStrategy": "Test strategy: "}


class BadDataError(ValueError):
    """The plan's JSON or YAML cannot be read. The message follows the plan's name."""


def read_cursor(path: str, document: Document) -> Plan | None:
    """Read the to-dos in the front matter or, in earlier plans, the boxes under `### To-dos`."""
    if records := _todos(document.front_matter):
        name, overview = (_setting(document.front_matter, key) for key in ("name", "overview"))
        title = next((undecorated(h.text) for h in document.headings if h.level == 1), name)
        context = "\n\n".join(filter(None, (overview, document.body.text)))
        return plan_of_records(path, "cursor", title, context, records)
    heading = next((h for h in document.headings if re.fullmatch("(?i)to-?dos", h.text)), None)
    if not (heading and path.lower().endswith(".plan.md")):
        return None
    end = next((h.start for h in document.headings if h.start > heading.start), None)
    lines = range(heading.start, end or len(document.body.lines))
    items = [item for item in document.items if item.start in lines]
    plan = checklists.read_unlabelled(path, document._replace(items=items))
    return plan and plan._replace(format="cursor")


def _setting(front_matter: list[str], key: str) -> str:
    values = (line.partition(":")[2] for line in front_matter if line.startswith(f"{key}:"))
    return next(values, "").strip(" \"'>|-")


def _todos(front_matter: list[str]) -> list[Record]:
    """Read the to-dos apart from the other settings, whose prose often makes them bad YAML."""
    start = next((n for n, line in enumerate(front_matter) if line.startswith("todos:")), None)
    if start is None:
        return []
    import yaml  # slow to load, and no other format needs it

    rest = takewhile(lambda line: not re.match(r"\w|---", line), front_matter[start + 1 :])
    try:
        root = yaml.compose("\n".join([*[""] * start, front_matter[start], *rest]), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", start) + 1
        cause = f"has to-dos that are not valid YAML (line {line}): put their text in quotes"
        raise BadDataError(cause) from error
    todos = root.value[0][1] if isinstance(root, yaml.MappingNode) else None
    records = []
    for place, todo in enumerate(todos.value if isinstance(todos, yaml.SequenceNode) else (), 1):
        pairs = todo.value if isinstance(todo, yaml.MappingNode) else ()
        fields = {str(k.value): v.value for k, v in pairs if isinstance(v, yaml.ScalarNode)}
        text = todo.value if isinstance(todo, yaml.ScalarNode) else fields.get("content", "")
        label, line = fields.get("id") or str(place), todo.start_mark.line + 1
        records.append(Record(label, text or label, text, line, fields.get("status") in _CLOSED))
    return records


def read_task_master(path: str, text: str) -> Plan | None:
    """Read `tasks.json`. As in a checklist, a task with sub-tasks gives way to them."""
    try:
        root = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise BadDataError(f"is not valid JSON: {error}") from error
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
    return Record(label, title, "\n\n".join(parts), 1, str(task.get("status")) in _CLOSED)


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
