"""`scope show`, `scope add` and `scope explain`."""

from typing import Any

import click

from sdd_hooks.cli.common import (
    emit,
    examples,
    json_option,
    plan_option,
    plan_path,
    reason_option,
    repo_path,
    task_option,
)
from sdd_hooks.commands import amend
from sdd_hooks.git.entry import enter
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import cut, plural, shown
from sdd_hooks.rules.scope import why_refused
from sdd_hooks.scope.admission import granted, may_state_files, scope_of
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import require_started


def _show(as_json: bool) -> None:
    branch = Branch.open()
    task = branch.task_of(require_started(branch))
    lines = [f"{task.task_id} may change these, with their tests and lockfiles:"]
    emit(as_json, scope_document(branch, task), "\n".join(lines + scope_lines(branch, task)))


@click.group(invoke_without_command=True, epilog=examples("sdd-hooks scope"))
@json_option
@click.pass_context
def scope(context: click.Context, as_json: bool) -> None:
    """Show, widen or explain what a task may change."""
    if context.invoked_subcommand is None:
        _show(as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


@scope.command(epilog=examples("sdd-hooks scope show"))
@json_option
def show(as_json: bool) -> None:
    """Show the started task's scope."""
    _show(as_json)


@scope.command(epilog=examples('sdd-hooks scope add src/db.py --reason "needs an index"'))
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(), help="Files, folders or globs."
)
@reason_option
@json_option
def add(paths: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Add files, folders or globs to the started task's scope."""
    where = enter()
    amend.add_scope([Addition(repo_path(where, path), reason) for path in paths])
    _show(as_json)


@scope.command(epilog=examples("sdd-hooks scope explain --task 3 src/login.py tests/conftest.py"))
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(), help="Files, which need not exist yet."
)
@plan_option
@task_option
@json_option
def explain(paths: tuple[str, ...], plan: str | None, name: str | None, as_json: bool) -> None:
    """Say whether each path is allowed, and why. Exits 0 either way."""
    branch = Branch.open()
    from_root = [repo_path(branch.repo, path) for path in paths]
    found = amend.explain(branch, from_root, plan_path(branch.repo, plan), name)
    found = [each if each.allowed else each._replace(why=why_refused(each)) for each in found]
    marks = {True: click.style("allowed", fg="green"), False: click.style("refused", fg="red")}
    emit(
        as_json,
        {
            "paths": [
                {"path": each.path, "allowed": each.allowed, "why": each.why} for each in found
            ]
        },
        "\n".join(f"{marks[each.allowed]}  {shown(each.path)}: {each.why}" for each in found),
    )


def scope_document(branch: Branch, task: Task) -> dict[str, Any]:
    found = scope_of(task, branch.policy)
    return {
        "task_id": task.task_id,
        "plan": task.plan or None,
        "files": list(found.patterns),
        "always": list(found.always),
        "added": [addition._asdict() for addition in found.additions],
    }


def scope_lines(branch: Branch, task: Task) -> list[str]:
    found = scope_of(task, branch.policy)
    marks = dict.fromkeys(found.additions, "denied by the policy")
    marks |= dict.fromkeys(granted(task, branch.policy).additions, "added")
    entries = [
        *map(shown, found.patterns),
        *(f"{shown(path)} (always)" for path in found.always),
        *(f"{shown(path)} ({mark}: {reason})" for (path, reason), mark in marks.items()),
    ]
    if found.designed:
        entries.append(f"the {plural(len(found.designed), 'file')} that the plan's design names")
    if may_state_files(task):
        entries.append("the task names no file: state its files, once, with `start --files`")
    entries = cut(entries, 50) or ["no files are named: add them with `scope add`"]
    return [f"  {'' if number else 'scope':7}{entry}" for number, entry in enumerate(entries)]
