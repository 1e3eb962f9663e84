"""GSD's `*-PLAN.md`, where each task is a `<task>` element. It looks like XML, but is not."""

import html
import re
from collections.abc import Iterator

from sdd_hooks.model.plan import Plan
from sdd_hooks.plans.document import MAX_PROSE_CHARS, Document, Passage
from sdd_hooks.plans.files import Entry, read_entries
from sdd_hooks.plans.tasks import TASK_WORD, Found, is_marked_done, make_plan, undecorated
from sdd_hooks.plans.words import listed_path

_OPENING = re.compile(r"(?i)\s*(?:<tasks>\s*)?<task(?:\s[^>]*)?(?:>|$)")
_NAME = re.compile(rf"(?i)(?:{TASK_WORD} ?([a-z]?\d[a-z\d]*(?:[.-]\d[a-z\d]*)*)[ :：.—–-]*)?(.*)")
_AUTOMATED = re.compile(r"(?i)(?:^|<verify>|</automated>)\s*<automated>")
_ENTITY = r"&(?:amp|lt|gt|quot|apos);"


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
        tag = text.replace("<tasks>", "").partition(">")[0]
        done = is_marked_done(name) or bool(re.search(r"""status=["']?(?:done|complete)""", tag))
        is_checkpoint = bool(re.search(r"""type=["']?checkpoint\b""", tag))
        if (files := _element(text, "files")) is None and is_checkpoint:
            files = ""  # it is a person's look at the work, and changes nothing
        task = Found(label, title, start, end, done, None if files is None else _entries(files))
        checks = tuple(_automated(document.body.cut(start, end)))
        found.append(task._replace(checks=checks, is_checkpoint=is_checkpoint))
    plan = make_plan(path, "gsd", document, list(_all_labelled(found)))
    objective = _element("\n".join(document.body.prose[: starts[0]]), "objective") or ""
    title = undecorated(objective.strip().partition("\n")[0]) or plan.title
    return plan._replace(title=title, requirements=_requirements(document.front_matter))


def _requirements(front_matter: list[str]) -> tuple[str, ...]:
    listed = re.search(r"(?m)^requirements:.*(?:\n *- .*)*", "\n".join(front_matter))
    return tuple(re.findall(r"\b[A-Z][A-Z\d-]*-\d+[a-z]?", listed[0])) if listed else ()


def _automated(task: Passage) -> Iterator[str]:
    """Yield what each `<automated>` holds, as it is written and however long."""
    for number, line in enumerate(task.lines):
        for opening in _AUTOMATED.finditer(line) if task.prose[number] else ():
            rest = "\n".join([line[opening.end() :], *task.lines[number + 1 :]])
            inside, is_closed, _ = rest.partition("</automated>")
            if is_closed:
                yield _unwrapped(inside.strip())


def _unwrapped(command: str) -> str:
    """Undo what planners do to a command to make it look like XML or Markdown."""
    if wrapped := re.fullmatch(r"(?s)<!\[CDATA\[(.*)\]\]>|```\w*\n(.*)```|`([^`]*)`", command):
        return "".join(filter(None, wrapped.groups())).strip()
    # Some escape `&&` and leave `2>&1` as it is.
    is_escaped = " &amp;&amp; " in command or not re.search(rf"<|(?!{_ENTITY})&", command)
    return re.sub(_ENTITY, lambda each: html.unescape(each[0]), command) if is_escaped else command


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


def _entries(files: str) -> list[Entry]:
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
