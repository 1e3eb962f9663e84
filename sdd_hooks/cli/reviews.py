"""`review`. Each way to review imports its own modules: together they take longer than a review."""

from collections.abc import Iterator, Sequence

import click

from sdd_hooks.cli.common import (
    Words,
    actor_option,
    examples,
    json_option,
    read_input,
    require_posix,
    say,
    show_next,
    task_option,
)
from sdd_hooks.commands import review as reviewing
from sdd_hooks.git.entry import enter
from sdd_hooks.model import steps
from sdd_hooks.model.errors import RefusedError, StopError, UsageError
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import BOTH, FINAL, STAGES, parse_finding, stages_of
from sdd_hooks.model.step import Step, sdd
from sdd_hooks.model.text import one_line
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.state.typist import require_a_person
from sdd_hooks.store import reports
from sdd_hooks.store.policy import read_policy

Record = tuple[str, Stamp]  # its commit, and its stamp
_HELP = sdd("review", "--help")


@click.command(
    epilog=examples(
        "sdd-hooks review",
        "sdd-hooks review --agent codex",
        "sdd-hooks review --pr 12",
        'sdd-hooks review quality --fail --as bo --finding "src/login.py:12: magic number"',
        "sdd-hooks review both --from reply.md --as reviewer-1",
    )
)
@click.argument(
    "stage",
    type=click.Choice([*STAGES, BOTH]),
    required=False,
    help="Give only this review. both: spec and quality.",
)
@click.option(
    "--agent",
    metavar="AGENT",
    help="Start a fresh reviewer, as `drive` does. Default: the policy's [agents], if it has one.",
)
@click.option("--edit", is_flag=True, help="Review it yourself, though [agents] names a reviewer.")
@click.option("--pass", "passed", is_flag=True, help="Declare a person's approval of the diff.")
@click.option("--fail", "failed", is_flag=True, help="Reject the diff. Needs a finding.")
@click.option("--from", "reply", metavar="FILE", help="Read a reviewer's reply. - is stdin.")
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Record a pull request's reviews.")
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
    stage: str | None,
    agent: str | None,
    edit: bool,
    passed: bool,
    failed: bool,
    reply: str | None,
    pr: int | None,
    typed: tuple[str, ...],
    name: str | None,
    actor: str | None,
    as_json: bool,
) -> None:
    """Review a task's diff, or the whole branch.

    By itself it goes through all that waits: it shows each in git's pager, and takes the verdict
    in your editor.
    """
    is_given = passed or failed or reply is not None
    if passed + failed + edit + (reply is not None) + (agent is not None) + bool(pr) > 1:
        raise UsageError("these options are different ways to review: give only one", _HELP)
    findings = tuple(map(parse_finding, typed))
    if not all(finding.text for finding in findings):
        raise UsageError("a --finding must say what is wrong", _HELP)
    if findings and not is_given:
        raise UsageError("a --finding needs a verdict to go with", _HELP)
    if pr:
        if stage or name or actor:
            raise UsageError("the forge says who reviewed what: give --pr by itself", _HELP)
        from sdd_hooks.commands import pull_request

        records, notices = pull_request.record(pr)
        _show(records, as_json, notices, f"Pull request {pr} has no new verdict that counts.")
        return
    if passed:
        require_a_person("type a pass", _honest_way(stage, name))
    if not failed:
        reviewing.run_plan_checks(stage, name)
    if not is_given:
        _show(_have_reviewed(stage, name, agent, edit, actor, as_json), as_json)
        return
    if not stage:
        raise UsageError("say which review the verdict is for: spec, quality, both or final", _HELP)
    stages = stages_of(stage)
    if reply is None:
        verdicts = reviewing.typed_verdicts(stages, passed, findings)
        record = reviewing.review(stages, lambda *_: verdicts, name, actor)
    else:
        from sdd_hooks.agents.replies.envelopes import reply_in
        from sdd_hooks.agents.verdicts import record_reply

        record = record_reply(
            reply_in(read_input(enter(), reply)), stages, name, actor, more=findings
        )
    _show([record], as_json)


def _honest_way(stage: str | None, name: str | None) -> Step:
    task_id = FINAL if stage == FINAL else name
    return steps.review(task_id) if task_id else steps.REVIEW


