"""The words in which reviewers give a verdict, and what one line says."""

import re
from typing import NamedTuple

PASS, FAIL = "pass", "fail"
# A verdict that is neither has one of these, which also say why the reply is refused.
ECHOED = "lists the choices instead of making one"
HEDGED = "is hedged, conditional or negated"
ROUND = "round"  # in place of a stage: the verdict of a re-review
OVERALL = "overall"  # in place of a stage: about the whole change, under whatever heading

_ZH_SUFFIX = r"(?:[审審]查|[评評][审審估]|[检檢]查)?(?:[结結][论論果])?"
_SUFFIX = r"(?:[ _-](?:re-)?review)?(?:[ _](?:verdict|result|status|assessment|check))?"
STAGE_NAMES = {
    "spec": rf"spec(?:ification)?(?:[ _-]compliance)?{_SUFFIX}"
    rf"|(?:[规規][格范範]|需求)(?:合[规規]|符合)?[性度]?{_ZH_SUFFIX}",
    "quality": rf"(?:(?:task|code)[ _-])?quality{_SUFFIX}"
    rf"|(?:代[码碼]|程式碼|任[务務])?(?:[质質]量|品質){_ZH_SUFFIX}",
    "final": rf"final[ _-]review{_SUFFIX}|最[终終][审審]查(?:[结結][论論果])?",
}
_QUESTION = (
    r"(?:ready (?:to|for) (?:merge|proceed)|approved|spec[ -]compliant)"
    r"|(?:是否)?(?:可以?|能否?)合[并併][吗嗎]?|是否通[过過]"
)
_WHOLE = r"(?:(?:final|overall|my|review) )"
_LABELS = {
    **STAGE_NAMES,
    ROUND: r"fix round(?: \d+)?|re-?review(?: verdict)?|修[复復][轮輪]次?|本[轮輪]修[复復]",
    "question": _QUESTION,
    OVERALL: r"(?:final|overall) (?:verdict|assessment|decision|result)|overall"
    r"|(?:最[终終]|[总總整][体體])(?:[结結][论論]|[评評][估价價])",
    "verdict": rf"{_WHOLE}?(?:verdict|decision|conclusion|assessment|recommendation)"
    r"|(?:code )?review(?: result| status)?|(?:[审審]查|[评評][审審])?[结結][论論]"
    r"|(?:[审審]查|[评評][审審])[结結]果|[评評]估|判定|裁定",
    "result": r"result|status|outcome|summary|[结結]果|[状狀][态態]|[总總][结結]",
}
_YES, _NO = "✅✔✓☑", "❌✗✘✖⛔🚫"
_ANY_LABEL = "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
_ORDINAL = r"(?:[a-z]?\d[\w.]*|[a-z]|one|two)"
_LABEL = re.compile(
    rf"(?i)(?P<lead>[^\w`\"'“]{{0,6}})(?:(?:part|stage|step|task) {_ORDINAL}\W{{1,3}}|\d\. )?"
    rf"(?:{_ANY_LABEL})(?: for task [\w.-]+| ?[(（][^()（）]{{0,40}}[)）])?"
    rf"(?:\s*+(?:[:：?？=|—–→]|-+ )[:：\s]*+|\s*+(?=[{_YES}{_NO}]|$)| (?:is )?(?=pass|fail|approv))"
)
_SPEC_PASS = r"(?:fully )?spec[ -]compliant|(?:完全|[现現]在)?符合[规規][格范範](?:要求)?"
_ROUND_PASS = (
    r"all (?:\d+ )?findings (?:are |were |have been )?(?:addressed|resolved)"
    r"|(?:所有|全部)(?:[发發][现現]|问题|問題)[均都]?已(?:解[决決]|[处處]理|修[复復])"
)
_ROUND_FAIL = r"(?:\d+ |some )?findings? remains? open|仍有(?:[发發][现現]|问题|問題)未解[决決]"
_SPEC_FAIL = r"not spec[ -]compliant|spec non-?compliant|不符合[规規][格范範]"
_FIXES = r"with (?:\w+ )?(?:fixes|changes)|修完再合|修[复復改][后後](?:再|可以?)?合[并併]"
_PASSES = (
    rf"(?P<spec_pass>{_SPEC_PASS})|(?P<round_pass>{_ROUND_PASS})"
    r"|(?P<approval>approved?(?: (?:for|to) merge)?|lgtm|ready (?:to|for) (?:merge|proceed)"
    r"|[审審][查核]通[过過]|批准|核准|可以?合[并併])"
    r"|pass(?:ed|es)?|(?:fully )?compliant|accept(?:ed)?|通[过過]|符合|合格"
)
_FAILS = (
    rf"(?P<spec_fail>{_SPEC_FAIL})|(?P<round_fail>{_ROUND_FAIL})"
    r"|(?P<listing>(?:spec )?issues? found|[发發][现現](?:问题|問題))"
    r"|fail(?:ed|s)?|reject(?:ed)?|request(?:ing)?[ _-]changes|changes[ _-](?:requested|required)"
    rf"|needs?[ _-](?:fix(?:es)?|changes|work|revision)|{_FIXES}|not ready(?: to merge)?"
    r"|no[nt][ _-]?compliant|do not merge|[不未]通[过過]|需要?修[改复復正]|不符合|不合格"
    r"|不[可能]以?合[并併]|拒[绝絕]|[驳駁]回"
)
_VALUE = re.compile(
    rf"(?i)(?:(?P<fail>{_FAILS})|(?P<pass>{_PASSES})|(?P<yes>yes|是的?|可以)|(?P<no>no|否))"
    r"(?![a-z0-9_])"
)
_DECORATION = re.compile(r"[\W_]*+")
_ENDS = re.compile(r"(?i)[`\"']?(?:$| ?[^\w\s`\"'-]| -| (?:with|or)\b)")
_ALTERNATIVE = re.compile(
    r"(?i)(?:[|｜]|^\W{0,4}(?:[/／或]|or\b))\W{0,8}"
    rf"(?:{_FAILS}|{_PASSES}|yes|no(?! \w)|否|[{_YES}{_NO}])(?![a-z_])"
)
_REJECTION = re.compile(rf"[{_NO}]|\b(?:FAIL(?:ED)?|REQUEST_CHANGES|REJECTED|NOT ADDRESSED)\b")
_CONDITION = (
    r"provided|assuming|(?:as|so) long as|only (?:if|after|once|when)|subject to|pending"
    r"|conditional(?:ly)?|contingent|on condition"
)
_HEDGE = re.compile(
    rf"(?i)\b(?:{_CONDITION}|if|once|unless|until|but|however|except|(?:al)?though|probably|maybe"
    r"|likely|mostly|partial(?:ly)?|tentative(?:ly)?|provisional(?:ly)?|conditions|reservations?"
    r"|with concerns|blocked|inconclusive|undecided|unclear"
    r"|caveats?|i (?:think|guess)|seems?|unsure|not sure|must be fixed|must fix|before merg\w+"
    r"|after (?:\w+ ){0,3}(?:fix|address|resolv|chang|add)\w*"
    r"|(?:not|cannot|can't|unable to) (?:yet |be )?(?:approv|pass|review|ready|really)\w*)\b"
    r"|^\W*+(?:when|not|after(?! (?:code|inspect|read|review|check|verif)))\b"
    r"|[?？]$|^[?？]|如果|若|前提|但|[条條]件|基本|部分|修[改复復正][后後]|[吗嗎]"
)
_NEGATED = re.compile(
    r"(?i)\W*+(?:(?:this is |it is )?not (?:yet )?approved|(?:conditionally|tentatively) approved"
    r"|i (?:cannot|can't|do not|don't|won't|am unable to) approve)"
)
_DOUBT = re.compile(
    r"(?i)\b(?:not (?:yet )?ready (?:to|for) merge"
    r"|(?:do not|don't|should not) (?:be )?merged?\b[.!]"
    r"|i (?:cannot|can't|do not|don't) approve|(?-i:(?:should|must|to) (?:be a )?FAIL)\b"
    r"|i (?:could not|couldn't|cannot|can't|did not|was unable to) (?:read|see|access|review) the "
    r"(?:diff|code|changes?)\b)"
)
_CLOSING_WORD = re.compile(r"(?<=\. )(?:Approved|APPROVED|LGTM)[.!]?$")
_CONDITION_LINE = re.compile(rf"(?i)\W*+(?:(?:{_CONDITION}|but only|once|unless)\b|前提)")
_WITH_FIXES = re.compile(rf"(?i)\W*+(?!with no)(?:{_FIXES})")
_NEXT_STATEMENT = re.compile(
    rf"(?i)[|;,./，；。—]\s?(?=(?:{'|'.join(STAGE_NAMES.values())}|verdict|overall)"
    rf" ?[:：{_YES}{_NO}])"
)


