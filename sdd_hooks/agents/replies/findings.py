"""The words in which reviewers grade, place and settle findings."""

import re

from sdd_hooks.agents.replies.lines import INVISIBLE
from sdd_hooks.model.review import MAX_FINDING_CHARS, Finding
from sdd_hooks.model.text import one_line

_GRADES = {
    "critical": r"critical|blockers?|[严嚴]重|致命|[关關][键鍵]",
    "important": r"important|major|high|medium|blocking|(?:must|should)[ -]fix|重要"
    r"|必[须須]修[复復改]",
    "minor": r"minor|low|nit(?:pick)?s?|suggestions?|non-?blocking|nice[ -]to[ -]have|optional"
    r"|次要|[轻輕]微|建[议議]修改",
}
_GRADE = "|".join(f"(?P<{name}>{words})" for name, words in _GRADES.items())
_ASIDE = r"(?: ?[(（][^()（）]{0,60}[)）])?"
_NOUN = (
    r"(?: (?:issue|finding|problem|concern|note|observation|bug|defect|gap|risk|item|fixe)s?"
    r"(?: found)?|问题|問題)?"
)
_END = r"\s*+(?:$|[:：|—–]\s*+|-+ )"
_GRADED = re.compile(rf"(?i)[^\w`]{{0,6}}(?:(?:\d\.|P\d ?-) )?(?:{_GRADE}){_NOUN}{_ASIDE}{_END}")
_TAG = re.compile(
    rf"(?i)(?:[\[(（【]|\| |severity[:：] ?|^)\W{{0,2}}(?:{_GRADE})"
    r"(?:(?:, [\w -]{1,20})?[\])）】]:?| \||\.?$|(?=; ))"
)
# Headings, and labels at the start of a line, that give their findings a grade of their own.
_UNGRADED = {
    "important": r"(?:new |open |remaining )?(?:issues?|findings?|problems?)(?: found)?"
    r"|(?:required|requested) (?:changes|fixes)|new breakage[\w ]{0,30}"
    r"|(?:[发發][现現]的?)?(?:问题|問題)(?:清[单單]|列表)?"
    r"|新[\u4e00-\u9fff]{0,4}(?:破[坏壞]|问题|問題)",
    "gap": r"(?:missing|extra|unneeded|misunderstood|misunderstandings?|misread)"
    r"(?:/\w+)?(?: requirements?| work| features?)?"
    r"|缺失(?:的?需求)?|多[余餘](?:的?工作)?|理解偏差",
    "minor": r"out[ -]of[ -]scope(?: observations?)?|[范範][围圍]外的?(?:[观觀]察)?",
    "unverified": r"(?:cannot|can't|could not|unable to) verify(?: from (?:the )?diff(?: alone)?)?"
    r"|[无無]法(?:[从從] ?diff ?中?)?(?:[验驗][证證]|核[实實])",
}
_LISTED = re.compile(
    r"(?i)[^\w`]{0,6}(?:\d\. )?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _UNGRADED.items())
    + rf"){_ASIDE}{_END}"
)
_FIELD = re.compile(
    r"(?i)(?:files?|location|where|lines?|issue|problem|what's wrong|impact|why(?: it matters)?"
    r"|(?:suggested |how to )?fix|severity|status|evidence"
    r"|文件|檔案|位置|问题|問題|影[响響]|修[复復]) ?[:：]"
)
_PATH = r"(?:[A-Za-z]:\\)?[A-Za-z0-9_.@~/\\+-]++"
_LINE = r"(?:[:：]L?|#L|`?,? \(?lines? )(?P<line>\d{1,9})(?!\d)(?:[-–:]L?\d++)?"
_PLACE = re.compile(rf"(?<![A-Za-z0-9_.@~/\\+:-])`?(?P<path>{_PATH}){_LINE}`?")
_LEADING_PLACE = re.compile(
    rf"`?(?P<path>[\w.@~/\\+\[\]-]++)(?:{_LINE})?`?(?:\s*+(?:[:：|—–]|-+ )\s*+|(?(line) |$))"
)
_FILE_FIELD = re.compile(
    rf"(?i)(?:files?|location|where|文件|檔案|位置) ?[:：] ?`?(?P<path>[^\s:：`,]++)(?:{_LINE})?`?"
)
_OPEN = re.compile(
    r"\b(?:NOT|PARTIALLY|PARTLY)[ _](?:FULLY )?(?:ADDRESSED|FIXED|RESOLVED)|\bUNADDRESSED"
    r"|(?:^|[—–:：|-] ?)\W{0,3}(?i:(?:not|partially) addressed|still open"
    r"|[仍尚]?未(?:解[决決]|[处處]理|修[复復]))"
)
_SETTLED = re.compile(
    r"\bADDRESSED\b|(?:^|[—–:：|(-] ?)\W{0,3}"
    r"(?:FIXED|RESOLVED|(?i:addressed|resolved)(?=$|[.,;:)]| [(|—]| at | in )"
    r"|(?i:fixed)(?=$|[.)]| [(|—])"
    r"|已(?:解[决決]|[处處]理|修[复復]))"
)


def split_grade(text: str) -> tuple[str, str]:
    """The severity that opens the text, if any, and what follows it."""
    found = _GRADED.match(text)
    return (str(found.lastgroup), text[found.end() :]) if found else ("", text)


def split_listing(text: str) -> tuple[str, str]:
    """Which sort of list the text opens, if any, and what follows its label."""
    found = _LISTED.match(text)
    return (str(found.lastgroup), text[found.end() :]) if found else ("", text)


def tagged_grade(text: str) -> str:
    found = _TAG.search(text)
    return str(found.lastgroup) if found else ""


def is_field(text: str) -> bool:
    """Whether the line is one part of a finding, such as `Fix: ...`."""
    return _FIELD.match(text) is not None


def is_open(text: str) -> bool:
    return _OPEN.search(text) is not None


def is_settled(text: str) -> bool:
    return not is_open(text) and _SETTLED.search(text) is not None


def cited_place(text: str) -> re.Match[str] | None:
    return next((found for found in _PLACE.finditer(text) if _is_path(found["path"])), None)


def make_finding(severity: str, parts: list[str]) -> Finding:
    """One finding from its title and the lines under it."""
    title = re.sub(r"^#?\d{1,3}(?:[.)]| \|) ", "", parts[0])
    if tag := _TAG.match(title):
        title = title[tag.end() :].lstrip(" :-—") or title
    parts = [title, *parts[1:]]
    place = next(filter(None, map(_FILE_FIELD.match, parts)), None)
    leading = _LEADING_PLACE.match(title)
    if place and len(parts) > 1 and place.end() == len(place.string):
        parts.remove(place.string)
    elif leading and _is_path(leading["path"]) and (title[leading.end() :] or parts[1:]):
        place, parts[0] = leading, title[leading.end() :]
    text = " ".join(
        part if part[-1] in ".:;!?。：；" or number == len(parts) else f"{part};"
        for number, part in enumerate(parts, start=1)
        if part
    )
    if not (place := place or cited_place(text)):
        return Finding(severity, clipped(text))
    line = int(place["line"] or 0) or None
    return Finding(severity, clipped(text), one_line(place["path"]), line)


def clipped(text: str) -> str:
    text = one_line(INVISIBLE.sub("", text))
    return text if len(text) <= MAX_FINDING_CHARS else f"{text[: MAX_FINDING_CHARS - 1]}…"


def _is_path(word: str) -> bool:
    return len(word) < 500 and bool(re.search(r"\w/\w|\.[A-Za-z]\w*+$|[a-z]file$", word))
