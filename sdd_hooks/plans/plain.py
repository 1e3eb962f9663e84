"""Plans that never say "Task 1": sections called steps or phases, or a numbered list."""

import re
from bisect import bisect_left

from sdd_hooks.model.plan import Plan
from sdd_hooks.plans import headings
from sdd_hooks.plans.document import Document, Item
from sdd_hooks.plans.tasks import (
    CHECKBOX,
    TASK_WORD,
    TICKS,
    Found,
    is_marked_done,
    make_plan,
    undecorated,
)

_AFTER_THE_NAME = r"(?: ?[(（].*)?\W*"
_TASKS = re.compile(
    rf"(?i)[\W\d]*(?:implementation |实[施现]|开发)?{TASK_WORD}s?"
    rf"(?: list| breakdown|列表|清[单單]|分解|拆[分解]|一覧)?{_AFTER_THE_NAME}"
)
_STEPS = re.compile(
    rf"(?i)[\W\d]*(?:(?:implementation |plan )?steps|(?:实[施现]|执行)?步[骤驟]){_AFTER_THE_NAME}"
)
_NUMBERED = re.compile(r" {0,3}(\d{1,6})[.)] +(.*)")


def read(path: str, document: Document) -> Plan | None:
    sections = headings.read_steps(path, document)
    found = _listed(document, _TASKS)
    # Phases may each have a list of tasks, or be no more than a note on the rollout.
    if sections and not (found and found[0].start < sections.tasks[0].line):
        return sections
    found = found or _listed(document, _STEPS)
    return make_plan(path, "superpowers", document, found) if found else None


def _listed(document: Document, title: re.Pattern[str]) -> list[Found]:
    """Return the numbered items, or else the boxes, in the sections with such a title."""
    starts, found = [item.start for item in document.items], list[Found]()
    ends = [*(heading.start for heading in document.headings[1:]), len(document.body.lines)]
    level = 0
    for heading, end in zip(document.headings, ends, strict=False):
        if heading.level <= level:
            level = 0
        if not level and title.fullmatch(heading.text):
            level = heading.level
        if level:
            items = document.items[bisect_left(starts, heading.start) : bisect_left(starts, end)]
            found += _in_section(document, items, end)
    return found


def _in_section(document: Document, items: list[Item], end: int) -> list[Found]:
    """Give each item all that stands before the next: its details are often unindented."""
    outermost, position = [], 0
    for item in items:
        if item.start >= position:
            outermost.append((item.start, document.body.prose[item.start]))
            position = item.end
    heads = [(n, found[1], found[2]) for n, line in outermost if (found := _NUMBERED.match(line))]
    heads = heads or [(n, "1", line) for n, line in outermost if CHECKBOX.match(line)]
    is_lazy = len({number for _, number, _ in heads}) == 1 < len(heads)  # 1. 1. 1.
    tasks, limits = [], [*(start for start, _, _ in heads), end]
    for place, (start, number, text) in enumerate(heads, 1):
        box = CHECKBOX.match(document.body.prose[start])
        ticked, text = (box[1] in TICKS, box[2]) if box else (is_marked_done(text), text)
        label, limit = str(place) if is_lazy else number, limits[place]
        tasks.append(Found(label, undecorated(text), start, limit, ticked, headline=text))
    return tasks
