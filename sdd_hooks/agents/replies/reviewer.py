"""From a reviewer's reply to the verdicts that it gives. A pass is never guessed."""

from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.agents.replies.document import as_prose
from sdd_hooks.agents.replies.doubts import RESERVES, RETRACTS, UNREAD, affirms
from sdd_hooks.agents.replies.findings import earlier_status, make_finding, read_finding
from sdd_hooks.agents.replies.grades import COUNT, SEVERITY
from sdd_hooks.agents.replies.lines import Line, UnreadableError, read_lines
from sdd_hooks.agents.replies.outline import Entry, own_statements, read_outline
from sdd_hooks.agents.replies.statements import Statement
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.review import Finding, Verdict
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import one_line

_UNCLEAR = {"hedged": "hedged, conditional or negated", "unknown": "neither a pass nor a fail"}
_NONE = (
    "the reply gives no verdict of its own, or none for {}: it needs a closing line such as "
    "`Verdict: PASS` or `Verdict: FAIL`, outside code, quotations, checklists and test results"
)


class _Reply(NamedTuple):
    entries: list[Entry]
    statements: list[Statement]
    findings: list[tuple[str, Finding]]  # each with the stage that it stands under, or ""
    remarks: list[Entry]  # what is no title, verdict or finding


def read_review(
    text: str, stages: tuple[str, ...], rejected: tuple[str, ...] = ()
) -> Sequence[Verdict]:
    """Return each stage's verdict, in order. `rejected` are the stages that stand rejected."""
    try:
        return _verdict_of_each_stage(_read(text), stages, rejected)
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
    entries = read_outline(lines)
    statements = own_statements(entries)
    if Line("unclosed") in lines and all(each.outcome == "pass" for each in statements):
        raise UnreadableError("the reply ends inside a code fence, so it may be cut short")
    read = [(entry, read_finding(entry)) for entry in entries]
    if any(line.finding and line.finding.blocks for line in lines):  # the prose only repeats them
        read = [(entry, finding) for entry, finding in read if entry.line.finding or not finding]
    remarks = [entry for entry, finding in read if not (finding or entry.opens)]
    return _Reply(entries, statements, [(e.section.stage, f) for e, f in read if f], remarks)


def _verdict_of_each_stage(
    reply: _Reply, stages: tuple[str, ...], rejected: tuple[str, ...]
) -> list[Verdict]:
    """Return each stage's own verdict and findings. After a rejection, one may have none."""
    named = {each.stage for each in reply.statements}
    if not named & set(stages) and ("round" in named or any(map(earlier_status, reply.entries))):
        stages = tuple(stage for stage in stages if stage in rejected) or stages
    if named == {"round"} and stages[0] not in rejected:
        raise UnreadableError(f"the reply is a re-review, but {stages[0]} has no rejection to lift")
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
    return [Verdict(s, said[s].outcome == "pass", "", _findings(reply, s, said)) for s in said]


def _deciding(reply: _Reply, names: tuple[str, ...], *, is_last: bool) -> Statement:
    """Return the statement that decides the stage: a closing fail, or a pass beyond doubt."""
    said = [each for each in reply.statements if each.stage in names]
    fails = [each for each in reply.statements if each.outcome == "fail"]
    # A stage keeps its own verdict where a rejection, and what is said for it, can be another's.
    is_apart = any(each.stage not in names or not is_last for each in fails)
    if is_apart := is_apart and any(each.stage == names[0] for each in said):
        said = [each for each in said if each.stage or each.outcome == "pass"]
        fails = [each for each in said if each.outcome == "fail"]
    if closing := _closing_rejection(reply, said, names[0]):
        return closing
    passes = _clear_passes(said, names[0])
    if against := [each.quote for each in fails] + _doubts(reply, is_apart):
        quotes = f"`{passes[-1].quote[:200]}` and `{against[0][:200]}`"
        raise UnreadableError(f"the reply says both {quotes}")
    return passes[-1]


