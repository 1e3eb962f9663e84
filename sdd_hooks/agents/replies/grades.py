"""The words in which reviewers grade findings, or say that they have none."""

import re

from sdd_hooks.agents.replies.lines import pattern

_BLOCKING = (
    r"critical|blockers?|P0|严重|致命|关键|important|major|high|blocking|P1|重要|阻(?:塞|断)"
)
_GRADES = {
    "critical": r"critical|blockers?|P0|严重|致命|关键",
    "important": r"important|major|high|blocking|(?:must|should)[ _-]fix|P1|重要|阻(?:塞|断)性?"
    r"|必须修(?:复|改)|高",
    "minor": r"minors?|low|nit(?:pick)?s?|suggestions?|non[ _-]?blocking|nice[ -]to[ -]have|P[23]"
    r"|optional|info|out[ -]of[ -]scope|次要|轻微|[非不]阻(?:塞|断)|建议修改|范围外的?|低",
    "medium": r"medium|moderate|中等?",
}
# What stands over findings that have no grade of their own.
_LISTS = {
    "list": r"issues|problems|(?:required|requested) (?:changes|fixes)|breakage[\w ]{0,30}"
    r"|(?:发现的?|新\w{0,4})?问题(?:清单|列表)?|新\w{0,4}破坏",
    "notes": r"findings|发现",
    "gap": r"(?:missing|extra|unneeded|misunderstood)(?:/\w+)?(?: requirements?| work)?"
    r"|缺失(?:的?需求)?|多余(?:的?工作)?|理解偏差",
    "unverified": r"(?:cannot|can't|could not) verify(?: from (?:the )?diff)?|unverified"
    r"|无法(?:从 ?diff ?中?)?(?:验证|核实)",
}
# The other grades side with the verdict: they are important in a rejection, and minor in a pass.
SEVERITY = {"critical": "critical", "minor": "minor", "unverified": "unverified"}
SEVERITY |= dict.fromkeys(("important", "list", "gap"), "important")

_GRADE, _LIST = ("|".join(f"(?P<{k}>{v})" for k, v in d.items()) for d in (_GRADES, _LISTS))
_NOUN = (
    r"(?:issue|finding|problem|concern|note|observation|bug|defect|gap|risk|item|fixe|breakage"
    r"|blocker|regression|suggestion)s?|问题|发现|观察|项"
)
_OPENING = pattern(
    r"[^\w`]{0,6}+(?:[\d.]{1,6}[ 、]|[A-OQ-Z]-?\d{1,3}\W{1,3}|[一二三四五六七八九十]++、)?"
    rf"(?:(?:new|remaining|open|key|main)[ _])?(?:{_GRADE}|{_LIST})(?: ?[/&] ?[\w -]{{1,40}})?"
    rf"(?:[ -]?(?:severity|priority|级))?(?: ?(?:{_NOUN}))?(?: found)?(?:[ -]#?\d{{1,3}})?"
    r"(?:(?: ?[(（][^()（）]{0,80}[)）])? ?(?:$|[:：|—–·] ?|-+ )|(?<=\d)\. |(?<=P\d) )"
)
_TAG = pattern(
    r"(?:[\[(（【]|\| |— |(?:severity|priority|级别|严重(?:程度|性))[:：] ?)\W{0,2}"
    rf"(?:{_GRADE})(?:(?:[,，/] ?[\w -]{{1,30}})?[\])）】]:?| [|—]|\.?$)"
)
_NOTHING = pattern(
    r"[^\w`]*+(?:$|no$|none (?!of\b|values?\b|(?:is|gets|can be|may be) (?!\w*(?:block|critic|open"
    r"|import|need|requir|worth|left|found|remain|serious)))"  # else it is Python's None
    r"|(?:none|nothing(?: \w+){0,3}|n/?a|not applicable|0"
    r"|(?:該当)?なし|нет|없음|ningun[oa]|nenhuma?|aucune?|keine"
    r"|(?!no items? (?!found|to report|remain))"  # else they are the program's items
    rf"(?:there (?:are|were) |i (?:found|see) )?no (?:[\w-]++[ ,/]{{1,3}}){{0,6}}?(?:{_NOUN})"
    r"(?: (?:was|were|\w+ed|found|remain\w*|block\w*|in|at|for|of|that|to|worth)\b[\w ]*+)?"
    rf"|(?:暂?无|没有|未发现)(?:(?:{_BLOCKING}|[ /、]|[或和新的明显任何其他性]|级)*+(?:{_NOUN}))?)"
    r"(?:$| ?(?:[.!;,](?: |$)|[。；，！()（）\]—–✅|]|-+ )))"
)
_EXCEPTION = re.compile(r"\b(?:but|except|however|other than|apart from|besides)\b|但|除了")
PRAISE = pattern(
    r"\W*+(?:positive (?:note|observation|finding|aspect|point|feedback|highlight)"
    r"|(?:strengths|recommendations|reasoning|notes|优点|亮点)\W*$)"
)
# A number of findings that block, as in `Critical: 2` or `Found: 1 important, 3 minor`.
COUNT = pattern(
    rf"(?i)(?:^\W{{0,4}}|[,;|/:，；：、] ?)(?:(?:{_BLOCKING})(?: ?(?:{_NOUN}))? ?[:：|=] ?[1-9]\d?"
    rf"|[1-9]\d? 个?(?:{_BLOCKING})(?: ?(?:{_NOUN}))?)(?: ?个)?(?:$|[,;，；、。]|\.(?: |$)"
    rf"| ?[|/(（])"
)


def split_grade(text: str) -> tuple[str, str]:
    """Return the grade, or the kind of list, that opens the text, and what follows it."""
    found = _OPENING.match(text)
    return (str(found.lastgroup), text[found.end() :]) if found else ("", text)


def split_tag(text: str) -> tuple[str, str]:
    """Return the grade of a tag such as `[P1]`, if any, and the text less a tag at its start."""
    if not (found := _TAG.search(text)):
        return "", text
    rest = text if found.start() else text[found.end() :].lstrip(" :-—")
    return str(found.lastgroup), rest or text


def is_nothing(text: str) -> bool:
    """Tell whether the text only says that there is nothing to report."""
    found = _NOTHING.match(text)
    return found is not None and not _EXCEPTION.search(text, found.end())
