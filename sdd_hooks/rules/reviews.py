"""What the verdicts on record amount to, and what stands against another."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from sdd_hooks.model import steps
from sdd_hooks.model.diff import Diff
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL, TASK_STAGES, Finding, Question, Verdict, parse_finding
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.step import Blank, Step
from sdd_hooks.model.task import Task, distinct

FINISHED = ("complete", "skipped")
_MOST_QUOTED = 2_000


@cache
def same_person(one: str, other: str) -> bool:
    def core(name: str) -> str:
        address = re.search(r"<([^<>]+@[^<>]+)>", name)
        return " ".join((address[1] if address else name).casefold().split())

    return core(one) == core(other)


class ReviewState:
    """Verdicts on one diff, replayed in order. A pass that breaks a rule counts for nothing.

    `remembered` are the ledger's rejections: those that history has lost still count.
    """

    stages: tuple[str, ...]
    name: str  # of what is reviewed
    base: str | None

    def __init__(
        self,
        task: Task,
        policy: Policy,
        diff: Diff,
        stamps: Sequence[Stamp],
        implementers: Sequence[str],
        remembered: Iterable[Rejection],
    ) -> None:
        self.task, self.diff, self.fingerprint = task, diff, diff.fingerprint
        self.stamps, self.implementers = stamps, implementers
        self.cycles: Counter[str] = Counter()
        self.latest: dict[str, tuple[Verdict, str]] = {}  # each stage's, with its fingerprint
        self.void: dict[str, Refusal] = {}  # why a stage's latest pass of this diff does not count
        self._policy, self._additions = policy, task.additions
        self._passes: dict[tuple[str, str], Verdict] = {}
        self._rejected: set[tuple[str, str]] = set()
        self._since_ruling: Counter[str] = Counter()
        self._carry: tuple[Verdict, set[str]] | None = None  # a spec pass, and the scope it knew
        on_record: list[tuple[str, str]] = []
        for stamp in stamps:
            if stamp.decides and not stamp.damage:
                on_record += self._replay(stamp)
        for lost in remembered:
            if lost.uid == task.uid:
                if (lost.stage, lost.fingerprint) in on_record:
                    on_record.remove((lost.stage, lost.fingerprint))
                else:
                    self._restore(lost)

    def is_own_work(self, reviewer: str) -> bool:
        raise NotImplementedError

    def _restore(self, lost: Rejection) -> None:
        version = self.diff.version_of(lost.fingerprint, lost.blobs)
        self._count_rejection(lost.stage, version)
        if lost.findings:  # no verdict has come since
            findings = tuple(map(parse_finding, lost.findings))
            self._note(Verdict(lost.stage, False, lost.reviewer, findings), version)

    def _replay(self, stamp: Stamp) -> list[tuple[str, str]]:
        """Take in a stamp's decisions, and return its rejections as the ledger would have them."""
        self.cycles.update(dict(zip(TASK_STAGES, stamp.cycles, strict=False)))
        if stamp.rulings:
            self._rejected.clear()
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
            if verdict.stage == "spec" and self._carry:
                self._carry = (verdict, {added.path for added in additions})
        else:
            self._count_rejection(verdict.stage, fingerprint)
        self._note(verdict, fingerprint)

    def _count_rejection(self, stage: str, fingerprint: str) -> None:
        self.cycles[stage] += 1
        self._since_ruling[stage] += 1
        self._rejected.add((stage, fingerprint))
        self._passes.pop((stage, fingerprint), None)

    def _note(self, verdict: Verdict, fingerprint: str) -> None:
        self.latest[verdict.stage] = (verdict, fingerprint)
        if verdict.stage == "spec" and not verdict.passed:
            self._carry = None

    def _spec_pass(self, fingerprint: str, additions: Sequence[Addition]) -> Verdict | None:
        if direct := self._passes.get(("spec", fingerprint)):
            return direct
        if self._carry and {added.path for added in additions} <= self._carry[1]:
            return None if ("spec", fingerprint) in self._rejected else self._carry[0]
        return None

    def approval(self, stage: str) -> Verdict | None:
        """Return the pass that holds for the diff as it is now."""
        if stage == "spec":
            return self._spec_pass(self.fingerprint, self._additions)
        return self._passes.get((stage, self.fingerprint))

    @property
    def carried_over(self) -> bool:
        """Tell whether spec holds without its reviewer having seen this very diff."""
        return bool(self.approval("spec")) and self.latest["spec"][1] != self.fingerprint

    @property
    def due(self) -> str | None:
        """Return the first stage that has not passed."""
        return next((stage for stage in self.stages if not self.approval(stage)), None)

    @property
    def next_stage(self) -> str:
        """Return the stage that is due or, if all have passed, the one that would begin again."""
        return self.due or self.stages[0]

    @property
    def rejections(self) -> list[Verdict]:
        """Return the rejections whose findings are still open."""
        latest = (verdict for verdict, _ in self.latest.values())
        return [each for each in latest if not (each.passed or self.approval(each.stage))]

    @property
    def minor_findings(self) -> tuple[Finding, ...]:
        """Return what its reviewers let pass, and left for later."""
        verdicts = (v for stamp in self.stamps for v in stamp.verdicts if v.stage in self.stages)
        return distinct(each for v in verdicts for each in v.findings if not each.blocks)

    @property
    def needs_fix(self) -> bool:
        """Tell whether the next stage has rejected this very diff."""
        return (self.next_stage, self.fingerprint) in self._rejected

    @property
    def role(self) -> str:
        """Return whose turn it is: `status`, `drive` and a controller's dispatch all ask this."""
        if self.needs_fix:
            return "fixer"
        is_unwritten = self.status == "in_progress" and not self.task.is_final_fixes
        return "implementer" if is_unwritten else self.next_stage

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
        from zlib import crc32

        subject = FINAL if self.task.is_final_fixes else self.task.uid
        return f"{crc32(ascii((subject, self.fingerprint, self.diff.blobs)).encode()):08x}"

    def review_step(self) -> Step:
        return steps.review(self.task.task_id)

    def ways_to_pass(self, stage: str) -> tuple[Step, ...]:
        if (stage, self.fingerprint) not in self._rejected:
            return (self.review_step(),)
        task_id = self.task.task_id
        return (steps.brief("fixer", task_id), steps.resolve(task_id).then(self.review_step()))

    def cap_refusals(self) -> list[Refusal]:
        if not (stage := self.capped):
            return []
        cause = (
            f"{self.name} is blocked: its {stage} review has rejected it "
            f"{self._since_ruling[stage]} times, and a person must rule on how to go on"
        )
        return [Refusal("review-cap", cause, (steps.resolve(self.task.task_id),))]

    def objections(self, verdict: Verdict) -> list[Refusal]:
        """Say why this verdict on the diff as it is now would not count."""
        return self._objections(verdict, self.fingerprint, self._additions)

    def _rejects_both(self, verdict: Verdict, fingerprint: str) -> bool:
        """Tell whether it is a rejection by the one who has just rejected this diff for spec."""
        spec, version = self.latest.get("spec", (verdict, ""))
        is_same = version == fingerprint and same_person(spec.reviewer, verdict.reviewer)
        return is_same and not (spec.passed or verdict.passed)

    def _objections(
        self, verdict: Verdict, fingerprint: str, additions: Sequence[Addition]
    ) -> list[Refusal]:
        task_id, name, stage = self.task.task_id, self.name, verdict.stage
        refusals = self.cap_refusals()
        if stage == "quality" and not (
            self._spec_pass(fingerprint, additions) or self._rejects_both(verdict, fingerprint)
        ):
            cause = f"{name} must pass its spec review before the quality review"
            refusals.append(Refusal("review-order", cause, self.ways_to_pass("spec")))
        if self.is_own_work(verdict.reviewer) and not self._policy.allow_self_review:
            cause = f"{verdict.reviewer} worked on {name}, and so cannot give its {stage} review"
            refusals.append(Refusal("self-review", cause, (self.review_step(),)))
        if verdict.passed and not (verdict.is_witnessed or self._policy.allows("declared")):
            cause = (
                f"the policy does not allow a declared pass, such as this {stage} review of "
                f'{name}: its `deny` lists "declared"'
            )
            way = self.review_step().with_words("--agent", Blank("agent"))
            refusals.append(Refusal("denied", cause, (way,)))
        if verdict.passed and (stage, fingerprint) in self._rejected:
            cause = (
                f"the {stage} review rejected this very diff of {name}. "
                "Commit a fix first, or record a ruling that the findings do not stand"
            )
            ways = (steps.brief("fixer", task_id), steps.resolve(task_id))
            refusals.append(Refusal("unfixed", cause, ways))
        return refusals


