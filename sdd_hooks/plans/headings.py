"""Superpowers-style plans, where each task is a section such as `### Task 3`, or a step."""

import re
import unicodedata
from bisect import bisect_left, bisect_right

from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.plans.document import Document, Heading, Item, Passage
from sdd_hooks.plans.files import file_list
from sdd_hooks.plans.tasks import (
    CHECKBOX,
    TASK_WORD,
    TICKS,
    Found,
    is_marked_done,
    make_plan,
    undecorated,
)

_NUMERALS = "一二三四五六七八九"
_LABEL = (
    r"(?P<label>(?:[a-z]{1,4}[-.]?)?\d{1,6}(?:bis|[a-z]{0,2})"
    r"(?:[.-](?:\d{1,6}[a-z]?|[a-z]\d{0,3}(?![a-z])))"
    rf"{{0,6}}+|[a-z]|[{_NUMERALS}]?十[{_NUMERALS}]?|[{_NUMERALS}])(?![a-z\d])"
)
_TITLE = (
    r" ?(?P<remark>[(\[（【][^()\[\]（）]*[)\]）】])? ?"
    r"(?P<separator>[:：.．、)—–·|]+|-+)? ?(?P<title>.*)"
)
_TASK = re.compile(rf"(?i)\W*(?:\d[\d.]* )?{TASK_WORD}(?:[ #-]+|(?![a-z])){_LABEL}{_TITLE}")
_NUMBERED = re.compile(rf"(?i)\W*(?:(?:step|phase|步骤|步驟|ステップ) ?)?{_LABEL}{_TITLE}")
_STEP_WORD = r"(?:step|phase|stage|步[骤驟]|[阶階]段|ステップ|フェーズ)"
_STEP = re.compile(
    rf"(?i)\W*(?:\d[\d.]* )?(?:{_STEP_WORD}(?:[ #-]+|(?![a-z]))|第 ?(?=.{{1,3}} ?(?:步|[阶階]段)))"
    rf"{_LABEL}(?: ?(?:步[骤驟]?|[阶階]段))?{_TITLE}"
)
_TASK_SECTION = re.compile(
    rf"(?i){TASK_WORD}|implementation steps|^steps$|步[骤驟]$|実装手順|实[施现]步骤"
)
_ABOUT_A_TASK = re.compile(
    r"(?i)(?:success|summary|notes?|results?|status|review|details|verification|checklist)"
    r"(?: criteria)?|(?:and|to|through|vs|&) .*"
    r"|完成(?:标准|条件|情况|记录|报告|总结)?|总结|验收(?:标准|条件|记录|结果|清单)?"
)
_PART_OF_A_TASK = re.compile(
    r"(?i)\W*(?:steps?\b|步[骤驟]|ステップ|(?:files?|文件)\W*?(?:$|[:：]))"
)
_CLOSING = re.compile(
    r"(?i)\W*(?:self[- ]review(?! *:)|execution (?:handoff|options|order)|plan complete"
    r"|post[- ](?:completion|impl)|appendix|task (?:summary|dependenc)|自检|自审|执行交接|附录)"
)
_BOLD_LEVEL = 7
_AFTER_THE_NAME = r"(?: ?[(（].*)?\W*"
_TASKS = re.compile(
    rf"(?i)[\W\d]*(?:implementation |实[施现]|开发)?{TASK_WORD}s?"
    rf"(?: list| breakdown|列表|清[单單]|分解|拆[分解]|一覧)?{_AFTER_THE_NAME}"
)
_STEPS = re.compile(
    rf"(?i)[\W\d]*(?:(?:implementation |plan )?steps|(?:实[施现]|执行)?步[骤驟]){_AFTER_THE_NAME}"
)
_NUMBERED_ITEM = re.compile(r" {0,3}(\d{1,6})[.)] +(.*)")


class _Start(NamedTuple):
    heading: Heading
    label: str
    title: str
    punctuated: bool


def read(path: str, document: Document) -> Plan | None:
    """Read the sections that call themselves tasks: `Task 3`."""
    return _plan(path, document, _named(document.headings))


def read_loosely(path: str, document: Document) -> Plan | None:
    """Read tasks in bold type, or sections that are only numbered."""
    bold = [
        Heading(number, _BOLD_LEVEL, line)
        for number, line in enumerate(document.body.prose)
        if line.startswith("**")
    ]
    return _plan(path, document, _named(bold) or _numbered(document))


def _read_steps(path: str, document: Document) -> Plan | None:
    """Read the sections of the highest level that call themselves steps or phases."""
    starts = [start for heading in document.headings if (start := _start(_STEP, heading))]
    # One alone above others is the plan's title, or its only phase.
    while len(top := _of_highest_level(starts)) == 1 < len(starts) and top[0] == starts[0]:
        del starts[0]
    is_mere_mention = len(top) == 1 and (top[0].heading.level == 1 or top[0].label != "1")
    return None if is_mere_mention else _plan(path, document, _without_remarks(top))


def _of_highest_level(starts: list[_Start]) -> list[_Start]:
    level = min((start.heading.level for start in starts), default=0)
    return [start for start in starts if start.heading.level == level]


def _start(pattern: re.Pattern[str], heading: Heading) -> _Start | None:
    if not (match := pattern.match(undecorated(heading.text))):
        return None
    title = f"{match['remark'] or ''} {match['title']}".strip()
    return _Start(heading, _in_digits(match["label"]), title, bool(match["separator"]))


