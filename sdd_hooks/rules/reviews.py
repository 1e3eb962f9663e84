"""What the verdicts on record amount to, and what stands against another."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from zlib import crc32

from sdd_hooks.model.errors import Violation
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL, TASK_STAGES, Question, Verdict, parse_finding
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import Subject

FINISHED = ("complete", "skipped")
_MOST_QUOTED = 2_000


@cache
def same_person(one: str, other: str) -> bool:
    def core(name: str) -> str:
        address = re.search(r"<([^<>]+@[^<>]+)>", name)
        return " ".join((address[1] if address else name).casefold().split())

    return core(one) == core(other)


class Reviews:
    """The verdicts on a subject, replayed in order. A pass that breaks a rule counts for nothing.

    `remembered` are rejections from beyond the subject's own records: they count all the same.
    """

    def __init__(
        self, subject: Subject, policy: Policy, remembered: Sequence[Rejection] = ()
    ) -> None:
        self.subject, self.name, self.stages = subject, subject.name, subject.stages
        self.task, self.diff = subject.task, subject.diff
        self.fingerprint = subject.diff.fingerprint
        self.cycles: Counter[str] = Counter()
        self.latest: dict[str, tuple[Verdict, str]] = {}  # each stage's, with its fingerprint
        self.void: dict[str, Violation] = {}  # why a stage's latest pass of this diff is none
        self._policy, self._additions = policy, self.task.additions
        self._passes: dict[tuple[str, str], Verdict] = {}
        self._rejected: set[tuple[str, str]] = set()
        self._asked: set[tuple[str, str]] = set()  # rejected on the forge, which can take it back
        self._since_ruling: Counter[str] = Counter()
        self._carry: tuple[Verdict, set[str]] | None = None  # a spec pass, and the scope it knew
        on_record: list[tuple[str, str]] = []
        for other in remembered:  # they come first, so that a ruling here lifts them
            is_this_diff = self.diff.edits and other.fingerprint == self.fingerprint
            is_news = other.uid != self.task.uid and not self.has_rejected(other.stage)
            if is_this_diff and is_news and other.stage in self.stages:
                self._restore(other)
        for stamp in subject.stamps:
            if stamp.decides and not stamp.damage:
                on_record += self._replay(stamp)
        for lost in remembered:
            if lost.uid == self.task.uid:
                if (lost.stage, lost.fingerprint) in on_record:
                    on_record.remove((lost.stage, lost.fingerprint))
                else:
                    self._restore(lost)

    def is_own_work(self, reviewer: str) -> bool:
        own = [same_person(reviewer, name) for name in self.subject.implementers]
        # Of a branch, only if nobody else had a part. Else two people could never finish one.
        return any(own) and (all(own) or not self.subject.is_branch)

    def _restore(self, lost: Rejection) -> None:
        version = self.diff.version_of(lost.fingerprint, lost.blobs)
        self._count_rejection(lost.stage, version)
        if lost.findings:  # no verdict has come since
            findings = tuple(map(parse_finding, lost.findings))
            self._note(Verdict(lost.stage, False, lost.reviewer, findings), version)

    def _replay(self, stamp: Stamp) -> list[tuple[str, str]]:
        """Take in a stamp's decisions, and return its rejections as the ledger would have them."""
        for stage, count in zip(TASK_STAGES, stamp.cycles, strict=False):
            self.cycles[stage] += count
        if stamp.rulings:
            self._rejected.clear()
            self._asked.clear()
            self._since_ruling.clear()
        rejections = []
        for verdict in stamp.verdicts:
            if verdict.stage in self.stages:
                version = stamp.fingerprint_for(verdict)
                self.add(verdict, version, stamp.additions)
                if not verdict.passed:
                    rejections.append((verdict.stage, version.partition(" ")[0]))
        return rejections

    def add(self, verdict: Verdict, fingerprint: str, additions: Sequence[Addition]) -> None:
        objections = self._objections(verdict, fingerprint, additions)
        if fingerprint == self.fingerprint:
            self.void.pop(verdict.stage, None)
            if objections and verdict.passed:
                self.void[verdict.stage] = objections[0]
        if objections and verdict.passed:
            return
        if verdict.stage == "quality":
            spec = self._spec_pass(fingerprint, additions)
            self._carry = None
            if spec:
                self._passes["spec", fingerprint] = spec
                if not verdict.passed:
                    self._carry = (spec, {added.path for added in additions})
        if verdict.passed:
            self._passes[verdict.stage, fingerprint] = verdict
            self._asked.discard((verdict.stage, fingerprint))
            if verdict.stage == "spec" and self._carry:
                self._carry = (verdict, {added.path for added in additions})
        else:
            self._count_rejection(verdict.stage, fingerprint, verdict.is_from_forge)
        self._note(verdict, fingerprint)

    def _count_rejection(self, stage: str, fingerprint: str, is_from_forge: bool = False) -> None:
        self.cycles[stage] += 1
        self._since_ruling[stage] += not is_from_forge  # the cap calls a person, and there is one
        (self._asked if is_from_forge else self._rejected).add((stage, fingerprint))
        self._passes.pop((stage, fingerprint), None)

    def _note(self, verdict: Verdict, fingerprint: str) -> None:
        self.latest[verdict.stage] = (verdict, fingerprint)
        if verdict.stage == "spec" and not verdict.passed:
            self._carry = None

    def _spec_pass(self, fingerprint: str, additions: Sequence[Addition]) -> Verdict | None:
        if direct := self._passes.get(("spec", fingerprint)):
            return direct
        if self._carry and {added.path for added in additions} <= self._carry[1]:
            return None if ("spec", fingerprint) in self._rejected | self._asked else self._carry[0]
        return None

    def approval(self, stage: str) -> Verdict | None:
        """Return the pass that holds for the diff as it is now."""
        if stage == "spec":
            return self._spec_pass(self.fingerprint, self._additions)
        return self._passes.get((stage, self.fingerprint))

    @property
    def stages_due(self) -> tuple[str, ...]:
        return tuple(stage for stage in self.stages if not self.approval(stage))

    @property
    def carried_over(self) -> bool:
        """Tell whether spec holds without its reviewer having seen this very diff."""
        return bool(self.approval("spec")) and self.latest["spec"][1] != self.fingerprint

    @property
    def due(self) -> str | None:
        """Return the first stage that has not passed."""
        return next(iter(self.stages_due), None)

    @property
    def next_stage(self) -> str:
        """Return the stage that is due or, if all have passed, the one that would begin again."""
        return self.due or self.stages[0]

    @property
    def rejections(self) -> list[Verdict]:
        """Return the rejections whose findings are still open."""
        latest = (verdict for verdict, _ in self.latest.values())
        return [each for each in latest if not (each.passed or self.approval(each.stage))]

    def has_rejected(self, stage: str) -> bool:
        """Tell whether the stage has rejected this very diff."""
        return (stage, self.fingerprint) in self._rejected | self._asked

    @property
    def needs_fix(self) -> bool:
        return self.has_rejected(self.next_stage)

    @property
    def capped(self) -> str | None:
        limit = self._policy.max_review_cycles
        return next((stage for stage, n in self._since_ruling.items() if n >= limit), None)

    @property
    def dispute(self) -> Question | None:
        """Return the question that a finding against the plan puts to a person, until settled."""
        found = [f for v in self.rejections for f in v.findings if f.is_against_the_plan]
        if not (found and self.needs_fix):
            return None
        listed = "; ".join(map(str, found))[:_MOST_QUOTED]
        text = f"A reviewer objects to what the plan dictates. What is to be done? {listed}"
        return None if any(each.text == text for each in self.task.questions) else Question(text)

    @property
    def open_question(self) -> Question | None:
        return self.task.open_question or self.dispute

    @property
    def blocked_by(self) -> str | None:
        if question := self.open_question:
            return "plan-revision" if question.revise_plan else "question"
        return "review-cap" if self.capped else None

    @property
    def status(self) -> str:
        if self.task.is_skipped:
            return "skipped"
        if self.due is None:
            return "complete"
        if self.approval("spec"):
            return "quality_review"
        is_ready = any(not stamp.wip or stamp.outcomes for stamp in self.task.stamps)
        return "spec_review" if is_ready or self.latest else "in_progress"

    @property
    def token(self) -> str:
        """Return a short name for this diff of this task, by which a reply is held to its brief."""
        name = FINAL if self.subject.is_branch else self.task.uid
        return f"{crc32(ascii((name, self.fingerprint, self.diff.blobs)).encode()):08x}"

    @property
    def outcome(self) -> str:
        if not self.latest:
            return "missing"
        if not self.due:
            return "approved"
        return "rejected" if self.rejections else "stale"

    def at_cap(self) -> list[Violation]:
        if not (stage := self.capped):
            return []
        cause = (
            f"{self.name} is blocked: its {stage} review has rejected it "
            f"{self._since_ruling[stage]} times, and a person must rule on how to go on"
        )
        return [Violation("review-cap", cause, self)]

    def unfixed(self, stage: str = "") -> Violation:
        cause = (
            f"the {stage or self.next_stage} review rejected this very diff of {self.name}. "
            "Commit a fix first, or record a ruling that the findings do not stand"
        )
        return Violation("unfixed", cause, self)

    def stale(self, why: str) -> Violation:
        """Return the objection to a verdict that is about something else than this diff."""
        return Violation("review-stale", why, self)

    def objections(self, verdict: Verdict) -> list[Violation]:
        """Say why this verdict on the diff as it is now would not count."""
        return self._objections(verdict, self.fingerprint, self._additions)

    def _rejects_both(self, verdict: Verdict, fingerprint: str) -> bool:
        """Tell whether it is a rejection by the one who has just rejected this diff for spec."""
        spec, version = self.latest.get("spec", (verdict, ""))
        is_same = version == fingerprint and same_person(spec.reviewer, verdict.reviewer)
        return is_same and not (spec.passed or verdict.passed)

    def _objections(
        self, verdict: Verdict, fingerprint: str, additions: Sequence[Addition]
    ) -> list[Violation]:
        name, stage, found = self.name, verdict.stage, self.at_cap()
        if stage == "quality" and not (
            self._spec_pass(fingerprint, additions) or self._rejects_both(verdict, fingerprint)
        ):
            cause = f"{name} must pass its spec review before the quality review"
            found.append(Violation("review-order", cause, self))
        if self.is_own_work(verdict.reviewer) and not self._policy.allow_self_review:
            cause = f"{verdict.reviewer} worked on {name}, and so cannot give its {stage} review"
            found.append(Violation("self-review", cause, self))
        if verdict.passed and not (verdict.is_witnessed or self._policy.allows("declared")):
            cause = (
                f"the policy does not allow a declared pass, such as this {stage} review of "
                f'{name}: its `deny` lists "declared"'
            )
            found.append(Violation("denied", cause, self))
        standing = self._rejected if verdict.is_from_forge else self._rejected | self._asked
        if verdict.passed and (stage, fingerprint) in standing:
            found.append(self.unfixed(stage))
        return found
