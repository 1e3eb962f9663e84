"""The verdicts that one line gives, and the words that take a pass back.

A pass must be in known words. The nearer to it a doubt stands, the less it takes.
"""

import re

from sdd_hooks.agents.replies.lines import UnreadableError, pattern
from sdd_hooks.model.quick_typing import NamedTuple

_STAGED = ("spec", "quality", "final", "round")
_FIRM = (*_STAGED, "closing", "verdict")  # the labels that only a review's verdict has
_YES, _NO = "✅✔✓☑🟢", "❌✗✘✖⛔🚫"
_MARKS = f"{_YES}{_NO} "
# A label is made of these words and fillers, in any order. Its kind is the first that it has.
_LABELS = {
    "final": r"final review(?=\W*$)",
    "closing": r"ready (?:to|for) \w+|merge.ready|readiness|approved|合并|是否通过|spec.*quality"
    r"|(?:final|overall) (?:verdicts?|decision|correctness)|(?:最终|(?:总|整)体"
    r"|综合)(?:审查)?(?:结论|判定)",
    "spec": r"spec(?:ification)?|规(?:格|范|约)|需求",
    "quality": r"quality|质量|品质",
    "round": r"fix.round|修复轮次?|本轮修复",
    "verdict": r"verdicts?|decision|approval|结论|总评|[判裁](?:定|决)",
    "overall": r"overall|conclusion|assessment|recommendation|(?:总|整)体|评估|评价|建议|定级",
    "result": r"result|status|outcome|summary|(?:re-?)?review(?:er(?:'s)?)?|结果|状态|总结",
}
_KINDS = {kind: pattern(words) for kind, words in _LABELS.items()}
_LABEL = pattern(
    rf"(?:{'|'.join(_LABELS.values())}|final|my|code|task|phase|feature|implementation|pr|stage|round|gate|branch|merge|check"
    r"|complian(?:ce|t)|(?:评|复|终)?审[查核]?|检查|代码|任务|最终|总览?|是否|可以?|验收|能否?|吗"
    r"|(?:合规|符合)[性度]?|[\d\W])++"
)
_HEAD = re.compile(
    r"(?P<lead>[^\w`\"'“]{0,8}+)(?:[一二三四五六七八九十]++[、.]|[A-Z][.)] |(?i:part) \w\W++)?"
    rf"(?P<head>[^`\"“:：?？|—–(（{_YES}{_NO}]{{1,60}}?)(?: ?[(（][^()（）]{{0,60}}[)）])?"
    rf"(?: ?(?:[:：?？|—–]|(?<!\d )-+ )[:： ]*+| ?(?=[{_YES}{_NO}]|$)| (?=Needs |Approved(?!\?)))"
)
_REJECTS = (
    r"reject(?:ed)?|request(?:s|ing|ed)? changes?|fix first|no go|not (?:[a-z]+ )?(?:ready"
    r"|acceptable|approved)"
    r"|(?:changes?|fix(?:es)?|revisions?|rework) (?:is |are )?(?:requested|required|needed)"
    r"|(?:needs?|requires?) (?!no )(?:[a-z]+ )?(?:fix(?:es)?|changes?|(?:re)?work|revisions?)"
    r"|do not merge|send (?:it )?back|no[nt] ?compliant|[不未]予?(?:通过|批准)|不符合|不合格|驳回"
    r"|[打退]回|(?<!不)(?<!无)需要?(?:修(?:改|复|正)|返工)|暂?不(?:[可能]以?|建议)合并|修完再合"
)
# The words of a verdict, by what they mean. The first that fits is taken.
_WORDS = {
    "fail_spec": r"not spec compliant|不符合规(?:格|范)",
    "fail_round": r"(?:\d+ |some )?findings? remains? open|仍有(?:发现|问题)未解决",
    "fail_list": r"issues? found|发现问题",
    "fail": rf"{_REJECTS}|fail(?:ed|s)?|revise|rework|blocked|拒绝|修(?:复|改)后[再可]以?合并"
    r"|(?:[a-z]+,? ){0,3}?with (?!no )(?:[a-z]+ )?(?:fixes|changes)",
    "fail_answer": r"no|block|incorrect|否",
    "pass_spec": r"(?:fully )?(?:spec )?compliant|(?:完全)?符合规(?:格|范)(?:要求)?",
    "pass_round": r"all (?:[a-z]+ ){0,3}(?:findings|issues) (?:are |were |have been )?"
    r"(?:addressed|resolved)|(?:所有|全部)(?:发现|问题)[均都]?已(?:解决|处理|修复)",
    "pass_approval": r"approved?|lgtm|(?:ready|ok|safe|good) (?:to|for) (?:merge|proceed|ship)"
    r"|merge ready|(?:审[查核]|评审)通过|(?:可以?|建议|批准|同意)合(?:并|入)|[批核]准",
    "pass": r"pass(?:ed|es)?|accept(?:ed)?|(?:全部|完全)?(?:通过|符合|合格)",
    "pass_answer": r"yes|correct|ready|merge|go|ship(?: it)?|clean|may proceed|是的?|可以"
    r"|(?:all (?:[a-z]+ ){0,3})?requirements (?:are )?met"
    r"|(?:meets|satisfies|matches) (?:the |all )?(?:task \w+ )?(?:brief|spec|requirements)",
}
_ANY = "|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()).replace(" ", "[ _-]")
_VALUE = pattern(rf"(?:{_ANY})(?![a-z0-9])")
_CHOICE = pattern(rf"(?:[|｜]|^\W{{0,4}}(?:[/／或]|or\b))\W{{0,8}}(?!no \w)(?:{_ANY})\b")
_REJECTION = pattern(rf"(?<![a-z])(?:{_REJECTS.replace(' ', '[ _-]')})(?![a-z])")
# What may come before the verdict in a sentence that answers a label.
_SUBJECT = pattern(
    r"(?:task [\d.]+|(?:the |this )?(?:task|work|branch|change|patch|implementation)) (?:is )?"
    r"|(?![^。]{0,100}(?:[但若如待]|需(?!求)|后，|[不未]通过|不符))(?:[^。]{0,80}[，；])?"
    r"(?:(?:(?![不未非否]|无|没|后|规格|测试|安全)[^，。；]){0,20}?(?:验收|审查|评审)|予以|判定)?"
    r"(?=(?:通过|批准|可以?合并)(?:$|[，。；]))"
)
_GOES_ON = r"with|or|after|for|to|as|once|if|when|pending|unless|provided|subject"
_ENDS = pattern(rf"`?(?: ?[^\w\s`-]| -|[ _-](?:{_GOES_ON})(?![a-z])|或|$)")
_NEXT = pattern(
    r"(?<=....)[|;:,./，；。—·] ?(?=(?:spec(?: compliance)?|(?:code |task )?quality|verdict|overall"
    rf"|规格|质量|结论) ?(?:[:：{_YES}{_NO}]|approved|needs |pass\b|fail\b)|(?-i:Approved|FAIL)\.$)"
)
_OPENS = pattern(r"^\W*+(?:final |overall )?(?:verdicts?|结论) ?[:：]|\. (?-i:Approved)\.$")
_DIFF = (
    r"(?:the |this |any |your )?(?:(?:full|whole|entire|actual|source|changed) )?"
    r"(?:diff|patch|code|changes?|implementation|files|repository)\b(?![-'/]|\.\w| (?:path|cover))"
)
UNREAD = pattern(
    r"(?:(?<!does )\b(?:not|never|cannot|unable to|failed to|without|time to)|(?<!does)n['’]t)"
    r" (?:(?:been )?able to |\w+ly |yet )?(?:read|seen?|open|access|review|inspect|examin|view"
    rf"|look(?:ed|ing)? at|receive|given)(?:e|ed|ing|d)? (?:{_DIFF}|it\W*+$)"
    r"|\b(?:diff|patch) (?:was|is) (?:(?:empty|missing)\W*+(?:$|so)|truncated|cut off"
    r"|(?:not |un)(?:available|provided|included|attached|read|reviewed|accessible|shown))"
    rf"|\bno access to {_DIFF}|\b(?:I|only) skimmed|^diff (?:read|reviewed): no$"
    r"|\b(?:only|solely) (?:read|on) the (?:\w+['’]s )?(?:report|summary)(?![\w'’])"
    r"|(?:(?:未|没)有?能?|无法)(?:阅?读取?|查?看到?|审查|获取)过? ?(?:完整的? ?)?(?:diff|代码|改动"
    r"|变更)"
)
_FIX = r"(?:fix|address|resolv|correct|add|remov|handl|rewrit|redo|rework)\w*+"
# Anywhere in the reply.
RETRACTS = pattern(
    r"\b(?:not (?:yet )?(?:ready|safe) (?:to|for) (?:merge|ship)|not mergeable"
    r"|(?:conditional|tentative|provisional)(?:ly)? (?:approv|pass)\w*+"
    r"|(?:do not|don't|can't|(?:should|must|can) ?not) (?:be )?merged?(?! (?:the|a|with|into)\b)"
    r"|i (?:(?:cannot|can't|do not|don't|won't) approve|(?:am )?reject(?:ing)?|request changes)"
    r"|(?:must|needs?|ha(?:s|ve) to|required)\b[^;]{0,80}\b(?:before|prior to) (?:merg|approv)\w*+"
    r"(?! (?!this|as)\w+s\b)"
    r"|(?:approv\w++|verdict|lgtm|good to (?:go|merge)|ready to merge),? (?:is |holds )?(?:only )?"
    r"(?:if|once|after you|conditional|contingent|subject to|assum\w+|provided|pending))\b"
    r"|合并之?前[^，]{0,8}(?:必须|需要?先?)修|不(?:应|能|可|得)合并|有条件(?:通过|批准)"
    r"|verdict: pass\W{1,4}(?:or|或)\W{1,4}verdict: fail|(?:才[能可]|后[再方即]可?)(?:合并|批准)"
)
# In what is said of the change as a whole.
RESERVES = pattern(
    r"\b(?:provided (?:that|you|the \w+ (?:is|are))|on (?:the )?condition|unsure"
    r"|(?:not (?:sure|certain|confident)|i guess|probably (?:right|fine|ok|correct|works|pass\w*))"
    r"|can(?:no|')t (?:tell|judge)|another round|needs more work|(?:must|has to|needs? to) be fixed"
    rf"|(?:once|after|if|when) (?:you {_FIX}|[^,;]{{1,60}} (?:is|are|were) (?:fixed|addressed))"
    r"|(?<!tests )(?:pass|fine|good|ok),? (?:only )?(?:if(?! desired)|once|unless|pending)"
    r"|as long as you|(?:pass|fine|good|ok),? as long as|I think(?=\W*$)"
    r"|please (?:rewrite|redo|rework|resubmit))\b|^\W*+(?:(?:assuming (?:that|the|CI)|pending CI"
    rf"|only (?:if|after) CI|but (?:please )?{_FIX}|(?:please )?fix .{{1,80}} (?:first|before))\b"
    r"|conditions?:|confidence: low)|前提是|不确定(?!性)|(?:须|需)先修"
)
# In the verdict's own sentence.
_HEDGES = pattern(
    r"\b(?:if|once|unless|until|but|however|except|(?:al)?though|pending|provided|assuming"
    r"|subject to|contingent|condition\w*|maybe|probably|likely|mostly|partial\w*|tentative\w*"
    r"|provisional\w*|reservations?|unclear|caveats?|seems?|before merg\w+|for now|must fix"
    rf"|after (?:\w+ ){{0,3}}{_FIX}|not (?:yet |be )?(?:approv|pass|review|ready)\w*"
    r"|(?-i:FAIL(?:ED)?|REQUEST_CHANGES|REJECTED|NOT ADDRESSED))\b"
    r"|^[\W_]*+(?:when|not|fail\b|for re\w+|with(?![\w -]{0,20}?(?:minor|nit|no|suggest|comment"
    r"|finding|residual|observ|follow)))|[?？]$|^[?？]|❌"
    r"|如果|若|待|前提|但|条件|基本|部分|修(?:改|复|正)后|吗|[不未]予?通过"
)
_QUOTED = r'`[^`]*+`|"[^"]*+"|“[^“”]*+”'
_DENIES = pattern(
    r"(?:\b(?:no|none|nothing|not|was|were|prior|previous)\b|n't|无|没|不需)[^,，:—]*+$"
)


