"""The words that take a pass back. The nearer to the verdict they stand, the less it takes."""

import re

from sdd_hooks.agents.replies.lines import pattern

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
