"""`brief` and `report`: what goes to an agent, and what comes back."""

import json
from typing import Any

import click

from sdd_hooks.agents.briefs import DEFAULT_MAX_TOKENS, ROLES, compose
from sdd_hooks.agents.replies.envelopes import reply_in
from sdd_hooks.agents.replies.implementer import read_status
from sdd_hooks.agents.work_reports import take_report
from sdd_hooks.cli.common import (
    complete_task,
    emit,
    examples,
    json_option,
    read_input,
    show_next,
    warn,
)
from sdd_hooks.cli.markdown import report_markdown
from sdd_hooks.commands import report as reporting
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError, UsageError
from sdd_hooks.model.review import stages_of
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import listed, one_line, shown
from sdd_hooks.signals.signal import Signal
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList, require_started
from sdd_hooks.store import briefed
from sdd_hooks.summary import wording


@click.command(
    epilog=examples("sdd-hooks report task-3 --json", "sdd-hooks report --check report.json")
)
@click.argument(
    "task", required=False, shell_complete=complete_task, help="Default: the task in hand."
)
@click.option("--check", metavar="FILE", help="Hold this JSON report against git and the runs.")
@click.option(
    "--from",
    "reply",
    metavar="FILE",
    help="Take an implementer's reply: its status, concerns and question. - is stdin.",
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="Default: text.",
)
@json_option
def report(
    task: str | None, check: str | None, reply: str | None, layout: str, as_json: bool
) -> None:
    """Show one task's report, or take or check one that an implementer wrote."""
    as_json = as_json or layout == "json"
    task_list = TaskList.of(Branch.open())
    if reply is not None:
        if check:
            raise UsageError("give only one of --from and --check", sdd("report", "--help"))
        _take_reply(task_list, task, reply_in(read_input(task_list.branch.repo, reply)), as_json)
        return
    if check:
        try:
            claimed = json.loads(read_input(task_list.branch.repo, check))
        except (ValueError, RecursionError) as error:
            cause = f"{check} is not valid JSON: {error}"
            raise RefusedError(
                [Refusal("bad-report", cause, (sdd("report", "--json"),))]
            ) from error
        task_id = reporting.check_report(task_list, claimed, task)["task_id"]
        text = f"The report of {task_id} agrees with git and the recorded runs."
        emit(as_json, {"ok": True, "task_id": task_id}, text)
        return
    document = reporting.report(task_list.branch, task_list.in_hand(task).task)
    emit(as_json, document, (report_markdown if layout == "markdown" else _report_text)(document))


def _take_reply(task_list: TaskList, name: str | None, text: str, as_json: bool) -> None:
    started = require_started(task_list.branch)
    if name and task_list.in_hand(name).task.uid != started.uid:
        cause = f"a reply is taken for the started task, which is {started.task_id}"
        raise UsageError(cause, steps.start(name))
    if not (said := read_status(text)).status:
        cause = (
            "the reply gives no one status: it needs a line such as `Status: DONE`, with DONE, "
            "DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED"
        )
        again = sdd("report", "--from", Blank("file with a new reply"))
        raise RefusedError([Refusal("bad-report", cause, (again,))])
    turned_down = take_report(said, "implementer")
    detail = "" if said.status == "DONE" else said.detail
    document = {"task_id": started.task_id, "status": said.status, "detail": detail}
    lines = (f"{started.task_id}: {said.status}", detail and f"  {detail}", turned_down)
    show_next(document, "\n".join(filter(None, lines)), as_json)


def _report_text(report: dict[str, Any]) -> str:
    scope = report["scope"]
    optional = {
        "signals": [str(Signal(**each)) for each in report["signals"]],
        "concerns": report["concerns"],
        "agents": ["{role}: {agent}".format(**each) for each in report["made_by"]],
    }
    fields = {
        **{name: values for name, values in optional.items() if values},
        "base": [report["base_sha"]],
        "head": [report["head_sha"] or "no commit yet"],
        "commands": report["commands"],
        "tests": [wording.tests(report["tests"])],
        "files": [listed([path]) for path in report["files_changed"]],
        "scope": [
            "confirmed" if scope["confirmed"] else "not confirmed",
            *(f"added {shown(each['path'])}: {each['reason']}" for each in scope["added"]),
        ],
        "reviews": [
            "{stage} {verdict} by {reviewer} ({proof})".format(**each) for each in report["reviews"]
        ],
    }
    lines = [click.style(f"{report['task_id']}: {one_line(report['title'])}", bold=True)]
    for name, values in fields.items():
        lines += (f"  {'' if n else name:10}{value}" for n, value in enumerate(values or ["none"]))
    return "\n".join([*lines, *wording.legend(each["proof"] for each in report["reviews"])])


@click.command(
    epilog=examples("sdd-hooks brief implementer", "sdd-hooks brief spec task-3 --max-tokens 8000")
)
@click.argument(
    "role",
    type=click.Choice(ROLES),
    help="Whom it is for. both: one reviewer for spec and quality.",
)
@click.argument(
    "task",
    required=False,
    shell_complete=complete_task,
    help="Default: the task in hand or, for an implementer, the next. A fixer may take `final`.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(1, 2_000_000),
    default=DEFAULT_MAX_TOKENS,
    show_default=True,
    help="The size to keep to, by estimate. The task's text is never cut.",
)
@json_option
def brief(role: str, task: str | None, max_tokens: int, as_json: bool) -> None:
    """Print a self-contained prompt for one role."""
    task_list, name = TaskList.of(Branch.open()), task and task.strip()
    made = compose(task_list, role, name, max_tokens=max_tokens)
    if made.token:
        uid = task_list.under_review(stages_of(role)[0], name).task.uid
        briefed.note(task_list.branch.repo, uid, stages_of(role), made.token)
    emit(as_json, made._asdict(), made.text.removesuffix("\n"))
    warn(made.notices)