class Statement(NamedTuple):
    outcome: str  # pass, fail, hedged or unknown
    quote: str
    label: str = ""  # a key of `_LABELS`, or "part" if it is about something else
    stage: str = ""  # "round" for a re-review's; "" if it does not say
    reason: str = ""  # what follows the verdict's own words
    sort: str = ""  # "approval" in words that no test uses; "list" if the reason is a finding

    @property
    def is_firm(self) -> bool:
        return bool(self.stage) or self.label in _FIRM


def read_label(text: str) -> tuple[str, str]:
    """Return the kind of the line's label, if it has one, and what follows it."""
    if not (found := _HEAD.match(text)):
        return "", text
    head = found["head"].replace("_", " ")
    if _VALUE.match(head) and not re.match(" ?[?？:：]", text[found.end("head") :]):
        return "", text  # "Approved" with no question to it is itself the answer
    kinds = (kind for kind, words in _KINDS.items() if words.search(head))
    rest = re.sub(rf"[^{_YES}{_NO}\[\] ]", "", found["lead"]).strip() + text[found.end() :]
    return next(kinds, "part") if _LABEL.fullmatch(head) else "part", rest


def read_statements(text: str, asked: str = "") -> list[Statement]:
    """Return the line's verdicts. `asked` is the label of the title that it answers."""
    parts = _NEXT.split(text, maxsplit=3)
    said = [_statement(part, asked) for part in parts]
    # In the middle of a sentence, a pass is only being talked about.
    is_open = said[0] or (_OPENS.search(text) and not is_hedged(text))
    return [each for each in said if each and (is_open or each.outcome == "fail")]


