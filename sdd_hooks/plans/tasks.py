"""What the readers of all formats share: titles, and the making of tasks and plans."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator

from sdd_hooks.model.file_kinds import has_known_ending, language
from sdd_hooks.model.patterns import is_absolute
from sdd_hooks.model.plan import Box, Plan, PlanTask, task_id
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import start_of
from sdd_hooks.plans.document import Document, Passage, passage_of
from sdd_hooks.plans.files import Entry, file_list, headline_paths, mentioned_paths
from sdd_hooks.plans.words import base_folder, staged_paths

TASK_WORD = r"(?:task|任务|任務|タスク|tarea|tarefa|tâche|aufgabe|задача|작업|태스크)"
CHECKBOX = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+\[(.?)\](?!\()\\?\*?(?!\*\S)\s*(.*)")
TICKS = frozenset("xX✓✔✅")

_PARALLEL = re.compile(r"(?i)(?<![\w\])])[\[(]P[\])]|\]\[P\]")
_WAVE = re.compile(r"(?i)\W*wave \w+\b(?!.*(?:sequential|serial|in order))")
_MAX_TITLE_CHARS = 1000
_MAX_BOX_CHARS = 200
_DONE = r"(?:done|completed?|finished|implemented|已完成|完成|完了|済み?)"
_STATE = rf"(?:{_DONE}|todo|wip|in[ -]progress|pending|blocked|skipped|deferred|进行中|待办|未完成)"
_MARK = "[✅✔✓☑☐⬜⏳🚧🔄❌🟢🟡🔴⏸]\ufe0f?"
_DECORATION = re.compile(
    rf"(?i)^\[[ x~-]\]|\[[ x]\]$|~~|<!--.*"
    rf"|[(\[（【] ?(?:{_MARK} ?)?{_STATE}"
    rf"(?:(?:[,，](?! ?(?:{_STATE}|active|open|failed|all)\b)"  # else it is a list of states
    rf"|:| [-—\d]| in | on )[^()\[\]]{{0,60}})?[)\]）】]"
    rf"|(?:[-—–] )?{_MARK} ?\**{_STATE}\b\**(?: ?\([^()]{{0,60}}\))?(?=$|:)"
    rf"|[-—–] \**{_STATE}\**(?= ?(?:{_MARK})?$)"
    rf"|(?-i:\b(?:DONE|COMPLETED?)\b(?= ?(?:{_MARK})?$)|^DONE\b)"
    rf"|(?:[-—–] )?{_MARK}$|{_MARK}"
)
# All that may stand before a mark at the start of a title, and after one at its end.
_LEAD = re.compile(
    rf"(?i)[\W_]*(?:\d[\d.]*\W*)?(?:(?:{TASK_WORD}|step|phase|stage|步[骤驟]|[阶階]段|ステップ|第)"
    r"[ #-]*(?:[a-z\d.-]+|\w{1,3})\W*)?"
)
_TAIL = re.compile(r"[\s*_:：.。—–-]*(?:[(（\[][^()]*[)）\]]|\d[\d/-]{5,})?[\s*_]*")
_SPEAKS_OF_IT = re.compile(r"(?i)(?:\b(?:an?|the|as|to|is|with|or|and) |[`\"“「])$")
_CHECK = re.compile(
    r"\s*(?:(?:[-*+]|\d+[.)]) (?:\[.\] )?)?\*\*Check(?::\*\*|\*\*:) *"
    r"(`++)(?:\$ )?(?P<command>.+?)(?<!`)\1"
    # After any other words, the span may be a name, or a command that is meant to fail.
    r"(?: (?:passes|succeeds|(?:must|should) pass|exits 0))?\.?\s*"
)
_NO_COMMAND = re.compile(
    r"(?!R(?:script)? )[A-Z][A-Za-z]*(?:[\s:,.]|$)"  # a sentence or a name: MISSING, GET /health
    r"|(?i:n/a|none)\b|echo\W+MISSING\b|<!--|$"
    r"|(?!\./)\S*(?:/|\(\)|:\d[\d-]*)$"  # a folder, a function, or a line of a file
    r"|[^'\"]*<[a-z][\w -]*>"  # it has a blank to fill in
)
_FOR_A_PERSON = re.compile(
    r"(?i)checkpoint: ?(?:human-\w+|decision$)|[\[(]human(?:[ -]only)?[\])]"
    r"|(?:^|checkpoint\W+)(?:human|user manual)[ -]"
    r"(?:checkpoint|verification|verify|review|approval|sign-?off|action|gate)(?: required)?"
    r"(?:$| ?[:(—–']| - | (?:of|before) )"
)


class Found(NamedTuple):
    """A task, as the reader of its format found it."""

    label: str
    title: str
    start: int
    end: int
    ticked: bool = False
    entries: list[Entry] | None = None  # if the format has a file list of its own
    headline: str = ""  # a sentence that declares files where there is no list
    parents: tuple[str, ...] = ()  # the items that it is a part of
    parent_starts: tuple[int, ...] = ()  # their lines
    parallel_group: int = 0
    checks: tuple[str, ...] = ()  # if the format has its own way to give them
    is_checkpoint: bool = False


class Record(NamedTuple):
    """A task of a plan that is data, and no Markdown."""

    label: str
    title: str
    text: str
    line: int
    ticked: bool
    part_of: str = ""


def undecorated(text: str) -> str:
    """Return a title without the marks of progress that are added as the work goes on."""
    text = _DECORATION.sub(_unless_in_title, " ".join(text[:_MAX_TITLE_CHARS].split()))
    return " ".join(re.sub(r"(?<![/*])(?!(?<=\d)\*\*\w)\*\*(?!/)", "", text).split()).strip(" :：")


def _unless_in_title(mark: re.Match[str]) -> str:
    return mark[0] if re.fullmatch(_MARK, mark[0]) and not _is_at_an_edge(mark) else " "


def _is_at_an_edge(mark: re.Match[str]) -> bool:
    """Tell a mark of progress from a part of the title, as in "Show a ✓ when saved"."""
    before = _DECORATION.sub("", mark.string[: mark.start()])
    after = _DECORATION.sub("", mark.string[mark.end() :])
    if _SPEAKS_OF_IT.search(before):
        return False
    return bool(_LEAD.fullmatch(before) or (mark[0] != "~~" and _TAIL.fullmatch(after)))


def is_marked_done(heading: str) -> bool:
    found = _DECORATION.finditer(heading[:_MAX_TITLE_CHARS])
    marks = " ".join(mark[0] for mark in found if _is_at_an_edge(mark))
    return re.search(rf"(?i)\[x\]|~~|[✅✔✓☑]|(?<!未){_DONE}", marks) is not None


def make_plan(path: str, format: str, document: Document, found: list[Found]) -> Plan:
    """Build the plan. Its context is all that stands before or between the tasks."""
    context, position = [], 0
    for task in found:
        context.append(_without_rule(document.body.cut(position, task.start).text))
        position = max(position, task.end)
    names = (h.text for h in document.headings if h.start < found[0].start)
    base = base_folder(document.body.prose[: found[0].start])
    tasks = (
        _make_task(task, document.body.cut(task.start, task.end), base)
        for task in _with_groups(document, found)
    )
    return Plan(
        path=path,
        format=format,
        title=undecorated(next(names, "")),
        context="\n\n".join(filter(None, context)),
        tasks=_with_distinct_ids(list(tasks)),
        loose_boxes=tuple(_loose_boxes(document.body.prose, found)),
        doubts=tuple(document.doubts),
    )


def _with_groups(document: Document, found: list[Found]) -> Iterator[Found]:
    """Give a group to the tasks of a section that are marked [P], or to all if it is a wave."""
    owned = {line for task in found for line in range(task.start, task.end)}
    sections = [heading for heading in document.headings if heading.start not in owned]
    starts = [heading.start for heading in sections]
    for task in found:
        number = bisect_right(starts, task.start)
        in_wave = number and _WAVE.match(sections[number - 1].text)
        is_marked = in_wave or _PARALLEL.search(f"{document.body.prose[task.start]} {task.title}")
        yield task._replace(parallel_group=number + 1) if is_marked else task


def plan_of_records(
    path: str, format: str, title: str, context: str, records: list[Record]
) -> Plan:
    """Build a plan whose tasks are data. Their text is still prose, and gives their files."""
    tasks = []
    for label, name, text, line, ticked, part_of in records:
        passage, name = passage_of(text), undecorated(name)
        parents = tuple(filter(None, [part_of]))
        found = Found(
            label.replace("_", "-"), name, line - 1, line, ticked, headline=name, parents=parents
        )
        tasks.append(_make_task(found, passage, None))
    return Plan(path, format, title, context, _with_distinct_ids(tasks))


def _loose_boxes(prose: list[str], found: list[Found]) -> Iterator[Box]:
    """Yield the open boxes that neither stand in an open task nor head one."""
    owned: set[int] = set()
    for task in found:
        if not task.ticked:
            owned.update(range(task.start, task.end), task.parent_starts)
    for number, line in enumerate(prose):
        if number in owned or not (box := CHECKBOX.match(line.lstrip("> \t"))):
            continue
        mark, text = box.groups()
        if mark not in TICKS and not mark.isalnum():  # `[1]` and `[P]` are no boxes
            yield Box(number + 1, start_of(text, _MAX_BOX_CHARS))


def _make_task(found: Found, passage: Passage, base: str | None) -> PlanTask:
    listed = file_list(passage) if found.entries is None else found.entries
    entries, mentioned = _read_paths(found, passage, listed)
    files = _unique(entry.path for entry in entries)
    if base := base_folder(passage.prose) or base:
        written = [path for path in (*files, *mentioned) if not path.startswith(("/", base + "/"))]
        mentioned += (f"{base}/{path}" for path in written)
    text = _without_rule(passage.text)
    return PlanTask(
        task_id=task_id(found.label),
        label=found.label,
        title=found.title,
        text=text + "".join(f"\n\nPart of: {parent}" for parent in found.parents),
        files=files,
        ticked=found.ticked,
        line=found.start + 1,
        mentioned=_unique(mentioned),
        staged=_unique(path for path in staged_paths(text) if not is_absolute(path)),
        created=_unique(entry.path for entry in entries if entry.action == "create"),
        modified=_unique(entry.path for entry in entries if entry.action == "modify"),
        deleted=_unique(entry.path for entry in entries if entry.action == "delete"),
        parallel_group=found.parallel_group,
        checks=distinct(filter(_is_command, [*found.checks, *_check_lines(passage, listed or [])])),
        is_checkpoint=found.is_checkpoint or (not files and _is_for_a_person(found)),
    )


def _is_command(text: str) -> bool:
    is_file = " " not in text and has_known_ending(text) and language(text) != "sh"
    return not _NO_COMMAND.match(text) and (text.startswith("./") or not is_file)


def _check_lines(task: Passage, listed: list[Entry]) -> Iterator[str]:
    """Yield the command of each `**Check:**` line, as it is written and however long."""
    # In a file list, "Check" heads a file that is only to be read, though it may be a script.
    read = {entry.path for entry in listed if entry.action == "read"}
    for line, prose in zip(*task, strict=True):
        check = _CHECK.fullmatch(line) if prose else None
        if check and check[1] not in check["command"] and check["command"] not in read:
            yield check["command"].strip()


def _is_for_a_person(task: Found) -> bool:
    """It must say so. Kiro's "Checkpoint - Ensure all tests pass" is an agent's work."""
    return any(map(_FOR_A_PERSON.search, (task.title, task.headline)))


def _read_paths(
    found: Found, passage: Passage, entries: list[Entry] | None
) -> tuple[list[Entry], list[str]]:
    """Return the changes that a task declares, and the other paths that its text gives it."""
    mentioned: list[str] = []
    if entries is None:
        mentioned = list(mentioned_paths([*passage.prose, *found.parents]))
        entries = [Entry(path, "") for path in headline_paths(found.headline)]
    changes = [entry for entry in entries if entry.action != "read"]
    declared = [entry for entry in changes if not is_absolute(entry.path)]
    # Beside relative paths, an absolute one is there because it is in another repository.
    mentioned = [path for path in mentioned if not is_absolute(path)] or mentioned
    if not declared:
        mentioned += (entry.path for entry in changes)
    return declared, mentioned


def _with_distinct_ids(tasks: list[PlanTask]) -> tuple[PlanTask, ...]:
    """Rename the second task 3 to `task-3_2`. No label holds an underscore, so none clashes."""
    seen = Counter[str]()
    for index, task in enumerate(tasks):
        seen[key := task.task_id.casefold()] += 1
        if seen[key] > 1:
            tasks[index] = task._replace(task_id=f"{task.task_id}_{seen[key]}")
    return tuple(tasks)


def _without_rule(text: str) -> str:
    return text.removesuffix("\n---").removeprefix("---").strip("\n")


def _unique(paths: Iterable[str]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for path in paths:
        spellings.setdefault(path.rstrip("/"), path)
    return tuple(spellings.values())
