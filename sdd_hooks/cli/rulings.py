"""`resolve`, `ask` and `answer`."""

import click

from sdd_hooks.agents.drive.jobs.records import is_awaited_by_drive
from sdd_hooks.cli.common import (
    Words,
    actor_option,
    emit,
    examples,
    json_option,
    reason_option,
    show_next,
    task_option,
)
from sdd_hooks.commands import amend as amending
from sdd_hooks.commands import resolve as rulings
from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.step import Blank, Step, sdd
from sdd_hooks.model.text import listed
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.typist import agent_at_the_keys
from sdd_hooks.store.policy import read_policy


@click.command(
    epilog=examples(
        'sdd-hooks resolve --reason "the finding contradicts the plan; the plan stands"',
        'sdd-hooks resolve --finding F-3a9c1b --reason "the protocol names it so"',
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
@click.option(
    "--finding", "findings", multiple=True, metavar="ID", help="Dismiss a finding. Repeatable."
)
@reason_option
@task_option
@actor_option
@json_option
def resolve(
    commits: tuple[str, ...],
    findings: tuple[str, ...],
    reason: str,
    name: str | None,
    actor: str | None,
    as_json: bool,
) -> None:
    """Unblock a task, dismiss a finding or excuse commits. It approves nothing."""
    if findings and commits:
        raise UsageError("give only one of --finding and --commit", sdd("resolve", "--help"))
    if findings:
        record, what = rulings.dismiss(findings, reason, actor), f"dismissed {listed(findings)}"
    elif commits:
        record, what = rulings.excuse(commits, reason, actor), f"excused {listed(commits)}"
    else:
        record, what = rulings.resolve(reason, name, actor), "the task can be reviewed again"
    show_next({"commit": record}, f"Recorded {record[:7]}: {what}.", as_json)


@click.command(epilog=examples('sdd-hooks ask "Should sessions expire on logout?"'))
@click.argument("text", type=Words(), help="The question.")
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
@click.argument("text", type=Words(), help="The answer.")
@json_option
def answer(text: str, as_json: bool) -> None:
    """Answer the open question. After --revise-plan, this also rereads the plan."""
    asker, question = amending.answer(text)
    document = {"task_id": asker.task_id, "question": question.text, "answer": text}
    said, branch = f"Answered for {asker.task_id}: {question.text}", Branch.open()
    if agent_at_the_keys() or not is_awaited_by_drive(branch, asker.uid):
        show_next(document, said, as_json)
    else:
        emit(as_json, document | {"next": _way_to_drive(branch)}, said)


def _way_to_drive(branch: Branch) -> Step:
    unanswered = (q for task in branch.state.tasks for q in task.questions if not q.answer)
    if following := next(unanswered, None):
        return steps.ANSWER.glossed(f"the next question: {following.text}")
    agent = () if "implementer" in read_policy().agents else ("--agent", Blank("agent"))
    return steps.DRIVE.with_words(*agent).glossed("go on from where the drive stopped")
