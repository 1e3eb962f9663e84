"""The `tasks.md` of spec-kit, Kiro and OpenSpec, where each task is a checkbox."""

import re
from itertools import takewhile

from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.plans.document import Document, Item
from sdd_hooks.plans.tasks import CHECKBOX, TASK_WORD, TICKS, Found, make_plan, undecorated

_END = r"\]?(?:[.:：、)]|(?![\w.-]))\s*(?:[-—–] )?(.*)"
_SPEC_KIT = re.compile(r"(?i)(?:\[P\] )?\[?(T-?\d{1,6}[a-z]{0,3}\d?(?:[.-]\w{1,3}\b)*)" + _END)
_NUMBER = r"([a-z]?\d{1,6}[a-z]?(?:\.[a-z\d]{1,6}\b){0,9}+)"
_NUMBERED = re.compile(rf"(?i)(?:{TASK_WORD} ?|(?=\w+[.、)])){_NUMBER}{_END}")
_TAGS = re.compile(r"(?i)(?:(?:\[[\w ,+-]{1,20}\](?![(/])|\(P\)) ?)*")
_MAX_PARENT_CHARS = 300


class _Box(NamedTuple):
    item: Item
    ticked: bool
    text: str
    label: str = ""


def read(path: str, document: Document) -> Plan | None:
    boxes = _boxes(document)
    if labelled := _labelled(_SPEC_KIT, boxes):
        return make_plan(path, "spec-kit", document, _tasks(document, labelled, leaves=False))
    if not (labelled := _labelled(_NUMBERED, boxes)):
        return None
    looks_like_kiro = "_requirements:" in document.body.text.lower() or labelled[0].label.isdigit()
    is_kiro = ".kiro/" in path or (looks_like_kiro and "openspec/" not in path)
    found = _tasks(document, labelled, leaves=True)
    return make_plan(path, "kiro" if is_kiro else "openspec", document, found)


def read_unlabelled(path: str, document: Document) -> Plan | None:
    """Read boxes that have no numbers, and number them by their place."""
    boxes = [box._replace(label=str(n)) for n, box in enumerate(_outermost(_boxes(document)), 1)]
    found = _tasks(document, boxes, leaves=True) if boxes else []
    return make_plan(path, "openspec", document, found) if found else None


def _boxes(document: Document) -> list[_Box]:
    return [
        _Box(item, box[1] in TICKS, undecorated(box[2]))
        for item in document.items
        if (box := CHECKBOX.match(document.body.prose[item.start]))
    ]


def _labelled(pattern: re.Pattern[str], boxes: list[_Box]) -> list[_Box]:
    matches = ((box, pattern.match(box.text)) for box in boxes)
    return [box._replace(label=match[1], text=match[2]) for box, match in matches if match]


def _outermost(boxes: list[_Box]) -> list[_Box]:
    outermost: list[_Box] = []
    for box in boxes:
        if not outermost or box.item.start >= outermost[-1].item.end:
            outermost.append(box)
    return outermost


def _is_part_of(box: _Box, parent: _Box) -> bool:
    """Tell whether a box is a sub-task. Kiro writes 1.1 beside 1 as often as under it."""
    return box.item.start < parent.item.end or box.label.startswith(parent.label + ".")


def _tasks(document: Document, boxes: list[_Box], *, leaves: bool) -> list[Found]:
    found = []
    parents: list[_Box] = []
    for box, following in zip(boxes, [*boxes[1:], None], strict=True):
        while parents and not _is_part_of(box, parents[-1]):
            parents.pop()
        if leaves and following and _is_part_of(following, box):
            parents.append(box)
            continue
        start, end = box.item
        end = _past_code(document, end)
        end = min(end, following.item.start) if following else end
        tags = (_TAGS.match(box.text) or [""])[0]
        wrapped = takewhile(_continues, document.body.prose[start + 1 : end])
        task = Found(
            label=box.label,
            title=box.text[len(tags) :],
            start=start,
            end=end,
            ticked=box.ticked,
            headline=" ".join([document.body.prose[start], *map(str.strip, wrapped)]),
            parents=tuple(f"{p.label} {p.text[:_MAX_PARENT_CHARS]}" for p in parents),
            parent_starts=tuple(parent.item.start for parent in parents),
        )
        found.append(task)
    return found


def _past_code(document: Document, end: int) -> int:
    """Move an item's end past a closing fence, which the outline sees as blank lines."""
    while end < len(document.body.prose) and not document.body.prose[end]:
        end += 1
    return end


def _continues(line: str) -> bool:
    return bool(line) and not re.match(r"\s*(?:[-*+] |\d+\. |\*\*)", line)