def _statement(quote: str, asked: str) -> Statement | None:
    label, value = read_label(quote)
    is_awaited = label in _FIRM or (label in ("", "part") and asked in ("closing", "verdict"))
    if not label or (label == "part" and (is_awaited or _VALUE.match(quote.lstrip(_MARKS)))):
        label, value = asked, quote
    words = re.sub(r"^[\W_]*+", "", value)
    lead = value.removesuffix(words)
    meaning, tail = _meaning(words, label, is_awaited)
    meaning = meaning or _implied(lead, words, label, is_awaited, is_labelled=value != quote)
    if not meaning or (not label and re.search("[\"'“`]", lead) and tail[2:]):
        is_unknown = words and is_awaited and (len(words) < 30 or label not in _STAGED)
        meaning = "unknown" if is_unknown else ""
    return _weighed(meaning, quote, label, lead, tail) if meaning else None


def _implied(lead: str, words: str, label: str, is_awaited: bool, *, is_labelled: bool) -> str:
    """Return the meaning of a mark alone or before a reason, or of a rejection in mid-sentence."""
    if not words or label in _FIRM:
        if set(lead) & set(_NO):
            return "fail_list"
        if set(lead) & set(_YES) and (is_labelled or not words):
            return "pass"
    return "fail" if (is_awaited or label == "overall") and affirms(_REJECTION, words) else ""


