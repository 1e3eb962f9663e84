"""Walk a review written as text, and gather its verdicts and findings by the headings over them."""

import re
from collections import Counter
from typing import NamedTuple

from sdd_hooks.agents.replies import findings as words
from sdd_hooks.agents.replies.lines import Line, is_nothing
from sdd_hooks.agents.replies.statements import (
    FAIL,
    HEDGED,
    PASS,
    STAGE_NAMES,
    Statement,
    closing_statements,
    is_condition,
    read_statements,
    split_label,
)
from sdd_hooks.model.review import Finding

_LABEL_LEVEL = 7  # bold lines and labels rank below every real heading
_SEVERITY = {"gap": "important", "unverified": "minor"}
_EARLIER = re.compile(r"(?i)\W*+(?:finding verdicts|(?:previous|prior|earlier|original) )")
_CHECKS = re.compile(
    r"(?i)\b(?:tests?|checks?|checklist|requirements?|lint|build|output)\b|[测測][试試]"
)
_CITES = re.compile(r"(?i)\b(?:says|said|wrote|claims|claimed|states|prints|printed):$")
_OTHER_HEADING = re.compile(
    r"(?i).*[:：]$|\W*+(?:strengths|recommendations|reasoning|notes?"
    r"|(?:what I )?(?:checked|verified)"
    r"|verification|checks|tests|[优優][点點]|建[议議]|理由)$"
)
_COUNT = re.compile(r"\d++(?:$|[,，;] | ?[|/(])")


class Reading(NamedTuple):
    statements: list[Statement]
    findings: list[tuple[str, Finding]]  # each with the stage that it stands under, or ""
    remarks: list[str]  # the reply's other words, for a rejection that lists nothing
    revisits: bool = False  # it says what became of earlier findings
    left_open: str = ""  # an earlier finding that it says is not addressed


class _Section(NamedTuple):
    level: int
    stage: str = ""
    severity: str = ""  # of what is listed here; "" where lists are no findings
    label: str = ""  # the kind of verdict that the heading announces
    prefix: str = ""  # what each finding here needs in front to make sense alone
    about_checks: bool = False


class _Draft(NamedTuple):
    opening: Line
    stage: str
    severity: str  # "" for a remark, unless its own words make it a finding
    parts: list[str]


def read_prose(lines: list[Line]) -> Reading:
    reader = _Reader([line for line in lines if line.is_prose])
    for line in lines:
        reader.read(line)
    return reader.result()


