"""The verdicts that one line gives. A pass must be in known words; anything else is none."""

import re
from typing import NamedTuple

from sdd_hooks.agents.replies.chinese import pattern
from sdd_hooks.agents.replies.doubts import affirms, is_hedged
from sdd_hooks.agents.replies.lines import UnreadableError

_STAGED = ("spec", "quality", "final", "round")
_FIRM = (*_STAGED, "closing", "verdict")  # the labels that only a review's verdict has
_YES, _NO = "✅✔✓☑🟢", "❌✗✘✖⛔🚫"
# A label is made of these words and fillers, in any order. Its kind is the first that it has.
_LABELS = {
    "final": r"final review(?=\W*$)",
    "closing": r"ready (?:to|for) \w+|merge.read\w+|approved|合并|是否通过|spec.*quality"
    r"|(?:final|overall) (?:verdicts?|decision|correctness)|(?:最终|(?:总|整)体"
    r"|综合)(?:审查)?(?:结论|判定)",
    "spec": r"spec(?:ification)?|规(?:格|范|约)|需求",
    "quality": r"quality|质量|品质",
    "round": r"fix.round|修复轮次?|本轮修复",
    "verdict": r"verdicts?|decision|approval|结论|总评|[判裁](?:定|决)",
    "overall": r"overall|(?:总|整)体",
    "assessment": r"conclusion|assessment|recommendation|评估|评价|建议",
    "result": r"result|status|outcome|summary|(?:re-?)?review(?:er(?:'s)?)?|结果|状态|总结",
}
_KINDS = {kind: pattern(words) for kind, words in _LABELS.items()}
_LABEL = pattern(
    rf"(?:{'|'.join(_LABELS.values())}|final|my|code|task|stage|round|gate|branch|readiness|check"
    r"|complian(?:ce|t)|(?:评|复|终)?审[查核]?|检查|代码|任务|最终|总览?|是否|可以?|验收|能否?|吗"
    r"|(?:合规|符合)[性度]?|[\d\W])++"
)
_HEAD = re.compile(
    r"(?P<lead>[^\w`\"'“]{0,8}+)(?:[一二三四五六七八九十]++[、.]|[A-Z][.)] |(?i:part) \w\W++)?"
    rf"(?P<head>[^`\"“:：?？|—–(（{_YES}{_NO}]{{1,60}}?)(?: ?[(（][^()（）]{{0,60}}[)）])?"
    rf"(?: ?(?:[:：?？|—–]|(?<!\d )-+ )[:： ]*+| ?(?=[{_YES}{_NO}]|$)| (?=Needs |Approved))"
)
_REJECTS = (
    r"reject(?:ed)?|request(?:s|ing|ed)? changes?|fix first|no go|not (?:[a-z]+ )?(?:ready"
    r"|acceptable)"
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
    "pass_spec": r"(?:fully )?spec compliant|(?:完全)?符合规(?:格|范)(?:要求)?",
    "pass_round": r"all (?:[a-z]+ ){0,2}findings (?:are |were |have been )?(?:addressed|resolved)"
    r"|(?:所有|全部)(?:发现|问题)[均都]?已(?:解决|处理|修复)",
    "pass_approval": r"approved?|lgtm|(?:ready|ok|safe|good) (?:to|for) (?:merge|proceed|ship)"
    r"|merge ready|(?:审[查核]|评审)通过|(?:可以?|建议|批准|同意)合(?:并|入)|[批核]准",
    "pass": r"pass(?:ed|es)?|(?:fully )?compliant|accept(?:ed)?|(?:全部|完全)?(?:通过|符合|合格)",
    "pass_answer": r"yes|correct|ready|merge|go|ship(?: it)?|clean|may proceed|是的?|可以"
    r"|all (?:[a-z]+ ){0,3}requirements (?:are )?met|(?:meets|satisfies"
    r"|matches) the (?:task \d+ )?(?:brief|spec)",
}
_ANY = "|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()).replace(" ", "[ _-]")
_VALUE = pattern(rf"(?:{_ANY})(?![a-z0-9])")
_CHOICE = pattern(rf"(?:[|｜]|^\W{{0,4}}(?:[/／或]|or\b))\W{{0,8}}(?!no \w)(?:{_ANY})\b")
_REJECTION = pattern(rf"(?<![a-z])(?:{_REJECTS.replace(' ', '[ _-]')})(?![a-z])")
_SUBJECT = pattern(r"^(?:task [\d.]+|(?:the |this )?(?:task|work|branch|change|patch)) (?:is )?")
_ENDS = pattern(r"`?(?: ?[^\w\s`-]| -|[ _-](?:with|or|after|for|to|as)(?![a-z])|或|$)")
_NEXT = pattern(
    r"(?<=....)[|;,./，；。—·] ?(?=(?:spec(?: compliance)?|(?:code |task )?quality|verdict|overall"
    rf"|规格|质量|结论) ?(?:[:：{_YES}{_NO}]|approved|needs |pass\b|fail\b)|(?-i:Approved|FAIL)\.$)"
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


def read_statements(text: str, above: str = "") -> list[Statement]:
    """Return the line's verdicts. `above` is the label of the title that it answers."""
    said = []
    for part in _NEXT.split(text, maxsplit=3):
        label, value = read_label(part)
        if label == "verdict" and read_label(value)[0] in _STAGED:  # `Verdict: Spec ✅`
            label, value = read_label(value)
        if label not in ("", "part"):
            said.append(_judged(part, value, label, label in _FIRM))
        else:
            whole = _judged(part, part, above, above in ("closing", "verdict"))
            is_clear = whole and whole.outcome != "unknown"
            said.append(whole if is_clear else _judged(part, value, label, False) or whole)
    # In the middle of a sentence, a pass is only being talked about.
    is_open = said[0] or (text.endswith(". Approved.") and not is_hedged(text))
    return [each for each in said if each and (is_open or each.outcome == "fail")]


def _judged(quote: str, value: str, label: str, is_awaited: bool) -> Statement | None:
    """Return what the value says. Where a verdict is awaited, it may be worded as a sentence."""
    words = re.sub(r"^[\W_]*+", "", value)
    lead = value.removesuffix(words)
    meaning, tail = _meaning(_SUBJECT.sub("", words) if is_awaited else words, label, is_awaited)
    if meaning == "fail_list" and not (label in _FIRM or set(lead) & set(_NO)):
        return None  # a heading over findings of any grade
    meaning = meaning or _marked(lead, words, label, is_awaited and value != quote)
    outcome, _, sort = (meaning or _unknown(words, label, is_awaited)).partition("_")
    if not outcome or (not label and re.search("[\"'“`]", lead) and tail[2:]):
        return None  # in quotes, the reply is only talking about the word
    if meaning and any(outcome not in str(other.lastgroup) for other in _CHOICE.finditer(tail)):
        raise UnreadableError(f"the verdict `{quote[:200]}` lists the choices, and makes none")
    if outcome == "pass" and (re.search(rf"[{_NO}⚠]|\[ \]", lead) or is_hedged(tail)):
        outcome = "hedged"
    stage = label if label in _STAGED else sort if sort in _STAGED else ""
    return Statement(outcome, quote, label, stage, tail.lstrip(" .,:;|-—–：，。；`\"']!"), sort)


def _marked(lead: str, words: str, label: str, is_labelled: bool) -> str:
    """Return what a cross or a tick means that stands alone, or answers a label."""
    if set(lead) & set(_NO) and (label not in ("", "part") or not words):
        return "fail_list"
    return "pass" if set(lead) & set(_YES) and (is_labelled or not words) else ""


def _meaning(words: str, label: str, is_awaited: bool) -> tuple[str, str]:
    """Return the key of `_WORDS` and the rest, unless they start a sentence: `Pass the flag on`."""
    if found := _VALUE.match(words):
        meaning, ends = str(found.lastgroup), _ENDS.match(words, found.end())
        is_answer = meaning.endswith("answer")
        if (ends and label not in ("", "part", "result")) if is_answer else (ends or is_awaited):
            return meaning, words[found.end() :]
    return "", words


def _unknown(words: str, label: str, is_awaited: bool) -> str:
    """Return the outcome of words that open with no verdict, where one may have been meant."""
    if re.match(r"(?i)not approved|approved? (?:once|if|when|pending|unless)", words):
        return "hedged"
    if (is_awaited or label in ("overall", "assessment")) and affirms(_REJECTION, words):
        return "fail"
    return "unknown" if words and is_awaited and (len(words) < 30 or label not in _STAGED) else ""
