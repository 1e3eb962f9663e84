"""From a reviewer's reply to the verdicts that it gives. A pass is never guessed."""

from sdd_hooks.agents.replies.document import BadDocumentError, read_documents
from sdd_hooks.agents.replies.findings import make_finding
from sdd_hooks.agents.replies.lines import MAX_REPLY_BYTES, is_nothing, read_lines
from sdd_hooks.agents.replies.prose import Reading, read_prose
from sdd_hooks.agents.replies.statements import FAIL, OVERALL, PASS, ROUND, Statement, doubts
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.review import STAGES, Finding, Verdict
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import one_line

REPLY_FORMAT = """\
End your reply with one JSON object of this shape, with each <...> filled in:

```json
{
  "verdict": "<pass or fail>",
  "summary": "<one or two sentences>",
  "findings": [
    {
      "severity": "<critical, important or minor>",
      "path": "<file, from the repository's root>",
      "line": 1,
      "text": "<what is wrong, why it matters and how to fix it>"
    }
  ]
}
```

- Any critical or important finding makes the verdict a fail, and a fail needs a finding.
- A pass may carry minor findings, and no conditions. With nothing to report, leave the list empty.
- Report what you could not verify as a minor finding.
- Leave out `path` and `line` where there is none.
- List only what is wrong now: leave out earlier findings that have been fixed.
- Give one verdict, and do not repeat these instructions.
"""


class _UnreadableError(Exception):
    """Why the reply gives no verdict."""


def read_review(
    text: str, stages: tuple[str, ...], failed: tuple[str, ...] = ()
) -> tuple[Verdict, ...]:
    """The verdicts to record, in order. `failed` are the stages that stand rejected.

    Nothing follows a rejection, since a later stage cannot be recorded then: the rejection
    carries that stage's findings too.
    """
    try:
        return _verdicts(_read(text), stages, failed)
    except _UnreadableError as error:
        review = sdd("review", stages[0] if len(stages) == 1 else "both")
        steps = (
            review.with_words("--from", Blank("file with a new reply")),
            review.with_words("--fail", "--finding", Blank("what is wrong")),
        )
        raise RefusedError([Refusal("no-verdict", one_line(str(error)), steps)]) from None


def _read(text: str) -> Reading:
    if len(text.encode(errors="replace")) > MAX_REPLY_BYTES:
        raise _UnreadableError(f"the reply is over the limit of {MAX_REPLY_BYTES:,} bytes")
    if not text.strip():
        raise _UnreadableError("the reply is empty")
    try:
        data, lines = read_documents(read_lines(text))
    except BadDocumentError as error:
        raise _UnreadableError(f"the reply's JSON {error}") from None
    prose = read_prose(lines)
    statements = data.statements + prose.statements
    for statement in statements:
        if statement.outcome not in (PASS, FAIL):
            raise _UnreadableError(f"the verdict {_quoted(statement)} {statement.outcome}")
    if not statements:
        raise _UnreadableError(
            "the reply gives no verdict of its own: it needs a line such as `Verdict: PASS` or "
            "`Verdict: FAIL`, outside code, quotations and checklists"
        )
    if lines[-1].kind == "unclosed" and not data.statements and _all_pass(statements):
        raise _UnreadableError("the reply ends inside a code fence, so it may be cut short")
    if _all_pass(statements) and (doubt := next(filter(doubts, prose.remarks), None)):
        raise _contradiction(statements[0], Statement(FAIL, "", doubt))
    findings = prose.findings
    if data.findings:  # the prose says the same again, unless the JSON leaves an objection out
        objections = [(stage, finding) for stage, finding in findings if finding.blocks]
        findings = data.findings + (objections if _all_pass(statements) else [])
    return prose._replace(statements=statements, findings=findings)


