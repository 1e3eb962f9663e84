"""`review`, `resolve`, `ask` and `answer`."""

from collections.abc import Sequence

import click

from sdd_hooks.cli.common import (
    Words,
    actor_option,
    examples,
    json_option,
    read_input,
    reason_option,
    task_option,
)
from sdd_hooks.cli.tasks import show_next
from sdd_hooks.commands import amend as amending
from sdd_hooks.commands import resolve as rulings
from sdd_hooks.commands import review as reviewing
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.review import STAGES, TASK_STAGES, Verdict, parse_finding
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import listed
from sdd_hooks.store import repo, reports


@click.command(
    epilog=examples(
        "sdd-hooks review spec --pass --as ana",
        'sdd-hooks review quality --fail --as bo --finding "src/login.py:12: magic number"',
        "sdd-hooks review both --from reply.md --as reviewer-1",
    )
)
@click.argument("stage", type=click.Choice([*STAGES, "both"]))
@click.option("--pass", "passed", is_flag=True, help="Approve the diff.")
@click.option("--fail", "failed", is_flag=True, help="Reject the diff. Needs a finding.")
@click.option("--from", "reply", metavar="FILE", help="Read a reviewer's reply. - is stdin.")
@click.option(
    "--finding",
    "typed",
    multiple=True,
    type=Words(),
    help="[critical|important|minor:] [path[:line]:] text. Repeatable.",
)
@task_option
@actor_option
@json_option
def review(
    stage: str,
    passed: bool,
    failed: bool,
    reply: str | None,
    typed: tuple[str, ...],
    name: str | None,
    actor: str | None,
    as_json: bool,
) -> None:
    """Record a verdict on a task's diff, or on the whole branch."""
    if passed + failed + (reply is not None) != 1:
        raise UsageError("give exactly one of --pass, --fail and --from", sdd("review", "--help"))
    stages = TASK_STAGES if stage == "both" else (stage,)
    findings = tuple(map(parse_finding, typed))
    if not all(finding.text for finding in findings):
        raise UsageError("a --finding must say what is wrong", sdd("review", "--help"))
    text = None if reply is None else read_input(repo.enter(), reply)

    def verdicts_for(rejected: tuple[str, ...]) -> Sequence[Verdict]:
        if text is None:
            # Quality cannot be recorded after a failed spec review.
            verdicts = [Verdict(each, passed, "") for each in (stages if passed else stages[:1])]
        else:
            from sdd_hooks.agents.replies.reviewer import read_review

            verdicts = _up_to_first_rejection(list(read_review(text, stages, rejected)))
        return [*verdicts[:-1], verdicts[-1]._replace(findings=verdicts[-1].findings + findings)]

    sha, stamp = reviewing.review(stages, verdicts_for, name, actor)
    documents = [reports.review_document(stamp, verdict, sha) for verdict in stamp.verdicts]
    lines = []
    for verdict in stamp.verdicts:
        what = "final review" if verdict.is_final else f"{stamp.task_id} {verdict.stage}"
        word = click.style("pass", fg="green") if verdict.passed else click.style("fail", fg="red")
        lines.append(f"Recorded {sha[:7]}: {what} {word} by {verdict.reviewer}")
        lines += (f"  {finding}" for finding in verdict.findings)
    show_next(documents[-1] | {"reviews": documents}, "\n".join(lines), as_json)


@click.command(
    epilog=examples(
        'sdd-hooks resolve --reason "the finding contradicts the plan; the plan stands"',
        'sdd-hooks resolve --commit 4f2a91c --reason "reverts a broken release"',
    )
)
@click.option(
    "--commit",
    "commits",
    multiple=True,
    metavar="COMMIT",
    help="Excuse a commit that has no task, a merge's resolution, or all in A..B. Repeatable.",
)
@reason_option
@task_option
@actor_option
@json_option
def resolve(
    commits: tuple[str, ...], reason: str, name: str | None, actor: str | None, as_json: bool
) -> None:
    """Record a ruling that lifts review-cap or unfixed. It approves nothing."""
    if commits:
        record, what = rulings.excuse(commits, reason, actor), f"excused {listed(commits)}"
    else:
        record, what = rulings.resolve(reason, name, actor), "the task can be reviewed again"
    show_next({"commit": record}, f"Recorded {record[:7]}: {what}.", as_json)


@click.command(epilog=examples('sdd-hooks ask "Should sessions expire on logout?"'))
@click.argument("text", type=Words())
@click.option("--revise-plan", is_flag=True, help="The task cannot be done as the plan has it.")
@json_option
def ask(text: str, revise_plan: bool, as_json: bool) -> None:
    """Block the started task on a question."""
    task_id = amending.ask(text, revise_plan=revise_plan).task_id
    until = "the plan's owner revises it and answers" if revise_plan else "someone answers"
    show_next(
        {"task_id": task_id, "question": text}, f"{task_id} is blocked until {until}.", as_json
    )


@click.command(epilog=examples('sdd-hooks answer "Yes, all of the user\'s sessions."'))
@click.argument("text", type=Words())
@json_option
def answer(text: str, as_json: bool) -> None:
    """Answer the open question. After --revise-plan, this also rereads the plan."""
    asker, question = amending.answer(text)
    document = {"task_id": asker.task_id, "question": question.text, "answer": text}
    show_next(document, f"Answered for {asker.task_id}: {question.text}", as_json)


def _up_to_first_rejection(verdicts: list[Verdict]) -> list[Verdict]:
    """Return no verdict after a rejection, which takes their findings: none can be recorded."""
    for position, verdict in enumerate(verdicts):
        if not verdict.passed:
            findings = dict.fromkeys(f for later in verdicts[position:] for f in later.findings)
            return [*verdicts[:position], verdict._replace(findings=tuple(findings))]
    return verdicts
