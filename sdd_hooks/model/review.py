"""Verdicts and their findings."""

import re
from zlib import crc32

from sdd_hooks.model.quick_typing import NamedTuple

TASK_STAGES = ("spec", "quality")
FINAL = "final"  # the last stage, and the name under which its fixes are started and stamped
STAGES = (*TASK_STAGES, FINAL)
BOTH = "both"  # one reviewer for the two stages of a task
WORKERS = ("implementer", "fixer")
SEVERITIES = ("critical", "important", "minor")
UNVERIFIED = "unverified"  # in place of a severity: what a reviewer could not check
FINDING_ID = r"F-[0-9a-f]{6}"
MAX_FINDING_CHARS = 10_000

_SEVERITY = rf"(?ai)({'|'.join(SEVERITIES)})\s*(?:[:：]\s*|$)"
# Without a line number, only a dot or a slash tells a path from the first word of a sentence.
_PLACE = r"([^\s:]+):(\d{1,9})(?:[-:]\d+)?:\s+|((?=[^\s:]*[./])[^\s:]+):\s+"


class Finding(NamedTuple):
    severity: str
    text: str
    path: str = ""
    line: int | None = None
    known_as: str = ""  # its id, where a fold wrote that down

    @property
    def id(self) -> str:
        """Return a name that depends on its place and words alone, and so outlasts any rewrite."""
        words = " ".join(str(self._replace(severity="")).split())
        return self.known_as or f"F-{crc32(ascii(words).encode()) & 0xFFFFFF:06x}"

    @property
    def blocks(self) -> bool:
        return self.severity not in ("minor", UNVERIFIED)

    @property
    def is_against_the_plan(self) -> bool:
        """Tell whether it blocks code that the plan itself dictates."""
        return self.blocks and self.text.startswith("plan-mandated:")

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return ": ".join(part for part in (self.severity, place, self.text) if part)


class Verdict(NamedTuple):
    stage: str
    passed: bool
    reviewer: str
    findings: tuple[Finding, ...] = ()
    is_witnessed: bool = False  # we started the reviewer, or its program handed us the reply
    unverified: tuple[Finding, ...] = ()
    settled: tuple[Finding, ...] = ()  # on a folded pass: what blocked in earlier rounds
    fixed: tuple[
        str, ...
    ] = ()  # the ids that a reply closes. A stamp has them for all its verdicts
    is_from_forge: bool = False  # the forge was its witness

    @property
    def remarks(self) -> tuple[Finding, ...]:
        return (*self.settled, *self.findings, *self.unverified)

    @property
    def proof(self) -> str:
        return "forge" if self.is_from_forge else "witnessed" if self.is_witnessed else "declared"

    @property
    def is_final(self) -> bool:
        return self.stage == FINAL


class Dismissal(NamedTuple):
    finding: str  # its id
    by: str
    reason: str


class Question(NamedTuple):
    text: str
    answer: str = ""
    revise_plan: bool = False
    by_agent: bool = False  # an agent gave the answer, which then overrides nothing
    is_checkpoint: bool = False  # only a person may answer


def actor_for(role: str, task_id: str) -> str:
    """Return the name under which an agent plays the role."""
    return f"{role if role in WORKERS else f'{role}-reviewer'}/{task_id}"


def stages_of(role: str) -> tuple[str, ...]:
    """Return the stages at which a reviewer in this role gives a verdict."""
    return TASK_STAGES if role == BOTH else (role,)


def parse_finding(typed: str) -> Finding:
    """Read `[severity:] [path[:line]:] text`. An ungraded finding is important."""
    text, severity = " ".join(typed.split()), "important"
    if grade := re.match(_SEVERITY, text):
        severity, text = grade[1].lower(), text[grade.end() :]
    if place := re.match(_PLACE, text):
        line = int(place[2]) if place[2] else None
        return Finding(severity, text[place.end() :], place[1] or place[3], line)
    return Finding(severity, text)


class QuestionAnswer(NamedTuple):
    text: str
    by_agent: bool = False
