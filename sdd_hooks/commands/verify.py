"""`verify`: a range judged from its commits alone."""

from typing import Any, BinaryIO, NamedTuple

from sdd_hooks.commands.run import perform
from sdd_hooks.commands.status import proof_of, task_row
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.worktree import uncommitted_paths
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Blank, shell
from sdd_hooks.next import ways_out
from sdd_hooks.rules import evidence
from sdd_hooks.rules.judge import Gate
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.facts import range_facts, test_commands
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import reports
from sdd_hooks.summary.notices import of_range


class Judgement(NamedTuple):
    range: Range
    tasks: list[Reviews]
    final: Reviews | None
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


def verify(
    where: Repo, span: Range, gate: Gate = Gate.VERIFY, *, notices: bool = True
) -> Judgement:
    found = range_facts.gather(where, span)
    told = list(of_range(found)) if notices else []
    refusals = ways_out.refusals(found.facts, gate, found)
    return Judgement(span, [*found.facts.tasks], found.facts.final, refusals, told)


def rerun(judgement: Judgement, echo: BinaryIO) -> Judgement:
    """Run the policy's checks on the range's head. A command in a trailer is never run."""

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
        if outcome.passed:
            notices.append(f"`{outcome.command}` was run again, and passed")
        for each in evidence.of_run(outcome, "was run again, and failed"):
            refusals.append(each._replace(commit=span.tip).with_ways(steps.run(outcome.command)))
    return judgement._replace(refusals=refusals, notices=notices)