def _verdicts(
    reading: Reading, stages: tuple[str, ...], failed: tuple[str, ...]
) -> tuple[Verdict, ...]:
    said = _by_stage(reading)
    rejected = tuple(stage for stage in stages if stage in failed)
    if not said.keys() & set(stages):
        if rejected and (reading.revisits or any(s.stage == ROUND for s in reading.statements)):
            stages = rejected
        elif all(statement.stage == ROUND for statement in reading.statements):
            raise _UnreadableError(
                f"the reply is a re-review, but {' or '.join(stages)} has no rejection to lift"
            )
    verdicts: list[Verdict] = []
    for position, stage in enumerate(stages):
        statement = _statement_for(stage, said, stages, failed)
        later = stages[position + 1 :]
        if statement.outcome == FAIL:
            objections = _objections(reading, statement, said, (stage, *later))
            return (*verdicts, Verdict(stage, False, "", objections))
        findings = _findings(reading, said, (stage,))
        if later:  # a finding that stands under no stage is recorded once, unless it bars a pass
            own = {finding for under, finding in reading.findings if under == stage}
            bars = _statement_for(later[0], said, stages, failed).outcome == PASS
            findings = tuple(f for f in findings if f in own or (bars and f.blocks))
        verdicts.append(Verdict(stage, True, "", findings))
    return tuple(verdicts)


def _by_stage(reading: Reading) -> dict[str, Statement]:
    """One statement for each stage that the reply names, and OVERALL for one that names none."""
    said: dict[str, Statement] = {}
    for statement in reading.statements:
        first = said.setdefault(
            statement.stage if statement.stage in STAGES else OVERALL, statement
        )
        if first.outcome != statement.outcome:
            raise _contradiction(first, statement)
    if OVERALL in said and said[OVERALL].outcome == PASS:
        for statement in said.values():
            if statement.outcome == FAIL:
                raise _contradiction(said[OVERALL], statement)
    if reading.left_open and _all_pass(reading.statements):
        raise _contradiction(reading.statements[0], Statement(FAIL, "", reading.left_open))
    return said


def _statement_for(
    stage: str, said: dict[str, Statement], stages: tuple[str, ...], failed: tuple[str, ...]
) -> Statement:
    own, overall = said.get(stage), said.get(OVERALL)
    if own and overall and own.outcome != overall.outcome:
        # An overall rejection must be some other stage's.
        others = [s for name, s in said.items() if name in STAGES and s.outcome == FAIL]
        if not others and said.keys() >= set(stages):
            raise _contradiction(own, overall)
    if own:
        return own
    if overall and (overall.stage != ROUND or stage in failed):
        return overall
    given = " and ".join(name for name in said if name in STAGES) or "a round of fixes"
    raise _UnreadableError(f"the reply gives a verdict for {given}, but none for {stage}")


def _findings(
    reading: Reading, said: dict[str, Statement], stages: tuple[str, ...]
) -> tuple[Finding, ...]:
    """All findings but those that belong to the verdict of some other stage."""
    others = said.keys() - {OVERALL, *stages} if stages != ("final",) else set()
    # In a reply with both verdicts, the graded list is the quality review's.
    unplaced = "quality" if "quality" in said else ""
    found = (finding for stage, finding in reading.findings if (stage or unplaced) not in others)
    return tuple(dict.fromkeys(found))


def _objections(
    reading: Reading, statement: Statement, said: dict[str, Statement], stages: tuple[str, ...]
) -> tuple[Finding, ...]:
    findings = _findings(reading, said, stages)
    if any(finding.blocks for finding in findings):
        return findings
    if unplaced := tuple(f for stage, f in reading.findings if not stage and f.blocks):
        return (*unplaced, *findings)
    reasoning = [text for text in reading.remarks if text.startswith(("Reason", "理由"))]
    words = [statement.reason, *(reasoning or reading.remarks)]
    words = [text for text in words if not is_nothing(text)]
    only_unverified = all(finding.text.startswith("⚠") for finding in findings)
    if words and only_unverified:
        return (make_finding("important", words), *findings)
    if not findings:
        raise _UnreadableError(f"the reply rejects the work ({_quoted(statement)}) with no reason")
    return findings


def _all_pass(statements: list[Statement]) -> bool:
    return all(statement.outcome == PASS for statement in statements)


def _contradiction(one: Statement, other: Statement) -> _UnreadableError:
    return _UnreadableError(f"the reply says both {_quoted(one)} and {_quoted(other)}")


def _quoted(statement: Statement) -> str:
    return f"`{statement.quote[:100]}`"