class TaskReviews(ReviewState):
    """The spec and quality reviews of one task."""

    stages = TASK_STAGES

    def __init__(self, task: Task, policy: Policy, remembered: Iterable[Rejection] = ()) -> None:
        self.name, self.base = task.task_id, task.base_sha
        super().__init__(task, policy, task.diff, task.stamps, task.implementers, remembered)

    def is_own_work(self, reviewer: str) -> bool:
        return any(same_person(reviewer, name) for name in self.implementers)


class FinalReview(ReviewState):
    """The review of everything since `base`. Its `task` holds the fixes that it asked for."""

    stages = (FINAL,)
    name = "the branch"

    def __init__(
        self,
        fixes: Task,
        policy: Policy,
        base: str,
        diff: Diff,
        stamps: Sequence[Stamp],
        implementers: Sequence[str],
        remembered: Iterable[Rejection] = (),
    ) -> None:
        self.base: str = base
        super().__init__(fixes, policy, diff, stamps, implementers, remembered)

    def is_own_work(self, reviewer: str) -> bool:
        """Tell whether nobody else had a part. Else two people could never finish a branch."""
        names = self.implementers
        return bool(names) and all(same_person(reviewer, name) for name in names)

    @property
    def outcome(self) -> str:
        if not self.latest:
            return "missing"
        if not self.due:
            return "approved"
        return "rejected" if self.rejections else "stale"
