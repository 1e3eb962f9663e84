"""From a reviewer's reply to the verdicts that it gives. A pass is never guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sdd_hooks.agents.replies.document import as_prose
from sdd_hooks.agents.replies.findings import earlier_status, make_finding, read_findings
from sdd_hooks.agents.replies.grades import COUNT, SEVERITY, split_grade
from sdd_hooks.agents.replies.lines import Line, UnreadableError, read_lines, unwrapped
from sdd_hooks.agents.replies.outline import Node, read_outline
from sdd_hooks.agents.replies.statements import RESERVES, RETRACTS, UNREAD, Statement, affirms
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINDING_ID, UNVERIFIED, Finding, Verdict
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import one_line

_UNCLEAR = {"hedged": "hedged, conditional or negated", "unknown": "neither a pass nor a fail"}
_NONE = (
    "the reply gives no verdict of its own, or none for {}: it needs a closing line such as "
    "`Verdict: PASS` or `Verdict: FAIL`, outside code, quotations, checklists and test results"
)
# A token from JSON, whose line has no raw form, is a claim even if no brief could have given it.
_TOKEN = re.compile(r"(?i)token ?[:：|] ?`?(?:([0-9a-f]{6,64})|([\w-]+))`?\.?")
_TASK = re.compile(
    r"(?i)task(?:[ _-]id)? ?[:：|] ?`?(task-[\w.-]*\w|[A-Z]?\d{1,4}(?:[.-]\d{1,4})*+[a-z]?)`?\.?"
)
_FIXED = re.compile(rf"(?i)fixed ids: .*|fixed ?[:：](?:[ ,`]*+{FINDING_ID})++[`.]*")


class _Reply(NamedTuple):
    nodes: list[Node]
    said: list[Statement]
    findings: list[tuple[Node, Finding]]
    remarks: list[Node]  # what is no part of a finding


def read_review(
    text: str, stages: tuple[str, ...], rejected: tuple[str, ...] = ()
) -> Sequence[Verdict]:
    """Return each stage's verdict, in order. `rejected` are the stages that stand rejected."""
    try:
        reply = _read(text)
        said = _verdict_of_each_stage(reply, stages, rejected)
        return [_verdict(reply, stage, said) for stage in said]
    except UnreadableError as error:
        raise RefusedError([_no_verdict(str(error), stages)]) from None


def _no_verdict(why: str, stages: tuple[str, ...]) -> Refusal:
    review = sdd("review", stages[0] if len(stages) == 1 else "both")
    steps = (
        review.with_words("--from", Blank("file with a new reply")),
        review.with_words("--fail", "--finding", Blank("what is wrong")),
    )
    return Refusal("no-verdict", one_line(why), steps)


def _read(text: str) -> _Reply:
    if not text.strip():
        raise UnreadableError("the reply is empty")
    lines = as_prose(read_lines(text))
    root = read_outline(unwrapped(lines))
    nodes, findings = list(root.below()), list(read_findings(root))
    said = [each for node in nodes for each in node.said]
    said = said or [Statement("fail", e.text) for e, _ in findings if _is_a_crossed_gap(e)]
    if Line("unclosed") in lines and all(each.outcome == "pass" for each in said):
        raise UnreadableError("the reply ends inside a code fence, so it may be cut short")
    if any(line.finding and line.finding.blocks for line in lines):  # the prose only repeats them
        findings = [(node, finding) for node, finding in findings if node.line.finding]
    found = {node for node, _ in findings}
    remarks = [e for e in nodes if found.isdisjoint((e, *e.above))]
    return _Reply(nodes, said, findings, remarks)


def _is_a_crossed_gap(node: Node) -> bool:
    """Tell whether it is as `❌ Missing: ...`, which rejects unless it is part of a checklist."""
    is_crossed = node.text.startswith("❌") and node.line.kind != "item"
    return is_crossed and split_grade(node.text)[0] == "gap"


def _verdict_of_each_stage(
    reply: _Reply, stages: tuple[str, ...], rejected: tuple[str, ...]
) -> dict[str, Statement]:
    """Return the statement that decides each stage. After a rejection, one may have none."""
    named = {each.stage for each in reply.said}
    if not named & set(stages) and ("round" in named or any(map(earlier_status, reply.nodes))):
        stages = tuple(stage for stage in stages if stage in rejected) or stages
    if named == {"round"} and stages[0] not in rejected:
        raise UnreadableError(f"the reply is a re-review, but no {stages[0]} review has failed")
    said: dict[str, Statement] = {}
    for stage in stages:
        names = (stage, "", "round") if stage in rejected else (stage, "")
        try:
            said[stage] = _deciding(reply, names, is_last=stage == stages[-1])
        except UnreadableError:
            if all(each.outcome == "pass" for each in said.values()):
                raise
    if len(said) > 1 and said[stages[0]].outcome == "fail" and not said[stages[1]].stage:
        del said[stages[1]]  # one rejection of the whole ends the review at its first stage
    return said


