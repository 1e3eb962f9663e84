"""The findings of a review that is written as text."""

import re
from collections.abc import Iterator

from sdd_hooks.agents.replies.grades import PRAISE, SEVERITY, is_nothing, split_grade, split_tag
from sdd_hooks.agents.replies.lines import clipped, pattern
from sdd_hooks.agents.replies.outline import Node
from sdd_hooks.model.review import Finding
from sdd_hooks.model.text import one_line

_OPEN = pattern(
    r"\b(?-i:(?:NOT|PARTIALLY)[ _](?:FULLY )?(?:ADDRESSED|FIXED|RESOLVED))|(?:^|[—–:：|-] ?)\W{0,3}"
    r"(?:(?:not|partially) (?:addressed|fixed|resolved)|still open|[仍尚]?未(?:解决|处理|修复))"
)
# Code and its values use these words too, as in `Status.RESOLVED` or "timeout: fixed at 30 s".
_WHERE_FIXED = (
    r"`|\S*?[./][a-z]|[\da-f]{7}|(?:th\w+ (?:\w+ )?)?(?:commit|line|round|diff|fix|change)"
)
_SETTLED = pattern(
    r"\b(?-i:ADDRESSED)\b|已(?:解决|处理|修复)"
    r"|(?<!state )(?<!status )(?<![a-z] `)(?<!\w\.)\b(?-i:FIXED|RESOLVED)\b(?! (?:is|are|was)\b)"
    r"|(?:^|[—–→:：|(（-] ?|(?:now|all|findings are) )\W{0,3}(?:addressed|resolved|fixed|closed)"
    rf"(?=$|[.;:)]| [(|—]|(?<!closed) by | (?:at|in|after|by) (?:{_WHERE_FIXED}))"
)
_STATUS = pattern(r"\W*+(?:(?:NOT |PARTIALLY )?ADDRESSED|(?:status|verdict|fixed|状态) ?[:：])")
_FIELD = pattern(r"severity|priority|级别|严重(?:程度|性)")
_NUMBER = re.compile(r"\d++ ?(?:open|remaining)?(?:$|[,，;；、。|/(（个]|\.(?: |$))")
_NAMED = ("gap", "unverified")  # grades whose words are part of what a finding says
_LINE = r"(?:[:：]L?|#L|`?,? \(?lines? )(?P<line>\d{1,9})(?!\d)(?:[-–:]L?\d++)?"
_PATH = (
    r"(?=[^\s:：`]{0,300}?(?:[a-z]/[a-z]|\.[A-Za-z]|[a-z]file\b))"
    r"(?P<path>(?:[\w.@~/\\+\[\]-]|(?<=/)\([\w.-]++\)(?=/))++)"
)
_PLACE = re.compile(rf"(?a)(?<![\w.@~/\\+:\[\]-])\[?{_PATH}{_LINE}")
_LEADING_PLACE = re.compile(rf"`?{_PATH}(?:{_LINE})?`?(?: ?(?:[:：|—–]|-+ ) ?|(?(line) |$))")
_FILE = re.compile(rf"(?i)(?:files?|location|where|文件|檔案|位置) ?[:：] ?`?{_PATH}(?:{_LINE})?`?")
_LABEL = r"(?:(?:plan|brief)[ _‐‑-]?mandated|mandated by the (?:plan|brief)|[计計][划劃][强強]制)"
_MANDATED = re.compile(rf"(?i)(?<!not )(?<!non-)(?<!非){_LABEL}(?!\W{{1,3}}(?:no|false)\b)")
_MANDATED_TAG = re.compile(rf"(?i)^[\[(`]?{_LABEL}(?:[\])`]:?|:| [—–-]) ?")


def earlier_status(node: Node) -> str:
    """Return "open" or "settled" if the node says what became of an earlier finding."""
    fields = (each.text for each in node.children if node.level > 2)
    statuses = [node.text, *filter(_STATUS.match, fields)]
    if any(map(_OPEN.search, statuses)):
        return "open"
    return "settled" if any(map(_SETTLED.search, statuses)) and "❌" not in node.text else ""


