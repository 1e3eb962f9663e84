"""A reply as entries under sections, with the verdicts that are the reply's own."""

import re
from itertools import dropwhile, pairwise
from typing import NamedTuple

from sdd_hooks.agents.replies.chinese import pattern
from sdd_hooks.agents.replies.grades import is_nothing, split_grade, split_tag
from sdd_hooks.agents.replies.lines import Line
from sdd_hooks.agents.replies.statements import Statement, read_label, read_statements
from sdd_hooks.model.review import TASK_STAGES

_CAPTION, _FINDING = 7, 8  # the levels of captions, below every heading's
_ASPECT = pattern(
    r"\b(?:(?:py)?test|check|verif|valida|criteri|lint|build|suite|run\b|output|ci\b|evidence"
    r"|securit|performance|doc|style|naming|coverage|previous|prior\b)|测试|验证|安全|性能|文档"
)
_PRAISE = pattern(r"\W*+(?:positive |(?:strengths|recommendations|reasoning|notes|优点|亮点)\W*$)")
_PAST = pattern(r"(?:initial|previous|prior|earlier|original) verdict|red\b|[上前]一?轮结论")
_NEW_ROUND = pattern(r"re-?review(?! of the)|\b(?:round [2-9]|fix (?:round|wave))|复(?:审|核|查)")
_CITES = pattern(r"\b(?:says|said|wrote|claims|claimed|states|prints|printed|reports?):$")


class Section(NamedTuple):
    level: int = 0
    topic: str = ""  # an "aspect" such as tests, a "finding" or "other"; else the whole change
    stage: str = ""
    label: str = ""  # the kind of verdict that it announces
    grade: str = ""  # of what it lists; "" where lists are no findings
    title: str = ""


class Entry(NamedTuple):
    line: Line  # the first of a title, paragraph, list item or table row, or of a titled finding
    parts: list[str]  # its lines; one that only carries a sentence on starts with a space
    section: Section
    statements: list[Statement]
    opens: bool = False  # it is the first line of that section
    is_first: bool = False  # right under a title

    @property
    def text(self) -> str:
        return " ".join(self.parts)


def read_outline(lines: list[Line]) -> list[Entry]:
    """Return the entries of the reply's last round, in order."""
    sections, entries = [Section()], [Entry(Line("blank"), [""], Section(), [])]
    for before, line in pairwise([Line("blank"), *lines]):
        last = entries[-1]
        is_first = last.opens and not last.statements and before.kind != "quoted"
        is_past = _PAST.match(sections[-1].title) and not re.match(
            r"(?i)(?:final )?verdict", line.text
        )
        if line.kind == "rule":
            sections = [each for each in sections if not each.topic and each.level < _CAPTION]
        elif line.is_prose and (line.level or not is_past):
            wraps = before.is_prose and line.kind == "text" and not is_first
            entry = _entered(line, _statements(line, last, is_first, wraps), sections)
            if not _continued(last, entry, wraps):
                entries.append(entry._replace(is_first=is_first))
    return _last_round(entries[1:])


def own_statements(entries: list[Entry]) -> list[Statement]:
    """Return the verdicts in order, less what only passes a part or is too weak to be one."""
    said = [each for entry in entries for each in entry.statements]
    own = [s for s in said if s.label not in ("part", "section") or s.outcome == "fail"]
    if not all(entry.opens or entry.section.grade for entry in entries):  # it says more than that
        own = [s for s in own if (s.label, s.outcome, s.sort) != ("result", "pass", "")]
    return own + _closing(entries, [each for each in said if each.label == "section"])


def _closing(entries: list[Entry], sectional: list[Statement]) -> list[Statement]:
    """Return a lone verdict under the last heading, which is where a reply's own one falls."""
    last = entries[max((n for n, entry in enumerate(entries) if entry.line.level), default=0) :]
    if len(sectional) != 1 or not any(sectional[0] in entry.statements for entry in last):
        return []
    return sectional if sectional[0].sort == "approval" or last[0].section.topic != "aspect" else []


def _last_round(entries: list[Entry]) -> list[Entry]:
    """Return only the re-review, if one with a verdict of its own was added under a rejection."""
    fails = [n for n, e in enumerate(entries) if any(s.outcome == "fail" for s in e.statements)]
    later = entries[fails[-1] + 1 :] if fails else []
    latest = list(dropwhile(lambda e: not (e.line.level and _NEW_ROUND.search(e.text)), later))
    is_lifted = any(s.is_firm and s.outcome == "pass" for e in latest for s in e.statements)
    return latest if is_lifted else entries


