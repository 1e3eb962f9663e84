"""`start`, `stop`, `advance` and `skip`."""

from typing import Any

import click

from sdd_hooks.cli.common import (
    actor_option,
    complete_task,
    emit,
    examples,
    json_option,
    only_utf8,
    plan_option,
    plan_path,
    reason_option,
    repo_path,
    show_next,
    warn,
)
from sdd_hooks.cli.scope import scope_document, scope_lines
from sdd_hooks.commands import skip as skipping
from sdd_hooks.commands import start as starting
from sdd_hooks.commands.status import elsewhere_notices, set_up_notices
from sdd_hooks.git import repo
from sdd_hooks.model import steps
from sdd_hooks.model.file_kinds import is_configuration
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed, one_line
from sdd_hooks.next.commit_ways import way_onto
from sdd_hooks.next.due import what_is_due
from sdd_hooks.next.printing import runnable
from sdd_hooks.scope.admission import scope_of
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList


@click.command(
    epilog=examples(
        "sdd-hooks start task-3",
        'sdd-hooks start fix-login --files "src/login/**" --title "Fix the redirect"',
    )
)
@click.argument(
    "task",
    shell_complete=complete_task,
    help="Such as task-3 or 3. With --files, a new id starts an ad hoc task.",
)
@plan_option
@click.option(
    "--files",
    multiple=True,
    metavar="GLOB",
    help="Files of an ad hoc task, or of one that names none. Repeatable.",
)
@click.option("--title", default="", callback=only_utf8, help="The title of an ad hoc task.")
@click.option("--base", metavar="COMMIT", help="Adopt the unstamped commits made since this one.")
@click.option(
    "--onto",
    metavar="BRANCH",
    help="The branch that this one is based on, if not trunk. It is kept.",
)
@actor_option
@json_option
def start(
    task: str,
    plan: str | None,
    files: tuple[str, ...],
    title: str,
    base: str | None,
    onto: str | None,
    actor: str | None,
    as_json: bool,
) -> None:
    """Start or resume a task, and record its base and scope."""
    starting.start(
        task.strip(),
        plan_path=plan and plan_path(repo.as_last_entered(), plan),
        files=[repo_path(repo.as_last_entered(), each) for each in files],
        title=title,
        base=base,
        onto=onto,
        actor=actor,
    )
    _show_started(TaskList.of(Branch.open()), {}, "", as_json)


def _show_started(task_list: TaskList, document: dict[str, Any], lead: str, as_json: bool) -> None:
    branch, reviews = task_list.branch, task_list.in_hand()
    task = reviews.task
    base = task.base_sha or branch.repo.empty_tree
    notices = [*set_up_notices(branch), *_about_the_branch(branch), *elsewhere_notices(task_list)]
    notices += _left_behind(task_list, task, document.get("completed"))
    heading = click.style(f"{task.task_id}: {one_line(task.title)}", bold=True)
    lines = [
        f"{lead}{'Resumed' if task.work else 'Started'} {heading}",
        *([f"  plan   {task.plan}"] if task.plan else []),
        f"  base   {base}",
        *scope_lines(branch, task),
    ]
    document |= {"current": task.task_id, "title": task.title, "base_sha": base}
    document |= scope_document(branch, task) | {
        "notices": notices,
        "next": what_is_due(task_list).step,
    }
    emit(as_json, document, "\n".join(lines))
    warn(notices)


def _about_the_branch(branch: Branch) -> list[str]:
    if branch.repo.branch and not branch.is_trunk:
        onto = way_onto(branch)
        lead = f"the branch has commits that belong to no task, and that {branch.trunk.name} lacks"
        return [f"{lead}. If they are its base: {runnable(onto)}"] if onto else []
    where = f"{branch.name} is trunk" if branch.is_trunk else "HEAD is detached, and on no branch"
    way = steps.STOP.then(
        steps.NEW_BRANCH, steps.start(branch.started.task_id if branch.started else steps.TASK)
    )
    return [f"{where}. To work on a branch of its own: {runnable(way)}"]


def _left_behind(task_list: TaskList, task: Task, completed: str | None) -> list[str]:
    """Tell of uncommitted files that the started task will not be able to commit."""
    branch = task_list.branch
    dirty = branch.working_tree.content.files
    closed = task_list.in_hand(completed).task.diff.paths if completed else ()
    files = {
        "set-up": [path for path in dirty if is_configuration(path)],
        completed: [path for path in closed if path in dirty],
    }
    return [
        f"{owner} has uncommitted changes in {listed(paths)}: `stop` to commit them apart"
        for owner, some in files.items()
        if (paths := [path for path in some if path not in scope_of(task, branch.policy).patterns])
    ]


@click.command(epilog=examples("sdd-hooks stop"))
@json_option
def stop(as_json: bool) -> None:
    """Leave the started task. All work is kept."""
    left = starting.stop()
    text = f"Left {left}. Its work is kept." if left else "No task was started."
    step = steps.start(left) if left else steps.STATUS
    emit(as_json, {"stopped": left, "next": step}, text)


@click.command(epilog=examples("sdd-hooks advance"))
@actor_option
@json_option
def advance(actor: str | None, as_json: bool) -> None:
    """Start the next task, if this one has passed both reviews or they may wait."""
    closed = starting.advance(actor)
    task_list = TaskList.of(Branch.open())
    waiting = [entry.task_id for entry in task_list.unfinished]
    lead = f"{closed} {'awaits its review' if closed in waiting else 'is complete'}.\n"
    lead = lead if closed else ""
    if task_list.branch.started:
        _show_started(task_list, {"completed": closed}, lead, as_json)
        return
    due = task_list.final_outcome != "approved" and not waiting
    text = f"{lead}No task is left{', so the final review is due' if due else ''}."
    emit(as_json, {"completed": closed, "current": None, "next": what_is_due(task_list).step}, text)


@click.command(epilog=examples('sdd-hooks skip task-5 task-6 --reason "dropped from this release"'))
@click.argument(
    "tasks",
    nargs=-1,
    required=True,
    shell_complete=complete_task,
    help="The tasks, such as task-5 or 5.",
)
@reason_option
@actor_option
@json_option
def skip(tasks: tuple[str, ...], reason: str, actor: str | None, as_json: bool) -> None:
    """Record that tasks are dropped, or were done elsewhere."""
    skipped = skipping.skip(tasks, reason, actor)
    show_next({"skipped": skipped}, f"Skipped {', '.join(skipped)}.", as_json)