def _in_digits(label: str) -> str:
    if label[0] not in _NUMERALS + "十":
        return unicodedata.normalize("NFKC", label)
    tens, ten, units = label.rpartition("十")
    values = {numeral: value for value, numeral in enumerate(_NUMERALS, 1)}
    number = values.get(units, 0)
    if ten:
        number += 10 * values.get(tens, 1)
    return str(number)


def _named(headings: list[Heading]) -> list[_Start]:
    starts = [start for heading in headings if (start := _start(_TASK, heading))]
    if len(starts) > 1 and starts[0].heading.level == 1 < min(s.heading.level for s in starts[1:]):
        del starts[0]  # the plan's own title
    return _without_remarks(starts)


def _without_remarks(starts: list[_Start]) -> list[_Start]:
    """Drop the headings that only speak of a task, such as `Task 1 results`."""
    seen = {start.label.lower() for start in starts if start.punctuated}
    lettered = any(start.label.lower() == "a" for start in starts)
    tasks = []
    for start in starts:
        if start.label.isalpha() and not lettered:
            continue  # "Task N" in a template
        if start.punctuated or not (
            start.label.lower() in seen or _ABOUT_A_TASK.fullmatch(start.title)
        ):
            seen.add(start.label.lower())
            tasks.append(start)
    return tasks


def _numbered(document: Document) -> list[_Start]:
    """Return the numbered sections of one level: under `## Tasks`, or else those with files."""
    under_tasks, numbered, listing, section = [], [], [], None
    ends = [heading.start for heading in document.headings[1:]] + [len(document.body.lines)]
    for heading, end in zip(document.headings, ends, strict=False):
        if section and heading.level <= section:
            section = None
        start = _start(_NUMBERED, heading)
        if start and not start.label.isalpha():
            numbered.append(start)
            if section:
                under_tasks.append(start)
            if file_list(document.body.cut(heading.start, end)):
                listing.append(heading.level)
        if not section and _TASK_SECTION.search(heading.text):
            section = heading.level if heading.level > 1 or len(heading.text) < 7 else None
    candidates = under_tasks or (numbered if listing else [])
    levels = {start.heading.level for start in candidates}
    level = min(levels.intersection(listing) or levels, default=0)
    return [start for start in candidates if start.heading.level == level]


def _plan(path: str, document: Document, starts: list[_Start]) -> Plan | None:
    if not starts:
        return None
    positions = [heading.start for heading in document.headings]
    limits = [start.heading.start for start in starts[1:]] + [len(document.body.lines)]
    found: list[Found] = []
    for (heading, label, title, _), limit in zip(starts, limits, strict=True):
        inside = slice(bisect_right(positions, heading.start), bisect_right(positions, limit - 1))
        end = next((h.start for h in document.headings[inside] if _ends(heading, h)), limit)
        if heading is starts[-1].heading:
            # A rule ends the last task, unless the others have rules inside them too.
            earlier = (document.body.cut(task.start, task.end).text for task in found)
            rules_divide = not any("\n---\n" in text for text in earlier)
            passage = document.body.cut(heading.start, end)
            end = heading.start + _before_closing_words(passage, rules_divide=rules_divide)
        boxes = [
            box[1] for box in map(CHECKBOX.match, document.body.prose[heading.start : end]) if box
        ]
        # Some plans put a check mark on every heading, done or not: the boxes know better.
        ticked = TICKS.issuperset(boxes) if boxes else is_marked_done(heading.text)
        found.append(Found(label, title, heading.start, end, ticked))
    return make_plan(path, "superpowers", document, found)


def _ends(task: Heading, heading: Heading) -> bool:
    if heading.level == task.level:
        return not _PART_OF_A_TASK.match(heading.text)
    return heading.level < task.level


def _before_closing_words(task: Passage, *, rules_divide: bool) -> int:
    """Return where the last task ends, if no heading of the task's rank follows it."""
    end = len(task.prose)
    for number, line in enumerate(task.prose[1:], 1):
        if line.startswith(("#", "**")) and _CLOSING.match(line):
            return min(end, number)
        if _PART_OF_A_TASK.match(line.removeprefix("- [x]")) or "git add" in task.lines[number]:
            end = len(task.prose)
        elif line == "---" and rules_divide and end > number and any(task.lines[1:number]):
            end = number
    return end


def read_plain(path: str, document: Document) -> Plan | None:
    """Read a plan that never says "Task 1": its steps or phases, or a numbered list."""
    sections = _read_steps(path, document)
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
    heads = [
        (n, found[1], found[2]) for n, line in outermost if (found := _NUMBERED_ITEM.match(line))
    ]
    heads = heads or [(n, "1", line) for n, line in outermost if CHECKBOX.match(line)]
    is_lazy = len({number for _, number, _ in heads}) == 1 < len(heads)  # 1. 1. 1.
    tasks, limits = [], [*(start for start, _, _ in heads), end]
    for place, (start, number, text) in enumerate(heads, 1):
        box = CHECKBOX.match(document.body.prose[start])
        ticked, text = (box[1] in TICKS, box[2]) if box else (is_marked_done(text), text)
        label, limit = str(place) if is_lazy else number, limits[place]
        tasks.append(Found(label, undecorated(text), start, limit, ticked, headline=text))
    return tasks