class Statement(NamedTuple):
    outcome: str  # PASS, FAIL, ECHOED or HEDGED
    stage: str  # "" if the line does not say
    quote: str
    reason: str = ""  # what follows the verdict
    weak: bool = False  # tests and checklists say the same, so only its place makes it a verdict
    lists: bool = False  # "Issues found:", after which the reason is a finding


def split_label(text: str) -> tuple[str, str]:
    """The kind of label that opens the line, if any, and what follows it."""
    found = _LABEL.match(text)
    if not found:
        return "", text
    label = next(name for name in _LABELS if found[name])
    if label == "question" and not re.search("[:：?？吗嗎否]", found[0]):
        return "", text  # "Approved" with no question mark is itself the answer
    if label == "question" and found[label].lower().startswith("spec"):
        label = "spec"
    marks = "".join(char for char in found["lead"] if char in _YES + _NO)
    return label, marks + text[found.end() :]


def is_condition(text: str) -> bool:
    return _CONDITION_LINE.match(text) is not None


def doubts(text: str) -> bool:
    """Whether a sentence takes back a pass that the reply gives elsewhere."""
    return _DOUBT.search(text) is not None


def closing_statements(text: str) -> list[Statement]:
    """The approval with which a last paragraph may end: `Issues: none. Approved.`"""
    closes = _CLOSING_WORD.search(text) and not _HEDGE.search(text)
    return [Statement(PASS, "", text)] if closes else []