def _closing_rejection(reply: _Reply, said: list[Statement], stage: str) -> Statement | None:
    """Return the last firm verdict on the whole, else on the stage, if it is a rejection."""
    is_faulted = any(f.severity in ("critical", "important") for _, f in reply.findings)
    if is_faulted and {each.outcome for each in said} == {"unknown"}:
        return said[-1]._replace(outcome="fail")  # whatever the words mean, it cannot be a pass
    clear = [s for s in said if s.outcome in ("pass", "fail") and s.label != "part"]
    firm = [each for each in clear if each.is_firm]
    passes = [each for each in clear if each.outcome == "pass"]
    closing = [each for each in firm if each.stage != stage] or firm or passes or clear
    return closing[-1] if closing and closing[-1].outcome == "fail" else None


def _clear_passes(said: list[Statement], stage: str) -> list[Statement]:
    """Return the passes, unless one is hedged or unknown words have no firm pass after them."""
    last = {s.stage: n for n, s in enumerate(said) if s.outcome == "pass" and s.is_firm}
    for number, each in enumerate(said):
        is_answered = number < max(last.get("", 0), last.get(each.stage, 0))
        if each.outcome == "hedged" or (each.outcome == "unknown" and not is_answered):
            raise UnreadableError(f"the verdict `{each.quote[:200]}` is {_UNCLEAR[each.outcome]}")
    if not (passes := [each for each in said if each.outcome == "pass"]):
        raise UnreadableError(_NONE.format(stage))
    return passes


def _doubts(reply: _Reply, is_apart: bool) -> list[str]:
    """Return the words that bar a pass; only an unread diff, if the rest can be another stage's."""
    if (unread := [e.text for e in reply.entries if UNREAD.search(e.text)]) or is_apart:
        return unread
    overall = [e.text for e in reply.remarks if not e.section.topic]
    current = [part for e in reply.entries if earlier_status(e) != "settled" for part in e.parts]
    still_open = (read_finding(e) for e in reply.entries if earlier_status(e) == "open")
    return [
        *(entry.text for entry in reply.entries if affirms(RETRACTS, entry.text)),
        *(text for text in overall if affirms(RESERVES, text)),
        *filter(COUNT.search, current),
        *(finding.text for finding in still_open if finding and finding.blocks),
    ]


def _findings(reply: _Reply, stage: str, said: dict[str, Statement]) -> tuple[Finding, ...]:
    """Return the stage's findings. Those that have no severity yet side with its verdict."""
    judged = {each.stage for each in reply.statements} - {""} if stage != "final" else set()
    failed = [name for name in said if said[name].outcome == "fail"]
    # What stands under no stage with a verdict goes to the last rejection, else to the last stage.
    default = "quality" if "quality" in judged - said.keys() else (failed or list(said))[-1]
    own = [f for under, f in reply.findings if (under if under in judged else default) == stage]
    if stage in failed and not any(finding.blocks for finding in own):
        own = _with_reasons(reply, said[stage], own)
    unsaid = "important" if stage in failed else "minor"
    return tuple(dict.fromkeys(f._replace(severity=SEVERITY.get(f.severity, unsaid)) for f in own))


def _with_reasons(reply: _Reply, rejection: Statement, minor: list[Finding]) -> list[Finding]:
    """Return the minor findings with what blocks under no stage, or with the reply's own words."""
    shared = [finding for under, finding in reply.findings if not under and finding.blocks]
    if shared or not all(finding.text.startswith("⚠") for finding in minor):
        return shared + minor
    near = [entry for entry in reply.remarks if entry.section.label] or reply.remarks
    if words := list(filter(None, [rejection.reason, *(entry.text for entry in near)])):
        return [make_finding("important", words), *minor]
    if not reply.findings:
        raise UnreadableError("the reply rejects the work with no reason")
    return [finding for _, finding in reply.findings]