def read_findings(holder: Node, listed: str = "") -> Iterator[tuple[Node, Finding]]:
    """Yield the findings under the node, each with a grade. `listed` is that of its list."""
    for node in holder.children:
        grade, rest = split_grade(node.text)
        status = earlier_status(node)
        own = _grade(node, "list" if status == "open" and not listed else listed)
        if node.line.finding:
            yield node, node.line.finding
        elif said := [s for s in node.said if s.label != "part" and s.outcome != "unknown"]:
            listed = "reasons" if said[-1].outcome == "fail" else ""
            if said[-1].sort == "list" and not is_nothing(said[-1].reason):
                yield node, make_finding("list", [said[-1].reason])
            yield from read_findings(node, listed)
        elif status == "settled" and (grade or own or not node.is_title):
            continue
        elif own and rest:
            yield from _with_those_below(node, holder, own, listed)
        else:
            yield from read_findings(node, "" if rest else split_tag(node.text)[0] or grade)


def _with_those_below(
    node: Node, holder: Node, own: str, listed: str
) -> Iterator[tuple[Node, Finding]]:
    """Yield the node as a finding of this grade. A minor one must not hide one that blocks."""
    grade, rest = split_grade(node.text)
    title = f"{holder.text.rstrip(':：')}: {rest}" if listed in _NAMED else rest
    parts = [node.text if grade in _NAMED else title, *(each.text for each in node.below())]
    is_mandated = any(map(_MANDATED.search, (holder.text, node.text, *parts)))
    yield node, make_finding(own, parts, is_mandated)
    if SEVERITY.get(own, "minor") in ("minor", "unverified"):
        yield from (each for each in read_findings(node) if each[1].blocks)


def make_finding(severity: str, parts: list[str], is_mandated: bool = False) -> Finding:
    """Return one finding from its title and the lines under it."""
    title = split_tag(re.sub(r"^#?\d{1,3}(?:[.)]| \|) ", "", parts[0]))[1]
    parts = [_MANDATED_TAG.sub("", title) or title, *parts[1:]]
    place = next(filter(None, map(_FILE.fullmatch, parts[1:])), None)
    if place:
        parts.remove(place.string)
    elif (leading := _LEADING_PLACE.match(parts[0])) and (parts[0][leading.end() :] or parts[1:]):
        place, parts[0] = leading, parts[0][leading.end() :]
    text = re.sub(r"(?<![.:;,!?。：；])\n", "; ", "\n".join(filter(None, parts)))
    prefix = "plan-mandated: " if is_mandated or _MANDATED.search(title) else ""
    text = clipped(prefix + text) or "(no text)"
    if not (place := place or _PLACE.search(text)):
        return Finding(severity, text)
    return Finding(severity, text, one_line(place["path"]), int(place["line"] or 0) or None)


def _grade(node: Node, listed: str) -> str:
    """Return the nearest grade, if it is a finding: its own label, tag or mark, or its list's."""
    text, (label, rest) = node.text, split_grade(node.text)
    if is_nothing(rest) or PRAISE.match(text) or (label and _NUMBER.match(rest)):
        return ""
    is_point = node.line.kind != "text" or text[0] in "[【" or bool(_PLACE.search(text[:100]))
    fields = (each.text for each in node.children if _FIELD.match(each.text))
    tag = next(filter(None, (split_tag(each)[0] for each in (text, *fields))), "")
    if label in SEVERITY.keys() - {"list", "gap"} or (tag and is_point):
        return tag if label in ("", "list", "gap", "notes") else label
    return _grade_by_mark(node, label, listed, is_point=is_point)


def _grade_by_mark(node: Node, label: str, listed: str, *, is_point: bool) -> str:
    text = node.text
    if re.fullmatch("[✅✔✓][^❌]*+", text):
        return ""
    if text.startswith("⚠") and listed in ("", "list", "reasons"):
        return "unverified"
    if label or re.search(r"^❌|❌$|[|:：—-] ?❌", text):
        return listed if listed in SEVERITY else label or "list"
    if listed == "reasons":  # the items that follow a rejection
        return "list" if node.line.kind == "item" else ""
    return listed if is_point or node.is_first else ""
