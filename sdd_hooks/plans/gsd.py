"""GSD's `*-PLAN.md`, where each task is a `<task>` element. It looks like XML, but is not."""

import re
from collections.abc import Iterator

from sdd_hooks.model.plan import Plan
from sdd_hooks.plans.document import MAX_PROSE_CHARS, Document
from sdd_hooks.plans.files import Entry, read_entries
from sdd_hooks.plans.paths import listed_path
from sdd_hooks.plans.tasks import TASK_WORD, Found, is_marked_done, make_plan, undecorated

_OPENING = re.compile(r"(?i)\s*(?:<tasks>\s*)?<task(?:\s[^>]*)?(?:>|$)")
_NAME = re.compile(rf"(?i)(?:{TASK_WORD} ?([a-z]?\d[a-z\d]*(?:[.-]\d[a-z\d]*)*)[ :：.—–-]*)?(.*)")


def read(path: str, document: Document) -> Plan | None:
    starts = [n for n, line in enumerate(document.body.prose) if _OPENING.match(line)]
    if not starts:
        return None
    found = []
    limits = [*starts[1:], len(document.body.lines)]
    for start, limit in zip(starts, limits, strict=True):
        closings = (n for n in range(start, limit) if "</task>" in document.body.prose[n].lower())
        end = next(closings, limit - 1) + 1
        text = "\n".join(document.body.prose[start:end])
        name = _element(text, "name", "title", "n", "what-built", "decision") or ""
        label, title = _NAME.findall(undecorated(name))[0]
        done = is_marked_done(name) or re.search(r'status="(?:done|complete)', text) is not None
        found.append(Found(label, title, start, end, done, _entries(text)))
    plan = make_plan(path, "gsd", document, list(_all_labelled(found)))
    objective = _element("\n".join(document.body.prose[: starts[0]]), "objective") or ""
    return plan._replace(title=undecorated(objective.strip().partition("\n")[0]) or plan.title)


def _all_labelled(tasks: list[Found]) -> Iterator[Found]:
    """Give a task with no number that of its place, unless another has it: 2, 2a, 3."""
    taken = {task.label for task in tasks}
    for place, task in enumerate(tasks, 1):
        spare = f"{place - 1}a" if str(place) in taken else str(place)
        yield task._replace(label=task.label or spare)


def _element(text: str, *names: str) -> str | None:
    for name in names:
        if opening := re.search(f"(?i)<{name}>", text):
            return re.split(f"(?i)</{name}>", text[opening.end() :], maxsplit=1)[0]
    return None


def _entries(task: str) -> list[Entry] | None:
    files = _element(task, "files")
    if files is None:
        # A checkpoint is a person's look at the work, and changes nothing.
        return [] if "checkpoint:" in task.partition("\n")[0] else None
    return list(read_entries(_one_file_a_line(re.sub("</?file>", "\n", files))))


def _one_file_a_line(files: str) -> Iterator[str]:
    """Yield the lines of `<files>`, quoting each lone word: here even `bin/tool` is a file."""
    for line in files.split("\n"):
        words = [word.strip() for word in line.strip().removeprefix("- ").split(",")]
        if "{" not in line and all(re.fullmatch(r"[^\s`（]*", word) for word in words):
            paths = (word for word in words if word.lower() not in ("none", "n/a", "tbd"))
            yield from (f"`{path}`" for path in paths if listed_path(path))
        else:
            yield line.strip()[:MAX_PROSE_CHARS]