def read_statements(text: str, awaited: str = "") -> list[Statement]:
    """The verdicts that a line gives. `awaited` is the label on the line above, if it had none."""
    first, *others = _NEXT_STATEMENT.split(text, maxsplit=3)
    if not (opening := _statement(first, awaited)):
        return []
    return [opening, *filter(None, (_statement(part, "") for part in others))]


def _statement(text: str, awaited: str) -> Statement | None:
    label, rest = split_label(text)
    if label and (found := _judge(text, label, rest, labelled=True)):
        return found
    if label and not re.match(r"(?i)\W*+(?:approved|spec.compliant|ready)[^?？]++$", text):
        return None
    return _judge(text, awaited, text, labelled=False)


def _judge(quote: str, label: str, text: str, *, labelled: bool) -> Statement | None:
    stage = {"question": OVERALL, "verdict": "", "result": ""}.get(label, label)
    words = _DECORATION.sub("", text, count=1)
    lead = text[: len(text) - len(words)]
    ticked, crossed = (any(mark in lead for mark in marks) for marks in (_YES, _NO))
    value = _VALUE.match(words)
    if value and (value["yes"] or value["no"]) and label in ("", "result"):
        value = None
    tail = words[value.end() :] if value else words
    runs_on = value and (
        (value["fail"] and labelled and label != "result") or (value["spec_pass"] and ticked)
    )
    if value and not (runs_on or _ENDS.match(tail)):
        if (labelled or value["approval"]) and not value["no"] and _HEDGE.search(tail):
            return Statement(HEDGED, stage, quote)
        value, tail = None, words
    reason = tail.lstrip(" .,:;|-—–：，。；`\"']!").strip()
    if not value:
        if ticked and crossed and label:
            return Statement(ECHOED, stage, quote)
        if crossed and (label or not words):
            return Statement(FAIL, stage, quote, reason, weak=label == "result", lists=True)
        if _NEGATED.match(words) or (
            labelled and label in ("verdict", "question", ROUND) and _HEDGE.match(words)
        ):
            return Statement(HEDGED, stage, quote)
        if not (ticked and (labelled or not words)):
            return None
    elif value["round_pass"] or value["round_fail"]:
        stage = stage if stage in STAGE_NAMES else ROUND
    elif value["spec_pass"] or value["spec_fail"]:
        stage = "spec"
    if _ALTERNATIVE.search(tail):
        return Statement(ECHOED, stage, quote)
    if value and value["listing"] and not (crossed or labelled):
        return None  # a heading over findings of any grade
    plain = value and (
        any(value[name] for name in ("spec_pass", "round_pass", "spec_fail", "round_fail"))
        or (value["approval"] and not tail.startswith(":"))
        or (crossed and value["listing"])
    )
    weak = label == "result" or not (labelled or plain)
    if value and (value["fail"] or value["no"]):
        if ticked:
            return None if not label else Statement(HEDGED, stage, quote)
        return Statement(FAIL, stage, quote, reason, weak, lists=bool(value["listing"]))
    if _WITH_FIXES.match(tail):
        return Statement(FAIL, stage, quote, reason, weak)
    if crossed or "[ ]" in lead or _REJECTION.search(tail) or _HEDGE.search(tail) or doubts(tail):
        return Statement(HEDGED, stage, quote, weak=weak)
    if not label and any(mark in lead for mark in "\"'“`+") and tail.strip("\"'”`."):
        return None  # the reply is talking about the word
    return Statement(PASS, stage, quote, reason, weak)
