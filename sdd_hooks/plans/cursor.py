"""Cursor's `.plan.md`: to-dos in the front matter or, earlier, boxes under `### To-dos`."""

import re
from itertools import takewhile

from sdd_hooks.model.plan import Plan
from sdd_hooks.plans import checklists
from sdd_hooks.plans.document import Document
from sdd_hooks.plans.reader import UnreadablePlanError
from sdd_hooks.plans.tasks import Record, plan_of_records, undecorated

_CLOSED = frozenset({"completed", "complete", "done", "cancelled", "canceled"})


def read(path: str, document: Document) -> Plan | None:
    if records := _todos(path, document.front_matter):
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


def _todos(path: str, front_matter: list[str]) -> list[Record]:
    """Read the to-dos apart from the other settings, whose prose often makes them bad YAML."""
    start = next((n for n, line in enumerate(front_matter) if line.startswith("todos:")), None)
    if start is None:
        return []
    import yaml

    rest = takewhile(lambda line: not re.match(r"\w|---", line), front_matter[start + 1 :])
    try:
        root = yaml.compose("\n".join([*[""] * start, front_matter[start], *rest]), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", start) + 1
        cause = f"has to-dos that are not valid YAML (line {line}): put their text in quotes"
        raise UnreadablePlanError(path, cause) from error
    todos = root.value[0][1] if isinstance(root, yaml.MappingNode) else None
    records = []
    for place, todo in enumerate(todos.value if isinstance(todos, yaml.SequenceNode) else (), 1):
        pairs = todo.value if isinstance(todo, yaml.MappingNode) else ()
        fields = {str(k.value): v.value for k, v in pairs if isinstance(v, yaml.ScalarNode)}
        text = todo.value if isinstance(todo, yaml.ScalarNode) else fields.get("content", "")
        label, line = fields.get("id") or str(place), todo.start_mark.line + 1
        records.append(Record(label, text or label, text, line, fields.get("status") in _CLOSED))
    return records
