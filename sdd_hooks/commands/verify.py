"""`verify`: a range judged from its commits alone."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from sdd_hooks.git.repo import Repo
from sdd_hooks.git.worktree import uncommitted_paths
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Blank, shell
from sdd_hooks.rules import evidence
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.facts import range_facts, test_commands
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import reports
from sdd_hooks.summary import findings, notices
from sdd_hooks.summary.document import proof_of, summarise, task_row


class Judgement(NamedTuple):
    found: RangeFacts
    refusals: list[Refusal]
    reruns: Sequence[str] = ()  # the checks that passed again, and the commits that needed that

    @property
    def tasks(self) -> Sequence[Reviews]:
        return self.found.facts.tasks

    @property
    def final(self) -> Reviews | None:
        return self.found.facts.final

    def summary(self, more: Sequence[str] = ()) -> dict[str, Any]:
        return summarise(self.found, self.refusals, more)

    def document(self) -> dict[str, Any]:
        rows, known = [], findings.replay(each.stamp for each in self.found.history.open)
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
            "range": str(self.found.range),
            "tasks": rows,
            "final_review": self.final.outcome if self.final else "missing",
            "final_proof": proof_of(self.final, FINAL),
            "refusals": self.refusals,
            "notices": [*map(str, notices.of_range(self.found)), *self.reruns],
            "minor_findings": [
                f"{each.task_id}: {each.finding}"
                for each in known.values()
                if each.is_open and each.finding.severity == "minor"
            ],
        }


def verify(where: Repo, span: Range, gate: Gate = Gate.VERIFY) -> Judgement:
    found = range_facts.gather(where, span)
    if not (violations := judge(found.facts, gate)):
        return Judgement(found, [])
    from sdd_hooks.next.ways_out import with_ways_out

    return Judgement(found, with_ways_out(violations, found.facts, found))


def rerun(judgement: Judgement, echo: BinaryIO) -> Judgement:
    """Run the policy's checks on the range's head. A command in a trailer is never run."""
    from sdd_hooks.commands.run import perform  # with every runner's parser

    span = judgement.found.range
    commands = test_commands.of_policy(span.policy())
    if not commands:
        raise CannotRunError(f"--rerun has nothing to run: {POLICY_FILE} lists no [checks]")
    if uncommitted_paths(span.tip):
        folder = Blank("a new folder")
        raise CannotRunError(
            "--rerun tests the working tree, which differs from the head of the range",
            shell("git", "worktree", "add", "--detach", folder, span.tip[:12]).then(
                shell("cd", folder, gloss="get a clean checkout of it, and verify there")
            ),
        )
    refusals, reruns = list(judgement.refusals), list(judgement.reruns)
    for command in commands:
        outcome = perform(command, echo).outcome
        if outcome.passed:
            reruns.append(f"`{outcome.command}` was run again, and passed")
        for each in evidence.of_run(outcome, "was run again, and failed"):
            refusals.append(each._replace(commit=span.tip).with_ways(steps.run(outcome.command)))
    return judgement._replace(refusals=refusals, reruns=reruns)