def _deciding(reply: _Reply, names: tuple[str, ...], *, is_last: bool) -> Statement:
    """Return the closing verdict on the stage, if it is a rejection or a pass beyond doubt."""
    fails = [each for each in reply.said if each.outcome == "fail"]
    # A stage keeps its own verdict where a rejection, and what is said for it, can be another's.
    is_apart = any(each.stage not in names or not is_last for each in fails)
    is_apart &= any(each.stage == names[0] for each in reply.said)
    said = [each for each in reply.said if each.stage in (names[:1] if is_apart else names)]
    closing = _closing(reply, said, names[0])
    if closing and closing.outcome == "fail":
        return closing
    _require_clear(said)
    if not closing:
        raise UnreadableError(_NONE.format(names[0]))
    against = [each.quote for each in (said if is_apart else fails) if each.outcome == "fail"]
    against += (node.text for node in reply.nodes if UNREAD.search(node.text))
    if against := against or ([] if is_apart else _doubts(reply)):
        quotes = f"`{closing.quote[:200]}` and `{against[0][:200]}`"
        raise UnreadableError(f"the reply contradicts its own pass: it says both {quotes}")
    return closing


def _closing(reply: _Reply, said: list[Statement], stage: str) -> Statement | None:
    """Return the last labelled verdict. One on the whole outweighs the stage's own."""
    is_faulted = any(f.severity in ("critical", "important") for _, f in reply.findings)
    if is_faulted and {each.outcome for each in said} == {"unknown"}:
        return said[-1]._replace(outcome="fail")  # whatever the words mean, it cannot be a pass
    clear = [each for each in said if each.outcome in ("pass", "fail") and each.label != "part"]
    return max(reversed(clear), key=lambda each: (each.is_firm, each.stage != stage), default=None)


def _require_clear(said: list[Statement]) -> None:
    """Refuse a hedged pass, and unknown words that no firm pass follows."""
    last = {s.stage: n for n, s in enumerate(said) if s.outcome == "pass" and s.is_firm}
    for number, each in enumerate(said):
        is_answered = number < max(last.get("", 0), last.get(each.stage, 0))
        if each.outcome == "hedged" or (each.outcome == "unknown" and not is_answered):
            raise UnreadableError(f"the verdict `{each.quote[:200]}` is {_UNCLEAR[each.outcome]}")


def _doubts(reply: _Reply) -> list[str]:
    """Return the words that take a pass back, or tell of findings that still block."""
    overall = [e for e in reply.remarks if not (e.topic and e.line.kind == "item")]
    overall += (e for e in reply.nodes[-1:] if e.line.kind == "text")  # even under a finding
    return [
        *(e.text for e in reply.nodes if affirms(RETRACTS, e.text)),
        *(e.text for e in reply.nodes if COUNT.search(e.text) and earlier_status(e) != "settled"),
        *(e.text for e in overall if affirms(RESERVES, e.text)),
        *(f.text for e, f in reply.findings if f.blocks and earlier_status(e) == "open"),
    ]


def _verdict(reply: _Reply, stage: str, said: dict[str, Statement]) -> Verdict:
    """Return the stage's verdict. Findings that have no severity yet side with it."""
    failed = [name for name in said if said[name].outcome == "fail"]
    own = _listed_for(reply, stage, list(said), failed)
    if stage in failed and all(finding.severity == UNVERIFIED for finding in own):
        own = _in_its_own_words(reply, said[stage]) + own
    unsaid = "important" if stage in failed else "minor"
    graded = dict.fromkeys(f._replace(severity=SEVERITY.get(f.severity, unsaid)) for f in own)
    unverified = tuple(each for each in graded if each.severity == UNVERIFIED)
    findings = tuple(each for each in graded if each not in unverified)
    return Verdict(stage, stage not in failed, "", findings, unverified=unverified)


def _listed_for(reply: _Reply, stage: str, decided: list[str], failed: list[str]) -> list[Finding]:
    judged = {each.stage for each in reply.said} - {""} if stage != "final" else set()
    # What stands under no stage with a verdict goes to the last rejection, else to the last stage.
    default = "quality" if "quality" in judged - {*decided} else (failed or decided)[-1]
    under = [(e.said[-1].stage if e.said else e.stage, finding) for e, finding in reply.findings]
    own = [f for name, f in under if (name if name in judged else default) == stage]
    if stage in failed and not any(finding.blocks for finding in own):
        own = [finding for name, finding in under if finding.blocks and name not in judged] + own
    return own


def _in_its_own_words(reply: _Reply, rejection: Statement) -> list[Finding]:
    """Return the reasons for a rejection that lists none."""
    remarks = [e.text for e in reply.remarks if not (e.is_title or e.said)]
    if words := list(filter(None, [rejection.reason, *remarks])):
        return [make_finding("important", words)]
    if not reply.findings:
        raise UnreadableError("the reply rejects the work with no reason")
    return [
        f._replace(severity="minor") if f.severity == UNVERIFIED else f for _, f in reply.findings
    ]


class Claims(NamedTuple):
    token: str = ""
    task_id: str = ""
    fixed: tuple[str, ...] = ()


def claims(text: str) -> Claims:
    """Return the reply's last token, its last task, and the findings that it calls fixed."""
    lines: list[Line] = []
    with suppress(UnreadableError):  # reading the verdict will say what is wrong
        lines = read_lines(text)
        lines = as_prose(lines)
    token = task_id = ""
    for line in lines:
        if line.is_prose and (found := _TOKEN.fullmatch(line.text)):
            token = found[1] or (token if line.raw else found[2])
        elif line.is_prose and (found := _TASK.fullmatch(line.text)):
            task_id = found[1]
    closing = " ".join(each.text for each in lines if each.is_prose and _FIXED.fullmatch(each.text))
    fixed = (each.capitalize() for each in re.findall(f"(?i){FINDING_ID}", closing))
    return Claims(token.lower(), task_id, tuple(fixed))