class _Reader:
    def __init__(self, prose: list[Line]) -> None:
        self.ends = prose[:1] + prose[-1:]
        self.sections = [_Section(0)]
        self.statements: list[Statement] = []
        self.drafts: list[_Draft] = []
        self.draft: _Draft | None = None  # the one that further lines may continue
        self.previous = Line("blank", "")  # the last line of prose
        self.after_gap = True
        self.fresh = True  # nothing stands under the current heading yet
        self.after_pass = False

    @property
    def section(self) -> _Section:
        return self.sections[-1]

    def read(self, line: Line) -> None:
        if not line.is_prose:
            if line.text and self.draft and self.draft.severity:
                self.draft.parts.append(line.text)
            self.after_gap = True
            return
        if self.after_pass and is_condition(line.text):
            self.statements.append(Statement(HEDGED, "", line.text))
        self.after_pass = False
        nested = self.draft and self.draft.opening.kind == "item"
        if self.draft and nested and line.indent > self.draft.opening.indent:
            self.draft.parts.append(line.text)
        elif not (self.verdict(line) or self.heading(line)):
            self.content(line)
            self.fresh = False
        self.previous, self.after_gap = line, False

    def leave(self, level: int) -> None:
        while self.section.level >= level:
            self.sections.pop()
        self.draft, self.fresh = None, True

    def enter(self, section: _Section) -> None:
        self.leave(section.level)
        self.sections.append(section._replace(stage=section.stage or self.section.stage))

    def verdict(self, line: Line) -> bool:
        awaited = self.section.label if self.fresh else ""
        found = read_statements(line.text, awaited)
        if not found and line is self.ends[0] and line.kind != "item" and line.text[:1] == "❌":
            found = read_statements(line.text, "verdict")
        if not found and line is self.ends[-1] and line.kind == "text":
            self.statements += closing_statements(line.text)
        found = [statement for statement in found if self.counts(statement, line)]
        if not found:
            return False
        level = line.level or _LABEL_LEVEL
        if line.level or not self.section.label:
            self.leave(level)
        for statement in found:
            stage = statement.stage or self.section.stage
            self.statements.append(statement._replace(stage=stage))
        last = self.statements[-1]
        stage = last.stage if last.stage in STAGE_NAMES else ""
        severity = "important" if last.outcome == FAIL else ""
        self.enter(_Section(line.level or _LABEL_LEVEL + 1, stage, severity))
        self.after_pass, self.fresh = last.outcome == PASS, False
        if last.lists and last.reason:
            self.begin(line._replace(kind="text"), severity, last.reason)
        return True

    def counts(self, statement: Statement, line: Line) -> bool:
        if statement.outcome == PASS and (line.indent >= 4 or _CITES.search(self.previous.text)):
            return False
        if not statement.weak:
            return True
        if self.section.label:
            return statement.outcome != PASS or line.kind != "item" or not statement.reason
        introduced = not self.previous.text.endswith((".", "。")) and (
            self.previous.text.endswith((":", "：")) or not self.after_gap
        )
        if line.kind in ("item", "row") or (introduced and _CHECKS.search(self.previous.text)):
            return False
        if statement.outcome != PASS:
            return True
        at_an_end = any(line is end for end in self.ends)
        return not self.section.about_checks and (at_an_end or not self.section.severity)

    def heading(self, line: Line) -> bool:
        titled = line.kind in ("heading", "bold")
        level = line.level or _LABEL_LEVEL
        label, rest = split_label(line.text)
        grade, after_grade = words.split_grade(line.text)
        listing, after_listing = words.split_listing(line.text)
        if label and (not rest or line.level) and not (line.kind == "item" and self.draft):
            stage = label if label in STAGE_NAMES else ""
            self.enter(_Section(level + (not line.level and not stage), stage, label=label))
        elif grade and (not after_grade or (line.level and _COUNT.match(after_grade))):
            self.enter(_Section(line.level or _LABEL_LEVEL + 2, severity=grade))
        elif listing and not after_listing and not (self.draft and words.is_field(line.text)):
            prefix = f"{line.text.rstrip(':：')}: " if listing in _SEVERITY else ""
            section = _Section(level, severity=_SEVERITY.get(listing, listing), prefix=prefix)
            self.enter(section._replace(level=line.level or _LABEL_LEVEL + 1 + bool(prefix)))
        elif titled and (grade or listing or self.is_finding_title(line)):
            return False
        elif titled or (line.kind == "text" and re.fullmatch(r"\w+[:：]", line.text)):
            if self.draft and self.draft.severity and words.is_field(line.text):
                return False
            self.enter(_Section(level, about_checks=bool(_CHECKS.search(line.text))))
            if words.is_open(line.text) or words.tagged_grade(line.text):
                self.begin(line, "", line.text)
        else:
            return False
        return True

    def is_finding_title(self, line: Line) -> bool:
        if not self.section.severity or _EARLIER.match(line.text):
            return False
        if line.level:
            return line.level > self.section.level
        return not _OTHER_HEADING.match(line.text) and not is_nothing(line.text)

    def content(self, line: Line) -> None:
        text = line.text
        grade, after_grade = words.split_grade(text)
        listing, after_listing = words.split_listing(text)
        if self.draft and self.continues(self.draft, line, labelled=bool(grade or listing)):
            self.draft.parts.append(text)
        elif grade:
            self.begin(line, grade, "" if _COUNT.match(after_grade) else after_grade)
        elif listing and (is_nothing(after_listing) or _COUNT.match(after_listing)):
            self.draft = None
        elif listing in _SEVERITY or text.startswith("⚠"):
            severity = _SEVERITY.get(listing, "minor")
            graded = self.section.level > _LABEL_LEVEL + 1 or listing == "gap"
            self.begin(line, (graded and self.section.severity) or severity, text)
        elif listing:
            self.begin(line, self.section.severity or listing, after_listing)
        elif text.startswith(("✅", "✔", "✓")) and "❌" not in text:
            self.begin(line, "", text)
        elif line.kind == "text" and not words.cited_place(text):
            # In a list of findings, only an opening paragraph is one of them.
            opens = self.fresh and not text.endswith((":", "："))
            self.begin(line, self.section.severity if opens else "", text)
        else:
            self.begin(line, self.section.severity, text)

    def continues(self, draft: _Draft, line: Line, *, labelled: bool) -> bool:
        opening = draft.opening
        if line.kind in ("heading", "bold", "row"):
            return line.kind == "bold" and words.is_field(line.text)
        if words.is_field(line.text):
            return line.text[:4] != opening.text[:4]
        if opening.kind in ("heading", "bold"):
            return not line.text.startswith("Reasoning")
        wraps = line.kind == "text" and not self.after_gap and not labelled
        starts_anew = words.cited_place(line.text[:200]) or line.text.startswith(("⚠", "❌", "✅"))
        return wraps and not (starts_anew or line.text.startswith("Reasoning"))

    def begin(self, line: Line, severity: str, text: str) -> None:
        self.draft = None
        if not is_nothing(text):
            prefix = self.section.prefix if severity else ""
            self.draft = _Draft(line, self.section.stage, severity, [text])
            self.drafts.append(self.draft)
            if prefix:
                self.draft.parts[0] = prefix + text

    def result(self) -> Reading:
        findings, remarks, revisits, left_open = [], [], False, ""
        for opening, stage, severity, parts in self.drafts:
            statuses = [parts[0], *(part for part in parts[1:] if _is_status(part))]
            still_open = any(map(words.is_open, statuses))
            settled = not still_open and any(map(words.is_settled, statuses))
            revisits |= still_open or settled
            whole = " ".join(parts)
            tag = next(filter(None, map(words.tagged_grade, parts)), "")
            if still_open or re.search(r"^❌|❌$|[|:：—-] ?❌", parts[0]):
                severity = severity or "important"
            if settled and "❌" not in whole:
                continue
            if severity or (tag and opening.kind != "text") or (tag and whole[0] in "[【"):
                findings.append((stage, words.make_finding(tag or severity, parts)))
                if still_open and findings[-1][1].blocks:
                    left_open = left_open or parts[0]
            else:
                remarks.append(whole)
        return Reading(_without_checklists(self.statements), findings, remarks, revisits, left_open)


def _is_status(part: str) -> bool:
    return bool(re.search(r"ADDRESSED|^(?i:status|verdict|[状狀][态態]) ?[:：]", part))


def _without_checklists(statements: list[Statement]) -> list[Statement]:
    """Several lines like `Result: PASS` are about one requirement each."""
    ticks = [s for s in statements if s.weak and s.outcome == PASS and len(s.quote.split()) > 1]
    count = Counter(tick.stage for tick in ticks)
    dropped = {tick for tick in ticks if count[tick.stage] > 1}
    return [statement for statement in statements if statement not in dropped]
