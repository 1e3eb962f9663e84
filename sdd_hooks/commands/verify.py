"""`verify`: a range judged from its commits alone."""

from typing import Any, BinaryIO, NamedTuple

from sdd_hooks.git.repo import Repo
from sdd_hooks.git.worktree import uncommitted_paths
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.review import FINAL, TASK_STAGES
from sdd_hooks.model.step import Blank, shell
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.reviews import FinalReview, ReviewState
from sdd_hooks.state.facts import range_facts, test_commands
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import reports


class Judgement(NamedTuple):
    range: Range
    tasks: list[ReviewState]
    final: FinalReview | None
    refusals: list[Refusal]
    notices: list[str]

    @property
    def minor_findings(self) -> list[str]:
        """Return what reviewers let pass, which would be lost with the records in a squash."""
        reviewed = [*self.tasks, self.final] if self.final else self.tasks
        return [f"{r.task.task_id}: {each}" for r in reviewed for each in r.minor_findings]

    def document(self) -> dict[str, Any]:
        rows = []
        for reviews in self.tasks:
            task = reviews.task
            passes = {stage: reviews.approval(stage) for stage in reviews.stages}
            rows.append(
                task_row(task.task_id, task.title, reviews.status, reviews)
                | {"tests": reports.tests_document(task.evidence)}
                | {"reviewers": {stage: v and v.reviewer for stage, v in passes.items()}}
            )
        return {
            "ok": not self.refusals,
            "range": str(self.range),
            "tasks": rows,
            "final_review": self.final.outcome if self.final else "missing",
            "final_proof": proof_of(self.final, FINAL),
            "refusals": self.refusals,
            "notices": self.notices,
            "minor_findings": self.minor_findings,
        }


def task_row(task_id: str, title: str, status: str, reviews: ReviewState | None) -> dict[str, Any]:
    return {
        "task_id": task_id,
        "title": title,
        "status": status,
        "base_sha": reviews and reviews.task.base_sha,
        "head_sha": reviews and reviews.task.head_sha,
        "spec_review_cycles": reviews.cycles["spec"] if reviews else 0,
        "quality_review_cycles": reviews.cycles["quality"] if reviews else 0,
        "blocked": reviews and reviews.blocked_by,
        "proof": {stage: proof_of(reviews, stage) for stage in TASK_STAGES},
    }


def proof_of(reviews: ReviewState | None, stage: str) -> str | None:
    """Return the proof of the pass that holds at this stage, if one does."""
    verdict = reviews.approval(stage) if reviews else None
    return verdict and verdict.proof


def verify(
    where: Repo, span: Range, gate: Gate = Gate.VERIFY, *, notices: bool = True
) -> Judgement:
    found = range_facts.gather(where, span)
    tasks = [each.reviews for each in found.facts.tasks]
    told = list(found.notices()) if notices else []
    return Judgement(span, tasks, found.final, judge(found.facts, gate), told)


def rerun(judgement: Judgement, echo: BinaryIO) -> Judgement:
    """Run the policy's checks on the range's head. A command in a trailer is never run."""
    from sdd_hooks.commands.run import perform

    span = judgement.range
    commands = test_commands.of_policy(span.policy())
    if not commands:
        raise CannotRunError(f"--rerun has nothing to run: {POLICY_FILE} lists no [checks]")
    if uncommitted_paths(span.tip):
        folder = Blank("a new folder")
        raise CannotRunError(
            "--rerun tests the working tree, which differs from the head of the range",
            shell("git", "worktree", "add", "--detach", folder, span.tip[:12]).then(
                shell("cd", folder)
            ),
        )
    refusals, notices = list(judgement.refusals), list(judgement.notices)
    for command in commands:
        outcome = perform(command, echo).outcome
        lead, ways = f"`{outcome.command}` was run again, and", (steps.run(outcome.command),)
        if outcome.passed:
            notices.append(f"{lead} passed")
        elif outcome.ran_nothing:
            refusals.append(Refusal("no-tests", f"{lead} ran no tests", ways, span.tip))
        else:
            refusals.append(Refusal("tests-failed", f"{lead} failed", ways, span.tip))
    return judgement._replace(refusals=refusals, notices=notices)
