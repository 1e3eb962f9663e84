"""`plan show`, `plan check` and `plan reload`."""

from collections.abc import Iterator

import click

from sdd_hooks.cli.common import emit, examples, json_option, plan_path, say
from sdd_hooks.commands import plan_check
from sdd_hooks.commands.amend import reload_plan
from sdd_hooks.git.entry import enter
from sdd_hooks.model.errors import Refusal, RefusedError, refuse_if_any
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.text import listed, one_line, plural, shown
from sdd_hooks.plans.places import find_plans
from sdd_hooks.plans.reader import UnreadablePlanError
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.plan_choice import NoPlanError, choose_plan, read

_TASK_KEYS = (
    "task_id",
    "label",
    "title",
    "files",
    "text",
    "ticked",
    "line",
    "checks",
    "is_checkpoint",
)


@click.group(epilog=examples("sdd-hooks plan show docs/plans/auth.md"))
def plan() -> None:
    """Show, check or reread the plan."""


@plan.command(epilog=examples("sdd-hooks plan show docs/plans/auth.md"))
@click.argument(
    "path", metavar="[PLAN]", required=False, help="The plan's file. Default: the plan in use."
)
@json_option
def show(path: str | None, as_json: bool) -> None:
    """List a plan's tasks and their declared files."""
    found = _named(path) if path else choose_plan(Branch.open())
    document = {
        "plan": found.path,
        "format": found.format,
        "title": found.title,
        "context": found.context,
        "tasks": [{key: getattr(task, key) for key in _TASK_KEYS} for task in found.tasks],
    }
    emit(as_json, document, "\n".join(_outline(found)))


@plan.command(epilog=examples("sdd-hooks plan check docs/plans/auth.md"))
@click.argument(
    "paths",
    metavar="[PLAN]...",
    nargs=-1,
    help="Default: the plan in use, or else every plan in the usual places.",
)
@json_option
def check(paths: tuple[str, ...], as_json: bool) -> None:
    """Give advice on plans. Only a plan that cannot be read is refused."""
    if paths:
        checked, refusals = plan_check.check(paths, _named, pass_over_notes=False)
    else:
        checked, refusals = _check_unnamed(Branch.open())
    text = "\n".join(line for result in checked for line in result.lines())
    if refusals and text:
        say(text, err=as_json)
    refuse_if_any(refusals)
    plans = [
        {
            "plan": found.path,
            "format": found.format,
            "tasks": len(found.tasks),
            "advice": [item._asdict() for item in advice],
        }
        for found, advice in checked
    ]
    emit(as_json, {"plans": plans}, text)


@plan.command(epilog=examples("sdd-hooks plan reload"))
@json_option
def reload(as_json: bool) -> None:
    """Reread the plan and the policy in mid-task. A wider scope shows as additions."""
    additions = reload_plan()
    lines = [f"  added {shown(path)}: {reason}" for path, reason in additions]
    text = "\n".join(["Reread the plan and the policy.", *(lines or ["  The scope is no wider."])])
    emit(as_json, {"added": [addition._asdict() for addition in additions]}, text)


def _named(typed: str) -> Plan:
    where = enter()
    return read(where, plan_path(where, typed) or "")


def _check_unnamed(branch: Branch) -> tuple[list[plan_check.Checked], list[Refusal]]:
    try:
        return plan_check.advised([choose_plan(branch)]), []
    except UnreadablePlanError as error:
        raise RefusedError([plan_check.bad_plan(error)]) from error
    except NoPlanError:
        results = plan_check.check(find_plans(branch.policy.plans), pass_over_notes=True)
        if not any(results):
            raise
        return results


def _outline(found: Plan) -> Iterator[str]:
    yield f"{shown(found.path)}: {plural(len(found.tasks), 'task')} ({found.format})"
    width = max(len(task.task_id) for task in found.tasks)
    for task in found.tasks:
        yield f"[{'x' if task.ticked else ' '}] {task.task_id:{width}}  {one_line(task.title)}"
        if task.files:
            yield f"    {'':{width}}  {listed(task.files)}"
        for command in task.checks:
            yield f"    {'':{width}}  check: {one_line(command)}"
        if task.is_checkpoint:
            yield f"    {'':{width}}  a checkpoint, which a person must pass"