def _weighed(meaning: str, quote: str, label: str, lead: str, tail: str) -> Statement | None:
    """Return what the verdict comes to, with the marks before it and the words after it."""
    outcome, _, sort = meaning.partition("_")
    if sort == "list" and not (label in _FIRM or set(lead) & set(_NO)):
        return None  # `Issues found` is also a heading over findings of any grade
    others = (str(each.lastgroup) for each in _CHOICE.finditer(tail))
    if outcome in ("pass", "fail") and any(outcome not in other for other in others):
        raise UnreadableError(f"the verdict `{quote[:200]}` lists both choices, and must make one")
    if outcome == "pass" and (re.search(rf"[{_NO}⚠]|\[ \]", lead) or is_hedged(tail)):
        outcome = "hedged"
    stage = label if label in _STAGED else sort if sort in _STAGED else ""
    reason = tail.lstrip(" .,:;|-—–：，。；`\"']!")
    return Statement(outcome, quote, label, stage, reason, sort)


def _meaning(words: str, label: str, is_awaited: bool) -> tuple[str, str]:
    """Return the key of `_WORDS` and the rest, unless they start a sentence: `Pass the flag on`."""
    subject = _SUBJECT.match(words) if is_awaited and not _VALUE.match(words) else None
    if found := _VALUE.match(words, subject.end() if subject else 0):
        meaning, ends = str(found.lastgroup), _ENDS.match(words, found.end())
        is_answer = meaning.endswith("answer")
        if (ends and label not in ("", "part", "result")) if is_answer else (ends or is_awaited):
            return meaning, words[found.end() :]
    return "", words


def is_hedged(text: str) -> bool:
    """Tell whether the text bars a pass as what follows the verdict's own words."""
    sentence = re.split(r"\. |。", re.sub(_QUOTED, "…", text), maxsplit=1)[0]
    return bool(_HEDGES.search(sentence)) or affirms(RESERVES, text)


def affirms(words: re.Pattern[str], text: str) -> bool:
    """Tell whether a sentence has the words, and not as in `Nothing must be fixed`."""
    sentences = re.split(r"(?<=[.!?;]) |[。；]|^Reasoning: ", text.replace("’", "'"))
    return any(
        not _DENIES.search(sentence, max(0, found.start() - 40), found.start())
        for sentence in sentences
        for found in words.finditer(sentence)
    )
