"""The findings of a review that is written as text."""

import re

from sdd_hooks.agents.replies.chinese import pattern
from sdd_hooks.agents.replies.grades import is_nothing, split_grade, split_tag
from sdd_hooks.agents.replies.lines import clipped
from sdd_hooks.agents.replies.outline import Entry
from sdd_hooks.model.review import Finding
from sdd_hooks.model.text import one_line

_OPEN = pattern(
    r"\b(?-i:(?:NOT|PARTIALLY)[ _](?:FULLY )?(?:ADDRESSED|FIXED|RESOLVED))|(?:^|[—–:：|-] ?)\W{0,3}"
    r"(?:(?:not|partially) (?:addressed|fixed|resolved)|still open|[仍尚]?未(?:解决|处理|修复))"
)
_SETTLED = pattern(
    r"\b(?-i:ADDRESSED|FIXED|RESOLVED)\b|已(?:解决|处理|修复)|(?:^|[—–→:：|(（-] ?|(?:now|all"
    r"|findings are) )\W{0,3}"
    r"(?:addressed|resolved|fixed|closed)(?=$|[.;:)]| [(|—]| (?:at|in|by|after) )"
)
_STATUS = pattern(r"(?-i:ADDRESSED)|^(?:status|verdict|fixed|状态) ?[:：]")
_NUMBER = re.compile(r"\d++ ?(?:$|[,，;.|/(个])")
_LINE = r"(?:[:：]L?|#L|`?,? \(?lines? )(?P<line>\d{1,9})(?!\d)(?:[-–:]L?\d++)?"
_PATH = r"(?=[^\s:：`]{0,300}?(?:[a-z]/[a-z]|\.[A-Za-z]|[a-z]file\b))(?P<path>[\w.@~/\\+\[\]-]++)"
_PLACE = re.compile(rf"(?a)(?<![\w.@~/\\+:\[\]-])\[?{_PATH}{_LINE}")
_LEADING_PLACE = re.compile(rf"`?{_PATH}(?:{_LINE})?`?(?: ?(?:[:：|—–]|-+ ) ?|(?(line) |$))")
_FILE = re.compile(rf"(?i)(?:files?|location|where|文件|檔案|位置) ?[:：] ?`?{_PATH}(?:{_LINE})?`?")
_LABEL = (
    r"(?:(?:plan|brief)[ _‐‑–-]?mandated|mandated by the (?:plan|brief)|[计計][划劃畫][强強]制)"
)
_MANDATED = re.compile(rf"(?i)(?<!not )(?<!non-)(?<!非){_LABEL}(?!\W{{1,3}}(?:no|false)\b)")
_MANDATED_TAG = re.compile(rf"(?i)^[\[(`]?{_LABEL}(?:[\])`]:?|:| [—–-]) ?")


def earlier_status(entry: Entry) -> str:
    """Return "open" or "settled" if the entry says what became of an earlier finding."""
    statuses = [entry.parts[0], *filter(_STATUS.search, entry.parts[1:]), entry.section.title]
    if any(map(_OPEN.search, statuses)):
        return "open"
    return "settled" if any(map(_SETTLED.search, statuses)) and "❌" not in statuses[0] else ""


def read_finding(entry: Entry) -> Finding | None:
    """Return the entry as a finding, if it is one, with its grade in place of a severity."""
    title, section, status = entry.parts[0], entry.section, earlier_status(entry)
    grade, rest = split_grade(title)
    if entry.opens and section.topic != "finding":
        lists = entry.statements and entry.statements[-1].sort == "list"
        grade, rest = ("list", entry.statements[-1].reason) if lists else ("", "")
    parts = [part for part in (rest, *entry.parts[1:]) if part]
    if entry.line.finding:
        return entry.line.finding
    if not parts or is_nothing(parts[0]) or status == "settled" or (grade and _NUMBER.match(rest)):
        return None
    if grade in ("gap", "unverified"):  # these words are part of what it says
        parts = entry.parts
    elif section.grade in ("gap", "unverified"):
        parts[0] = f"{section.title.rstrip(':：')}: {parts[0]}"
    grade = _grade(entry, grade) or ("list" if status == "open" else "")
    is_mandated = any(map(_MANDATED.search, (section.title, *entry.parts)))
    return make_finding(grade, parts, is_mandated) if grade else None


def make_finding(severity: str, parts: list[str], is_mandated: bool = False) -> Finding:
    """Return one finding from its title and the lines under it."""
    title = split_tag(re.sub(r"^#?\d{1,3}(?:[.)]| \|) ", "", parts[0]))[1]
    parts = [_MANDATED_TAG.sub("", title) or title, *parts[1:]]
    place = next(filter(None, map(_FILE.fullmatch, parts[1:])), None)
    if place:
        parts.remove(place.string)
    elif (leading := _LEADING_PLACE.match(parts[0])) and (parts[0][leading.end() :] or parts[1:]):
        place, parts[0] = leading, parts[0][leading.end() :]
    text = re.sub(r"(?<![.:;,!?。：；])\n(?! )", "; ", "\n".join(filter(None, parts)))
    prefix = "plan-mandated: " if is_mandated or _MANDATED.search(title) else ""
    text = clipped(prefix + text) or "(no text)"
    if not (place := place or _PLACE.search(text)):
        return Finding(severity, text)
    return Finding(severity, text, one_line(place["path"]), int(place["line"] or 0) or None)


def _grade(entry: Entry, label: str) -> str:
    """Return the nearest grade: the entry's own label or tag, its mark, or its section's."""
    title, listed = entry.parts[0], entry.section.grade
    is_item = entry.line.kind == "item" or entry.section.topic == "finding"
    is_item = (
        is_item or title.startswith(("[", "【", "Severity")) or bool(_PLACE.search(title[:100]))
    )
    tag = next(filter(None, (split_tag(part)[0] for part in entry.parts)), "")
    if listed == "notes" and not tag:
        tag = split_grade(title.partition(" ")[0])[0]
    if label not in ("", "list", "gap", "notes"):
        return label
    if tag and is_item:
        return tag
    if re.fullmatch("[✅✔✓][^❌]*+", title):
        return ""
    if title.startswith("⚠") and listed in ("", "list"):
        return "unverified"
    if label or re.search(r"^❌|❌$|[|:：—-] ?❌", title):
        return listed if listed not in ("", "notes") else label or "list"
    return listed if is_item or (entry.is_first and title[-1:] not in ":：") else ""
