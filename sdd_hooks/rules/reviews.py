"""What the verdicts on record amount to, and whether another may be added."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import FINAL, Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import TASK_STAGES, Verdict, parse_finding
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import Task


@cache
def same_person(one: str, other: str) -> bool:
    def core(name: str) -> str:
        address = re.search(r"<([^<>]+@[^<>]+)>", name)
        return " ".join((address[1] if address else name).casefold().split())

    return core(one) == core(other)


def review_step(task_id: str, stage: str) -> str:
    which = "" if stage == FINAL else f" --task {task_id}"
    return f'sdd-hooks review {stage} --pass{which} --as "<reviewer>"'


def resolve_step(task_id: str) -> str:
    return f'sdd-hooks resolve --task {task_id} --reason "<why>"'


def fix_step(task_id: str) -> str:
    return f"sdd-hooks brief fixer {task_id}"


class ReviewState:
    """A task's verdicts, replayed in order. A pass that breaks a rule counts for nothing.

    `fingerprint` is what a verdict must carry to hold now. `remembered` are the ledger's
    rejections: those that history has lost still count.
    """

    def __init__(
        self, task: Task, policy: Policy, fingerprint: str, remembered: Iterable[Rejection] = ()
    ) -> None:
        self.task, self.fingerprint = task, fingerprint
        self.cycles: Counter[str] = Counter()
        self.latest: dict[str, tuple[Verdict, str]] = {}  # each stage's, with its fingerprint
        self.void: dict[str, Refusal] = {}  # why a stage's latest pass of this diff does not count
        self._policy = policy
        self._implementers, self._additions = task.implementers, task.additions
        self._passes: dict[tuple[str, str], Verdict] = {}
        self._rejected: set[tuple[str, str]] = set()
        self._since_ruling: Counter[str] = Counter()
        self._carry: tuple[Verdict, set[str]] | None = None  # a spec pass, and the scope it knew
        on_record: list[tuple[str, str]] = []
        for stamp in task.stamps:
            if stamp.decides and not stamp.damage:
                on_record += self._replay(stamp)
        for lost in remembered:
            if lost.uid == task.uid:
                if (lost.stage, lost.fingerprint) in on_record:
                    on_record.remove((lost.stage, lost.fingerprint))
                else:
                    self._restore(lost)

    def _restore(self, lost: Rejection) -> None:
        self._count_rejection(lost.stage, lost.fingerprint)
        if lost.findings:  # no verdict has come since
            findings = tuple(map(parse_finding, lost.findings))
            self._note(Verdict(lost.stage, False, lost.reviewer, findings), lost.fingerprint)

    def _replay(self, stamp: Stamp) -> list[tuple[str, str]]:
        for stage, folded in zip(TASK_STAGES, stamp.cycles, strict=True):
            self.cycles[stage] += folded
        if stamp.rulings:
            self._rejected.clear()
            self._since_ruling.clear()
        rejections = []
        for verdict in stamp.verdicts:
            fingerprint = stamp.branch_fingerprint if verdict.stage == FINAL else stamp.fingerprint
            self.add(verdict, fingerprint, stamp.additions)
            rejections += [] if verdict.passed else [(verdict.stage, fingerprint)]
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
        """The pass that holds for the diff as it is now."""
        if stage == "spec":
            return self._spec_pass(self.fingerprint, self._additions)
        return self._passes.get((stage, self.fingerprint))

    @property
    def carried_over(self) -> bool:
        """Whether spec holds without its reviewer having seen this very diff."""
        return bool(self.approval("spec")) and self.latest["spec"][1] != self.fingerprint

    @property
    def due(self) -> str | None:
        """The first stage that has not passed."""
        stages = (FINAL,) if self.task.task_id == FINAL else TASK_STAGES
        return next((stage for stage in stages if not self.approval(stage)), None)

    @property
    def rejections(self) -> list[Verdict]:
        """Those whose findings are still open."""
        latest = (verdict for verdict, _ in self.latest.values())
        return [each for each in latest if not (each.passed or self.approval(each.stage))]

    def is_unfixed(self, stage: str) -> bool:
        return (stage, self.fingerprint) in self._rejected

    @property
    def capped(self) -> str | None:
        limit = self._policy.max_review_cycles
        return next((stage for stage, n in self._since_ruling.items() if n >= limit), None)

    def check_cap(self) -> list[Refusal]:
        if not (stage := self.capped):
            return []
        cause = (
            f"{self.task.task_id} is blocked: its {stage} review has rejected it "
            f"{self._since_ruling[stage]} times, and a person must rule on how to go on"
        )
        return [Refusal("review-cap", cause, (resolve_step(self.task.task_id),))]

    def check_verdict(self, verdict: Verdict) -> list[Refusal]:
        """Why this verdict on the diff as it is now cannot be recorded."""
        objections = self._objections(verdict, self.fingerprint, self._additions)
        return [*objections, *_check_findings(self.task.task_id, verdict)]

    def _objections(
        self, verdict: Verdict, fingerprint: str, additions: Sequence[Addition]
    ) -> list[Refusal]:
        task_id, stage = self.task.task_id, verdict.stage
        refusals = self.check_cap()
        if stage == "quality" and not self._spec_pass(fingerprint, additions):
            cause = f"{task_id} must pass its spec review before the quality review"
            refusals.append(Refusal("review-order", cause, self.ways_to_pass("spec")))
        own = any(same_person(verdict.reviewer, name) for name in self._implementers)
        if own and not self._policy.allow_self_review:
            cause = f"{verdict.reviewer} worked on {task_id}, and so cannot give its {stage} review"
            refusals.append(Refusal("self-review", cause, (review_step(task_id, stage),)))
        if verdict.passed and (stage, fingerprint) in self._rejected:
            cause = (
                f"the {stage} review rejected this very diff of {task_id}. "
                "Commit a fix first, or record a ruling that the findings do not stand"
            )
            refusals.append(Refusal("unfixed", cause, (fix_step(task_id), resolve_step(task_id))))
        return refusals

    def ways_to_pass(self, stage: str) -> tuple[str, ...]:
        review = review_step(self.task.task_id, stage)
        if self.is_unfixed(stage):
            return (fix_step(self.task.task_id), f"{resolve_step(self.task.task_id)} && {review}")
        return (review,)

    def check_approved(self) -> list[Refusal]:
        if not (stage := self.due):
            return []
        name = "the branch" if stage == FINAL else self.task.task_id
        verdict, _ = self.latest.get(stage, (None, ""))
        rule, cause = "review-missing", f"{name} has no {stage} review"
        if stage == "spec" and "quality" not in self.latest:
            cause += " and no quality review"
        if verdict and verdict.passed:
            rule, cause = "review-stale", f"{name} has changed since its {stage} review passed"
        elif verdict:
            cause = f"{name} has not passed its {stage} review since {verdict.reviewer} rejected it"
        missing = Refusal(rule, cause, self.ways_to_pass(stage), self.task.head_sha)
        return [missing, *self.void.values(), *self.check_cap()]


def _check_findings(task_id: str, verdict: Verdict) -> list[Refusal]:
    passing = review_step(task_id, verdict.stage)
    failing = passing.replace("--pass", "--fail") + ' --finding "<what is wrong>"'
    if not verdict.passed and not verdict.findings:
        cause = "a rejection needs at least one finding, or nobody can fix it"
        return [Refusal("open-findings", cause, (failing,))]
    if verdict.passed and (grave := [each for each in verdict.findings if each.blocks]):
        lines = "".join(f"\n    {finding}" for finding in grave)
        cause = f"a pass may carry only minor findings, not:{lines}"
        return [Refusal("open-findings", cause, (failing, passing))]
    return []