def _have_reviewed(
    stage: str | None,
    name: str | None,
    agent: str | None,
    edit: bool,
    actor: str | None,
    as_json: bool,
) -> list[Record]:
    """Have an agent, or else the person here, give the named review or those that are due."""
    task_list = TaskList.of(Branch.open())
    task_id, stages = _asked_for(task_list, stage, name)
    if not stages:
        return []
    named = read_policy().agents.keys() & {"reviewer", *stages}
    if agent is not None or (named and not edit):
        require_posix("review --agent")
        from sdd_hooks.agents.drive import one_review
        from sdd_hooks.cli.drive_console import LinesBeforeRecords

        is_one = stages[1:] and read_policy().one_reviewer
        roles = (stage,) if stage else (BOTH,) if is_one else stages
        made = one_review.review(task_list, roles, task_id, agent, LinesBeforeRecords(as_json))
        return [(each.sha, each.stamp._replace(task_id=task_id)) for each in made]
    require_a_person("give a verdict in an editor", _honest_way(stage, name))
    from sdd_hooks.agents import in_person

    if not (stage or name) and (records := _in_one_sitting(actor)):
        return records
    reviewing.require_reviewable(task_list, stages[0], task_id, by_hand=True)
    return [in_person.review(task_list, stages, task_id, actor)]


def _in_one_sitting(actor: str | None) -> list[Record]:
    """Take a person through all that they can review now. An empty form ends the sitting."""
    from sdd_hooks.agents import in_person

    records: list[Record] = []
    for name in [*(entry.task_id for entry in TaskList.of(Branch.open()).unfinished), FINAL]:
        try:
            reviewing.run_plan_checks(FINAL if name == FINAL else None, name)
            reviews = (task_list := TaskList.of(Branch.open())).reviews_of(name)
            if not reviews.due or task_list.branch.is_ours(reviews, actor):
                continue
            reviewing.require_reviewable(task_list, reviews.due, name, by_hand=True)
        except RefusedError:  # it is not ready, which the next step will say
            continue
        try:
            records.append(in_person.review(task_list, reviews.stages_due, name, actor))
        except StopError as error:
            if records and isinstance(error, in_person.NoVerdictError):
                break
            for record in records:
                say("\n".join(_lines(record)), err=True)
            raise
        actor = records[-1][1].verdicts[0].reviewer
    return records


def _asked_for(
    task_list: TaskList, stage: str | None, name: str | None
) -> tuple[str, tuple[str, ...]]:
    """Return what is to be reviewed, and at which stages: the named one, or else those due."""
    if stage:
        stages = stages_of(stage)
        return task_list.under_review(stages[0], name).task.task_id, stages
    reviews = task_list.reviews_of(name)
    if not (name or (reviews.due and not reviews.task.is_skipped)):
        if task_list.to_do and not task_list.unfinished:
            return reviews.task.task_id, ()
        reviews = task_list.reviews_of(next((e.task_id for e in task_list.unfinished), FINAL))
    return reviews.task.task_id, reviews.stages_due


def _lines(record: Record) -> Iterator[str]:
    sha, stamp = record
    for verdict in stamp.verdicts:
        what = "final review" if verdict.is_final else f"{stamp.task_id} {verdict.stage}"
        word = click.style(*(("pass", "green") if verdict.passed else ("fail", "red")))
        proof = "" if verdict.proof == "declared" else f" ({verdict.proof})"
        yield f"Recorded {sha[:7]}: {what} {word} by {verdict.reviewer}{proof}"
        yield from (f"  {finding}" for finding in verdict.findings)


def _show(
    records: Sequence[Record],
    as_json: bool,
    notices: Sequence[str] = (),
    otherwise: str = "No review is due.",
) -> None:
    documents = [reports.review_document(s, each, sha) for sha, s in records for each in s.verdicts]
    lines = [line for record in records for line in _lines(record)] or [otherwise]
    lines += (f"notice: {one_line(each)}" for each in notices)
    told = {"reviews": documents} | ({"notices": notices} if notices else {})
    show_next((documents[-1] if documents else {}) | told, "\n".join(lines), as_json)