def _statements(line: Line, last: Entry, is_first: bool, wraps: bool) -> list[Statement]:
    """Return the line's verdicts, as the answer to the title above it if it can be one."""
    text = line.text
    is_answer = read_statements(text) if line.level else not split_grade(text)[0]
    above = last.section.label if is_first and is_answer else ""
    if line.kind == "item" and above in TASK_STAGES and not re.match(r"❌|\W*+\w*+\W*+$", text):
        above = ""  # one point of a checklist
    said = read_statements(text, "verdict" if text[0] == "❌" and not last.parts[0] else above)
    is_a_parts = bool(is_first and last.section.topic and not line.level)
    return [
        each
        for each in said
        if not (_PAST.match(text) or _is_anothers(each, line, last.parts[-1], wraps, is_a_parts))
    ]


def _is_anothers(said: Statement, line: Line, before: str, wraps: bool, is_a_parts: bool) -> bool:
    """Tell whether the words, unless they reject, are a part's, a checklist's or someone else's."""
    if said.outcome == "fail" or line.nested or _CITES.search(before):
        return said.outcome != "fail"
    if is_a_parts:
        return not said.stage and said.label != "closing"
    if said.outcome != "pass" or said.label:
        return line.level == 1 and said.outcome == "unknown"  # a title with the word "verdict"
    is_a_test = wraps and before[-1] not in ".。" and _ASPECT.search(before)
    is_a_check = not said.sort and bool((line.kind == "item" and before + said.reason) or is_a_test)
    return is_a_check or (wraps and line.text[0].islower())


def _entered(line: Line, said: list[Statement], sections: list[Section]) -> Entry:
    """Return the line as an entry, having closed and opened the sections that it does."""
    outer = [each for each in sections if not line.level or each.level < line.level][-1]
    if opened := None if line.nested else _section(line, said) or _titled(line, outer):
        sections[:] = [each for each in sections if each.level < opened.level]
    around = sections[-1]
    if opened:
        topic = "aspect" if around.topic == "aspect" and not opened.grade else opened.topic
        sections.append(opened._replace(topic=topic, stage=opened.stage or around.stage))
    return Entry(line, [line.text], sections[-1], [_placed(s, around) for s in said], bool(opened))


def _placed(said: Statement, around: Section) -> Statement:
    """Return the statement as one on its section, unless its own label says what it is about."""
    if said.stage or said.label in ("closing", "overall"):
        return said
    is_sectional = around.topic and said.outcome != "fail" and said.label not in ("part", "result")
    return said._replace(stage=around.stage, label="section" if is_sectional else said.label)


def _section(line: Line, said: list[Statement]) -> Section | None:
    """Return the section that a verdict opens, or a title that announces one."""
    level, (label, answer) = line.level or _CAPTION, read_label(line.text)
    for each in reversed(said):
        if each.outcome in ("pass", "fail") and each.label != "part":
            stage = each.stage if each.stage in TASK_STAGES else ""
            return Section(level, "", stage, "verdict", "list" if each.outcome == "fail" else "")
    if label in ("", "part") or not (line.level or (line.kind == "caption" and not answer)):
        return None
    return Section(level, "", label if label in TASK_STAGES else "", "" if answer else label)


def _titled(line: Line, outer: Section) -> Section | None:
    """Return the section under any other title: a list of findings, one finding, or a topic."""
    text, level, (grade, rest) = line.text, line.level or _CAPTION, split_grade(line.text)
    if line.kind not in ("heading", "caption"):
        return None
    if grade and is_nothing(rest):
        return Section(level, "other", grade=split_tag(text)[0] or grade, title=text)
    if not (is_nothing(text) or _PRAISE.match(text)):
        is_field = outer.grade and text.endswith((":", "："))
        if is_field or (outer.topic == "finding" and outer.level < _CAPTION):
            return None
        if outer.grade or grade or split_tag(text)[0]:
            return Section(line.level or _FINDING, "finding", grade=outer.grade)
    topic = "aspect" if _ASPECT.search(text) else "other"
    return Section(level, "" if line.level == 1 or _NEW_ROUND.search(text) else topic, title=text)


def _continued(last: Entry, entry: Entry, wraps: bool) -> bool:
    """Add the entry's line to the last one if it only carries that on, and tell whether it did."""
    text, grade = entry.text, split_grade(entry.text)[0]
    if entry.statements or entry.opens or grade in ("critical", "important"):
        return False
    is_new = grade or re.match(r"[⚠❌✅\[]|Reasoning|`?[\w./-]++:\d++`?(?::| [—-])", text)
    is_inside = last.section.topic == "finding" or (entry.line.nested and not last.opens)
    if continues := is_inside or (wraps and not is_new):
        last.parts.append(f" {text}" if wraps and ":" not in text[:20] else text)
    return continues
